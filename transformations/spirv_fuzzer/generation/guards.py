"""Guards, which bring an operand into the range where its instruction is defined.

A value that is known to be in range gets none. There are several forms of each, because an
optimiser that sees through one of them may not see through the next.
"""

from spirv_fuzzer.generation import features
from spirv_fuzzer.generation.constants import constant_within
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.signedness import emit_with_casts
from spirv_fuzzer.generation.values import BOOL, Value
from spirv_ir import Op


def within(context: Context, value: Value, low: int, high: int) -> Value:
    """A value of the same type from `low` to `high`, which depends on `value`."""
    type_ = value.type
    if value.is_within(low, high):
        return value
    if value.is_constant:
        return constant_within(context, type_, low, high)
    if low == high or context.choices.sometimes(features.CLAMPS, 0.4):
        return _clamp(context, value, low, high)
    if value.high - value.low > high - low:
        value = context.choices.from_subset(_UP_TO)(context, value, high - low)
    if value.is_within(low, high):
        return value
    offset = low - value.low
    known = low, value.high + offset
    return context.code.emit(Op.IAdd, type_, value, context.constant(type_, offset), known=known)


def non_negative(context: Context, value: Value) -> Value:
    return within(context, value, 0, value.type.full_range[1])


def positive(context: Context, value: Value) -> Value:
    greatest = value.type.full_range[1]
    if value.low < 1 and not value.is_constant:
        greatest = context.choices.one_of((4, 16, 100, greatest))
    return within(context, value, 1, greatest)


def non_zero(context: Context, value: Value) -> Value:
    type_ = value.type
    if not value.may_be(0):
        return value
    if value.is_constant:
        return positive(context, value)
    one = context.constant(type_, 1)
    match context.choices.from_subset(("or", "max", "select", "positive")):
        case "or":
            return context.code.emit(Op.BitwiseOr, type_, value, one)
        case "max":
            return emit_with_casts(context, "UMax", type_, value, one)
        case "select":
            return context.code.emit(Op.Select, type_, _equals(context, value, 0), one, value)
    return positive(context, value)


def signed_divisor(context: Context, dividend: Value, value: Value) -> Value:
    """A divisor that is not 0, nor -1 when the dividend is the least integer."""
    type_, emit = value.type, context.code.emit
    least = type_.full_range[0]
    if not value.may_be(0) and not (value.may_be(-1) and dividend.may_be(least)):
        return value
    if dividend.low > least:
        return non_zero(context, value)
    match context.choices.from_subset(("positive", "negative", "bits", "select")):
        case "negative":
            return within(context, value, -17, -2)
        case "bits" if not value.is_constant:
            odd = emit(Op.BitwiseOr, type_, value, context.constant(type_, 1))
            return emit(Op.BitwiseAnd, type_, odd, context.constant(type_, ~2))
        case "select" if not value.is_constant:
            bools = type_.with_scalar(BOOL)
            overflows = emit(
                Op.LogicalAnd, bools, _equals(context, dividend, least), _equals(context, value, -1)
            )
            is_undefined = emit(Op.LogicalOr, bools, _equals(context, value, 0), overflows)
            return emit(Op.Select, type_, is_undefined, context.constant(type_, 3), value)
    return positive(context, value)


def _equals(context: Context, value: Value, number: int) -> Value:
    bools = value.type.with_scalar(BOOL)
    return context.code.emit(Op.IEqual, bools, value, context.constant(value.type, number))


def _clamp(context: Context, value: Value, low: int, high: int) -> Value:
    type_ = value.type
    least, greatest = context.constant(type_, low), context.constant(type_, high)
    if context.choices.chance(0.5):
        return emit_with_casts(context, "SClamp", type_, value, least, greatest, known=(low, high))
    raised = emit_with_casts(context, "SMax", type_, value, least)
    return emit_with_casts(context, "SMin", type_, raised, greatest, known=(low, high))


def _low_bits(limit: int) -> int:
    """The greatest mask of low bits that is at most `limit`."""
    return (1 << (limit + 1).bit_length() - 1) - 1


def _by_mask(context: Context, value: Value, limit: int) -> Value:
    mask = context.constant(value.type, _low_bits(limit))
    return context.code.emit(Op.BitwiseAnd, value.type, value, mask, known=(0, mask.high))


def _by_remainder(context: Context, value: Value, limit: int) -> Value:
    divisor = context.constant(value.type, limit + 1)
    return emit_with_casts(context, Op.UMod, value.type, value, divisor, known=(0, limit))


def _by_minimum(context: Context, value: Value, limit: int) -> Value:
    return emit_with_casts(
        context, "UMin", value.type, value, context.constant(value.type, limit), known=(0, limit)
    )


def _by_select(context: Context, value: Value, limit: int) -> Value:
    type_ = value.type
    fits = context.code.emit(
        Op.ULessThanEqual, type_.with_scalar(BOOL), value, context.constant(type_, limit)
    )
    other = constant_within(context, type_, 0, limit)
    return context.code.emit(Op.Select, type_, fits, value, other, known=(0, limit))


def _by_shift(context: Context, value: Value, limit: int) -> Value:
    type_, mask = value.type, _low_bits(limit)
    shift = context.constant(type_, type_.width - mask.bit_length())
    raised = context.code.emit(Op.ShiftLeftLogical, type_, value, shift)
    return context.code.emit(Op.ShiftRightLogical, type_, raised, shift, known=(0, mask))


# Each gives a value from 0 to a limit of at least 1. Masks keep the most information.
_UP_TO = (_by_mask, _by_mask, _by_mask, _by_remainder, _by_minimum, _by_select, _by_shift)
