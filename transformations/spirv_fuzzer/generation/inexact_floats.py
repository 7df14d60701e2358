"""Float expressions with rounding errors. They reach only outputs that are compared within bounds.

Each term has an interval. A linear map takes it into the part of an instruction's domain where
Vulkan bounds the error, with a margin for the errors so far.
"""

from typing import NamedTuple

from spirv_fuzzer.generation import features, fragments, guards, images, packing, places, stages
from spirv_fuzzer.generation.code import Operation
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import (
    FLOAT,
    INT,
    Type,
    Value,
    floating,
    matrix,
    structure,
    vector,
)
from spirv_ir import Op
from spirv_ir.enums import ExecutionModel

Interval = tuple[float, float]


class _Term(NamedTuple):
    value: Value
    interval: Interval


class _Signature(NamedTuple):
    operands: tuple[Interval, ...]
    result: Interval


_ANY, _UNIT, _POSITIVE, _SHARE = (-3.0, 3.0), (-0.85, 0.85), (0.3, 4.0), (0.0, 1.0)
_LOWER, _UPPER = (-3.0, -0.5), (0.5, 3.0)
# GLSL.std.450 has these for no doubles.
_ELEMENTARY: dict[Operation, _Signature] = {
    "Sin": _Signature(((-2.9, 2.9),), (-1, 1)),
    "Cos": _Signature(((-2.9, 2.9),), (-1, 1)),
    "Tan": _Signature(((-1.1, 1.1),), (-2, 2)),
    "Asin": _Signature((_UNIT,), (-1.1, 1.1)),
    "Acos": _Signature((_UNIT,), (0.5, 2.6)),
    "Atan": _Signature((_ANY,), (-1.3, 1.3)),
    "Atan2": _Signature((_POSITIVE, _ANY), (0, 3.1)),
    "Sinh": _Signature((_ANY,), (-10.1, 10.1)),
    "Cosh": _Signature((_ANY,), (1, 10.1)),
    "Tanh": _Signature((_ANY,), (-1, 1)),
    "Asinh": _Signature(((-1.0, 3.0),), (-0.9, 1.9)),
    "Acosh": _Signature(((1.3, 5.0),), (0.7, 2.3)),
    "Atanh": _Signature((_UNIT,), (-1.3, 1.3)),
    "Exp": _Signature((_ANY,), (0, 20.1)),
    "Exp2": _Signature((_ANY,), (0, 8)),
    "Log": _Signature((_POSITIVE,), (-1.3, 1.4)),
    "Log2": _Signature((_POSITIVE,), (-1.8, 2)),
    "Pow": _Signature((_POSITIVE, (-1.5, 2.0)), (0, 16)),
    "Radians": _Signature(((-180.0, 180.0),), (-3.2, 3.2)),
    "Degrees": _Signature((_ANY,), (-172, 172)),
}
_ALGEBRAIC: dict[Operation, _Signature] = {
    Op.FAdd: _Signature((_ANY, _ANY), (-6, 6)),
    Op.FSub: _Signature((_ANY, _ANY), (-6, 6)),
    Op.FMul: _Signature((_ANY, _ANY), (-9, 9)),
    Op.FDiv: _Signature((_ANY, _POSITIVE), (-10, 10)),
    Op.FNegate: _Signature((_ANY,), _ANY),
    "Fma": _Signature((_ANY, _ANY, _ANY), (-12, 12)),
    "Sqrt": _Signature((_POSITIVE,), (0.5, 2)),
    "InverseSqrt": _Signature((_POSITIVE,), (0.5, 1.9)),
    "FAbs": _Signature((_ANY,), (0, 3)),
    "FMix": _Signature((_ANY, _ANY, _SHARE), _ANY),
    "SmoothStep": _Signature((_LOWER, _UPPER, _ANY), _SHARE),
    **dict.fromkeys(("FMin", "FMax", "NMin", "NMax"), _Signature((_ANY, _ANY), _ANY)),
    **dict.fromkeys(("FClamp", "NClamp"), _Signature((_ANY, _LOWER, _UPPER), _ANY)),
}
# On vectors of three. A result with an operand's length is a vector too.
_GEOMETRIC: dict[Operation, _Signature] = {
    Op.Dot: _Signature((_ANY, _ANY), (-27, 27)),
    "Length": _Signature((_POSITIVE,), (0.5, 7)),
    "Distance": _Signature((_LOWER, _UPPER), (1.7, 10.4)),
    "Cross": _Signature((_ANY, _ANY), (-18, 18)),
    "Normalize": _Signature((_POSITIVE,), _SHARE),
    "Reflect": _Signature((_UNIT, _UNIT), (-4.6, 4.6)),
    "FaceForward": _Signature((_ANY, _LOWER, _UPPER), _ANY),
}
_TO_SCALARS = (Op.Dot, "Length", "Distance")
# These jump, so their operands are exact, and lie between the jumps.
_STEPPED: tuple[Operation, ...] = (
    *("Round", "Floor", "Ceil", "Trunc", "RoundEven", "Fract", "FSign", Op.FMod, Op.FRem),
    *("Modf", "ModfStruct", "Frexp", "FrexpStruct", "Ldexp", Op.QuantizeToF16),
)
_ON_MATRICES: tuple[Operation, ...] = (
    *("Determinant", "MatrixInverse", "Refract", Op.Transpose, Op.OuterProduct),
    *(Op.MatrixTimesMatrix, Op.MatrixTimesScalar),
)
_KINDS = (*["elementary"] * 3, *["algebraic", "stepped"] * 2, "geometric", "matrix")


