import pytest

from spirv_transformations.control_flow.add_dead_continue import AddDeadContinue
from tests.support.graphs import loop
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects, prepare

PHI = "%32 = OpPhi %8 %31 %24"
CASES = {
    "true": (AddDeadContinue(21, True), loop(), loop("OpBranchConditional %6 %24 %22")),
    "false": (AddDeadContinue(21, False), loop(), loop("OpBranchConditional %7 %22 %24")),
    "phi gains a value": (
        AddDeadContinue(21, True, (30,)),
        loop(latch=PHI),
        loop("OpBranchConditional %6 %24 %22", latch=f"{PHI} %30 %21"),
    ),
    "the edge exists": (
        AddDeadContinue(24, True),
        loop(latch=PHI),
        loop(second="OpBranchConditional %6 %22 %22", latch=PHI),
    ),
}

CONTINUE_IS_MERGE = shader("""
          OpBranch %20
    %20 = OpLabel
          OpLoopMerge %23 %22 None
          OpBranch %21
    %21 = OpLabel
          OpSelectionMerge %22 None
          OpBranchConditional %6 %24 %22
    %24 = OpLabel
          OpBranch %22
    %22 = OpLabel
          OpBranchConditional %7 %20 %23
    %23 = OpLabel
          OpReturn
""")
REJECTIONS = {
    "%99 is not defined": (AddDeadContinue(99, True), loop()),
    "%30 is not an OpLabel": (AddDeadContinue(30, True), loop()),
    "not in a loop": (AddDeadContinue(4, True), loop()),
    "in the continue construct": (AddDeadContinue(22, True), loop()),
    "equal targets": (AddDeadContinue(24, True), loop(version="1.6")),
    "target is unreachable": (AddDeadContinue(21, True), loop(second="OpBranch %23")),
    "no suitable constant true": (
        AddDeadContinue(21, True),
        loop().replace("OpConstantTrue", "OpConstantFalse"),
    ),
    "does not end in OpBranch": (AddDeadContinue(21, True), loop("OpBranchConditional %6 %24 %23")),
    "no value for the new edge": (AddDeadContinue(21, True), loop(latch=PHI)),
    "exists already": (AddDeadContinue(24, True, (30,)), loop(latch=PHI)),
    "type of its phi": (AddDeadContinue(21, True, (12,)), loop(latch=PHI)),
    "%31 is not available": (AddDeadContinue(21, True, (31,)), loop(latch=PHI)),
    "%31 would no longer dominate": (
        AddDeadContinue(21, True),
        loop(latch="%32 = OpIAdd %8 %31 %31"),
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_adds_the_edge(step, before, after):
    check_applies(step, before, after)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)


def test_an_irrelevant_constant_cannot_guard_the_edge():
    step = AddDeadContinue(21, True)
    check_rejects(step, loop(), "no suitable constant", lambda facts: facts.mark_irrelevant(6))


def test_rejects_a_continue_target_that_is_a_merge_block():
    # Recent validators reject this shape, but older compilers wrote it.
    assert "is a merge block" in AddDeadContinue(24, True).skip_reason(*prepare(CONTINUE_IS_MERGE))


def test_rejects_where_a_phi_takes_a_value_from_an_unreachable_block():
    ending = """
              OpBranch %27
        %26 = OpLabel
        %33 = OpIAdd %8 %10 %10
              OpBranch %27
        %27 = OpLabel
        %34 = OpPhi %8 %10 %23 %33 %26
              OpReturn
    """
    text = loop().replace("OpReturn", ending)
    check_rejects(AddDeadContinue(21, True), text, "from an unreachable block")
