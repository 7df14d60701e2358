import attrs
import pytest

from spirv_ir import Op
from spirv_transformations import InstructionDescriptor
from spirv_transformations.regions.flatten_conditional_branch import FlattenConditionalBranch
from spirv_transformations.regions.side_effects import SideEffectWrapperInfo
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects, prepare

STEP = FlattenConditionalBranch(4, True)
TYPES = """
    %40 = OpTypePointer Private %8
    %41 = OpVariable %40 Private
    %42 = OpTypeVector %8 2
    %43 = OpConstantNull %42
    %44 = OpConstantComposite %42 %11 %11
    %45 = OpTypeStruct %8
    %46 = OpConstantNull %45
    %47 = OpTypePointer Private %45
    %48 = OpVariable %47 Private
"""
BVEC2 = "%49 = OpTypeVector %5 2"
LOAD = "%30 = OpLoad %8 %41"
LOAD_IDS = SideEffectWrapperInfo(InstructionDescriptor(30, Op.Load), 70, 71, 72, 73, 74, 11)
VECTOR_PHI = "%32 = OpPhi %42 %43 %20 %44 %21"


def module(body, types="", **parts):
    return shader(body, types=TYPES + types, **parts)


def if_else(then="", otherwise="", merge="", targets="%20 %21", **parts):
    body = f"""
              OpSelectionMerge %22 None
              OpBranchConditional %6 {targets}
        %20 = OpLabel
              {then}
              OpBranch %22
        %21 = OpLabel
              {otherwise}
              OpBranch %22
        %22 = OpLabel
              {merge}
              OpReturn
    """
    return module(body, **parts)


def in_a_row(*blocks, **parts):
    """Each block is its label and its instructions, and is branched to from the one before."""
    body = "".join(f"OpBranch %{label}\n%{label} = OpLabel\n{text}\n" for label, text in blocks)
    return module(body + "OpReturn", **parts)


def wrapping(*wrappers):
    return attrs.evolve(STEP, side_effect_wrapper_info=wrappers)


