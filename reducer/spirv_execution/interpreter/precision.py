"""Float arithmetic that carries the error Vulkan allows, so that formulas read as they do there.

The bounds hold for the exact result too, and so for any contraction into fused operations.
"""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from spirv_execution.interpreter.lanes import (
    CLEAN,
    NO_ERROR,
    Array,
    Lanes,
    unknown_where,
    worse,
)

ROUNDING = 1.5
"""In ULP: a driver may round either way, and the nominal value is itself rounded to nearest."""

_MAX_REORDERED = 8  # additions, on each side of an addition


class Precision(NamedTuple):
    grid: np.dtype[Any]
    """The narrowest format that a driver may compute in."""
    epsilon: Any
    """A bound on one ULP, relative to the value. Its type is that of errors."""
    tiny: Any
    """Values below this may be flushed to zero."""
    table_epsilon: Any
    """The ULP of the specification's table, which promises doubles only single precision."""

    @property
    def is_half(self) -> bool:
        return self.grid.itemsize == 2


@cache
def precision_of(grid: np.dtype[Any]) -> Precision:
    limits, wide = np.finfo(grid), np.promote_types(grid, np.float32).type
    table_epsilon = max(limits.eps, np.finfo(np.float32).eps)
    return Precision(grid, wide(limits.eps), wide(limits.tiny), wide(table_epsilon))


RELAXED = precision_of(np.dtype(np.float16))
RELAXED_LIMIT = 2.0**14


