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


def comparison_opcode(g: Context, type_: Type) -> int:
    """A comparison that reads this type with its own signedness, unless the seed mixes them."""
    is_signed = type_.signed != g.choices.sometimes(features.MIXED_SIGNEDNESS, 0.3)
    ordered = [op for op, entry in COMPARISONS.items() if entry.is_signed == is_signed][-4:]
    return g.choices.one_of([Op.IEqual, Op.INotEqual, *ordered, *ordered])


def comparison(g: Context, type_: Type, depth: int) -> Value:
    compared = type_.with_scalar(g.integer_type())
    a = g.operand(compared, depth)
    if a.is_constant and (place := places.find(g, compared, 0)):
        a = places.load(g, place)
    b = _near(g, a) if g.choices.chance(0.4) else g.operand(compared, depth)
    return g.code.emit(comparison_opcode(g, compared), type_, *g.choices.shuffled((a, b)))


def _near(g: Context, value: Value) -> Value:
    """A constant inside the value's range, or just outside it."""
    if value.high - value.low > 1000:
        return constant(g, value.type)
    return g.constant(value.type, g.choices.between(value.low - 1, value.high + 1))


def logical(g: Context, type_: Type, depth: int) -> Value:
    opcode = g.choices.from_subset(_LOGICAL)
    count = 1 if opcode == Op.LogicalNot else 2
    return g.code.emit(opcode, type_, *[g.expression(type_, depth) for _ in range(count)])


def reduction(g: Context, type_: Type, depth: int) -> Value | None:
    if type_.members or not g.choices.has(features.VECTORS):
        return None
    operand = g.expression(vector(BOOL, g.choices.between(2, 4)), depth + 1)
    return g.code.emit(g.choices.one_of((Op.Any, Op.All)), BOOL, operand)


def bit_test(g: Context, type_: Type, depth: int) -> Value:
    """Tests a low bit, which is set about half of the time whatever the value's range."""
    tested = type_.with_scalar(g.integer_type())
    bit = g.constant(tested, 1 << g.choices.between(0, 3))
    masked = g.code.emit(Op.BitwiseAnd, tested, g.operand(tested, depth), bit)
    opcode = g.choices.one_of((Op.IEqual, Op.INotEqual))
    return g.code.emit(opcode, type_, masked, g.constant(tested, 0))


def condition(g: Context) -> Value:
    """The condition of a branch. In a loop it often tests the counter, which invites peeling."""
    if g.function.invariant_condition and g.choices.chance(0.5):
        return g.function.invariant_condition
    if g.function.counters and g.choices.chance(0.4):
        counter = places.load(g, places.whole(g.choices.recent(g.function.counters)))
        other = _near(g, counter) if g.choices.chance(0.7) else g.operand(counter.type, 1)
        opcode = comparison_opcode(g, counter.type)
        return g.code.emit(opcode, BOOL, *g.choices.shuffled((counter, other)))
    return g.expression(BOOL, g.choices.between(0, g.depth))
