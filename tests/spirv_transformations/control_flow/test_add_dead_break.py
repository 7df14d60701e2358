import pytest

from spirv_transformations.control_flow.add_dead_break import AddDeadBreak
from tests.support.graphs import blocks, diamond, loop
from tests.support.steps import check_applies, check_rejects


def long_arm(branch="OpBranch %22", merge="", **options):
    """A selection with the one arm %21 then %22, and the merge block %23."""
    others = {21: branch, 22: "%30 = OpIAdd %8 %10 %11; OpBranch %23", 23: f"{merge}; OpReturn"}
    return blocks("OpSelectionMerge %23 None; OpBranchConditional %6 %21 %21", others, **options)


def endless(header="OpBranch %21", body="OpBranchConditional %6 %22 %23", last="OpBranch %20"):
    """A loop that only its body leaves. The continue construct is %22 then %24."""
    others = {
        20: f"OpLoopMerge %23 %22 None; {header}",
        21: body,
        22: "OpBranch %24",
        24: last,
        23: "OpReturn",
    }
    return blocks("OpBranch %20", others)


def nested(branch="OpBranch %27"):
    """%26 is in a selection in a loop."""
    selection = "OpSelectionMerge %27 None; OpBranchConditional %6 %26 %27"
    return loop(f"{selection}; %26 = OpLabel; {branch}; %27 = OpLabel; OpBranch %24")


PHI = "%31 = OpPhi %8 %30 %22"
CASES = {
    "from a selection": (
        AddDeadBreak(21, 23, False, (11,)),
        long_arm(merge=PHI),
        long_arm("OpBranchConditional %7 %23 %22", f"{PHI} %11 %21"),
    ),
    "from a loop's body": (
        AddDeadBreak(21, 23, True),
        loop(),
        loop("OpBranchConditional %6 %24 %23"),
    ),
    "from a loop's header": (
        AddDeadBreak(20, 23, True),
        endless(),
        endless("OpBranchConditional %6 %21 %23"),
    ),
    "from the back edge": (
        AddDeadBreak(24, 23, True),
        endless(),
        endless(last="OpBranchConditional %6 %20 %23"),
    ),
    "through a selection": (
        AddDeadBreak(26, 23, True),
        nested(),
        nested("OpBranchConditional %6 %27 %23"),
    ),
    "the edge exists": (
        AddDeadBreak(21, 23, True),
        diamond(),
        diamond(left="OpBranchConditional %6 %23 %23"),
    ),
}
REJECTIONS = {
    "%99 is not defined": (AddDeadBreak(21, 99, True), loop()),
    "target is unreachable": (AddDeadBreak(22, 23, True), endless(body="OpBranch %22")),
    "only leave its own loop": (AddDeadBreak(20, 24, True), loop()),
    "ends neither": (AddDeadBreak(4, 23, True), loop()),
    "only its last block": (AddDeadBreak(22, 23, True), endless()),
    "does not end in OpBranch": (AddDeadBreak(21, 23, True), endless()),
    "equal targets": (AddDeadBreak(21, 23, True), diamond(version="1.6")),
    "no value for the new edge": (AddDeadBreak(21, 23, True), long_arm(merge=PHI)),
    "%30 would no longer dominate": (
        AddDeadBreak(21, 23, True),
        long_arm(merge="%31 = OpIAdd %8 %30 %30"),
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)


def test_an_unreachable_continue_construct_cannot_be_left_early_either():
    check_rejects(AddDeadBreak(22, 23, True), endless(body="OpBranch %23"), "only its last block")
