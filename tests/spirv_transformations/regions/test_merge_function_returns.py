import attrs
import pytest

from spirv_transformations.regions.merge_function_returns import (
    MergeFunctionReturns,
    ReturnMergingInfo,
)
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

STEP = MergeFunctionReturns(40, 70, 71, 72, 73)
OUTER_HEADER = "OpBranch %70\n%70 = OpLabel\nOpLoopMerge %72 %71 None"
OUTER_CONTINUE = "%71 = OpLabel\nOpBranch %70"


def function(body, return_type="%8", types="", **parts):
    """The function %40, whose first block is %41."""
    return shader(
        types=f"{types}\n%42 = OpTypeFunction {return_type}",
        functions=f"%40 = OpFunction {return_type} None %42\n%41 = OpLabel\n{body}\nOpFunctionEnd",
        **parts,
    )


def test_returns_become_breaks_from_an_outer_loop():
    def body(start, source, ending):
        return f"""
                  {start}
                  OpBranch %20
            %20 = OpLabel
            %30 = OpPhi %5 %6 {source}
                  OpSelectionMerge %22 None
                  OpBranchConditional %30 %21 %22
            %21 = OpLabel
                  {ending}
            %22 = OpLabel
                  {ending}
            %23 = OpLabel
                  OpReturn
        """

    after = body(OUTER_HEADER, "%70", "OpBranch %72") + f"%72 = OpLabel\nOpReturn\n{OUTER_CONTINUE}"
    step = MergeFunctionReturns(3, 70, 71, 72)
    check_applies(step, shader(body("", "%4", "OpReturn")), shader(after))


def nested_loops(
    start="",
    early="OpReturnValue %11",
    bypassed="",
    inner_merge="OpBranch %21",
    outer_merge="OpBranch %28",
    last="OpReturnValue %10",
):
    """The loop %20 merges at %22. In it the loop %23 merges at %25, and returns at %26."""
    return f"""
              {start}
              OpBranch %20
        %20 = OpLabel
              OpLoopMerge %22 %21 None
              OpBranchConditional %6 %23 %22
        %23 = OpLabel
              OpLoopMerge %25 %24 None
              OpBranchConditional %6 %26 %27
        %26 = OpLabel
              {early}
        %27 = OpLabel
              {bypassed}
              OpBranchConditional %7 %24 %25
        %24 = OpLabel
              OpBranch %23
        %25 = OpLabel
              {inner_merge}
        %21 = OpLabel
              OpBranch %20
        %22 = OpLabel
              {outer_merge}
        %28 = OpLabel
              {last}
    """


def merged(inner_merge, outer_merge):
    body = nested_loops(OUTER_HEADER, "OpBranch %25", "", inner_merge, outer_merge, "OpBranch %72")
    ending = "%72 = OpLabel\n%73 = OpPhi %8 %1001 %22 %10 %28\nOpReturnValue %73\n"
    return function(body + ending + OUTER_CONTINUE)


def with_inner_info(*fillers, returning=80, **fields):
    info = ReturnMergingInfo(25, returning, 81, fillers)
    return attrs.evolve(STEP, return_merging_info=(info,), **fields)


@pytest.mark.parametrize("second_filler", [(), ((31, 99),)], ids=["not given", "deleted"])
def test_a_return_breaks_from_each_loop_in_turn(second_filler):
    before = nested_loops(
        inner_merge="%30 = OpPhi %9 %13 %27\n%31 = OpPhi %9 %13 %27\nOpBranch %21"
    )
    inner = """
        %80 = OpPhi %5 %6 %26 %7 %27
        %81 = OpPhi %8 %11 %26 %10 %27
        %30 = OpPhi %9 %13 %27 %13 %26
        %31 = OpPhi %9 %13 %27 %12 %26
              OpBranchConditional %80 %22 %21
    """
    outer = """
        %1000 = OpPhi %5 %80 %25 %7 %20
        %1001 = OpPhi %8 %81 %25 %10 %20
                OpBranchConditional %1000 %72 %28
    """
    check_applies(with_inner_info((30, 13), *second_filler), function(before), merged(inner, outer))


