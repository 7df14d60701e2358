"""Float arithmetic, comparison and rounding."""

import math
import operator
from functools import partial

import numpy as np

from spirv_execution.interpreter.ieee import product_residual, sum_residual, with_rounding
from spirv_execution.interpreter.instructions.logic import select
from spirv_execution.interpreter.instructions.pointers import store
from spirv_execution.interpreter.instructions.table import componentwise, formula, instruction, real
from spirv_execution.interpreter.lanes import (
    NO_ERROR,
    Array,
    Lanes,
    Value,
    signed,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.precision import Real, clamp, maximum, minimum
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.terms import Terms
from spirv_ir import Op


@real(Op.FAdd, ieee=np.add)
def add(x: Real, y: Real) -> Real:
    return with_rounding(x + y, sum_residual, x, y)


@real(Op.FSub, ieee=np.subtract)
def subtract(x: Real, y: Real) -> Real:
    return with_rounding(x - y, lambda a, b, total: sum_residual(a, -b, total), x, y)


@real(Op.FMul, Op.VectorTimesScalar, Op.MatrixTimesScalar, ieee=np.multiply)
def multiply(x: Real, y: Real) -> Real:
    return with_rounding(x * y, product_residual, x, y)


real(Op.FNegate, ieee=np.negative)(operator.neg)
real(Op.FDiv, ieee=np.divide)(operator.truediv)
real("FAbs", ieee=np.abs)(abs)
real("FMin")(minimum)
real("FMax")(maximum)
real("NMin")(lambda x, y: minimum(*_numbers_first(x, y)))
real("NMax")(lambda x, y: maximum(*_numbers_first(x, y)))
real("Fma", Op.FmaKHR)(lambda a, b, c: a * b + c)
real("Radians")(lambda x: x * (math.pi / 180))
real("Degrees")(lambda x: x * (180 / math.pi))
real("FSign")(lambda x: x.stepped(np.sign))
real("Trunc", ieee=np.trunc)(lambda x: x.stepped(np.trunc))
real("Floor", ieee=np.floor)(lambda x: x.stepped(np.floor))
real("Ceil", ieee=np.ceil)(lambda x: x.stepped(np.ceil))
real("RoundEven", ieee=np.rint)(lambda x: x.stepped(np.rint))
real("Fract")(lambda x: x - x.stepped(np.floor))


def _numbers_first(x: Real, y: Real) -> list[Real]:
    """The operands of NMin or NMax, with the other one in place of a NaN that is kept."""
    if not x.precision.controls.keeps_nan:
        return [x, y]
    pairs = ((x, y), (y, x))
    return [Real.of(b.merged(a.is_ieee & np.isnan(a.data), a), a.precision) for a, b in pairs]


def _is_zero(x: Real, divisor: Real) -> Array:
    is_zero: Array = (divisor.data == 0) & (divisor.error == 0)
    return is_zero


real(Op.FRem, undefined_if=_is_zero)(lambda x, y: x - y * (x / y).stepped(np.trunc))
real(Op.FMod, undefined_if=_is_zero)(lambda x, y: x - y * (x / y).stepped(np.floor))


def _compare(test: np.ufunc, if_unordered: bool, x: Real, y: Real) -> Lanes:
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
    is_known = np.isfinite(x.error) | x.is_ieee & x.precision.controls.keeps(x.data)
    return Lanes(test(x.data), worse(x.taint, unknown_where(~is_known)))


real(Op.IsNan)(partial(_classify, np.isnan))
real(Op.IsInf)(partial(_classify, np.isinf))


@real("Round", ieee=np.rint)
def round_either_way(x: Real) -> Real:
    """A fraction of one half may round up or down."""
    low, high = np.ceil(x.low.astype(np.float64) - 0.5), np.floor(x.high.astype(np.float64) + 0.5)
    return x.between(np.rint(x.data), low.astype(x.low.dtype), high.astype(x.low.dtype))


def _is_empty(x: Real, least: Real, most: Real) -> Array:
    return least.low > most.high


@real("FClamp", undefined_if=_is_empty)
def clamp_between(x: Real, least: Real, most: Real) -> Lanes:
    return clamp(x, least, most).tainted(unknown_where(least.high > most.low))


@real("NClamp", undefined_if=_is_empty)
def clamp_numbers(x: Real, least: Real, most: Real) -> Lanes:
    return clamp_between(_numbers_first(x, least)[0], least, most)


@real("FMix")
def mix(x: Real, y: Real, a: Real) -> Real:
    blend = x * (1 - a) + y * a
    # The usual rearrangement, x + (y - x) * a, has cancellation of its own.
    blend.error = np.maximum(blend.error, (x + (y - x) * a).error)
    return blend


@real("Step")
def step(edge: Real, x: Real) -> Lanes:
    """Mesa computes 1 - float(x < edge), and regroups that 1 with the terms of its users."""
    chosen = select(x.compare(np.less, edge), x.constant(0), x.constant(1))
    terms = Terms.of_one_less_a_flag(x.precision.tiny.dtype)
    return Lanes(chosen.data, chosen.taint, chosen.error + 0, terms)


@real("SmoothStep", undefined_if=lambda edge0, edge1, x: edge0.low >= edge1.high)
def smooth_step(edge0: Real, edge1: Real, x: Real) -> Real:
    t = clamp((x - edge0) / (edge1 - edge0), 0, 1)
    return t * t * (3 - 2 * t)


@formula("ModfStruct")
def fraction_and_whole(site: Site, xs: list[Real]) -> Value:
    wholes = [x.stepped(np.trunc) for x in xs]
    return [x - whole for x, whole in zip(xs, wholes, strict=True)] + wholes


@formula("FrexpStruct")
def significand_and_exponent(site: Site, xs: list[Real]) -> Value:
    significands, exponents = [], []
    for x in xs:
        significand, exponent = np.frexp(x.data)
        is_certain = (np.frexp(x.low)[1] == np.frexp(x.high)[1]) & (x.error < np.abs(x.data))
        taint = site.undefined(Rule.DOMAIN, x.is_ieee & ~np.isfinite(x.data), x.taint)
        taint = worse(taint, unknown_where(~is_certain & (x.error != 0)))
        significands.append(Lanes(significand, taint, np.ldexp(x.error, -exponent)))
        exponents.append(Lanes(exponent.astype(np.uint32), taint))
    return significands + exponents


@instruction("Modf", "Frexp")
def split_through_pointer(site: Site, value: Value, pointer: Value) -> Value:
    is_modf = pointer[0].layout.type.dtype.kind == "f"
    parts = (fraction_and_whole if is_modf else significand_and_exponent)(site, site.reals(value))
    store(site, pointer, parts[len(value) :])
    return parts[: len(value)]


@componentwise("Ldexp")
def load_exponent(site: Site, operand: Lanes, exponent: Lanes) -> Lanes:
    """A product with a power of two, whose factors may be regrouped like any others."""
    (x,), limits = site.reals([operand]), np.finfo(operand.data.dtype)
    power = np.clip(signed(exponent.data).astype(np.int64), -4096, 4096)
    data = np.ldexp(x.data, power)
    outside = (power > limits.maxexp) | (np.isinf(data) & (x.error == 0))
    taint = site.undefined(Rule.DOMAIN, outside, worse(x.taint, exponent.taint))
    # The power itself need not be a float, so it is applied in two halves.
    halves = (np.ldexp(np.ones(1, data.dtype), n) for n in (power // 2, power - power // 2))
    first, second = (x.result(each, NO_ERROR) for each in halves)
    product = x * first * second
    # With an exponent below the normal range, the result may be flushed whatever its size.
    error = product.error + np.abs(data) * (power < np.finfo(x.precision.grid).minexp)
    return Lanes(data, taint, error, product.terms)
