import pytest

from spirv_transformations.regions.inline_function import InlineFunction
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects, prepare


def with_callee(body, callee="OpReturn", **parts):
    """The function %40 has no parameters and no result. Its first block is %41."""
    function = f"%40 = OpFunction %1 None %2\n%41 = OpLabel\n{callee}\nOpFunctionEnd"
    return shader(body, functions=function, **parts)


def with_maximum(body, **parts):
    return shader(
        body,
        types="""
            %20 = OpTypeFunction %8 %8
            %21 = OpTypePointer Function %8
        """,
        functions="""
            %40 = OpFunction %8 None %20
            %41 = OpFunctionParameter %8
            %42 = OpLabel
            %43 = OpVariable %21 Function
            %44 = OpVariable %21 Function
            %45 = OpSLessThan %5 %41 %10
                  OpSelectionMerge %47 None
                  OpBranchConditional %45 %46 %47
            %46 = OpLabel
                  OpBranch %47
            %47 = OpLabel
            %48 = OpPhi %8 %41 %42 %10 %46
                  OpReturnValue %48
                  OpFunctionEnd
        """,
        **parts,
    )


def loop(latch):
    return f"""
              OpBranch %22
        %22 = OpLabel
              OpLoopMerge %24 %23 None
              OpBranchConditional %7 %23 %24
        %23 = OpLabel
              {latch}
        %24 = OpLabel
              OpReturn
    """


STEP = InlineFunction(30)
CALL = "%30 = OpFunctionCall %1 %40\nOpBranch %31\n%31 = OpLabel\n"
CALL_IN_LATCH = loop("%30 = OpFunctionCall %1 %40\nOpBranch %22")
TWO_BLOCKS = "OpBranch %42\n%42 = OpLabel\nOpReturn"
TERMINATE = {"callee": "OpTerminateInvocation", "version": "1.6"}
CALL_MAXIMUM = """
    %30 = OpFunctionCall %8 %40 %11
          OpBranch %31
    %31 = OpLabel
    %32 = OpPhi %8 %30 %4
          OpReturn
"""


def test_copies_the_body_with_overflow_ids_for_what_the_map_lacks():
    step = InlineFunction(30, ((43, 53), (44, 54), (47, 57), (10, 60)))
    after = """
          %54 = OpVariable %21 Function
          %53 = OpVariable %21 Function
        %1000 = OpSLessThan %5 %11 %10
                OpSelectionMerge %57 None
                OpBranchConditional %1000 %1001 %57
        %1001 = OpLabel
                OpBranch %57
          %57 = OpLabel
        %1002 = OpPhi %8 %11 %4 %10 %1001
          %30 = OpCopyObject %8 %1002
                OpBranch %31
          %31 = OpLabel
          %32 = OpPhi %8 %30 %57
                OpReturn
    """
    before = with_maximum(CALL_MAXIMUM, annotations='OpName %30 "result"')
    check_applies(step, before, with_maximum(after))


def test_blocks_inlined_before_a_back_edge_follow_their_dominator():
    after = loop("OpBranch %1000\n%1000 = OpLabel\nOpBranch %22")
    check_applies(STEP, with_callee(CALL_IN_LATCH, TWO_BLOCKS), with_callee(after, TWO_BLOCKS))


@pytest.mark.parametrize(("operand", "stays_early"), [("%10", True), ("%43", False)])
def test_unreachable_copies_precede_the_successor_if_they_can(operand, stays_early):
    def module(body):
        callee = f"""
            %43 = OpCopyObject %8 %10
                  OpBranch %42
            %42 = OpLabel
            %44 = OpCopyObject %8 {operand}
                  OpReturn
        """
        return with_callee(f"OpReturn\n{body}", callee)

    successor = "%31 = OpLabel\nOpReturn\n"
    first = "%32 = OpLabel\n%53 = OpCopyObject %8 %10\nOpBranch %52\n"
    second = f"%52 = OpLabel\n%54 = OpCopyObject %8 {operand.replace('43', '53')}\nOpBranch %31\n"
    check_applies(
        InlineFunction(30, ((42, 52), (43, 53), (44, 54))),
        module(successor + "%32 = OpLabel\n%30 = OpFunctionCall %1 %40\nOpBranch %31"),
        module(second + successor + first if stays_early else successor + first + second),
    )


