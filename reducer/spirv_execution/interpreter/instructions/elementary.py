"""The elementary functions of GLSL.std.450, with the errors of Vulkan's precision table."""

import math
from functools import partial

import numpy as np

from spirv_execution.interpreter.instructions.logic import select
from spirv_execution.interpreter.instructions.table import real
from spirv_execution.interpreter.lanes import NO_ERROR, Array, Lanes, worse
from spirv_execution.interpreter.precision import Real

_REDUCTION_ROUNDINGS = 4  # as in fract(x * (1 / 2pi)) * 2pi, with its two constants


def _exponential(function: np.ufunc, x: Real) -> Real:
    size, lost = np.abs(x.data), NO_ERROR
    if x.precision.controls.is_lenient and x.terms:  # exp(a + b) is exp(a) * exp(b).
        size = x.terms.magnitude
        lost = np.where(function(size) * x.precision.tiny < 1, 0, np.inf)
    ulps = (1 if x.precision.is_half else 3) + 2 * (size.astype(np.float64) + x.error)
    # Where the result underflows, an ULP is the least denormal.
    return x.monotonic(
        function, ulps, lost + ulps * float(np.finfo(x.precision.grid).smallest_subnormal)
    )


def _logarithm(function: np.ufunc, x: Real) -> Real:
    is_near_one = (x.high >= 0.5) & (x.low <= 2)
    return x.monotonic(function, 3, is_near_one * 2.0 ** (-7 if x.precision.is_half else -21))


def _sinusoid(function: np.ufunc, x: Real) -> Real:
    """Vulkan promises nothing outside -pi to pi. A tool may subtract periods there, and round."""
    in_table, size = 2.0 ** (-7 if x.precision.is_half else -11), np.abs(x.data) + x.error
    reduced = _REDUCTION_ROUNDINGS * x.precision.rounding * size
    outside = np.where((reduced < 1) & x.precision.is_for_tool, reduced, np.inf)
    own = in_table + np.where(size <= math.pi, 0, outside)
    return x.approximation(function(x.data.astype(np.float64)), x.error, 0, own)


def _is_not_positive(x: Real) -> Array:
    return x.high <= 0


def _exceeds_one(x: Real) -> Array:
    return abs(x).low > 1


exp = real("Exp", ieee=np.exp)(partial(_exponential, np.exp))
exp2 = real("Exp2", ieee=np.exp2)(partial(_exponential, np.exp2))
log = real("Log", undefined_if=_is_not_positive, ieee=np.log)(partial(_logarithm, np.log))
log2 = real("Log2", undefined_if=_is_not_positive, ieee=np.log2)(partial(_logarithm, np.log2))
sin = real("Sin", ieee=np.sin)(partial(_sinusoid, np.sin))
cos = real("Cos", ieee=np.cos)(partial(_sinusoid, np.cos))


def _inverse_root(x: Array) -> Array:
    return 1 / np.sqrt(x)


@real("InverseSqrt", undefined_if=_is_not_positive, ieee=_inverse_root)
def inverse_sqrt(x: Real) -> Real:
    return x.monotonic(_inverse_root, 2)


@real("Sqrt", undefined_if=lambda x: x.high < 0, ieee=np.sqrt)
def sqrt(x: Real) -> Real:
    """Inherited from 1 / inversesqrt(x): 2 ULP, which a reciprocal may double, and then 2.5."""
    return x.monotonic(np.sqrt, 6.5)


@real(
    "Pow", undefined_if=lambda x, y: (x.high < 0) | ((x.high == 0) & (x.low == 0) & (y.high <= 0))
)
def power(x: Real, y: Real) -> Lanes:
    result = exp2(y * log2(x))
    # The formula passes through infinity at 0, where the function itself is defined.
    is_zero = (x.data == 0) & (x.error == 0) & (y.low > 0)
    # A driver may take the logarithm of 0 for that of the least normal number, or a little less.
    error = np.maximum(
        float(x.precision.tiny) ** np.clip(y.low, 0, 1).astype(np.float64), x.precision.tiny
    )
    zero = x.result(np.zeros(1, x.data.dtype), error.astype(y.error.dtype), result.taint)
    return select(Lanes(is_zero), zero, result)


@real("Atan2", undefined_if=lambda y, x: (abs(y).high == 0) & (abs(x).high == 0))
def atan2(y: Real, x: Real) -> Real:
    a, b = y.data.astype(np.float64), x.data.astype(np.float64)
    spread = np.arcsin(np.hypot(y.error, x.error) / np.hypot(a, b))
    # The angle jumps on the negative x axis, where even the sign of a zero decides.
    spread = np.where((x.low < 0) & (np.abs(a) <= y.error), 2 * math.pi + spread, spread)
    result = x.approximation(np.arctan2(a, b), spread, _arctangent_ulps(x))
    result.taint = worse(x.taint, y.taint)
    return result


def _arctangent_ulps(x: Real) -> float:
    return 5 if x.precision.is_half else 4096


real("Tan")(lambda x: sin(x) / cos(x))
real("Sinh")(lambda x: (exp(x) - exp(-x)) * 0.5)
real("Cosh")(lambda x: (exp(x) + exp(-x)) * 0.5)
real("Tanh")(lambda x: ((exp(x) - exp(-x)) * 0.5) / ((exp(x) + exp(-x)) * 0.5))
real("Asinh")(lambda x: log(x + sqrt(x * x + 1)))
real("Acosh", undefined_if=lambda x: x.high < 1)(lambda x: log(x + sqrt(x * x - 1)))
real("Atanh", undefined_if=lambda x: abs(x).low >= 1)(lambda x: log((1 + x) / (1 - x)) * 0.5)
real("Asin", undefined_if=_exceeds_one)(lambda x: atan2(x, sqrt(1 - x * x)))
real("Acos", undefined_if=_exceeds_one)(lambda x: atan2(sqrt(1 - x * x), x))
real("Atan")(lambda x: x.monotonic(np.arctan, _arctangent_ulps(x)))
