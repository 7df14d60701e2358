"""Draws constants: small ones, those at boundaries, and relatives of earlier ones."""

from spirv_fuzzer.generation import features
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.declarations import literal
from spirv_fuzzer.generation.values import Type, Value
from spirv_ir import Op
from spirv_ir.enums import Decoration

_SPEC_OPCODES = (Op.IAdd, Op.ISub, Op.IMul, Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor)
_SPEC_OPCODES_OF_SMALL_OPERAND = (
    Op.SDiv,
    Op.ShiftLeftLogical,
    Op.ShiftRightLogical,
    Op.ShiftRightArithmetic,
)


def number(g: Context, type_: Type) -> int:
    """An integer of this type's width, read as signed."""
    choices, (least, greatest) = g.choices, type_.full_range
    match choices.between(0, 9):
        case 0 | 1:
            drawn = choices.one_of((0, 1, 1, -1, 2))
        case 2:
            drawn = choices.one_of((least, least, least + 1, greatest, greatest - 1, -1, -2))
        case 3 | 4:
            power = 1 << choices.between(1, type_.width - 1)
            drawn = choices.one_of((power, power, power - 1, power + 1, -power))
        case 5 if g.numbers:
            earlier = choices.one_of(g.numbers[-3:])
            drawn = choices.one_of((earlier, -earlier, ~earlier, earlier + 1, earlier - 1))
        case 6:
            drawn = choices.between(least, greatest) ^ choices.between(0, 0xFFFF)
        case 7:
            drawn = choices.between(-100, 100)
        case _:
            drawn = choices.between(2, 12)
    g.numbers.append(type_.wrap(drawn))
    return g.numbers[-1]


def constant(g: Context, type_: Type) -> Value:
    if g.choices.sometimes(features.NULL_CONSTANTS, 0.12):
        null = g.declarations.find_or_define(Op.ConstantNull, g.declarations.type_id(type_))
        return Value(null, type_, 0, 0, True)
    if type_.is_integer and (not type_.members or g.choices.chance(0.3)):
        return g.constant(type_, number(g, type_))
    if type_.members:
        return g.declarations.composite(type_, [constant(g, member) for member in type_.members])
    if type_.opcode == Op.TypeBool:
        return g.constant(type_, g.choices.between(0, 1))
    return g.constant(type_, g.choices.between(-8, 8))


def constant_within(g: Context, type_: Type, low: int, high: int) -> Value:
    if type_.members:
        parts = [constant_within(g, member, low, high) for member in type_.members]
        return g.declarations.composite(type_, parts)
    drawn = number(g, type_)
    if not low <= drawn <= high:
        near = g.choices.between(low, min(high, low + 64))
        drawn = g.choices.one_of((low, high, near, near, near, near))
    return g.constant(type_, drawn)


def spec_constant(g: Context, type_: Type, depth: int) -> Value | None:
    """A specialisation constant, or an operation on some. Nothing relies on their values."""
    if type_.members or type_.width != 32 or not g.choices.has(features.SPEC_CONSTANTS):
        return None
    declarations, type_id = g.declarations, g.declarations.type_id(type_)
    if g.choices.chance(0.5) and depth >= 0 and (left := spec_constant(g, type_, depth - 1)):
        opcode = g.choices.one_of(_SPEC_OPCODES + _SPEC_OPCODES_OF_SMALL_OPERAND)
        right = constant(g, type_) if opcode in _SPEC_OPCODES else constant_within(g, type_, 1, 31)
        result = declarations.define(Op.SpecConstantOp, type_id, opcode, left.id, right.id)
    else:
        result = declarations.define(Op.SpecConstant, type_id, literal(type_, number(g, type_)))
        declarations.add(Op.Decorate, result, Decoration.SpecId, result)
    return Value(result, type_, *type_.full_range)
