"""The results that float controls fix: special values, rounding in one direction, and flushing.

Each function amends the result of a single operation. Vulkan lets an instruction whose precision
is inherited from a formula give anything once a NaN is possible, so those get no such promise.
"""

from collections.abc import Callable
from functools import reduce
from itertools import product

import numpy as np

from spirv_execution.interpreter.float_controls import Denormals, Rounding
from spirv_execution.interpreter.lanes import NO_ERROR, Array, Lanes, somewhere, unsigned
from spirv_execution.interpreter.precision import Real


def with_special_values(result: Real, function: Callable[..., Array], *operands: Real) -> Real:
    """Returns `result` with the infinities, NaNs and signs of zeros that must be kept.

    `function` is the operation as IEEE 754 defines it.
    """
    controls, dtype = result.precision.controls, result.data.dtype
    if not (controls.keeps_nan or controls.keeps_infinity or controls.keeps_zero_sign):
        return result
    data = function(*(x.data for x in operands)).astype(dtype)
    specials = [x.is_ieee & x.precision.controls.keeps(x.data) for x in operands]
    is_known = _all([s | np.isfinite(x.error) for s, x in zip(specials, operands, strict=True)])
    has_sign = is_known
    for ends in product(*map(_ends, operands)):
        other = function(*ends).astype(dtype)
        is_known = is_known & ((other == data) | np.isnan(other) & np.isnan(data))
        has_sign = has_sign & (unsigned(other) == unsigned(data))
    if len(operands) > 1 and controls.regroups:
        is_known = is_known & _cannot_cancel(function, *operands)
        has_sign = has_sign & False
    from_special, from_zero = _any(specials), _any([x.data == 0 for x in operands])
    # An overflow is no pole: a driver that rounds toward zero gives the largest float for it.
    is_special = is_known & controls.keeps(data) & (from_special | from_zero | np.isnan(data))
    is_zero = is_known & (data == 0) & (from_special | (result.error == 0))
    amended = result.result(
        np.where(is_special | is_zero, data, result.data),
        np.where(is_zero, 0, np.where(is_special, np.inf, result.error)),
        terms=result.terms,
    )
    is_signed_zero = is_zero & has_sign & controls.keeps_zero_sign
    amended.is_ieee = somewhere(result.is_ieee | is_special | is_signed_zero)
    return amended


def with_rounding(result: Real, residual: Callable[..., Array], *operands: Lanes) -> Real:
    """Returns `result` as the rounding mode and the flushing of denormals fix it.

    From the operands' data and the result's, `residual` gives the exact result less the rounded
    one, or NaN if that is not known. Only its sign counts.
    """
    controls, limits, data = result.precision.controls, np.finfo(result.data.dtype), result.data
    if controls.rounding is None and controls.denormals is not Denormals.FLUSHED:
        return result
    is_single = _all([~x.terms.is_compound for x in operands if x.terms])
    is_exact = is_single & _all([x.error == 0 for x in operands])
    is_fixed = is_exact & (controls.rounding is not None)
    if controls.rounding is Rounding.TOWARD_ZERO:
        rest = residual(*(x.data for x in operands), data)
        is_fixed = is_fixed & ~np.isnan(rest)
        data = np.where(is_fixed & (np.sign(rest) == -np.sign(data)), np.nextafter(data, 0), data)
    # A result that is rounded up to the least normal float may be flushed too.
    is_normal = (np.abs(data) > limits.tiny) | (controls.denormals is Denormals.PRESERVED)
    is_fixed = is_fixed & is_normal & (data != 0) & np.isfinite(data)
    if controls.denormals is Denormals.FLUSHED:
        is_flushed = is_exact & (np.abs(data) < limits.tiny) & (result.error != 0)
        data, is_fixed = np.where(is_flushed, 0, data), is_fixed | is_flushed
    if not controls.regroups:
        return result.result(data, np.where(is_fixed, 0, result.error), terms=result.terms)
    # A user may still skip the rounding, so only a store can rely on it.
    amended = result.result(data, result.error, terms=result.terms)
    amended.is_ieee = somewhere(is_fixed & np.isfinite(result.error))
    return amended


def sum_residual(a: Array, b: Array, total: Array) -> Array:
    """Knuth's TwoSum."""
    from_b = total - a
    return np.asarray((a - (total - from_b)) + (b - from_b))


def product_residual(a: Array, b: Array, rounded: Array) -> Array:
    if rounded.itemsize == 8:
        return np.full(1, np.nan)
    return np.asarray(np.multiply(a, b, dtype=np.float64) - rounded)


def conversion_residual(number: Array, rounded: Array) -> Array:
    wide = number.astype(np.float64)
    is_held = (number.dtype.kind == "f") | (np.abs(wide) < 2.0**53)
    return np.where(is_held, wide - rounded, np.nan)


def has_known_sign(x: Lanes) -> Array:
    """Where a zero's sign is known. Unless the float controls say so, a computed one's is not."""
    return np.asarray(x.is_ieee & (x.error == 0) | (x.error is NO_ERROR))


def _ends(x: Real) -> tuple[Array, Array]:
    """The least and the greatest that an operand may be, where -0 is less than 0."""
    is_open_zero = (x.data == 0) & ~(has_known_sign(x) & x.precision.controls.keeps_zero_sign)
    is_exact = (x.error == 0) | ~np.isfinite(x.data)
    low, high = (np.where(is_exact, x.data, end) for end in (x.low, x.high))
    return np.where(is_exact & is_open_zero, -0.0, low), np.where(is_exact & is_open_zero, 0, high)


def _cannot_cancel(function: Callable[..., Array], x: Real, y: Real) -> Array:
    """Where no rule of real numbers, such as x - x = 0 or 0 * x = 0, removes a special value."""
    if function in (np.add, np.subtract):
        return np.asarray(np.isfinite(x.data) | np.isfinite(y.data))
    a, b = (np.isfinite(v.data) & (v.data != 0) & (v.expanded().additions == 0) for v in (x, y))
    return np.asarray(a | b)


def _all(masks: list[Array]) -> Array:
    return reduce(np.logical_and, masks, np.ones(1, np.bool_))


def _any(masks: list[Array]) -> Array:
    return reduce(np.logical_or, masks)
