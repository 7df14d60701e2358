import pytest

from spirv_transformations.control_flow.add_loop_preheader import AddLoopPreheader
from tests.support.graphs import blocks, loop
from tests.support.steps import check_applies, check_rejects

SELF_LOOP = "OpLoopMerge %23 %20 None; OpBranchConditional %7 %20 %23"


def entered_once(entry, preheader, body="OpBranch %22"):
    phi = f"%30 = OpPhi %8 %11 %22 %10 %{60 if preheader else 4}"
    header = f"{phi}; OpLoopMerge %23 %22 None; OpBranch %21"
    others = {20: header, 21: body, 22: "OpBranchConditional %7 %20 %23", 23: "OpReturn"}
    return blocks(entry, preheader | others)


def entered_twice(target, preheader, values):
    others = {
        21: f"OpBranch {target}",
        **preheader,
        20: f"%30 = OpPhi %8 {values}; {SELF_LOOP}",
        23: "OpReturn",
    }
    return blocks(f"OpSelectionMerge {target} None; OpBranchConditional %6 %21 {target}", others)


TWICE = entered_twice("%20", {}, "%10 %4 %30 %20 %11 %21")
CASES = {
    "one way in": (
        AddLoopPreheader(20, 60),
        entered_once("OpBranch %20", {}),
        entered_once("OpBranch %60", {60: "OpBranch %20"}),
    ),
    "an unreachable back edge stays": (
        AddLoopPreheader(20, 60),
        entered_once("OpBranch %20", {}, "OpBranch %23"),
        entered_once("OpBranch %60", {60: "OpBranch %20"}, "OpBranch %23"),
    ),
    "two ways in": (
        AddLoopPreheader(20, 60, (61,)),
        TWICE,
        entered_twice(
            "%60", {60: "%61 = OpPhi %8 %10 %4 %11 %21; OpBranch %20"}, "%61 %60 %30 %20"
        ),
    ),
}
REJECTIONS = {
    "not a loop header": (AddLoopPreheader(21, 60), loop()),
    "%21 is not fresh": (AddLoopPreheader(20, 21), loop()),
    "fewer than two": (
        AddLoopPreheader(20, 60),
        blocks("OpReturn", {20: SELF_LOOP, 23: "OpReturn"}),
    ),
    "no fresh id": (AddLoopPreheader(20, 60), TWICE),
    "given twice": (AddLoopPreheader(20, 60, (60,)), TWICE),
    "lacks a way in": (
        AddLoopPreheader(20, 60),
        blocks(
            "OpReturn",
            {
                20: f"%30 = OpPhi %8 %10 %20; {SELF_LOOP.replace('%20 %23', '%20 %20')}",
                23: "OpReturn",
            },
        ),
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)
