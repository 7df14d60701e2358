import pytest

from spirv_ir import Op
from spirv_transformations.control_flow.replace_branch_from_dead_block_with_exit import (
    ReplaceBranchFromDeadBlockWithExit,
)
from spirv_transformations.control_flow.replace_opphi_id_from_dead_predecessor import (
    ReplaceOpPhiIdFromDeadPredecessor,
)
from tests.support.graphs import blocks, diamond
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

Exit = ReplaceBranchFromDeadBlockWithExit
NewValue = ReplaceOpPhiIdFromDeadPredecessor
SUM = "%30 = OpIAdd %8 %10 %11"
PHI = "%31 = OpPhi %8 %10 %21 %11 %22"


def dead(facts):
    facts.mark_dead(22)


def returning(ending):
    """The dead block %22 is in a function that returns an integer."""
    function = f"""
        %41 = OpFunction %8 None %40
        %20 = OpLabel
              OpSelectionMerge %23 None
              OpBranchConditional %6 %23 %22
        %22 = OpLabel
              {ending}
        %23 = OpLabel
        {SUM}
              OpReturnValue %30
              OpFunctionEnd
    """
    return shader(types="%40 = OpTypeFunction %8", functions=function)


RETURNING = returning("OpBranch %23")
HEADER = "OpSelectionMerge %23 None; OpBranchConditional %6 %21 %22"
CASES = {
    **{
        name: (
            Exit(22, opcode),
            diamond(merge=PHI),
            diamond(right=name, merge="%31 = OpPhi %8 %10 %21"),
        )
        for name, opcode in {
            "OpKill": Op.Kill,
            "OpReturn": Op.Return,
            "OpUnreachable": Op.Unreachable,
        }.items()
    },
    "OpReturnValue": (Exit(22, Op.ReturnValue, 11), RETURNING, returning("OpReturnValue %11")),
    "a phi's value": (
        NewValue(31, 22, 30),
        diamond(SUM, merge=PHI),
        diamond(SUM, merge=PHI.replace("%11", "%30")),
    ),
}
REJECTIONS = {
    "not known to be dead": (Exit(21, Op.Kill), diamond()),
    "does not end in OpBranch": (Exit(22, Op.Kill), diamond(right="OpReturn")),
    "is a loop header": (
        Exit(22, Op.Kill),
        diamond(right="OpLoopMerge %24 %22 None; OpBranch %22; %24 = OpLabel; OpBranch %23"),
    ),
    "no other edge": (Exit(22, Op.Kill), diamond(left="OpReturn")),
    "in a continue construct": (
        Exit(22, Op.Kill),
        blocks(
            "OpBranch %20",
            {
                20: "OpLoopMerge %23 %22 None; OpBranchConditional %6 %23 %22",
                22: "OpBranch %20",
                23: "OpReturn",
            },
        ),
    ),
    "only fragment shaders": (Exit(22, Op.Kill), diamond(stage="GLCompute")),
    "must return a value": (Exit(22, Op.Return), RETURNING),
    "returns no value": (Exit(22, Op.ReturnValue, 11), diamond()),
    "%12 is not a value of type %8": (Exit(22, Op.ReturnValue, 12), RETURNING),
    "%41 is not a value": (Exit(22, Op.ReturnValue, 41), RETURNING),
    "%30 is not available": (Exit(22, Op.ReturnValue, 30), RETURNING),
    "is no exit": (Exit(22, Op.Branch), diamond()),
    "before its dominator": (
        Exit(22, Op.Kill),
        blocks(HEADER, {23: "OpReturn", 21: "OpBranch %23", 22: "OpBranch %23"}),
    ),
    "from an unreachable block": (
        Exit(22, Op.Kill),
        diamond(
            right=f"OpBranch %25; %24 = OpLabel; OpBranch %25; %25 = OpLabel; {SUM}; OpBranch %23",
            merge="%31 = OpPhi %8 %10 %21 %30 %25",
        ),
    ),
    "%30 is not an OpPhi": (NewValue(30, 22, 10), diamond(SUM, merge=PHI)),
    "known to be dead": (NewValue(31, 21, 11), diamond(merge=PHI)),
    "does not branch to the phi": (
        NewValue(31, 22, 11),
        diamond(right="OpKill", merge="%31 = OpPhi %8 %10 %21"),
    ),
    "%13 is not a value of type %8": (NewValue(31, 22, 13), diamond(merge=PHI)),
    "%31 is not available": (NewValue(31, 22, 31), diamond(merge=PHI)),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after, dead)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason, dead)
