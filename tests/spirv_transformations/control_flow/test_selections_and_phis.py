import pytest

from spirv_transformations.control_flow.permute_phi_operands import PermutePhiOperands
from spirv_transformations.control_flow.replace_opselect_with_conditional_branch import (
    ReplaceOpSelectWithConditionalBranch,
)
from spirv_transformations.control_flow.wrap_region_in_selection import WrapRegionInSelection
from tests.support.graphs import blocks, diamond, loop
from tests.support.steps import check_applies, check_rejects

Branch = ReplaceOpSelectWithConditionalBranch
Wrap = WrapRegionInSelection
SELECT = "%30 = OpSelect %8 %6 %10 %11"
SELECTING = blocks("OpBranch %20", {20: f"{SELECT}; OpReturn"})
RUN = {20: "OpBranch %21", 21: "OpReturn"}
PHI = "%31 = OpPhi %8 %10 %21 %11 %22"
VECTORS = """
    %40 = OpTypeVector %5 2
    %41 = OpConstantComposite %40 %6 %7
"""


def irrelevant_false(facts):
    facts.mark_irrelevant(7)


def branching(targets, arms, values):
    others = dict.fromkeys(arms, "OpBranch %20") | {20: f"%30 = OpPhi %8 {values}; OpReturn"}
    return blocks(f"OpSelectionMerge %20 None; OpBranchConditional %6 {targets}", others)


CASES = {
    "two arms": (Branch(30, 60, 61), SELECTING, branching("%60 %61", [60, 61], "%10 %60 %11 %61")),
    "true arm": (Branch(30, 60, 0), SELECTING, branching("%60 %20", [60], "%10 %60 %11 %4")),
    "false arm": (Branch(30, 0, 61), SELECTING, branching("%20 %61", [61], "%10 %4 %11 %61")),
    "wrap": (
        Wrap(4, 21, False),
        blocks("OpBranch %20", RUN),
        blocks("OpSelectionMerge %21 None; OpBranchConditional %7 %20 %20", RUN),
    ),
    "permute": (
        PermutePhiOperands(31, (1, 0)),
        diamond(merge=PHI),
        diamond(merge="%31 = OpPhi %8 %11 %22 %10 %21"),
    ),
}
REJECTIONS = {
    "neither arm": (Branch(30, 0, 0), SELECTING),
    "given twice": (Branch(30, 60, 60), SELECTING),
    "%20 is not an OpSelect": (Branch(20, 60, 61), SELECTING),
    "is a vector": (
        Branch(30, 60, 61),
        blocks("OpBranch %20", {20: "%30 = OpSelect %40 %41 %41 %41; OpReturn"}, types=VECTORS),
    ),
    "does not start its block": (
        Branch(30, 60, 61),
        blocks("OpBranch %20", {20: f"OpNop; {SELECT}; OpReturn"}),
    ),
    "ends a construct": (Branch(32, 60, 61), loop(latch=SELECT.replace("%30", "%32"))),
    "exactly one incoming edge": (Branch(30, 60, 61), diamond(SELECT)),
    "predecessor is a header": (Branch(30, 60, 61), diamond(left=f"{SELECT}; OpBranch %23")),
    "not end in OpBranch": (
        Branch(32, 60, 61),
        loop(
            "OpBranchConditional %6 %26 %23; %26 = OpLabel;"
            "%32 = OpSelect %8 %6 %10 %11; OpBranch %24"
        ),
    ),
    "%31 would be used before": (
        Branch(30, 60, 61),
        blocks(
            "OpReturn",
            {
                21: "OpBranch %20",
                22: "%31 = OpLogicalNot %5 %6; OpReturn",
                20: "%30 = OpSelect %8 %31 %10 %11; OpReturn",
            },
        ),
    ),
    "no suitable constant true": (Wrap(4, 21, True), blocks("OpBranch %20", RUN)),
    "equal targets": (Wrap(4, 21, False), blocks("OpBranch %20", RUN, version="1.6")),
    "a header already": (Wrap(20, 21, False), loop()),
    "the block does not end in OpBranch": (
        Wrap(21, 24, False),
        loop("OpBranchConditional %6 %24 %23"),
    ),
    "a merge block already": (Wrap(4, 23, False), loop()),
    "is a continue target": (Wrap(21, 22, False), loop()),
    "strictly dominate": (Wrap(24, 21, False), loop()),
    "different constructs": (Wrap(21, 25, False), loop()),
    "leaves the region early": (
        Wrap(21, 24, False),
        loop("OpBranch %26; %26 = OpLabel; OpBranchConditional %6 %24 %23"),
    ),
    "%21 is not an OpPhi": (PermutePhiOperands(21, ()), diamond()),
    "no order": (PermutePhiOperands(31, (1, 1)), diamond(merge=PHI)),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after, irrelevant_false)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason, irrelevant_false)
