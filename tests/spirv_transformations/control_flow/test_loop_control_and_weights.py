import pytest

from spirv_ir import Op
from spirv_ir.enums import LoopControl
from spirv_transformations import InstructionDescriptor
from spirv_transformations.control_flow.adjust_branch_weights import AdjustBranchWeights
from spirv_transformations.control_flow.set_loop_control import SetLoopControl
from tests.support.graphs import diamond, loop
from tests.support.steps import check_applies, check_rejects

COUNTS = LoopControl.PeelCount | LoopControl.PartialCount
BRANCH = InstructionDescriptor(4, Op.BranchConditional)


def weighted(weights):
    return diamond().replace("%6 %21 %22", f"%6 %21 %22 {weights}")


CASES = {
    "unroll": (SetLoopControl(20, LoopControl.Unroll), loop(), loop(control="Unroll")),
    "a kept promise keeps its number": (
        SetLoopControl(20, LoopControl.MaxIterations | COUNTS, 3, 4),
        loop(control="MinIterations|MaxIterations|PeelCount 1 9 2", version="1.4"),
        loop(control="MaxIterations|PeelCount|PartialCount 9 3 4", version="1.4"),
    ),
    "new weights": (AdjustBranchWeights(BRANCH, (0, 5)), diamond(), weighted("0 5")),
    "other weights": (AdjustBranchWeights(BRANCH, (2, 3)), weighted("0 5"), weighted("2 3")),
}
REJECTIONS = {
    "not a loop header": (SetLoopControl(4, 0), diamond()),
    "new promise": (SetLoopControl(20, LoopControl.DependencyInfinite), loop()),
    "SPIR-V 1.4": (SetLoopControl(20, LoopControl.PeelCount, 1), loop()),
    "without its flag": (SetLoopControl(20, LoopControl.PeelCount, 1, 1), loop(version="1.4")),
    "forbids and asks": (SetLoopControl(20, LoopControl.DontUnroll | COUNTS), loop(version="1.4")),
    "no conditional branch": (
        AdjustBranchWeights(InstructionDescriptor(21, Op.Branch), (1, 1)),
        diamond(),
    ),
    "is 0": (AdjustBranchWeights(BRANCH, (0, 0)), diamond()),
    "overflows": (AdjustBranchWeights(BRANCH, (2**31, 2**31)), diamond()),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)
