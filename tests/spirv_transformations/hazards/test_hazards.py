"""Steps that replay takes, as spirv-fuzz does, but that could spoil the variant."""

import pytest

from spirv_ir import Instruction, Op, from_text, to_binary
from spirv_ir.enums import StorageClass
from spirv_protos import pb
from spirv_transformations import IdUseDescriptor, InstructionDescriptor
from spirv_transformations.common.instruction_records import InstructionRecord
from spirv_transformations.registry import kind_class
from spirv_transformations.replay import Replayer
from tests.support.sequences import reduce_steps
from tests.support.shaders import assert_valid, shader
from tests.support.steps import prepare

TYPES = """
    %20 = OpConstant %8 3
    %21 = OpConstant %8 3
    %22 = OpConstant %8 4
    %23 = OpConstant %8 0
    %24 = OpConstant %8 1000000
    %25 = OpConstantTrue %5
    %26 = OpUndef %8
    %27 = OpConstant %9 1e-40
    %30 = OpTypeArray %8 %22
    %31 = OpTypePointer Function %30
    %32 = OpTypePointer Function %8
    %33 = OpTypePointer Workgroup %8
    %34 = OpVariable %33 Workgroup
    %35 = OpVariable %33 Workgroup
    %36 = OpTypePointer Private %8
    %37 = OpTypeFunction %8 %8
    %38 = OpTypeStruct %8 %8
    %39 = OpTypeArray %8 %20
    %40 = OpTypePointer Function %39
    %41 = OpConstantNull %39
    %42 = OpConstant %8 2
    %43 = OpTypePointer Workgroup %30
    %44 = OpConstantNull %30
"""
IRRELEVANT = (20, 23, 25)
BODY = """
    %50 = OpVariable %31 Function
    %51 = OpVariable %32 Function
    %52 = OpVariable %32 Function %11
    %49 = OpVariable %40 Function %41
    %53 = OpLoad %8 %51
    %54 = OpLoad %8 %52
    %55 = OpLoad %8 %34
    %56 = OpAccessChain %32 %50 %55
    %57 = OpIEqual %5 %54 %11
    %58 = OpIEqual %5 %53 %11
    %59 = OpIMul %8 %54 %54
    %48 = OpULessThanEqual %5 %54 %20
    OpBranch %60
    %60 = OpLabel
    %61 = OpSelect %8 %58 %10 %11
    OpBranch %62
    %62 = OpLabel
    %63 = OpSelect %8 %57 %10 %11
    OpSelectionMerge %66 None
    OpBranchConditional %57 %64 %66
    %64 = OpLabel
    %65 = OpSDiv %8 %11 %54
    OpBranch %66
    %66 = OpLabel
    OpBranch %67
    %67 = OpLabel
    OpControlBarrier %42 %42 %10
    OpBranch %68
    %68 = OpLabel
    %69 = OpFunctionCall %8 %90 %20
    OpBranch %70
    %70 = OpLabel
    %71 = OpFunctionCall %8 %90 %11
    OpBranch %72
    %72 = OpLabel
    OpLoopMerge %77 %76 None
    OpBranchConditional %7 %73 %77
    %73 = OpLabel
    %74 = OpFunctionCall %8 %90 %11
    OpBranch %76
    %76 = OpLabel
    OpBranch %72
    %77 = OpLabel
    OpSelectionMerge %79 None
    OpBranchConditional %6 %79 %78
    %78 = OpLabel
    OpBranch %79
    %79 = OpLabel
    OpReturn
"""
CALLEE = """
    %90 = OpFunction %8 None %37
    %91 = OpFunctionParameter %8
    %92 = OpLabel
    %93 = OpVariable %32 Function %11
    OpBranch %94
    %94 = OpLabel
    OpReturnValue %91
    OpFunctionEnd
"""
TEXT = shader(
    BODY,
    types=TYPES,
    functions=CALLEE,
    stage="GLCompute",
    annotations="OpMemberDecorate %38 0 Offset 0 \n OpMemberDecorate %38 1 Offset 4",
)
LIVE = InstructionDescriptor(79, Op.Return)
DEAD = InstructionDescriptor(78, Op.Branch)
CLAMP = ((101, 102),)
CONDITION = IdUseDescriptor(6, InstructionDescriptor(77, Op.BranchConditional), 0)
WAYS = pb.TransformationAddSynonym


def known(facts):
    for constant in IRRELEVANT:
        facts.mark_irrelevant(constant)
    facts.mark_dead(78)
    facts.mark_irrelevant_pointee(52)


def step(kind, *fields):
    return kind_class(kind)(*fields)


def specialised(opcode, type_id, *operands):
    record = InstructionRecord.of(Instruction(opcode, operands=operands))
    return step("add_spec_constant_op", 100, type_id, opcode, record.input_operand)


def function(opcode, type_id, *operands, livesafe=True):
    """A function that is one operation, on its parameter %101 and on globals."""
    rows = [
        (Op.Function, 8, 100, (0, 37)),
        (Op.FunctionParameter, 8, 101),
        (Op.Label, 0, 102),
        (opcode, type_id, 103 if type_id else 0, operands),
        (Op.ReturnValue, 0, 0, (101,)),
        (Op.FunctionEnd,),
    ]
    records = tuple(InstructionRecord.of(Instruction(*row)) for row in rows)
    return step("add_function", records, livesafe, 104)


