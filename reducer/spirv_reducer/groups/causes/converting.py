"""Carrying a value over to another type through 32-bit words, so that a wrong one stays wrong."""

from functools import reduce

from spirv_ir import Module, Op
from spirv_ir.analysis.types import scalar_type, vector_size
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_reducer.module.rewrite.building import Builder, constant, member_types
from spirv_reducer.module.rewrite.replacements import declare


def is_number(module: Module, type_id: int) -> bool:
    """Whether it is a scalar or a vector. Booleans count."""
    return type_id in module and module[scalar_type(module, type_id)].opcode in SCALAR_TYPES


def width_of(module: Module, type_id: int) -> int:
    """That of a number's scalars. It is 32 for any other type."""
    return (
        (*module[scalar_type(module, type_id)].operands, 32)[0]
        if is_number(module, type_id)
        else 32
    )


def with_scalar(module: Module, type_id: int, scalar: int) -> int:
    """The type of the same shape, with other scalars."""
    size = vector_size(module, type_id)
    return scalar if size == 1 else declare(module, Op.TypeVector, 0, scalar, size)


def splat(module: Module, type_id: int, bits: int) -> int:
    return constant(module, type_id, [bits] * vector_size(module, type_id))


def can_be_word(module: Module, type_id: int) -> bool:
    declaration = module[type_id]
    if declaration.opcode in (Op.TypeStruct, Op.TypeMatrix):
        return all(can_be_word(module, each) for each in member_types(module, type_id))
    return is_number(module, type_id)


def as_word(builder: Builder, value: int) -> int:
    """An unsigned word that depends on each part of a value whose type `can_be_word`."""
    module, word = builder.module, _word(builder.module)
    own = module.type_of(value)
    if own.opcode not in SCALAR_TYPES:
        members = enumerate(member_types(module, own.result_id))
        parts = [builder.value(Op.CompositeExtract, each, value, n) for n, each in members]
        words = [as_word(builder, part) for part in parts]
        return reduce(lambda left, right: builder.value(Op.IAdd, word, left, right), words)
    if own.opcode == Op.TypeFloat:
        return _float_as_word(builder, value)
    width = width_of(module, own.result_id)
    if width == 64:
        pair = declare(module, Op.TypeVector, 0, word, 2)
        return as_word(builder, builder.value(Op.Bitcast, pair, value))
    if width < 32:
        return builder.value(Op.UConvert, word, value)
    return builder.reinterpreted(value, word)


def _float_as_word(builder: Builder, value: int) -> int:
    """In fixed point if it fits, since the bits of a zero or of a rounded value are not certain."""
    module, word = builder.module, _word(builder.module)
    single, boolean = declare(module, Op.TypeFloat, 0, 32), declare(module, Op.TypeBool, 0)
    if module[value].type_id != single:
        value = builder.value(Op.FConvert, single, value)
    square = builder.value(Op.FMul, single, value, value)
    fits = builder.value(
        Op.FOrdLessThan, boolean, square, builder.constant(single, _power_of_two(40))
    )
    small = builder.value(Op.Select, single, fits, value, builder.constant(single, 0))
    scaled = builder.value(Op.FMul, single, small, builder.constant(single, _power_of_two(10)))
    fixed = builder.value(Op.ConvertFToS, word, scaled)
    return builder.value(Op.Select, word, fits, fixed, builder.value(Op.Bitcast, word, value))


def from_word(builder: Builder, word: int, type_id: int) -> int:
    """A number that depends on a word. A float is below 1, since an attachment clamps others."""
    module = builder.module
    scalar, unsigned = scalar_type(module, type_id), _word(module)
    if module[scalar].opcode == Op.TypeFloat:
        single = declare(module, Op.TypeFloat, 0, 32)
        low = builder.value(Op.UMod, unsigned, word, builder.constant(unsigned, 127))
        whole = builder.value(Op.ConvertUToF, single, low)
        value = builder.value(Op.FMul, single, whole, builder.constant(single, _power_of_two(-7)))
        value = value if scalar == single else builder.value(Op.FConvert, scalar, value)
    elif width_of(module, scalar) == 32:
        value = builder.reinterpreted(word, scalar)
    else:
        value = builder.value(Op.SConvert, scalar, word)
    size = vector_size(module, type_id)
    return value if size == 1 else builder.value(Op.CompositeConstruct, type_id, *[value] * size)


def _power_of_two(exponent: int) -> int:
    """The bits of that float."""
    return 127 + exponent << 23


def _word(module: Module) -> int:
    return declare(module, Op.TypeInt, 0, 32, 0)
