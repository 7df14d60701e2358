"""Proposals that compute a value in use again, so that `replacements` can use the synonym."""

from spirv_fuzzer import declare, sample
from spirv_fuzzer.builder import Builder
from spirv_fuzzer.proposals.composites import construct_around
from spirv_fuzzer.splitting import split_before
from spirv_ir import Op
from spirv_ir.analysis.availability import is_available_before
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.analysis.types import scalar_type
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_protos import pb
from spirv_transformations import InstructionDescriptor, Transformation, require
from spirv_transformations.declarations.add_constant_null import AddConstantNull
from spirv_transformations.synonyms.add_bit_instruction_synonym import AddBitInstructionSynonym
from spirv_transformations.synonyms.add_loop_to_create_int_constant_synonym import (
    AddLoopToCreateIntConstantSynonym,
)
from spirv_transformations.synonyms.add_opphi_synonym import AddOpPhiSynonym
from spirv_transformations.synonyms.add_synonym import IDENTITIES, AddSynonym
from spirv_transformations.synonyms.compute_data_synonym_fact_closure import (
    ComputeDataSynonymFactClosure,
)
from spirv_transformations.synonyms.equation_instruction import EquationInstruction
from spirv_transformations.synonyms.record_synonymous_constants import RecordSynonymousConstants
from spirv_transformations.synonyms.wrap_vector_synonym import WrapVectorSynonym

_WAYS = tuple(IDENTITIES)
_LARGEST_CLASS = 1_000_000  # a limit that is reached makes spirv-fuzz's result vary
_CONSTANTS = (Op.Constant, Op.ConstantTrue, Op.ConstantFalse, Op.ConstantComposite)


def add_bit_instruction_synonym(builder: Builder) -> Transformation:
    require(builder.chance.one_in(4), "each such step adds over a hundred instructions")
    operation = sample.instruction(builder, Op.BitwiseOr, Op.BitwiseXor, Op.BitwiseAnd, Op.Not)
    for offset in range(builder.module.expect(operation.type_id, Op.TypeInt).operands[0]):
        declare.integer(builder, offset, signed=False)
    step = AddBitInstructionSynonym(operation.result_id, ())
    fresh_ids = builder.fresh_ids(step.ids_needed(builder.module, builder.context))
    return AddBitInstructionSynonym(operation.result_id, fresh_ids)


def add_loop_to_create_int_constant_synonym(builder: Builder) -> Transformation:
    module, chance = builder.module, builder.chance
    goal, point = sample.operand(
        builder, lambda i: i.opcode == Op.Constant and module[i.type_id].opcode == Op.TypeInt
    )
    after = split_before(builder, point)
    rounds = chance.pick((1, 2, 3, 4, 8, 32))
    stride = chance.pick((1, 2, -1, chance.bits(32)))
    declare.type_(builder, Op.TypeBool)
    for counter_constant in (0, 1):
        declare.integer(builder, counter_constant, signed=True)
    synonym, loop, counter, value, next_value, next_counter, condition = builder.fresh_ids(7)
    return AddLoopToCreateIntConstantSynonym(
        goal.result_id,
        declare.scalar(builder, goal.type_id, goal.operands[0] + stride * rounds),
        declare.scalar(builder, goal.type_id, stride),
        declare.integer(builder, rounds, signed=True),
        after.id,
        *(synonym, loop, counter, value, next_value, next_counter, condition),
        builder.fresh_id() if chance.flip() else 0,
    )


def add_opphi_synonym(builder: Builder) -> Transformation:
    module = builder.module
    value, point = sample.operand(builder)
    equals = builder.facts.synonyms_of((value.result_id,)) or [(value.result_id,)]
    pairs = []
    for source in dict.fromkeys(predecessors(module, point.home.id)):
        other, *path = builder.chance.pick(equals)
        suits = (
            not path
            and other in module
            and module[other].type_id == value.type_id
            and is_available_before(module, other, source.terminator)
        )
        pairs.append((source.id, other if suits else value.result_id))
    return AddOpPhiSynonym(point.home.id, tuple(pairs), builder.fresh_id())


