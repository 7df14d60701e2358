"""Finding a type, a constant or a variable, or else declaring it with recorded steps.

Each function returns the id.
"""

import struct
from collections.abc import Callable

from spirv_fuzzer.builder import Builder
from spirv_ir import Function, Op
from spirv_ir.analysis.types import find_type, member_count, member_type
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_transformations import Transformation, require
from spirv_transformations.common.constants import composite_constant, scalar_constant
from spirv_transformations.declarations.add_constant_boolean import AddConstantBoolean
from spirv_transformations.declarations.add_constant_composite import AddConstantComposite
from spirv_transformations.declarations.add_constant_scalar import AddConstantScalar
from spirv_transformations.declarations.add_local_variable import AddLocalVariable
from spirv_transformations.declarations.add_type_array import AddTypeArray
from spirv_transformations.declarations.add_type_boolean import AddTypeBoolean
from spirv_transformations.declarations.add_type_float import AddTypeFloat
from spirv_transformations.declarations.add_type_function import AddTypeFunction
from spirv_transformations.declarations.add_type_int import AddTypeInt
from spirv_transformations.declarations.add_type_matrix import AddTypeMatrix
from spirv_transformations.declarations.add_type_pointer import AddTypePointer
from spirv_transformations.declarations.add_type_struct import AddTypeStruct
from spirv_transformations.declarations.add_type_vector import AddTypeVector

# How to declare a type from its id and its operands.
_TYPE_STEPS: dict[int, Callable[..., Transformation]] = {
    Op.TypeBool: AddTypeBoolean,
    Op.TypeInt: lambda new, width, sign: AddTypeInt(new, width, bool(sign)),
    Op.TypeFloat: lambda new, width, *_: AddTypeFloat(new, width),
    Op.TypeVector: AddTypeVector,
    Op.TypeMatrix: AddTypeMatrix,
    Op.TypeArray: AddTypeArray,
    Op.TypeStruct: lambda new, *members: AddTypeStruct(new, members),
    Op.TypePointer: AddTypePointer,
    Op.TypeFunction: lambda new, result, *parameters: AddTypeFunction(new, result, parameters),
}
_MOST_MEMBERS = 64
# Each is exact in every width.
_FLOATS = (0.0, 1.0, -1.0, 0.5, 2.0, -2.5, 3.0, 0.125, 100.0, -1024.0)
_FLOAT_CODES = {16: "<e", 32: "<f", 64: "<d"}


def type_(builder: Builder, opcode: int, *operands: int) -> int:
    return find_type(builder.module, opcode, *operands) or new_type(builder, opcode, *operands)


def new_type(builder: Builder, opcode: int, *operands: int) -> int:
    make_step = require(_TYPE_STEPS.get(opcode), "no step declares such a type")
    builder.take(make_step(type_id := builder.fresh_id(), *operands))
    return type_id


def integer_type(builder: Builder, *, signed: bool) -> int:
    return type_(builder, Op.TypeInt, 32, int(signed))


def pointer_type(builder: Builder, storage: int, pointee: int) -> int:
    return type_(builder, Op.TypePointer, storage, pointee)


def boolean(builder: Builder, value: bool, *, irrelevant: bool = False) -> int:
    return scalar(builder, type_(builder, Op.TypeBool), value, irrelevant=irrelevant)


def integer(builder: Builder, value: int, *, signed: bool) -> int:
    return scalar(builder, integer_type(builder, signed=signed), value)


def scalar(builder: Builder, type_id: int, bits: int, *, irrelevant: bool = False) -> int:
    module = builder.module
    bits = _extended(builder, type_id, bits)
    if found := scalar_constant(module, builder.context, type_id, bits, irrelevant=irrelevant):
        return found
    if irrelevant and module[type_id].opcode == Op.TypeInt:
        scalar(builder, type_id, bits)  # a guard takes the first constant with its value
    step = scalar_step(builder, type_id, bits, irrelevant=irrelevant)
    return builder.take(step).fresh_id


