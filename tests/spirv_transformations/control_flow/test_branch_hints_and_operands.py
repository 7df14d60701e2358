import pytest

from spirv_ir import Op
from spirv_ir.enums import SelectionControl
from spirv_transformations import InstructionDescriptor
from spirv_transformations.control_flow.set_selection_control import SetSelectionControl
from spirv_transformations.control_flow.swap_conditional_branch_operands import (
    SwapConditionalBranchOperands,
)
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects


def selection(before="", control="None", branch="%6 %20 %21"):
    return shader(f"""
        %30 = OpIAdd %8 %10 %11
              {before}
              OpSelectionMerge %21 {control}
              OpBranchConditional {branch}
        %20 = OpLabel
              OpBranch %21
        %21 = OpLabel
              OpReturn
    """)


BRANCH = InstructionDescriptor(4, Op.BranchConditional)
NEGATION = "%50 = OpLogicalNot %5 %6"
CASES = {
    "flatten": (
        SetSelectionControl(4, SelectionControl.Flatten),
        selection(),
        selection(control="Flatten"),
    ),
    "header named by a value in it": (
        SetSelectionControl(30, SelectionControl.NONE),
        selection(control="DontFlatten"),
        selection(),
    ),
    "swap": (
        SwapConditionalBranchOperands(BRANCH, 50),
        selection(),
        selection(NEGATION, branch="%50 %21 %20"),
    ),
    "swap with weights": (
        SwapConditionalBranchOperands(BRANCH, 50),
        selection(branch="%6 %20 %21 1 9"),
        selection(NEGATION, branch="%50 %21 %20 9 1"),
    ),
}
REJECTIONS = {
    "no selection control": SetSelectionControl(4, 3),
    "%99 is not defined": SetSelectionControl(99, 0),
    "%10 is not in a block": SetSelectionControl(10, 0),
    "not a selection header": SetSelectionControl(20, 0),
    "%30 is not fresh": SwapConditionalBranchOperands(BRANCH, 30),
    "0 cannot be an id": SwapConditionalBranchOperands(BRANCH, 0),
    "stale descriptor: block %20 has no OpBranchConditional from %20": (
        SwapConditionalBranchOperands(InstructionDescriptor(20, Op.BranchConditional), 50)
    ),
    "no conditional branch": SwapConditionalBranchOperands(
        InstructionDescriptor(20, Op.Branch), 50
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(REJECTIONS[reason], selection(), reason)
