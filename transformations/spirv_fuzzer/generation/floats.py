"""Floating-point expressions that are exact however they are rounded, fused or reordered.

Each term is a multiple of a power of two with fewer bits than a float holds, and so is every
partial result. There is no division, which Vulkan lets be inexact even then. A float's bits are
never read, because the sign of zero need not be kept.
"""

from typing import NamedTuple

from spirv_fuzzer.generation import features, guards
from spirv_fuzzer.generation.code import Operation
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import FLOAT, FLOAT_LIMIT, INT, Type, Value, matrix, vector
from spirv_ir import Op

_MAX_BITS = 22
_CONSTANTS = (0, 1, 1, -1, 2, -2, 3, 4, 7, 10, 0.5, -0.5, 0.25, 1.5)
_ROUNDINGS = ("Floor", "Ceil", "Trunc", "RoundEven")
_UNARY: tuple[Operation, ...] = (Op.FNegate, Op.FNegate, "FAbs", "FSign", *_ROUNDINGS)
_BINARY: tuple[Operation, ...] = (Op.FAdd, Op.FSub, Op.FMul, "FMin", "FMax", "Step")
_COMPARISONS = (
    *(Op.FOrdEqual, Op.FOrdNotEqual, Op.FUnordEqual, Op.FUnordNotEqual),
    *(Op.FOrdLessThan, Op.FOrdLessThanEqual, Op.FOrdGreaterThan, Op.FOrdGreaterThanEqual),
    *(Op.FUnordLessThan, Op.FUnordLessThanEqual, Op.FUnordGreaterThan, Op.FUnordGreaterThanEqual),
)


class _Term(NamedTuple):
    value: Value
    whole_bits: int  # the magnitude is at most 2 to this power
    fraction_bits: int


def from_integer(context: Context, type_: Type, depth: int) -> Value:
    is_signed = context.choices.chance(0.6)
    source = context.operand(type_.with_scalar(INT.with_sign(is_signed)), depth)
    source = guards.within(
        context, source, context.choices.one_of((-16, -64)) if is_signed else 0, 63
    )
    return context.code.emit(Op.ConvertSToF if is_signed else Op.ConvertUToF, type_, source)


def arithmetic(context: Context, type_: Type, depth: int) -> Value:
    """A term, rounded and clamped to what floats are elsewhere."""
    value, whole_bits, fraction_bits = _term(context, type_, depth)
    if fraction_bits:
        value = context.code.emit(context.choices.one_of(_ROUNDINGS), type_, value)
    if 1 << whole_bits > FLOAT_LIMIT:
        limits = context.constant(type_, -FLOAT_LIMIT), context.constant(type_, FLOAT_LIMIT)
        value = context.code.emit("FClamp", type_, value, *limits)
    return value


def to_integer(context: Context, type_: Type, depth: int) -> Value | None:
    if type_.width < 32 or not context.choices.has(features.FLOATS):
        return None
    term = _term(context, type_.with_scalar(FLOAT), depth)
    limit = 1 << term.whole_bits
    if type_.signed:
        return context.code.emit(Op.ConvertFToS, type_, term.value, known=(-limit, limit))
    magnitude = context.code.emit("FAbs", term.value.type, term.value)
    return context.code.emit(Op.ConvertFToU, type_, magnitude, known=(0, limit))


def comparison(context: Context, type_: Type, depth: int) -> Value | None:
    if not context.choices.has(features.FLOATS):
        return None
    floats = type_.with_scalar(FLOAT)
    a, b = _term(context, floats, depth), _leaf(context, floats, 0)
    return context.code.emit(context.choices.from_subset(_COMPARISONS), type_, a.value, b.value)


def _leaf(context: Context, type_: Type, depth: int) -> _Term:
    return _Term(context.expression(type_, depth), FLOAT_LIMIT.bit_length(), 0)


def _constant(context: Context, type_: Type) -> _Term:
    number = context.choices.one_of(_CONSTANTS)
    fraction_bits = float(number).as_integer_ratio()[1].bit_length() - 1
    return _Term(context.constant(type_, number), int(abs(number)).bit_length(), fraction_bits)


def _term(context: Context, type_: Type, depth: int) -> _Term:
    choices = context.choices
    term = _product(context, type_) if choices.chance(0.3) else None
    first = term = term or _leaf(context, type_, depth)
    for _ in range(choices.between(1, 4)):
        if choices.chance(0.25):
            term = term._replace(
                value=context.code.emit(choices.from_subset(_UNARY), type_, term.value)
            )
            continue
        other = _constant(context, type_) if choices.chance(0.6) else None
        other = other or (first if choices.chance(0.3) else _leaf(context, type_, 0))
        term = _combine(context, choices.from_subset(_BINARY), *choices.shuffled((term, other)))
    return term


def _combine(context: Context, operation: Operation, a: _Term, b: _Term) -> _Term:
    bits = max(a.whole_bits, b.whole_bits) + 1, max(a.fraction_bits, b.fraction_bits)
    if operation == Op.FMul:
        bits = a.whole_bits + b.whole_bits, a.fraction_bits + b.fraction_bits
    if sum(bits) > _MAX_BITS:
        return a
    return _Term(context.code.emit(operation, a.value.type, a.value, b.value), *bits)


def _product(context: Context, type_: Type) -> _Term | None:
    """A sum of up to four products of two whole numbers."""
    operation: Operation
    length, rows = context.choices.between(2, 4), len(type_.members)
    if context.choices.chance(0.25):
        operation, types = "Fma", [type_] * 3
    elif not context.choices.has(features.VECTORS):
        return None
    elif not rows:
        operation, types = Op.Dot, [vector(FLOAT, length)] * 2
    elif not context.choices.sometimes(features.MATRICES):
        operation, types = Op.VectorTimesScalar, [type_, FLOAT]
    elif context.choices.chance(0.5):
        operation, types = Op.MatrixTimesVector, [matrix(rows, 2), vector(FLOAT, 2)]
    else:
        operation, types = Op.VectorTimesMatrix, [vector(FLOAT, 2), matrix(2, rows)]
    value = context.code.emit(
        operation, type_, *[context.expression(operand, 0) for operand in types]
    )
    return _Term(value, 2 * FLOAT_LIMIT.bit_length() + 2, 0)