def scalar_step(
    builder: Builder, type_id: int, bits: int, *, irrelevant: bool = False
) -> AddConstantBoolean | AddConstantScalar:
    declaration = builder.module.expect(type_id, *SCALAR_TYPES)
    if declaration.opcode == Op.TypeBool:
        return AddConstantBoolean(builder.fresh_id(), bool(bits), irrelevant)
    bits = _extended(builder, type_id, bits)
    words = (bits % 2**32, bits >> 32) if declaration.operands[0] > 32 else (bits,)
    return AddConstantScalar(builder.fresh_id(), type_id, words, irrelevant)


def composite(builder: Builder, type_id: int, parts: list[int], *, irrelevant: bool = False) -> int:
    found = composite_constant(
        builder.module, builder.context, type_id, parts, irrelevant=irrelevant
    )
    if found:
        return found
    step = AddConstantComposite(builder.fresh_id(), type_id, tuple(parts), irrelevant)
    return builder.take(step).fresh_id


def filled(
    builder: Builder, type_id: int, bits: Callable[[int], int], *, irrelevant: bool = False
) -> int:
    """A constant of any plain type. `bits` gives the value of each scalar from its type."""
    if builder.module[type_id].opcode in SCALAR_TYPES:
        return scalar(builder, type_id, bits(type_id), irrelevant=irrelevant)
    members = member_types(builder, type_id)
    by_type = {t: filled(builder, t, bits, irrelevant=irrelevant) for t in dict.fromkeys(members)}
    return composite(builder, type_id, [by_type[t] for t in members], irrelevant=irrelevant)


def zero(builder: Builder, type_id: int, *, irrelevant: bool = False) -> int:
    return filled(builder, type_id, lambda _: 0, irrelevant=irrelevant)


def any_constant(builder: Builder, type_id: int, *, irrelevant: bool = False) -> int:
    if builder.chance.flip():
        return zero(builder, type_id, irrelevant=irrelevant)
    return filled(builder, type_id, lambda t: likely_bits(builder, t), irrelevant=irrelevant)


def likely_bits(builder: Builder, type_id: int) -> int:
    """A value for a scalar type: a small one, or one at a boundary."""
    declaration, chance = builder.module[type_id], builder.chance
    if declaration.opcode == Op.TypeBool:
        return chance.below(2)
    width = declaration.operands[0]
    if declaration.opcode == Op.TypeFloat:
        return float_bits(chance.pick(_FLOATS), width)
    half = 2 ** (width - 1)
    return chance.pick((0, 1, 2, 3, 7, width - 1, width, half - 1, half, 2 * half - 1))


def float_bits(value: float, width: int) -> int:
    code = require(_FLOAT_CODES.get(width), "there are no such floats")
    return int.from_bytes(struct.pack(code, value), "little")


def member_types(builder: Builder, type_id: int) -> list[int]:
    count = member_count(builder.module, type_id)
    require(0 < count <= _MOST_MEMBERS, "the type has no members, or too many")
    return [member_type(builder.module, type_id, (index,)) for index in range(count)]


def local_variable_step(builder: Builder, function: Function, pointee: int) -> AddLocalVariable:
    """Returns the step that adds a local variable whose contents are irrelevant."""
    pointer = pointer_type(builder, StorageClass.Function, pointee)
    initializer = any_constant(builder, pointee)
    return AddLocalVariable(builder.fresh_id(), pointer, function.id, initializer, True)


def local_variable(builder: Builder, function: Function, pointee: int) -> int:
    return builder.take(local_variable_step(builder, function, pointee)).fresh_id


def _extended(builder: Builder, type_id: int, bits: int) -> int:
    """The bits as a constant of this type holds them: a narrow signed one repeats its sign."""
    declaration = builder.module[type_id]
    if declaration.opcode != Op.TypeInt:
        return bits
    width, signed = declaration.operands
    bits %= 1 << width
    return bits + 2**32 - (1 << width) if signed and width < 32 and bits >> width - 1 else bits