def duplicate(condition, block):
    return step("duplicate_region_with_selection", 100, condition, 101, block, block)


def comparison(left, right, opcode):
    return step(
        "replace_boolean_constant_with_constant_binary", CONDITION, left, right, opcode, 100
    )


def replacement(old, base, opcode, position, new):
    use = IdUseDescriptor(old, InstructionDescriptor(base, opcode), position)
    return step("replace_irrelevant_id", use, new)


# For each hazard: a part of its reason, a step that has it, and a like step that has none.
CASES = {
    "a clamp to an irrelevant constant": (
        "irrelevant",
        step("access_chain", 100, 50, (54,), LIVE, CLAMP),
        step("access_chain", 100, 50, (54,), DEAD, CLAMP),
    ),
    "a clamp of an irrelevant index": (
        "irrelevant",
        step("access_chain", 100, 49, (23,), LIVE, CLAMP),
        step("access_chain", 100, 49, (24,), LIVE, CLAMP),
    ),
    "a clamp of an undefined index": (
        "undefined",
        step("access_chain", 100, 49, (53,), LIVE, CLAMP),
        step("access_chain", 100, 49, (59,), LIVE, CLAMP),
    ),
    "changing a guard": (
        "guard",
        replacement(20, 48, Op.ULessThanEqual, 1, 24),
        replacement(20, 69, Op.FunctionCall, 1, 24),
    ),
    "an undefined argument": (
        "undefined",
        replacement(20, 69, Op.FunctionCall, 1, 26),
        replacement(20, 69, Op.FunctionCall, 1, 54),
    ),
    "a condition from irrelevant constants": (
        "irrelevant",
        comparison(11, 20, Op.SLessThan),
        comparison(11, 21, Op.SLessThan),
    ),
    "a condition from a denormal": (
        "denormal",
        comparison(12, 27, Op.FOrdLessThan),
        comparison(12, 13, Op.FOrdLessThan),
    ),
    "mutating shared memory": (
        "another invocation",
        step("mutate_pointer", 34, 100, LIVE),
        step("mutate_pointer", 51, 100, LIVE),
    ),
    "reading shared memory": (
        "another invocation",
        step("load", 100, 34, LIVE),
        step("load", 100, 34, DEAD),
    ),
    "a variable that the shader does not use": (
        "pipeline",
        step("load", 100, 35, DEAD),
        step("load", 100, 34, DEAD),
    ),
    "a pointer that was never followed": (
        "out of bounds",
        step("load", 100, 56, LIVE),
        step("load", 100, 56, DEAD),
    ),
    "storing what is undefined": (
        "undefined",
        step("store", 52, 53, LIVE),
        step("store", 52, 59, LIVE),
    ),
    "copying what is undefined": (
        "undefined",
        step("add_copy_memory", LIVE, 100, 51, StorageClass.Function, 10),
        step("add_copy_memory", LIVE, 100, 52, StorageClass.Function, 10),
    ),
    "irrelevant memory without an initializer": (
        "undefined",
        step("add_global_variable", 100, 36, StorageClass.Private, 0, True),
        step("add_global_variable", 100, 36, StorageClass.Private, 10, True),
    ),
    "cancelling what is undefined": (
        "undefined",
        step("equation_instruction", 100, Op.ISub, (54, 53), LIVE),
        step("equation_instruction", 100, Op.ISub, (54, 59), LIVE),
    ),
    "an integer kept in a float": (
        "bits",
        step("equation_instruction", 100, Op.Bitcast, (11,), LIVE),
        step("equation_instruction", 100, Op.Bitcast, (13,), LIVE),
    ),
    "adding zero to a float": (
        "negative zero",
        step("add_synonym", 13, WAYS.ADD_ZERO, 100, LIVE),
        step("add_synonym", 13, WAYS.SUB_ZERO, 100, LIVE),
    ),
    "branching on what is undefined": (
        "undefined",
        step("replace_opselect_with_conditional_branch", 61, 100, 0),
        step("replace_opselect_with_conditional_branch", 63, 100, 0),
    ),
    "a division out of its guard": (
        "moved",
        step("flatten_conditional_branch", 62, True),
        None,
    ),
    "a division above its guard": (
        "moved",
        step("propagate_instruction_up", 64, ((62, 100),)),
        step("propagate_instruction_up", 62, ((60, 100),)),
    ),
    "a barrier in two copies": ("stay together", duplicate(57, 67), duplicate(6, 67)),
    "a condition that may become divergent": ("together", duplicate(25, 67), duplicate(25, 60)),
    "inlining an irrelevant argument": (
        "irrelevant",
        step("inline_function", 69),
        step("inline_function", 71),
    ),
    "inlining an initializer into a loop": (
        "initialised once",
        step("inline_function", 74),
        step("inline_function", 71),
    ),
    "a struct with a layout": (
        "decorated",
        step("replace_add_sub_mul_with_carrying_extended", 100, 59),
        None,
    ),
    "contradictory hints": (
        "both",
        step("set_function_control", 90, 3),
        step("set_function_control", 90, 2),
    ),
    "a constant divided by zero": (
        "undefined",
        specialised(Op.SDiv, 8, 11, 10),
        specialised(Op.SDiv, 8, 11, 21),
    ),
    "a livesafe division": (
        "undefined",
        function(Op.SDiv, 8, 11, 101),
        function(Op.SDiv, 8, 11, 101, livesafe=False),
    ),
    "a livesafe shift": (
        "undefined",
        function(Op.ShiftLeftLogical, 8, 101, 24),
        function(Op.ShiftLeftLogical, 8, 101, 21),
    ),
    "a livesafe divisor that is irrelevant": (
        "irrelevant",
        function(Op.SDiv, 8, 101, 20),
        function(Op.SDiv, 8, 101, 21),
    ),
    "a livesafe barrier": (
        "own memory",
        function(Op.ControlBarrier, 0, 42, 42, 10),
        function(Op.ControlBarrier, 0, 42, 42, 10, livesafe=False),
    ),
}