def test_a_merge_block_that_already_breaks_keeps_its_branch():
    before = nested_loops(
        inner_merge="OpBranch %22", outer_merge="%30 = OpPhi %9 %12 %20 %13 %25\nOpBranch %28"
    )
    inner = "%80 = OpPhi %5 %6 %26 %7 %27\n%81 = OpPhi %8 %11 %26 %11 %27\nOpBranch %22"
    outer = """
        %1000 = OpPhi %5 %80 %25 %7 %20
        %1001 = OpPhi %8 %81 %25 %11 %20
          %30 = OpPhi %9 %12 %20 %13 %25
                OpBranchConditional %1000 %72 %28
    """
    check_applies(with_inner_info(any_returnable_val_id=11), function(before), merged(inner, outer))


def loops(types="", **blocks):
    return function(nested_loops(**blocks), types=types)


SUM = "%30 = OpIAdd %8 %10 %11"
PHI = "%31 = OpPhi %8 %30 %27\nOpBranch %21"
IF = "OpSelectionMerge %20 None\nOpBranchConditional %6 %20 %20\n%20 = OpLabel\nOpReturnValue %10"
IMAGE = "%43 = OpTypeImage %9 2D 0 0 0 1 Unknown"
REJECTIONS = {
    "%41 is not an OpFunction": (attrs.evolve(STEP, function_id=41), loops()),
    "does not end in OpBranch": (STEP, function(IF)),
    "constant true": (STEP, loops().replace("OpConstantTrue", "OpConstantFalse")),
    "constant false": (STEP, loops().replace("OpConstantFalse", "OpConstantTrue")),
    "result cannot go through a phi": (
        STEP,
        function("OpBranch %20\n%20 = OpLabel\nOpUnreachable", "%43", IMAGE),
    ),
    "%20 is not fresh": (attrs.evolve(STEP, outer_header_id=20), loops()),
    "0 cannot be an id": (attrs.evolve(STEP, return_val_id=0), loops()),
    "given twice": (with_inner_info(returning=70), loops()),
    "%25 is unreachable": (STEP, loops().replace("OpBranchConditional %7 %24 %25", "OpBranch %24")),
    "%25 holds more than phis": (STEP, loops(inner_merge=f"{SUM}\nOpBranch %21")),
    "%12 is not a value of type %8": (attrs.evolve(STEP, any_returnable_val_id=12), loops()),
    "%40 is not a value": (attrs.evolve(STEP, any_returnable_val_id=40), loops()),
    "%30 is not available at that point": (
        attrs.evolve(STEP, any_returnable_val_id=30),
        loops(bypassed=SUM),
    ),
    "no value of the type %43": (
        STEP,
        loops(
            "%43 = OpTypeVector %8 2",
            bypassed="%30 = OpUndef %43",
            inner_merge=PHI.replace("%8", "%43"),
        ),
    ),
    "%13 is not a value": (with_inner_info((31, 13)), loops(bypassed=SUM, inner_merge=PHI)),
    "%31 is not available at that point": (
        with_inner_info((31, 31)),
        loops(bypassed=SUM, inner_merge=PHI),
    ),
    "not available at every return": (
        with_inner_info((31, 30)),
        loops(bypassed=SUM, inner_merge=PHI),
    ),
    "%30 is used after its loop": (
        STEP,
        loops(bypassed=SUM, last="OpReturnValue %10\n%29 = OpLabel\nOpReturnValue %30"),
    ),
    "%30 would no longer dominate": (
        STEP,
        loops(
            bypassed=SUM,
            inner_merge="OpBranch %29\n%29 = OpLabel\n%31 = OpIAdd %8 %30 %30\nOpBranch %21",
        ),
    ),
}


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)