class Real(Lanes):
    """Floats that are computed with at a given precision."""

    __slots__ = ("precision",)
    precision: Precision

    @staticmethod
    def of(value: Lanes, is_relaxed: bool = False) -> "Real":
        real = Real(value.data, value.taint, value.error, value.magnitude, value.additions)
        narrows = is_relaxed and value.data.itemsize == 4
        real.precision = RELAXED if narrows else precision_of(value.data.dtype)
        return real

    @property
    def low(self) -> Array:
        return self.data - self.error

    @property
    def high(self) -> Array:
        return self.data + self.error

    def result(self, data: Array, error: Array, taint: Array | None = None) -> "Real":
        if self.precision is RELAXED and data.itemsize == 4:
            error = np.where(np.abs(data) < RELAXED_LIMIT, error, np.inf)
        real = Real(data, self.taint if taint is None else taint, error)
        real.precision = self.precision
        return real

    def constant(self, number: float) -> "Real":
        data = np.array([number], self.data.dtype)
        is_exact = float(data.astype(self.precision.grid)[0]) == number
        error = NO_ERROR if is_exact else ROUNDING * self.precision.epsilon * np.abs(data)
        return self.result(data, error, CLEAN)

    def between(self, data: Array, low: Array, high: Array) -> "Real":
        """A result with these bounds, which is still unknown where this is."""
        return self.result(data, np.maximum(high - data, data - low) + 0 * self.error)

    def __neg__(self) -> "Real":
        negated = self.result(-self.data, self.error + 0)
        negated.magnitude, negated.additions = self.magnitude, self.additions
        return negated

    def __abs__(self) -> "Real":
        return self.result(np.abs(self.data), self.error)

    def __add__(self, operand: "Real | float") -> "Real":
        other = self._real(operand)
        return self._sum(other, other.data)

    def __sub__(self, operand: "Real | float") -> "Real":
        other = self._real(operand)
        return self._sum(other, -other.data)

    def __rsub__(self, operand: float) -> "Real":
        return self.constant(operand) - self

    def __mul__(self, operand: "Real | float") -> "Real":
        other = self._real(operand)
        a, b = np.abs(self.data), np.abs(other.data)
        data = self.data * other.data
        error = self.error * b
        if other.error is not NO_ERROR:
            error = error + (a + self.error) * other.error
        # A product may be distributed over the terms of a sum.
        size = self.size * b if self.is_sum else a * other.size
        if self.is_sum and other.is_sum:
            are_sums, second = (self.additions > 0) & (other.additions > 0), a * other.size
            size = np.where(are_sums, size + second, np.maximum(size, second))

        def is_exact() -> Array:
            exact: Array = np.multiply(self.data, other.data, dtype=np.float64) == data
            if data.itemsize == 8:  # The product of two singles always fits a double.
                exact = exact & (a.astype(np.float32) == a) & (b.astype(np.float32) == b)
            return exact

        return self._rounded(data, error, size, is_exact, other)

    def __truediv__(self, operand: "Real | float") -> "Real":
        other, precision = self._real(operand), self.precision
        data, divisor = self.data / other.data, np.abs(other.data)
        least = np.maximum(divisor - other.error, 0)
        error = self.error + np.abs(data) * other.error + 3 * precision.table_epsilon * self.size
        # The table gives no bound for a divisor whose reciprocal is denormal.
        error = error / (least * (divisor * precision.tiny <= 1)) + precision.tiny
        error = error + 0 * data  # An overflow is unknown.
        return self.result(data, error, worse(self.taint, other.taint))

    def __rtruediv__(self, operand: float) -> "Real":
        return self.constant(operand) / self

    __radd__ = __add__
    __rmul__ = __mul__

    def compare(self, test: Callable[[Array, Array], Array], operand: "Real | float") -> Lanes:
        """The outcome of a comparison, which is unknown if the bounds allow another."""
        other = self._real(operand)
        taint = worse(self.taint, other.taint)
        if self.error is not NO_ERROR or other.error is not NO_ERROR:
            error = self.error + other.error
            is_certain = (np.abs(self.data - other.data) > error) | (error == 0)
            taint = worse(taint, unknown_where(~is_certain))
        return Lanes(test(self.data, other.data), taint)

    def monotonic(
        self, function: Callable[[Array], Array], ulps: Array | float, absolute: Array | float = 0
    ) -> "Real":
        """A rising or falling function, whose own error is `ulps` plus `absolute`."""
        x = self.data.astype(np.float64)
        y, spread = function(x), NO_ERROR
        if self.error is not NO_ERROR:
            low, high = function(x - self.error), function(x + self.error)
            spread = np.maximum(np.abs(high - y), np.abs(y - low)) + 0 * self.error
        return self.approximation(y, spread, ulps, absolute)

    def approximation(
        self, exact: Array, spread: Array, ulps: Array | float, absolute: Array | float = 0
    ) -> "Real":
        """A result whose operands' errors move it by `spread`, with an error of its own."""
        data, precision = exact.astype(self.data.dtype), self.precision
        own = (ulps + 0.5) * precision.table_epsilon * (np.abs(data) + spread) + absolute
        return self.result(data, (spread + own + precision.tiny).astype(precision.tiny.dtype))

    def stepped(self, function: Callable[[Array], Array]) -> "Real":
        """A rising function with exact results, such as floor."""
        low, high = function(self.low), function(self.high)
        return self.between(function(self.data), low, high)

    def _real(self, operand: "Real | float") -> "Real":
        return operand if isinstance(operand, Real) else self.constant(operand)

    def _sum(self, other: "Real", addend: Array) -> "Real":
        a, b = self.size, other.size
        data, magnitude = self.data + addend, a + b
        # In another order, each earlier addition may round at the size of the other terms too.
        size = magnitude + self.additions * b if self.is_sum else magnitude
        size = size + other.additions * a if other.is_sum else size

        def is_exact() -> Array:
            """Whether the sum is exact whatever the signs of its terms, and so in any order."""
            exact: Array = (magnitude - a == b) & (magnitude - b == a)
            exact = exact & (data - self.data == addend) & (data - addend == self.data)
            return np.asarray(exact & self._is_on_grid(magnitude))

        total = self._rounded(data, self.error + other.error, size, is_exact, other)
        total.magnitude = magnitude
        total.additions = np.minimum(self.additions + other.additions + 1, _MAX_REORDERED)
        return total

    def _rounded(
        self, data: Array, error: Array, size: Array, is_exact: Callable[[], Array], other: "Real"
    ) -> "Real":
        """A correctly rounded result, given the `error` that it has from its operands."""
        precision = self.precision
        rounding = ROUNDING * precision.epsilon * size + precision.tiny
        if (from_exact := error == 0).any():
            is_normal = (np.abs(data) >= precision.tiny) | (data == 0)
            rounding = rounding * ~(from_exact & is_exact() & is_normal & self._is_on_grid(data))
        return self.result(data, error + rounding, worse(self.taint, other.taint))

    def _is_on_grid(self, data: Array) -> Array | bool:
        return data.dtype == self.precision.grid or data.astype(self.precision.grid) == data


def minimum(x: Real, y: Real) -> Real:
    return _extreme(np.minimum, x, y)


def maximum(x: Real, y: Real) -> Real:
    return _extreme(np.maximum, x, y)


def clamp(x: Real, least: float, most: float) -> Real:
    return minimum(maximum(x, x.constant(least)), x.constant(most))


def dot(xs: Sequence[Real], ys: Sequence[Real]) -> Real:
    return reduce(Real.__add__, (x * y for x, y in zip(xs, ys, strict=True)))


def _extreme(choose: np.ufunc, x: Real, y: Real) -> Real:
    result = x.between(choose(x.data, y.data), choose(x.low, y.low), choose(x.high, y.high))
    return x.result(result.data, result.error + 0 * y.error, worse(x.taint, y.taint))
