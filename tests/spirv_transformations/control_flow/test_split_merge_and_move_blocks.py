import pytest

from spirv_ir import Op
from spirv_transformations import InstructionDescriptor
from spirv_transformations.control_flow.merge_blocks import MergeBlocks
from spirv_transformations.control_flow.move_block_down import MoveBlockDown
from spirv_transformations.control_flow.split_block import SplitBlock
from tests.support.graphs import blocks, diamond, loop, sampling
from tests.support.steps import check_applies, check_rejects

SUM = "%30 = OpIAdd %8 %10 %11"
LOCAL = {"types": "%40 = OpTypePointer Function %8"}
TWO_WAYS = "%31 = OpPhi %8 %10 %21 %11 %22"
UNREACHABLE = blocks("OpReturn", {20: "OpBranch %21", 21: "OpReturn"})


def split(base, opcode, fresh_id=60):
    return SplitBlock(InstructionDescriptor(base, opcode), fresh_id)


def looping(others):
    return blocks("OpBranch %20", {**others, 23: "OpReturn"})


LATCH = "OpBranchConditional %7 %20 %23"
CASES = {
    "split renames the edge in phis": (
        split(30, Op.IAdd),
        diamond(left=f"{SUM}; OpBranch %23", merge=TWO_WAYS),
        diamond(
            left=f"OpBranch %60; %60 = OpLabel; {SUM}; OpBranch %23",
            merge=TWO_WAYS.replace("%21", "%60"),
        ),
    ),
    "split before a phi": (
        split(31, Op.Phi),
        blocks("OpBranch %20", {20: "%31 = OpPhi %8 %10 %4; OpReturn"}),
        blocks("OpBranch %20", {20: "OpBranch %60", 60: "%31 = OpPhi %8 %10 %20; OpReturn"}),
    ),
    "split before a merge instruction": (
        split(4, Op.SelectionMerge),
        diamond(),
        diamond("OpBranch %60; %60 = OpLabel"),
    ),
    "merge replaces phis": (
        MergeBlocks(20),
        blocks("OpBranch %20", {20: "%31 = OpPhi %8 %10 %4; %30 = OpIAdd %8 %31 %11; OpReturn"}),
        blocks(f"{SUM}; OpReturn", {}),
    ),
    "merge keeps the loop's declaration last": (
        MergeBlocks(22),
        looping({20: "OpLoopMerge %23 %22 None; OpBranch %22", 22: f"{SUM}; {LATCH}"}),
        looping({20: f"{SUM}; OpLoopMerge %23 %20 None; {LATCH}"}),
    ),
    "merge dissolves a loop that is left at once": (
        MergeBlocks(23),
        looping({20: "OpLoopMerge %23 %22 None; OpBranch %23", 22: "OpBranch %20"}),
        blocks("OpBranch %20", {20: "OpReturn", 22: "OpBranch %20"}),
    ),
    "move": (
        MoveBlockDown(22),
        diamond(),
        blocks(
            "OpSelectionMerge %23 None; OpBranchConditional %6 %21 %22",
            {21: "OpBranch %23", 23: "OpReturn", 22: "OpBranch %23"},
        ),
    ),
}
SELECTION = "OpSelectionMerge %27 None; OpBranchConditional %6 %27 %27; %27 = OpLabel"
REJECTIONS = {
    "%21 is not fresh": (split(21, Op.Branch, 21), diamond()),
    "stale descriptor": (split(21, Op.IAdd), diamond()),
    "is a loop header": (split(20, Op.LoopMerge), loop()),
    "sampled image": (
        split(53, Op.ImageSampleImplicitLod),
        sampling("%53 = OpImageSampleImplicitLod %44 %52 %45; OpReturn"),
    ),
    "%30 is not an OpLabel": (MergeBlocks(30), loop()),
    "exactly one incoming edge": (MergeBlocks(23), diamond()),
    "does not end in OpBranch": (MergeBlocks(21), diamond()),
    "predecessor is unreachable": (MergeBlocks(21), UNREACHABLE),
    "end two constructs": (MergeBlocks(22), loop(second=f"{SELECTION}; OpBranch %22")),
    "head two constructs": (MergeBlocks(21), loop(f"{SELECTION}; OpBranch %24")),
    "must end in a branch": (
        MergeBlocks(21),
        looping({20: "OpLoopMerge %23 %22 None; OpBranch %21", 21: "OpReturn", 22: LATCH}),
    ),
    "continue construct of several blocks": (
        MergeBlocks(22),
        looping({20: "OpLoopMerge %23 %22 None; OpBranch %22", 22: "OpBranch %24", 24: LATCH}),
    ),
    "outside its switch": (
        MergeBlocks(23),
        blocks("OpSelectionMerge %23 None; OpSwitch %10 %21", {21: "OpBranch %23", 23: "OpReturn"}),
    ),
    "must reconverge": (
        MergeBlocks(23),
        diamond(right="OpReturn", header='OpExtension "SPV_KHR_maximal_reconvergence"'),
    ),
    "the first of its function": (MoveBlockDown(4), diamond()),
    "the last of its function": (MoveBlockDown(23), diamond()),
    "the block is unreachable": (MoveBlockDown(20), UNREACHABLE),
    "dominates the next": (MoveBlockDown(21), loop()),
    "uses a result": (
        MoveBlockDown(20),
        blocks("OpBranch %20", {20: f"{SUM}; OpReturn", 21: "%31 = OpIAdd %8 %30 %30; OpReturn"}),
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)


@pytest.mark.parametrize(
    ("step", "text"),
    [
        (split(4, Op.BranchConditional), diamond()),
        (split(4, Op.Variable), diamond("%41 = OpVariable %40 Function", **LOCAL)),
        (split(23, Op.Phi), diamond(merge=TWO_WAYS)),
    ],
    ids=["a header's branch", "a variable", "a phi with two values"],
)
def test_rejects_to_split_before(step, text):
    check_rejects(step, text, "no block can start")


def test_the_rest_of_a_block_is_dead_only_if_the_block_is():
    case = CASES["split renames the edge in phis"]
    assert check_applies(*case, lambda facts: facts.mark_dead(21)).is_dead(60)
    assert not check_applies(*case).is_dead(60)