def test_a_function_that_never_returns_ends_the_block():
    after = with_callee("OpTerminateInvocation\n%31 = OpLabel\nOpReturn", **TERMINATE)
    check_applies(STEP, with_callee(CALL + "OpReturn", **TERMINATE), after)


EARLY_RETURN = """
          OpSelectionMerge %43 None
          OpBranchConditional %6 %42 %43
    %42 = OpLabel
          OpReturn
    %43 = OpLabel
          OpReturn
"""
MERGE_BEFORE_OTHER_ARM = """
          OpSelectionMerge %31 None
          OpBranchConditional %6 %32 %33
    %32 = OpLabel
    %30 = OpFunctionCall %1 %40
          OpBranch %31
    %31 = OpLabel
          OpReturn
    %33 = OpLabel
          OpBranch %31
"""
IMPORT = {
    "header": "OpCapability Linkage",
    "annotations": 'OpDecorate %40 LinkageAttributes "f" Import',
    "types": "%40 = OpFunction %1 None %2\nOpFunctionEnd",
}
REJECTIONS = [
    ("%99 is not defined", InlineFunction(99), with_maximum(CALL_MAXIMUM)),
    ("not an OpFunctionCall", InlineFunction(32), with_maximum(CALL_MAXIMUM)),
    ("%32 is not fresh", InlineFunction(30, ((43, 32),)), with_maximum(CALL_MAXIMUM)),
    ("given twice", InlineFunction(30, ((43, 50), (44, 50))), with_maximum(CALL_MAXIMUM)),
    ("a parameter is given", InlineFunction(30, ((41, 50),)), with_maximum(CALL_MAXIMUM)),
    ("named or used", STEP, with_callee(CALL + "OpReturn", annotations='OpName %30 "call"')),
    ("not directly followed", STEP, with_callee("%30 = OpFunctionCall %1 %40\nOpReturn")),
    ("not directly followed", STEP, with_callee(CALL.replace("\n", "\nOpNop\n", 1) + "OpReturn")),
    ("recursive", STEP, with_callee("OpReturn", CALL + "OpReturn")),
    ("another module", STEP, shader(CALL + "OpReturn", **IMPORT)),
    ("OpKill", STEP, with_callee(CALL + "OpReturn", "OpKill")),
    ("OpUnreachable", STEP, with_callee(CALL + "OpReturn", "OpUnreachable")),
    ("returns early", STEP, with_callee(CALL + "OpReturn", EARLY_RETURN)),
    ("reach its back edge", STEP, with_callee(CALL_IN_LATCH, **TERMINATE)),
    ("relies on it", STEP, with_callee(CALL + "%32 = OpPhi %8 %10 %4\nOpReturn", **TERMINATE)),
    ("relies on it", STEP, with_callee(MERGE_BEFORE_OTHER_ARM, **TERMINATE)),
    (
        "the function gives none",
        STEP,
        with_maximum(CALL_MAXIMUM, version="1.6").replace(
            "OpReturnValue %48", "OpTerminateInvocation"
        ),
    ),
]


@pytest.mark.parametrize(("reason", "step", "text"), REJECTIONS, ids=[row[0] for row in REJECTIONS])
def test_rejects(reason, step, text):
    check_rejects(step, text, reason)


def test_only_ids_that_are_used_raise_the_bound():
    module, context = prepare(with_callee(CALL + "OpReturn", TWO_BLOCKS))
    InlineFunction(30, ((42, 50), (41, 60), (99, 70))).apply(module, context)
    assert module.bound == 51