SUM = "%30 = OpIAdd %8 %10 %11"
ARM_PHIS = if_else(SUM, "%31 = OpPhi %8 %11 %4", "%32 = OpPhi %8 %31 %21 %30 %20")
SELECT = (22, "%32 = OpSelect %8 %6 %30 %31")
CASES = {
    "true arm first": (STEP, ARM_PHIS, in_a_row((20, SUM), (21, "%31 = OpPhi %8 %11 %20"), SELECT)),
    "false arm first": (
        FlattenConditionalBranch(4, False),
        ARM_PHIS,
        in_a_row((21, "%31 = OpPhi %8 %11 %4"), (20, SUM), SELECT),
    ),
    "an empty arm, and an unreachable edge": (
        STEP,
        if_else(merge="%32 = OpPhi %8 %10 %20 %10 %21 %11 %4", targets="%22 %21"),
        module("""
                  OpBranch %21
            %21 = OpLabel
                  OpBranch %22
            %20 = OpLabel
                  OpBranch %22
            %22 = OpLabel
            %32 = OpSelect %8 %6 %11 %10
                  OpReturn
        """),
    ),
    "both arms empty": (
        STEP,
        module("""
                  OpSelectionMerge %22 None
                  OpBranchConditional %6 %22 %22
            %22 = OpLabel
            %32 = OpPhi %8 %10 %4
                  OpReturn
        """),
        in_a_row((22, "%32 = OpPhi %8 %10 %4")),
    ),
    "a vector needs a vector of conditions": (
        FlattenConditionalBranch(4, True, 70, 71, 72),
        if_else(merge=VECTOR_PHI, types=BVEC2),
        in_a_row(
            (20, ""),
            (21, ""),
            (22, "%70 = OpCompositeConstruct %49 %6 %6\n%32 = OpSelect %42 %70 %43 %44"),
            types=BVEC2,
        ),
    ),
    "from 1.4 one condition selects anything": (
        FlattenConditionalBranch(4, True, 70),
        if_else(merge=f"{VECTOR_PHI}\n%33 = OpPhi %45 %46 %20 %46 %21", version="1.4"),
        in_a_row(
            (20, ""),
            (21, ""),
            (22, "%32 = OpSelect %42 %6 %43 %44\n%33 = OpSelect %45 %6 %46 %46"),
            version="1.4",
        ),
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_flattens(step, before, after):
    check_applies(step, before, after)


def wrapped(first_id, result, type_id, operation, placeholder):
    """An instruction of the true arm with its five consecutive new ids."""
    merge, execute, actual, alternative, substitute = (f"%{first_id + i}" for i in range(5))
    return f"""
        OpSelectionMerge {merge} None
        OpBranchConditional %6 {execute} {alternative}
        {execute} = OpLabel
        {actual} = {operation}
        OpBranch {merge}
        {alternative} = OpLabel
        {substitute} = {placeholder}
        OpBranch {merge}
        {merge} = OpLabel
        {result} = OpPhi {type_id} {actual} {execute} {substitute} {alternative}
    """


def test_side_effects_stay_conditional():
    then = f"{LOAD}\n%31 = OpLoad %8 %41\n%32 = OpLoad %45 %48"
    loads = (
        wrapped(70, "%30", "%8", "OpLoad %8 %41", "OpCopyObject %8 %11")
        + wrapped(1002, "%31", "%8", "OpLoad %8 %41", "OpCopyObject %8 %10")
        + wrapped(1007, "%32", "%45", "OpLoad %45 %48", "OpUndef %45")
    )
    store = """
                OpSelectionMerge %1000 None
                OpBranchConditional %6 %1000 %1001
        %1001 = OpLabel
                OpStore %41 %10
                OpBranch %1000
        %1000 = OpLabel
    """
    stale = SideEffectWrapperInfo(InstructionDescriptor(99, Op.Load), 4, 4)
    facts = check_applies(
        wrapping(stale, LOAD_IDS, attrs.evolve(LOAD_IDS, merge_block_id=4)),
        if_else(then, "OpStore %41 %10"),
        in_a_row((20, loads), (21, store), (22, "")),
    )
    assert [i for i in (30, 72, 74, 1006, 1011) if facts.is_irrelevant(i)] == [74, 1006, 1011]
    assert not facts.is_dead(71)


def test_the_first_wrapper_in_a_dead_block_is_dead():
    text = if_else(f"{LOAD}\nOpStore %41 %10")
    subject, context = prepare(text, lambda facts: (facts.mark_dead(4), facts.mark_dead(20)))
    assert wrapping(LOAD_IDS).is_applicable(subject, context)
    wrapping(LOAD_IDS).apply(subject, context)
    assert list(filter(context.facts.is_dead, (70, 71, 73, 1000, 1001))) == [70, 71, 73]


def joining_in_loop(phi):
    return f"""
              {phi}
              OpLoopMerge %24 %23 None
              OpBranchConditional %7 %23 %24
        %23 = OpLabel
              OpBranch %22
        %24 = OpLabel
    """


LOOP_PHI = if_else(merge=joining_in_loop("%32 = OpPhi %8 %11 %20 %11 %21 %11 %23"))


def test_a_back_edge_may_bring_a_synonym_of_the_phi():
    after = in_a_row((20, ""), (21, ""), (22, joining_in_loop("%32 = OpSelect %8 %6 %11 %11")))
    check_applies(STEP, LOOP_PHI, after, lambda facts: facts.add_synonym(32, 11))


NESTED = "OpSelectionMerge %23 None\nOpBranchConditional %7 %23 %23\n%23 = OpLabel"
LATE_BREAK = module("""
          OpSelectionMerge %22 None
          OpBranchConditional %6 %20 %21
    %20 = OpLabel
          OpBranch %21
    %21 = OpLabel
          OpBranchConditional %7 %22 %23
    %23 = OpLabel
          OpBranch %22
    %22 = OpLabel
          OpReturn
""")
CONTINUE = module("""
          OpBranch %23
    %23 = OpLabel
          OpLoopMerge %25 %24 None
          OpBranch %20
    %20 = OpLabel
          OpSelectionMerge %22 None
          OpBranchConditional %6 %24 %22
    %22 = OpLabel
          OpBranch %25
    %24 = OpLabel
          OpBranch %23
    %25 = OpLabel
          OpReturn
""")
IMAGE = """
    %50 = OpTypeImage %9 2D 0 0 0 1 Unknown
    %51 = OpTypePointer UniformConstant %50
    %52 = OpVariable %51 UniformConstant
"""
CALLEE = "%50 = OpFunction %1 None %2\n%51 = OpLabel\nOpReturn\nOpFunctionEnd"
REJECTIONS = {
    "%99 is not defined": (FlattenConditionalBranch(99, True), if_else()),
    "does not head an if-else": (FlattenConditionalBranch(20, True), if_else()),
    "does not dominate its merge block": (
        FlattenConditionalBranch(20, True),
        if_else(NESTED, targets="%21 %22"),
    ),
    "some path avoids": (STEP, if_else().replace("OpBranch %22", "OpKill", 1)),
    "leaves the construct": (FlattenConditionalBranch(20, True), CONTINUE),
    "%20 has control flow": (STEP, if_else(NESTED)),
    "a later branch breaks": (STEP, LATE_BREAK),
    "also takes a value from %23": (STEP, LOOP_PHI),
    "has a barrier": (STEP, if_else("OpMemoryBarrier %11 %10")),
    "%30 cannot go through a phi": (STEP, if_else("%30 = OpLoad %50 %52", types=IMAGE)),
    "void result %30": (
        STEP,
        if_else("%30 = OpFunctionCall %1 %50", annotations='OpName %30 "call"', functions=CALLEE),
    ),
    "cannot have the type %45": (STEP, if_else(merge="%32 = OpPhi %45 %46 %20 %46 %21")),
    "no type for a vector of 2": (FlattenConditionalBranch(4, True, 70), if_else(merge=VECTOR_PHI)),
    "no id for a vector of 2": (STEP, if_else(merge=VECTOR_PHI, types=BVEC2)),
    "%20 is not fresh": (FlattenConditionalBranch(4, True, 0, 20), if_else()),
    "given twice": (wrapping(attrs.evolve(LOAD_IDS, actual_result_id=70)), if_else(LOAD)),
    "0 cannot be an id": (wrapping(attrs.evolve(LOAD_IDS, actual_result_id=0)), if_else(LOAD)),
    "%12 is not a value of type": (
        wrapping(attrs.evolve(LOAD_IDS, value_to_copy_id=12)),
        if_else(LOAD),
    ),
    "%30 is not available": (wrapping(attrs.evolve(LOAD_IDS, value_to_copy_id=30)), if_else(LOAD)),
}
FORBIDDING_FACTS = {
    "the condition may change": lambda facts: facts.mark_irrelevant(6),
    "dead block %21 would run": lambda facts: facts.mark_dead(21),
    "%30 has synonyms": lambda facts: facts.add_synonym(30, 11),
}


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)


@pytest.mark.parametrize("reason", FORBIDDING_FACTS)
def test_rejects_because_of_a_fact(reason):
    check_rejects(STEP, if_else(SUM), reason, FORBIDDING_FACTS[reason])