def output(context: Context, size: int) -> None:
    end = context.size + size
    while context.size < end:
        _output_term(context, context.choices.one_of((1, 1, 2)))


def output_unpacked(context: Context, size: int) -> None:
    if value := packing.unpacked(context):
        _add_to_outputs(context, value)


def _output_term(context: Context, depth: int) -> None:
    choices = context.choices
    widths = [32, *[16] * 2 * choices.has(features.FLOAT16), *[64] * choices.has(features.FLOAT64)]
    scalar = floating(choices.one_of(widths))
    type_ = vector(scalar, choices.between(2, 4)) if choices.chance(0.35) else scalar
    _add_to_outputs(context, _fitted(context, _term(context, type_, depth), type_, _UNIT))


def _add_to_outputs(context: Context, value: Value) -> None:
    choices, emit = context.choices, context.code.emit
    if value.type.scalar != FLOAT:
        value = emit(Op.FConvert, value.type.with_scalar(FLOAT), value)
    outputs = stages.float_outputs(context)
    for part in _components(context, value):
        place = Place(outputs, FLOAT, (choices.between(0, len(outputs.type.members) - 1),))
        places.store(context, place, emit(Op.FAdd, FLOAT, places.load(context, place), part))


def _term(context: Context, type_: Type, depth: int) -> _Term:
    """A term with the width of `type_`, and perhaps another shape."""
    choices, emit = context.choices, context.code.emit
    if depth == 0:
        return _leaf(context, type_)
    match choices.from_subset(_KINDS):
        case "stepped":
            return _stepped(context, type_)
        case "matrix":
            return _on_matrices(context, type_.scalar)
        case "geometric":
            table, type_ = _GEOMETRIC, vector(type_.scalar, 3)
        case "elementary" if type_.width < 64:
            table = _ELEMENTARY
        case _:
            table = _ALGEBRAIC
    operation = choices.one_of([each for each in table if choices.allows(each)] or [*table])
    intervals, result = table[operation]
    operands = [
        _fitted(context, _term(context, type_, (depth - 1) * (number == 0)), type_, interval)
        for number, interval in enumerate(intervals)
    ]
    result_type = type_.scalar if operation in _TO_SCALARS else type_
    return _Term(emit(operation, result_type, *operands), result)


def _leaf(context: Context, type_: Type) -> _Term:
    choices, emit, term = context.choices, context.code.emit, None
    if context.stage != ExecutionModel.GLCompute and choices.chance(0.4):
        value = fragments.interpolated(context)
        limits = (context.constant(value.type, limit) for limit in (-2, 2))
        term = _Term(emit("FClamp", value.type, value, *limits), (-2, 2))
    elif choices.sometimes(features.TEXTURES, 0.3) and (texel := images.sample(context, FLOAT)):
        term = _Term(texel, _SHARE)
    elif choices.sometimes(features.PACKING, 0.4) and (unpacked := packing.unpacked(context)):
        term = _Term(unpacked, (-2, 2))
    if term is None:
        whole = guards.within(context, context.expression(type_.with_scalar(INT), 0), -32, 31)
        term = _Term(emit(Op.ConvertSToF, type_.with_scalar(FLOAT), whole), (-32, 31))
    if choices.chance(0.5) and (change := fragments.derivative(context, term.value)):
        span = 2 * (term.interval[1] - term.interval[0])
        term = _Term(change, (-span, span))
    if term.value.type.width == type_.width:
        return term
    converted = term.value.type.with_scalar(type_.scalar)
    return term._replace(value=emit(Op.FConvert, converted, term.value))


