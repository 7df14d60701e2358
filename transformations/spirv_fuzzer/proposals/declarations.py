"""Proposals that declare types, constants and variables, and that decorate results."""

from spirv_fuzzer import declare, sample
from spirv_fuzzer.builder import Builder
from spirv_ir import Instruction, Op
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import COMPOSITE_TYPES
from spirv_transformations import Transformation, require
from spirv_transformations.common.instruction_records import InstructionRecord
from spirv_transformations.declarations.add_constant_boolean import AddConstantBoolean
from spirv_transformations.declarations.add_constant_composite import AddConstantComposite
from spirv_transformations.declarations.add_constant_null import AddConstantNull
from spirv_transformations.declarations.add_global_undef import AddGlobalUndef
from spirv_transformations.declarations.add_global_variable import AddGlobalVariable
from spirv_transformations.declarations.add_no_contraction_decoration import (
    AddNoContractionDecoration,
)
from spirv_transformations.declarations.add_relaxed_decoration import NUMERIC, AddRelaxedDecoration
from spirv_transformations.declarations.add_spec_constant_op import AddSpecConstantOp
from spirv_transformations.declarations.add_type_array import AddTypeArray
from spirv_transformations.declarations.add_type_boolean import AddTypeBoolean
from spirv_transformations.declarations.add_type_float import AddTypeFloat
from spirv_transformations.declarations.add_type_function import AddTypeFunction
from spirv_transformations.declarations.add_type_int import AddTypeInt
from spirv_transformations.declarations.add_type_matrix import AddTypeMatrix
from spirv_transformations.declarations.add_type_pointer import AddTypePointer
from spirv_transformations.declarations.add_type_struct import AddTypeStruct
from spirv_transformations.declarations.add_type_vector import AddTypeVector
from spirv_transformations.declarations.decorating import ARITHMETIC

_WIDTHS = (8, 16, 32, 32, 32, 64)
_ARITHMETIC = sorted(ARITHMETIC)
_SPECIALISED = (Op.IAdd, Op.ISub, Op.IMul, Op.BitwiseAnd, Op.BitwiseXor, Op.SDiv, Op.UMod)


def add_type_array(builder: Builder) -> Transformation:
    element, chance = sample.data_type(builder), builder.chance
    length = declare.integer(builder, 1 + chance.below(8), signed=chance.flip())
    return AddTypeArray(builder.fresh_id(), element, length)


def add_type_boolean(builder: Builder) -> Transformation:
    return AddTypeBoolean(builder.fresh_id())


def add_type_float(builder: Builder) -> Transformation:
    return AddTypeFloat(builder.fresh_id(), builder.chance.pick(_WIDTHS))


def add_type_function(builder: Builder) -> Transformation:
    result, *parameters = _some_types(builder)
    return AddTypeFunction(builder.fresh_id(), result, tuple(parameters))


def add_type_int(builder: Builder) -> Transformation:
    return AddTypeInt(builder.fresh_id(), builder.chance.pick(_WIDTHS), builder.chance.flip())


def add_type_matrix(builder: Builder) -> Transformation:
    chance, scalar = builder.chance, declare.type_(builder, Op.TypeFloat, 32)
    column = declare.type_(builder, Op.TypeVector, scalar, 2 + chance.below(3))
    return AddTypeMatrix(builder.fresh_id(), column, 2 + chance.below(3))


def add_type_pointer(builder: Builder) -> Transformation:
    return AddTypePointer(
        builder.fresh_id(), sample.own_storage(builder), sample.data_type(builder)
    )


def add_type_struct(builder: Builder) -> Transformation:
    return AddTypeStruct(builder.fresh_id(), _some_types(builder))


def add_type_vector(builder: Builder) -> Transformation:
    component = sample.scalar_type(builder)
    return AddTypeVector(builder.fresh_id(), component, 2 + builder.chance.below(3))


def add_constant_boolean(builder: Builder) -> Transformation:
    declare.type_(builder, Op.TypeBool)
    return AddConstantBoolean(builder.fresh_id(), builder.chance.flip(), builder.chance.flip())


def add_constant_composite(builder: Builder) -> Transformation:
    type_id = sample.data_type(builder, *COMPOSITE_TYPES)
    parts = tuple(declare.any_constant(builder, t) for t in declare.member_types(builder, type_id))
    return AddConstantComposite(builder.fresh_id(), type_id, parts, builder.chance.flip())


def add_constant_null(builder: Builder) -> Transformation:
    return AddConstantNull(builder.fresh_id(), sample.data_type(builder))


def add_constant_scalar(builder: Builder) -> Transformation:
    type_id = sample.data_type(builder, Op.TypeInt, Op.TypeFloat)
    return declare.scalar_step(builder, type_id, declare.likely_bits(builder, type_id))


def add_global_undef(builder: Builder) -> Transformation:
    return AddGlobalUndef(builder.fresh_id(), sample.data_type(builder))


def add_global_variable(builder: Builder) -> Transformation:
    require(sample.has_room_for_global(builder), "there are enough global variables")
    pointee = sample.data_type(builder)
    if builder.chance.one_in(8):
        storage, initializer = StorageClass.Workgroup, 0
    else:
        storage, initializer = StorageClass.Private, declare.any_constant(builder, pointee)
    pointer = declare.pointer_type(builder, storage, pointee)
    return AddGlobalVariable(builder.fresh_id(), pointer, storage, initializer, True)


def add_local_variable(builder: Builder) -> Transformation:
    function = sample.block(builder).function
    return declare.local_variable_step(builder, function, sample.data_type(builder))


def add_no_contraction_decoration(builder: Builder) -> Transformation:
    return AddNoContractionDecoration(sample.instruction(builder, *_ARITHMETIC).result_id)


def add_relaxed_decoration(builder: Builder) -> Transformation:
    nearby = sample.dead_block(builder).instructions[-16:]
    operation = builder.chance.pick([i for i in nearby if i.opcode in NUMERIC])
    return AddRelaxedDecoration(operation.result_id)


def add_spec_constant_op(builder: Builder) -> Transformation:
    type_id = declare.integer_type(builder, signed=builder.chance.flip())
    constants = [declare.any_constant(builder, type_id) for _ in range(2)]
    opcode = builder.chance.pick(_SPECIALISED)
    record = InstructionRecord.of(Instruction(opcode, operands=constants))
    return AddSpecConstantOp(builder.fresh_id(), type_id, opcode, record.input_operand)


def _some_types(builder: Builder) -> tuple[int, ...]:
    return tuple(sample.data_type(builder) for _ in range(1 + builder.chance.below(4)))
