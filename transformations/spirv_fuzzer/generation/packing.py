"""Floats that are packed into words, and unpacked from them. None lies near a rounding's tie."""

from typing import NamedTuple

from spirv_fuzzer.generation import features, guards
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import FLOAT, INT, UINT, Value, floating, vector
from spirv_ir import Op

_DOUBLE, _WORDS = floating(64), vector(UINT, 2)


class _Format(NamedTuple):
    fields: int
    greatest: int = 0  # the field that stands for 1, in a normalised format


_FORMATS = {
    "Unorm4x8": _Format(4, 255),
    "Snorm4x8": _Format(4, 127),
    "Unorm2x16": _Format(2, 65535),
    "Snorm2x16": _Format(2, 32767),
    "Half2x16": _Format(2),
    "Double2x32": _Format(1),
}


def packed(context: Context, depth: int) -> Value | None:
    if not (name := _format(context)):
        return None
    emit, (count, greatest) = context.code.emit, _FORMATS[name]
    type_ = vector(FLOAT, count) if count > 1 else _DOUBLE
    # A quarter more than fits is clamped.
    limit = (greatest or 800) * 5 // 4
    whole = guards.within(context, context.expression(type_.with_scalar(INT), depth), -limit, limit)
    value = emit(Op.ConvertSToF, type_, whole)
    if greatest:
        value = emit(Op.FMul, type_, value, context.constant(type_, 1 / greatest))
    else:  # A zero could have either sign.
        value = emit(Op.FAdd, type_, value, context.constant(type_, 0.5))
    return emit(f"Pack{name}", UINT, value) if count > 1 else emit(f"Unpack{name}", _WORDS, value)


def unpacked(context: Context) -> Value | None:
    """Floats from -2 to 2."""
    if not (name := _format(context)):
        return None
    emit, (count, greatest) = context.code.emit, _FORMATS[name]
    word = emit(Op.IMul, UINT, context.expression(UINT, 0), context.constant(UINT, 0x9E3779B9))
    if greatest:
        return emit(f"Unpack{name}", vector(FLOAT, count), word)
    # The exponent is set to that of 1.
    kept, exponent = (0x83FF83FF, 0x3C003C00) if count > 1 else (0x800FFFFF, 0x3FF00000)
    bits = emit(Op.BitwiseAnd, UINT, word, context.constant(UINT, kept))
    bits = emit(Op.BitwiseOr, UINT, bits, context.constant(UINT, exponent))
    if count > 1:
        return emit(f"Unpack{name}", vector(FLOAT, count), bits)
    return emit(f"Pack{name}", _DOUBLE, emit(Op.CompositeConstruct, _WORDS, word, bits))


def _format(context: Context) -> str | None:
    name = context.choices.from_subset(tuple(_FORMATS))
    is_allowed = context.choices.allows(f"Pack{name}", f"Unpack{name}")
    has_type = name != "Double2x32" or context.choices.has(features.FLOAT64)
    return name if is_allowed and has_type else None
