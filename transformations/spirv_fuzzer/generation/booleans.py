"""Expressions that give booleans and vectors of them, and the conditions of branches."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from spirv_fuzzer.generation import features, places
from spirv_fuzzer.generation.constants import constant
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import BOOL, Type, Value, vector
from spirv_ir import Op


class Comparison(NamedTuple):
    holds: Callable[[int, int], bool]
    is_signed: bool


COMPARISONS = {
    Op.IEqual: Comparison(operator.eq, True),
    Op.INotEqual: Comparison(operator.ne, True),
    Op.SLessThan: Comparison(operator.lt, True),
    Op.SLessThanEqual: Comparison(operator.le, True),
    Op.SGreaterThan: Comparison(operator.gt, True),
    Op.SGreaterThanEqual: Comparison(operator.ge, True),
    Op.ULessThan: Comparison(operator.lt, False),
    Op.ULessThanEqual: Comparison(operator.le, False),
    Op.UGreaterThan: Comparison(operator.gt, False),
    Op.UGreaterThanEqual: Comparison(operator.ge, False),
}
_LOGICAL = (Op.LogicalAnd, Op.LogicalOr, Op.LogicalEqual, Op.LogicalNotEqual, Op.LogicalNot)


def comparison_opcode(context: Context, type_: Type) -> int:
    """A comparison that reads this type with its own signedness, unless the seed mixes them."""
    is_signed = type_.signed != context.choices.sometimes(features.MIXED_SIGNEDNESS, 0.3)
    ordered = [op for op, entry in COMPARISONS.items() if entry.is_signed == is_signed][-4:]
    return context.choices.one_of([Op.IEqual, Op.INotEqual, *ordered, *ordered])


def comparison(context: Context, type_: Type, depth: int) -> Value:
    compared = type_.with_scalar(context.integer_type())
    a = context.operand(compared, depth)
    if a.is_constant and (place := places.find(context, compared, 0)):
        a = places.load(context, place)
    b = _near(context, a) if context.choices.chance(0.4) else context.operand(compared, depth)
    return context.code.emit(
        comparison_opcode(context, compared), type_, *context.choices.shuffled((a, b))
    )


def _near(context: Context, value: Value) -> Value:
    """A constant inside the value's range, or just outside it."""
    if value.high - value.low > 1000:
        return constant(context, value.type)
    return context.constant(value.type, context.choices.between(value.low - 1, value.high + 1))


def logical(context: Context, type_: Type, depth: int) -> Value:
    opcode = context.choices.from_subset(_LOGICAL)
    count = 1 if opcode == Op.LogicalNot else 2
    return context.code.emit(
        opcode, type_, *[context.expression(type_, depth) for _ in range(count)]
    )


def reduction(context: Context, type_: Type, depth: int) -> Value | None:
    if type_.members or not context.choices.has(features.VECTORS):
        return None
    operand = context.expression(vector(BOOL, context.choices.between(2, 4)), depth + 1)
    return context.code.emit(context.choices.one_of((Op.Any, Op.All)), BOOL, operand)


def bit_test(context: Context, type_: Type, depth: int) -> Value:
    """Tests a low bit, which is set about half of the time whatever the value's range."""
    tested = type_.with_scalar(context.integer_type())
    bit = context.constant(tested, 1 << context.choices.between(0, 3))
    masked = context.code.emit(Op.BitwiseAnd, tested, context.operand(tested, depth), bit)
    opcode = context.choices.one_of((Op.IEqual, Op.INotEqual))
    return context.code.emit(opcode, type_, masked, context.constant(tested, 0))


def condition(context: Context) -> Value:
    """The condition of a branch."""
    with context.steering():
        return _condition(context)


def _condition(context: Context) -> Value:
    """In a loop it often tests the counter, which invites peeling."""
    if context.function.invariant_condition and context.choices.chance(0.5):
        return context.function.invariant_condition
    if context.function.counters and context.choices.chance(0.4):
        counter = places.load(
            context, places.whole(context.choices.recent(context.function.counters))
        )
        other = (
            _near(context, counter)
            if context.choices.chance(0.7)
            else context.operand(counter.type, 1)
        )
        opcode = comparison_opcode(context, counter.type)
        return context.code.emit(opcode, BOOL, *context.choices.shuffled((counter, other)))
    return context.expression(BOOL, context.choices.between(0, context.depth))
