import pytest

from spirv_transformations.control_flow.add_dead_block import AddDeadBlock
from tests.support.graphs import blocks, diamond, loop
from tests.support.steps import check_applies, check_rejects

SUM = "%30 = OpIAdd %8 %10 %11"
PLAIN = blocks("OpBranch %20", {20: "%31 = OpPhi %8 %10 %4; OpReturn"})


def with_dead_block(branch):
    others = {50: "OpBranch %20", 20: "%31 = OpPhi %8 %10 %4 %10 %50; OpReturn"}
    return blocks(f"OpSelectionMerge %20 None; OpBranchConditional {branch}", others)


CASES = {
    "true": (AddDeadBlock(50, 4, True), PLAIN, with_dead_block("%6 %20 %50")),
    "false": (AddDeadBlock(50, 4, False), PLAIN, with_dead_block("%7 %50 %20")),
    "a value from unreachable code is passed over": (
        AddDeadBlock(50, 4, True),
        blocks(
            "OpBranch %20",
            {21: f"{SUM}; OpBranch %20", 20: "%31 = OpPhi %8 %30 %21 %10 %4; OpReturn"},
        ),
        blocks(
            "OpSelectionMerge %20 None; OpBranchConditional %6 %20 %50",
            {
                50: "OpBranch %20",
                21: f"{SUM}; OpBranch %20",
                20: "%31 = OpPhi %8 %30 %21 %10 %4 %10 %50; OpReturn",
            },
        ),
    ),
}
REJECTIONS = {
    "%20 is not fresh": (AddDeadBlock(20, 4, True), PLAIN),
    "no suitable constant true": (AddDeadBlock(50, 4, True), PLAIN.replace("True", "False")),
    "%31 is not an OpLabel": (AddDeadBlock(50, 31, True), PLAIN),
    "the block is a loop header": (AddDeadBlock(50, 20, True), loop()),
    "does not end in OpBranch": (AddDeadBlock(50, 4, True), diamond()),
    "ends a construct": (AddDeadBlock(50, 24, True), loop()),
    "the successor is a loop header": (AddDeadBlock(50, 4, True), loop()),
    "does not dominate": (
        AddDeadBlock(50, 20, True),
        blocks("OpReturn", {20: "OpBranch %21", 21: "OpReturn"}),
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)


def test_only_the_new_block_is_dead():
    facts = check_applies(*CASES["true"])
    assert [label for label in (4, 20, 50) if facts.is_dead(label)] == [50]
