"""Float arithmetic, comparison and rounding."""

import math
import operator
from functools import partial

import numpy as np

from spirv_execution.interpreter.instructions.logic import select
from spirv_execution.interpreter.instructions.pointers import store
from spirv_execution.interpreter.instructions.table import componentwise, instruction, real
from spirv_execution.interpreter.lanes import (
    Array,
    Lanes,
    Value,
    floats_from_bits,
    signed,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.precision import Real, clamp, maximum, minimum
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

real(Op.FNegate)(operator.neg)
real(Op.FAdd)(operator.add)
real(Op.FSub)(operator.sub)
real(Op.FMul, Op.VectorTimesScalar, Op.MatrixTimesScalar)(operator.mul)
real(Op.FDiv)(operator.truediv)
real("FAbs")(abs)
real("FMin", "NMin")(minimum)
real("FMax", "NMax")(maximum)
real("Fma")(lambda a, b, c: a * b + c)
real("Radians")(lambda x: x * (math.pi / 180))
real("Degrees")(lambda x: x * (180 / math.pi))
real("FSign")(lambda x: x.stepped(np.sign))
real("Trunc")(lambda x: x.stepped(np.trunc))
real("Floor")(lambda x: x.stepped(np.floor))
real("Ceil")(lambda x: x.stepped(np.ceil))
real("RoundEven")(lambda x: x.stepped(np.rint))
real("Fract")(lambda x: x - x.stepped(np.floor))


def _is_zero(x: Real, divisor: Real) -> Array:
    is_zero: Array = (divisor.data == 0) & (divisor.error == 0)
    return is_zero


real(Op.FRem, undefined_if=_is_zero)(lambda x, y: x - y * (x / y).stepped(np.trunc))
real(Op.FMod, undefined_if=_is_zero)(lambda x, y: x - y * (x / y).stepped(np.floor))


def _compare(test: np.ufunc, if_unordered: bool, x: Real, y: Real) -> Lanes:
    """Any comparison with a NaN is unknown, so `if_unordered` decides only the nominal value."""
    if if_unordered:
        return x.compare(lambda a, b: test(a, b) | np.isnan(a) | np.isnan(b), y)
    return x.compare(_differ if test is np.not_equal else test, y)


def _differ(a: Array, b: Array) -> Array:
    return (a < b) | (a > b)


for _ordered, _unordered, _test in (
    (Op.FOrdEqual, Op.FUnordEqual, np.equal),
    (Op.FOrdNotEqual, Op.FUnordNotEqual, np.not_equal),
    (Op.FOrdLessThan, Op.FUnordLessThan, np.less),
    (Op.FOrdLessThanEqual, Op.FUnordLessThanEqual, np.less_equal),
    (Op.FOrdGreaterThan, Op.FUnordGreaterThan, np.greater),
    (Op.FOrdGreaterThanEqual, Op.FUnordGreaterThanEqual, np.greater_equal),
):
    real(_ordered)(partial(_compare, _test, False))
    real(_unordered)(partial(_compare, _test, True))


def _classify(test: np.ufunc, x: Real) -> Lanes:
    return Lanes(test(x.data), worse(x.taint, unknown_where(~np.isfinite(x.error))))


real(Op.IsNan)(partial(_classify, np.isnan))
real(Op.IsInf)(partial(_classify, np.isinf))


@real("Round")
def round_either_way(x: Real) -> Real:
    """A fraction of one half may round up or down."""
    low, high = np.ceil(x.low.astype(np.float64) - 0.5), np.floor(x.high.astype(np.float64) + 0.5)
    return x.between(np.rint(x.data), low.astype(x.low.dtype), high.astype(x.low.dtype))


@real("FClamp", "NClamp", undefined_if=lambda x, least, most: least.low > most.high)
def clamp_between(x: Real, least: Real, most: Real) -> Lanes:
    return minimum(maximum(x, least), most).tainted(unknown_where(least.high > most.low))


@real("FMix")
def mix(x: Real, y: Real, a: Real) -> Real:
    blend = x * (1 - a) + y * a
    # The usual rearrangement, x + (y - x) * a, has cancellation of its own.
    blend.error = np.maximum(blend.error, (x + (y - x) * a).error)
    return blend


@real("Step")
def step(edge: Real, x: Real) -> Lanes:
    return select(x.compare(np.less, edge), x.constant(0), x.constant(1))


@real("SmoothStep", undefined_if=lambda edge0, edge1, x: edge0.low >= edge1.high)
def smooth_step(edge0: Real, edge1: Real, x: Real) -> Real:
    t = clamp((x - edge0) / (edge1 - edge0), 0, 1)
    return t * t * (3 - 2 * t)


@instruction("ModfStruct")
def fraction_and_whole(site: Site, value: Value) -> Value:
    xs = site.reals(value)
    wholes = [x.stepped(np.trunc) for x in xs]
    return [x - whole for x, whole in zip(xs, wholes, strict=True)] + wholes


@instruction("FrexpStruct")
def significand_and_exponent(site: Site, value: Value) -> Value:
    significands, exponents = [], []
    for x in site.reals(value):
        significand, exponent = np.frexp(x.data)
        is_certain = (np.frexp(x.low)[1] == np.frexp(x.high)[1]) & (x.error < np.abs(x.data))
        taint = worse(x.taint, unknown_where(~is_certain & (x.error != 0)))
        significands.append(Lanes(significand, taint, np.ldexp(x.error, -exponent)))
        exponents.append(Lanes(exponent.astype(np.uint32), taint))
    return significands + exponents


@instruction("Modf", "Frexp")
def split_through_pointer(site: Site, value: Value, pointer: Value) -> Value:
    is_modf = pointer[0].layout.type.dtype.kind == "f"
    parts = (fraction_and_whole if is_modf else significand_and_exponent)(site, value)
    store(site, pointer, parts[len(value) :])
    return parts[: len(value)]


@componentwise("Ldexp")
def load_exponent(site: Site, x: Lanes, exponent: Lanes) -> Lanes:
    power, limits = (
        np.clip(signed(exponent.data).astype(np.int64), -4096, 4096),
        np.finfo(x.data.dtype),
    )
    data = np.ldexp(x.data, power)
    outside = (power > limits.maxexp) | (np.isinf(data) & (x.error == 0))
    taint = site.undefined(Rule.DOMAIN, outside, worse(x.taint, exponent.taint))
    # With an exponent below the normal range, the result may be flushed whatever its size.
    error = np.ldexp(x.error, power) + (np.abs(data) + limits.tiny) * (power < limits.minexp)
    error = error + limits.tiny * ((data == 0) & (x.data != 0))
    return floats_from_bits(data, taint, error)
