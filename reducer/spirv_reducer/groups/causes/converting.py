"""Carrying a value over to another type by words or by floats, so that a wrong one stays wrong."""

from collections.abc import Iterable
from functools import reduce

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.types import scalar_type, vector_size
from spirv_ir.editing import declare_global_variable
from spirv_ir.enums import StorageClass
from spirv_ir.grammar import INSTRUCTIONS
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_reducer.module.rewrite.building import Builder, constant, member_types
from spirv_reducer.module.rewrite.replacements import declare


def is_number(module: Module, type_id: int) -> bool:
    """Whether it is a scalar or a vector. Booleans count."""
    return type_id in module and module[scalar_type(module, type_id)].opcode in SCALAR_TYPES


def typed_operands(module: Module, instruction: Instruction) -> list[int]:
    """Its operands that are values, other than scopes and the semantics of memory."""
    kinds = INSTRUCTIONS[instruction.opcode].operands
    fixed = {n for n, kind in enumerate(kinds) if kind in ("IdScope", "IdMemorySemantics")}
    ids = (instruction.operands[n] for n in instruction.id_positions if n not in fixed)
    return [each for each in ids if module[each].type_id]


def value_operands(module: Module, instruction: Instruction) -> list[int]:
    """Those that are numbers."""
    return [n for n in typed_operands(module, instruction) if is_number(module, module[n].type_id)]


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


def new_variable(module: Module, storage: int, type_id: int) -> int:
    pointer = declare(module, Op.TypePointer, 0, storage, type_id)
    declare_global_variable(module, variable := module.bound, pointer)
    for entry in module.section(Section.ENTRY_POINTS) if storage == StorageClass.Input else ():
        if variable not in entry.operand_ids:
            module.update(entry, operands=(*entry.operands, variable))
    return variable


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
        words = [as_word(builder, part) for part in _parts(builder, value)]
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


def are_floats(module: Module, type_ids: Iterable[int]) -> bool:
    """Whether all are scalars, vectors or matrices of floats."""
    columns = (module[t].operands[0] if module[t].opcode == Op.TypeMatrix else t for t in type_ids)
    return all(module[scalar_type(module, each)].opcode == Op.TypeFloat for each in columns)


def as_float(builder: Builder, value: int, type_id: int) -> int:
    """The sum of a value's floats in each component. An inexact float has no certain word."""
    module, scalar = builder.module, scalar_type(builder.module, type_id)
    if (own := module.type_of(value)).opcode != Op.TypeFloat:
        parts = [as_float(builder, each, scalar) for each in _parts(builder, value)]
        value = reduce(lambda left, right: builder.value(Op.FAdd, scalar, left, right), parts)
    elif own.result_id != scalar:
        value = builder.value(Op.FConvert, scalar, value)
    return builder.in_each_component(value, type_id)


def _parts(builder: Builder, value: int) -> list[int]:
    members = enumerate(member_types(builder.module, builder.module[value].type_id))
    return [builder.value(Op.CompositeExtract, each, value, n) for n, each in members]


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
    return builder.in_each_component(value, type_id)


def _power_of_two(exponent: int) -> int:
    """The bits of that float."""
    return 127 + exponent << 23


def _word(module: Module) -> int:
    return declare(module, Op.TypeInt, 0, 32, 0)
