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


def number(context: Context, type_: Type) -> int:
    """An integer of this type's width, read as signed."""
    choices, (least, greatest) = context.choices, type_.full_range
    match choices.between(0, 9):
        case 0 | 1:
            drawn = choices.one_of((0, 1, 1, -1, 2))
        case 2:
            drawn = choices.one_of((least, least, least + 1, greatest, greatest - 1, -1, -2))
        case 3 | 4:
            power = 1 << choices.between(1, type_.width - 1)
            drawn = choices.one_of((power, power, power - 1, power + 1, -power))
        case 5 if context.numbers:
            earlier = choices.one_of(context.numbers[-3:])
            drawn = choices.one_of((earlier, -earlier, ~earlier, earlier + 1, earlier - 1))
        case 6:
            drawn = choices.between(least, greatest) ^ choices.between(0, 0xFFFF)
        case 7:
            drawn = choices.between(-100, 100)
        case _:
            drawn = choices.between(2, 12)
    context.numbers.append(type_.wrap(drawn))
    return context.numbers[-1]


def constant(context: Context, type_: Type) -> Value:
    if context.choices.sometimes(features.NULL_CONSTANTS, 0.12):
        null = context.declarations.find_or_define(
            Op.ConstantNull, context.declarations.type_id(type_)
        )
        return Value(null, type_, 0, 0, True)
    if type_.is_integer and (not type_.members or context.choices.chance(0.3)):
        return context.constant(type_, number(context, type_))
    if type_.members:
        return context.declarations.composite(
            type_, [constant(context, member) for member in type_.members]
        )
    if type_.opcode == Op.TypeBool:
        return context.constant(type_, context.choices.between(0, 1))
    return context.constant(type_, context.choices.between(-8, 8))


def constant_within(context: Context, type_: Type, low: int, high: int) -> Value:
    if type_.members:
        parts = [constant_within(context, member, low, high) for member in type_.members]
        return context.declarations.composite(type_, parts)
    drawn = number(context, type_)
    if not low <= drawn <= high:
        near = context.choices.between(low, min(high, low + 64))
        drawn = context.choices.one_of((low, high, near, near, near, near))
    return context.constant(type_, drawn)


def spec_constant(context: Context, type_: Type, depth: int) -> Value | None:
    """A specialisation constant, or an operation on some. Nothing relies on their values."""
    if type_.members or type_.width != 32 or not context.choices.has(features.SPEC_CONSTANTS):
        return None
    declarations, type_id = context.declarations, context.declarations.type_id(type_)
    if (
        context.choices.chance(0.5)
        and depth >= 0
        and (left := spec_constant(context, type_, depth - 1))
    ):
        opcode = context.choices.one_of(_SPEC_OPCODES + _SPEC_OPCODES_OF_SMALL_OPERAND)
        right = (
            constant(context, type_)
            if opcode in _SPEC_OPCODES
            else constant_within(context, type_, 1, 31)
        )
        result = declarations.define(Op.SpecConstantOp, type_id, opcode, left.id, right.id)
    else:
        result = declarations.define(
            Op.SpecConstant, type_id, literal(type_, number(context, type_))
        )
        declarations.add(Op.Decorate, result, Decoration.SpecId, result)
    return Value(result, type_, *type_.full_range)