def hazards_of(proposed):
    module, context = prepare(TEXT, known)
    assert proposed.skip_reason(module, context) is None
    return list(proposed.hazards(module, context))


def test_the_shader_is_valid():
    assert_valid(to_binary(from_text(TEXT)))


@pytest.mark.parametrize(("reason", "risky", "safe"), CASES.values(), ids=list(CASES))
def test_a_hazard_is_named_although_the_step_applies(reason, risky, safe):
    assert reason in " ".join(hazards_of(risky))
    assert safe is None or hazards_of(safe) == []


@pytest.mark.parametrize(
    ("opcode", "type_id", "operands"),
    [
        (Op.IAdd, 8, (101, 13)),
        (Op.FMul, 9, (101, 101)),
        (Op.IAdd, 9, (101, 101)),
        (Op.UDiv, 8, (101, 101)),
        (Op.SLessThan, 8, (101, 101)),
        (Op.LogicalNot, 5, (101,)),
        (Op.ConvertSToF, 9, (13,)),
        (Op.SConvert, 8, (101,)),
        (Op.ShiftLeftLogical, 8, (101, 13)),
        (Op.Select, 8, (101, 101, 101)),
        (Op.Select, 30, (6, 44, 44)),
        (Op.Dot, 9, (13, 13)),
        (Op.Bitcast, 5, (101,)),
        (Op.IAddCarry, 38, (101, 101)),
    ],
)
def test_an_ill_typed_function_does_not_apply_at_all(opcode, type_id, operands):
    added = function(opcode, type_id, *operands, livesafe=False)
    assert "does not fit" in added.skip_reason(*prepare(TEXT))


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (specialised(Op.IAdd, 8, 11, 13), specialised(Op.IAdd, 8, 11, 10)),
        (specialised(Op.IEqual, 8, 11, 11), specialised(Op.IEqual, 5, 11, 11)),
        (specialised(Op.CompositeExtract, 9, 44, 0), specialised(Op.CompositeExtract, 8, 44, 0)),
    ],
)
def test_an_ill_typed_constant_does_not_apply_at_all(wrong, right):
    assert "types do not suit" in wrong.skip_reason(*prepare(TEXT))
    assert hazards_of(right) == []


def test_a_replayer_can_forbid_the_hazards_that_a_recording_lacks():
    replayer = Replayer(from_text(TEXT))
    known(replayer.context.facts)
    recorded, other = step("load", 100, 34, LIVE), step("mutate_pointer", 34, 101, LIVE)
    assert replayer.replay([recorded, other]) == [True, True]
    assert [index for index, _ in replayer.hazards([recorded, other])] == [0, 1]

    replayer.forbid_new_hazards([recorded])
    assert not replayer.would_apply(other)
    assert replayer.replay([other, recorded]) == [False, True]
    assert "another invocation" in replayer.skip_reasons[0]


def test_the_reducer_keeps_a_step_whose_deletion_would_give_another_a_hazard():
    relevant, irrelevant = (step("add_constant_scalar", 110 + i, 8, (6,), i) for i in (False, True))
    steps = [
        step("add_constant_scalar", 112, 8, (7,)),
        step("add_type_array", 113, 8, 112),
        step("add_type_pointer", 114, StorageClass.Function, 113),
        step("add_constant_null", 115, 113),
        step("add_local_variable", 116, 114, 3, 115, True),
        relevant,
        irrelevant,
        step("access_chain", 100, 116, (11,), LIVE, CLAMP),
    ]
    fewer = [each for each in steps if each is not relevant]
    replayer = Replayer(from_text(TEXT))
    assert all(replayer.replay(fewer))
    replayer.forbid_new_hazards(steps)
    assert all(replayer.replay(steps))
    assert not replayer.replay(fewer)[-1]

    result, _ = reduce_steps(
        Replayer(from_text(TEXT)), steps, lambda m: 100 in m and 111 in m, whole_steps=True
    )
    assert relevant in result.steps