def add_synonym(builder: Builder) -> Transformation:
    module, chance = builder.module, builder.chance
    way: int = pb.TransformationAddSynonym.COPY_OBJECT
    if chance.one_in(10):
        point = sample.instruction(builder, Op.Load, Op.Store)
        value = module[point.operands[0]]
    else:
        value, point = sample.operand(builder)
    scalar = module[scalar_type(module, value.type_id)]
    if scalar.opcode in SCALAR_TYPES and not chance.one_in(4):
        way = chance.pick([way for way, opcode in _WAYS if opcode == scalar.opcode])
        declare.filled(builder, value.type_id, lambda _: IDENTITIES[way, scalar.opcode][1])
    return AddSynonym(value.result_id, way, builder.fresh_id(), InstructionDescriptor.of(point))


def compute_data_synonym_fact_closure(builder: Builder) -> Transformation:
    # A closure visits every fact, so closures must get rarer as the recording grows.
    length = len(builder.steps)
    require(length > 2 * builder.steps_at_last_closure, "there was a closure not long ago")
    builder.steps_at_last_closure = length
    return ComputeDataSynonymFactClosure(_LARGEST_CLASS)


def equation_instruction(builder: Builder) -> Transformation:
    """An operation on a value in use, and mostly a second one that undoes it."""
    module, chance = builder.module, builder.chance
    value, point = sample.operand(builder)

    def equation(opcode: int, *operands: int) -> EquationInstruction:
        where = InstructionDescriptor.of(point)
        return EquationInstruction(builder.fresh_id(), opcode, operands, where)

    sort = module[scalar_type(module, value.type_id)].opcode
    if sort == Op.TypeFloat:
        return equation(Op.Bitcast, value.result_id)
    if sort == Op.TypeBool or chance.one_in(4):
        negation = Op.LogicalNot if sort == Op.TypeBool else Op.SNegate
        return equation(negation, builder.take(equation(negation, value.result_id)).fresh_id)
    if chance.one_in(8):
        return equation(chance.pick((Op.ConvertSToF, Op.ConvertUToF)), value.result_id)
    other = sample.value_of_type(builder, point, value.type_id)
    there, back = chance.shuffled((Op.IAdd, Op.ISub))
    return equation(back, builder.take(equation(there, value.result_id, other)).fresh_id, other)


def record_synonymous_constants(builder: Builder) -> Transformation:
    module, chance = builder.module, builder.chance
    constant, _ = sample.operand(builder, lambda i: i.opcode in _CONSTANTS)
    type_id, declaration = constant.type_id, module[constant.type_id]
    if constant.opcode == Op.Constant and constant.operands[0]:
        if declaration.opcode == Op.TypeInt and chance.flip():
            width, signed = declaration.operands
            type_id = declare.type_(builder, Op.TypeInt, width, 1 - signed)
        twin = builder.take(declare.scalar_step(builder, type_id, constant.operands[0])).fresh_id
    else:
        twin = builder.take(AddConstantNull(builder.fresh_id(), type_id)).fresh_id
    return RecordSynonymousConstants(constant.result_id, twin)


def wrap_vector_synonym(builder: Builder) -> Transformation:
    operation = sample.instruction(builder, Op.IAdd, Op.ISub, Op.IMul, Op.FAdd, Op.FSub, Op.FMul)
    size = builder.chance.pick((2, 3, 4))
    type_id = declare.type_(builder, Op.TypeVector, operation.type_id, size)
    position = builder.chance.below(size)
    first, second = (
        builder.take(construct_around(builder, operation, type_id, position, operand)).fresh_id
        for operand in operation.operands
    )
    return WrapVectorSynonym(operation.result_id, first, second, builder.fresh_id(), position)