def _between_steps(context: Context, type_: Type) -> Value:
    """Odd multiples of 1/8 below 8 in magnitude."""
    integers, emit = type_.with_scalar(INT), context.code.emit
    whole = guards.within(context, context.expression(integers, 0), -64, 63)
    odd = emit(Op.BitwiseOr, integers, whole, context.constant(integers, 1))
    return emit(Op.FMul, type_, emit(Op.ConvertSToF, type_, odd), context.constant(type_, 0.125))


def _stepped(context: Context, type_: Type) -> _Term:
    choices, emit = context.choices, context.code.emit
    allowed = [each for each in _STEPPED if choices.allows(each)]
    operation, value = choices.one_of(allowed or _STEPPED), _between_steps(context, type_)
    integers = type_.with_scalar(INT)
    other = type_ if operation in ("Modf", "ModfStruct") else integers
    match operation:
        case Op.FMod | Op.FRem:
            value = emit(operation, type_, value, context.constant(type_, choices.one_of((3, -2))))
        case "Ldexp":
            exponent = guards.within(context, context.expression(integers, 0), -3, 0)
            value = emit(operation, type_, value, exponent)
        case "Modf" | "Frexp" | "ModfStruct" | "FrexpStruct":
            if operation in ("Modf", "Frexp"):
                pointer = context.code.allocate(other)
                first = emit(operation, type_, value, pointer)
                second = emit(Op.Load, other, pointer)
            else:
                pair = emit(operation, structure(type_, other), value)
                first = emit(Op.CompositeExtract, type_, pair, 0)
                second = emit(Op.CompositeExtract, other, pair, 1)
            second = second if other == type_ else emit(Op.ConvertSToF, type_, second)
            value = emit(Op.FSub, type_, second, first)
        case _ if operation != Op.QuantizeToF16 or type_.width == 32:
            value = emit(operation, type_, value)
    return _Term(value, (-8, 8))


def _on_matrices(context: Context, scalar: Type) -> _Term:
    choices, emit = context.choices, context.code.emit
    operation = choices.one_of([o for o in _ON_MATRICES if choices.allows(o)] or _ON_MATRICES)
    side = choices.between(2, 3)
    column, square = vector(scalar, side), matrix(side, side, scalar.width)

    def small(type_: Type = column, limit: float = 0.45) -> Value:
        return _fitted(context, _leaf(context, type_), type_, (-limit, limit))

    def far_from_singular() -> Value:
        columns = []
        for index in range(side):
            parts = [context.constant(scalar, 2 * (row == index)) for row in range(side)]
            axis = context.declarations.composite(column, parts)
            columns.append(emit(Op.FAdd, column, small(), axis))
        return emit(Op.CompositeConstruct, square, *columns)

    if operation == "Refract":  # With a ratio below 1, there is no total reflection.
        ratio = context.constant(scalar, 0.75)
        return _Term(emit(operation, column, small(), small(), ratio), (-1.1, 1.1))
    if operation == "Determinant":
        return _Term(emit(operation, scalar, far_from_singular()), (0, 17))
    operands = [small(), small()] if operation == Op.OuterProduct else [far_from_singular()]
    if operation == Op.MatrixTimesMatrix:
        operands.append(emit(Op.OuterProduct, square, small(), small()))
    elif operation == Op.MatrixTimesScalar:
        operands.append(small(scalar))
    product = emit(Op.MatrixTimesVector, column, emit(operation, square, *operands), small())
    return _Term(product, (-1.6, 1.6))


def _fitted(context: Context, term: _Term, type_: Type, interval: Interval) -> Value:
    """The term in this shape, and mapped into this interval."""
    emit, (value, (low, high)) = context.code.emit, term
    if value.type != type_:
        parts = context.choices.shuffled(_components(context, value))
        if type_.members:
            value = emit(Op.CompositeConstruct, type_, *(parts * 4)[: len(type_.members)])
        else:
            value = parts[0]
    if interval[0] <= low and high <= interval[1]:
        return value
    # Components get maps of their own, so that a mix-up between them shows.
    shares = context.choices.shuffled((1, 0.5, 0.75, 0.25))[: len(type_.members)] or [1]
    scales = [share * (interval[1] - interval[0]) / (high - low) for share in shares]
    starts = [interval[0] - low * scale for scale in scales]
    value = emit(Op.FMul, type_, value, _constants(context, type_, scales))
    return emit(Op.FAdd, type_, value, _constants(context, type_, starts))


def _constants(context: Context, type_: Type, numbers: list[float]) -> Value:
    parts = [context.constant(type_.scalar, number) for number in numbers]
    return context.declarations.composite(type_, parts) if type_.members else parts[0]


def _components(context: Context, value: Value) -> list[Value]:
    parts = enumerate(value.type.members)
    return [context.code.emit(Op.CompositeExtract, t, value, n) for n, t in parts] or [value]
