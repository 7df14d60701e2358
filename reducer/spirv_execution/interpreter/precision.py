"""Float arithmetic that carries the error Vulkan allows, so that formulas read as they do there.

The bounds hold for the exact result too, and so for any contraction into fused operations. They
also hold for the other groupings of a formula that `terms.py` describes.
"""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from spirv_execution.interpreter.float_controls import (
    DEFAULT_CONTROLS,
    RELAXED_LIMIT,
    Denormals,
    Precision,
)
from spirv_execution.interpreter.float_controls import ROUNDING as ROUNDING
from spirv_execution.interpreter.float_controls import precision_of as precision_of
from spirv_execution.interpreter.lanes import (
    CLEAN,
    NO_ERROR,
    NOWHERE,
    Array,
    Lanes,
    somewhere,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.masks import all_of, any_of
from spirv_execution.interpreter.terms import (
    COMPOUND,
    NO_ADDITIONS,
    NO_QUANTUM,
    Terms,
    quantum_of,
    size_of,
)


class Real(Lanes):
    """Floats that are computed with at a given precision."""

    __slots__ = ("precision",)
    precision: Precision

    @staticmethod
    def of(value: Lanes, precision: Precision | None = None) -> "Real":
        """An operand of an instruction with this precision, or with Vulkan's default one."""
        real = Real(value.data, value.taint, value.error, value.terms, value.is_ieee)
        real.precision = precision or precision_of(value.data.dtype)
        if (controls := real.precision.controls) is not DEFAULT_CONTROLS:
            real.terms = real.terms if controls.regroups else None
            real.error = _with_denormals(real, controls.denormals)
            if controls.is_lenient:
                real.error, real.terms = _open_if_extreme(real) + 0, _with_zeros_as_sums(real)
        return real

    @property
    def low(self) -> Array:
        return self.data - self.error

    @property
    def high(self) -> Array:
        return self.data + self.error

    def result(
        self, data: Array, error: Array, taint: Array | None = None, terms: Terms | None = None
    ) -> "Real":
        if self.precision.is_relaxed:
            error = np.where(np.abs(data) < RELAXED_LIMIT, error, np.inf)
        real = Real(data, self.taint if taint is None else taint, error, terms)
        real.precision = self.precision
        if self.precision.controls.is_lenient:
            real.error = _open_if_extreme(real)
        return real

    def constant(self, number: float) -> "Real":
        data = np.array([number], self.data.dtype)
        is_exact = float(data.astype(self.precision.grid)[0]) == number
        error = NO_ERROR if is_exact else self.precision.rounding * np.abs(data)
        return self.result(data, error, CLEAN)

    def between(self, data: Array, low: Array, high: Array) -> "Real":
        """A result with these bounds, which is still unknown where this is."""
        return self.result(data, np.maximum(high - data, data - low) + 0 * self.error)

    def __neg__(self) -> "Real":
        return self.result(-self.data, self.error + 0, None, self.terms)

    def __abs__(self) -> "Real":
        return self.result(np.abs(self.data), self.error, None, self.terms)

    def __add__(self, operand: "Real | float") -> "Real":
        other = self._real(operand)
        return self._sum(other, other.data)

    def __sub__(self, operand: "Real | float") -> "Real":
        other = self._real(operand)
        return self._sum(other, -other.data)

    def __rsub__(self, operand: float) -> "Real":
        return self.constant(operand) - self

    def __mul__(self, operand: "Real | float") -> "Real":
        other, precision = self._real(operand), self.precision
        left, right = self.expanded(), other.expanded()
        a = size_of(self.data) if self.terms else left.magnitude
        b = size_of(other.data) if other.terms else right.magnitude
        error = self.error * b
        if other.error is not NO_ERROR:
            error = error + (a + self.error) * other.error
        may_be_exact = not all_of(error)
        if precision.controls.is_lenient:
            a, b = left.magnitude, right.magnitude  # Both sums are expanded.
        terms = left.times(right, a, b, may_be_exact)
        rounding, least = precision.rounding * (terms.magnitude + error), precision.tiny
        if self.terms or other.terms:
            least = least * terms.largest
            rounding = rounding + _underflow(terms, least)
        rounding = rounding + precision.tiny
        if may_be_exact:
            rounding = rounding * ((error != 0) | self._rounds(terms.magnitude, terms, least))
        error = error + rounding + self._overflow(terms.largest)
        return self.result(self.data * other.data, error, worse(self.taint, other.taint), terms)

    def __truediv__(self, operand: "Real | float") -> "Real":
        other, precision = self._real(operand), self.precision
        data, divisor = self.data / other.data, size_of(other.data)
        dividend, of_divisor = self.expanded(), other.expanded()
        terms = dividend.over(of_divisor, divisor)
        error = self.error + np.abs(data) * other.error
        error = error + 3 * precision.table_epsilon * (dividend.magnitude + error)
        least = np.maximum(divisor - other.error, 0)
        # The table gives no bound for a divisor whose reciprocal is denormal.
        error = error / (least * (of_divisor.largest * precision.tiny <= 1)) + precision.tiny
        if self.terms or other.terms:
            lost = precision.tiny * terms.largest
            # Past 1, the product of the divisors may be flushed to zero.
            error = (error + _underflow(terms, lost)) / (lost <= 1)
        error = error + self._overflow(terms.magnitude)
        return self.result(data, error, worse(self.taint, other.taint), terms)

    def __rtruediv__(self, operand: float) -> "Real":
        return self.constant(operand) / self

    __radd__ = __add__
    __rmul__ = __mul__

    def compare(self, test: Callable[[Array, Array], Array], operand: "Real | float") -> Lanes:
        """The outcome of a comparison, which is unknown if the bounds allow another."""
        other = self._real(operand)
        taint = worse(self.taint, other.taint)
        if self.error is not NO_ERROR or other.error is not NO_ERROR:
            gap, error = np.abs(self.data - other.data), self.error + other.error
            if self.terms or other.terms:
                error = self._when_moved(other, gap, error)
            is_certain = (gap > error) | (error == 0)
            if self.precision.controls is not DEFAULT_CONTROLS:
                is_certain = is_certain | self._compares_special_value(other)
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
        precision, left, right = self.precision, self.expanded(), other.expanded()
        data, error = self.data + addend, self.error + other.error
        may_be_exact = not all_of(error)
        terms = left.plus(right, may_be_exact)
        size, reach = terms.magnitude, left.largest + right.largest
        if not (precision.controls.regroups or self.terms or other.terms):
            size = reach = size_of(data)
        rounding = precision.rounding * (size + error) + precision.tiny
        # In another order, each earlier addition may round at the size of the other terms too.
        if left.additions is not NO_ADDITIONS:
            rounding = rounding + precision.rounding * right.magnitude * left.additions
        if right.additions is not NO_ADDITIONS:
            rounding = rounding + precision.rounding * left.magnitude * right.additions
        if may_be_exact:
            rounds = self._rounds(terms.magnitude, terms, precision.tiny)
            if left.is_compound is not COMPOUND and any_of(rounds):
                is_alone = ~(left.is_compound | right.is_compound)
                rounds = rounds & ~(is_alone & self._adds_exactly(addend, data))
            rounding = rounding * ((error != 0) | rounds)
        error = error + rounding + self._overflow(reach)
        return self.result(data, error, worse(self.taint, other.taint), terms)

    def _adds_exactly(self, addend: Array, total: Array) -> Array:
        is_exact = (total - self.data == addend) & (total - addend == self.data)
        if self.precision.is_relaxed:
            is_exact = is_exact & (total.astype(self.precision.grid) == total)
        return np.asarray(is_exact & ((np.abs(total) >= self.precision.tiny) | (total == 0)))

    def _rounds(self, size: Array, terms: Terms, least: Array) -> Array:
        """Whether some multiple of the quantum up to `size` may be rounded, or be below `least`."""
        quantum = terms.quantum
        rounds: Array = (size >= quantum * (2 / self.precision.epsilon)) | (quantum < least)
        return rounds

    def _overflow(self, size: Array) -> Array:
        """An error that is 0, and not finite where a value of this size may overflow."""
        scaled = size * self.precision.overflow_scale if self.precision.is_half else size
        return scaled - scaled

    def _when_moved(self, other: "Real", gap: Array, error: Array) -> Array:
        """The error of a comparison in which terms and factors may change sides."""
        precision, left, right = self.precision, self.expanded(), other.expanded()
        may_be_exact = not all_of(error)
        terms = left.plus(right, may_be_exact)
        least = precision.tiny * terms.largest
        moves = left.is_compound | right.is_compound
        if may_be_exact:
            # No partial sum exceeds the total of the positive terms, or that of the negative ones.
            moves = moves & ((error != 0) | self._rounds((terms.magnitude + gap) / 2, terms, least))
        margin = precision.rounding * terms.magnitude + least
        return np.where(moves, error + margin, error)

    def _compares_special_value(self, other: "Real") -> Array:
        """Where a NaN or an infinity that must be kept decides a comparison."""
        a, b = (x.is_ieee & self.precision.controls.keeps(x.data) for x in (self, other))
        # Two of them may cancel if terms change sides, as in x + 1 > x.
        both = a & b & ~(self.expanded().is_compound | other.expanded().is_compound)
        is_decided = a & np.isfinite(other.error) | b & np.isfinite(self.error) | both
        if self.precision.controls.assumes_infinity and 1 in (len(self.data), len(other.data)):
            # What all lanes share may be a constant, and a test such as x > -inf may be folded.
            least = np.minimum(np.abs(self.data), np.abs(other.data))
            is_decided = is_decided & (least < np.finfo(least.dtype).max)
        return np.asarray(is_decided)


def minimum(x: Real, y: Real) -> Real:
    return _extreme(np.minimum, x, y)


def maximum(x: Real, y: Real) -> Real:
    return _extreme(np.maximum, x, y)


def clamp(x: Real, least: Real | float, most: Real | float) -> Real:
    """No product is taken to be distributed into a clamp, whose limits bound its terms."""
    low, high = (end if isinstance(end, Real) else x.constant(end) for end in (least, most))
    result = _nearer(np.minimum, _nearer(np.maximum, x, low)[0], high)[0]
    if x.terms or low.terms or high.terms:
        size, widest = size_of(result.data), np.maximum(size_of(low.data), size_of(high.data))
        magnitude = size
        for each in (x, low, high):
            if each.terms:
                own = np.minimum(each.terms.magnitude, widest) * (each.data == result.data)
                magnitude = np.fmax(magnitude, own)
        quantum = NO_QUANTUM if all_of(result.error) else quantum_of(size)
        result.terms = Terms(magnitude, np.maximum(magnitude, 1), quantum)
    return result


def dot(xs: Sequence[Real], ys: Sequence[Real]) -> Real:
    return reduce(Real.__add__, (x * y for x, y in zip(xs, ys, strict=True)))


def _extreme(choose: np.ufunc, x: Real, y: Real) -> Real:
    """The result has the terms of each operand that a moved comparison could choose."""
    result, x_behind, y_behind = _nearer(choose, x, y)
    if x.terms or y.terms:
        a, b, gap = x.expanded(), y.expanded(), x_behind + y_behind
        margin = x.precision.rounding * (a.magnitude + b.magnitude)
        is_close = gap < margin
        result.error = np.where(is_close, result.error + gap, result.error)
        may_x, may_y = is_close | (x_behind == 0), is_close | (y_behind == 0)
        result.terms = Terms(
            np.fmax(a.magnitude * may_x, b.magnitude * may_y),
            np.fmax(a.largest * may_x, b.largest * may_y),
            NO_QUANTUM if all_of(result.error) else quantum_of(size_of(result.data)),
            np.maximum(a.additions, b.additions),
        )
    return result


def _nearer(choose: np.ufunc, x: Real, y: Real) -> tuple[Real, Array, Array]:
    """The least or the greatest of two floats, and how far each of them is from that."""
    data = choose(x.data, y.data)
    x_behind, y_behind = size_of(data - x.data), size_of(data - y.data)
    result = x.result(data, np.maximum(x.error - x_behind, y.error - y_behind))
    result.taint = worse(x.taint, y.taint)
    if x.is_ieee is not NOWHERE or y.is_ieee is not NOWHERE:
        _drop_infinities(result, x, y)
    return result, x_behind, y_behind


def _drop_infinities(result: Real, x: Real, y: Real) -> None:
    """Mend the bounds of a minimum or maximum where an operand is known to be infinite.

    An infinity that loses is taken to leave the other operand, whatever the float controls.
    """
    x_infinite, y_infinite = (each.is_ieee & np.isinf(each.data) for each in (x, y))
    is_kept = x.precision.controls.keeps_infinity
    for is_infinite, other in ((x_infinite, y), (y_infinite, x)):
        # A compiler that rules infinities out may drop a limit that is the largest float instead.
        is_inside = is_kept | (np.abs(other.data) < np.finfo(other.data.dtype).max)
        loses = is_infinite & is_inside & np.isfinite(result.data)
        result.error = np.where(loses, other.error, result.error)
    x_wins, y_wins = x_infinite & np.isfinite(y.error), y_infinite & np.isfinite(x.error)
    both = x_infinite & y_infinite & (is_kept | (x.data == y.data))
    result.is_ieee = somewhere(np.isinf(result.data) & (both | (x_wins | y_wins) & is_kept))


def _underflow(terms: Terms, least: Array) -> Array:
    """What is lost if some factors of a term are grouped into a product that is flushed.

    A term above `least` has no such product, but the terms of a sum are not known one by one.
    """
    lost = np.minimum(terms.magnitude, least)
    if terms.additions is NO_ADDITIONS:
        return np.asarray(lost * (terms.magnitude <= least))
    return np.asarray(lost * ((terms.magnitude <= least) | (terms.additions != 0)))


def _with_denormals(x: Real, denormals: Denormals) -> Array:
    """The error of an operand in a module whose float controls may preserve denormals."""
    tiny = precision_of(x.data.dtype).tiny
    if denormals is Denormals.PRESERVED and x.is_ieee is not NOWHERE:
        return np.where(x.is_ieee & (x.data != 0) & (np.abs(x.data) < tiny), 0, x.error)
    if denormals is Denormals.PRESERVED_ELSEWHERE:
        size = size_of(x.data)
        return np.asarray(x.error + tiny * ((size < tiny + x.error) & (size + x.error > 0)))
    return x.error


def _open_if_extreme(x: Real) -> Array:
    """The error of a float, which is infinite where its product with a like one is out of range."""
    limits, size = np.finfo(x.precision.grid), size_of(x.data)
    is_extreme = (size > np.sqrt(limits.max)) | (size < np.sqrt(limits.tiny)) & (size != 0)
    return np.where(is_extreme, np.inf, x.error) if any_of(is_extreme) else x.error


def _with_zeros_as_sums(x: Real) -> Terms | None:
    """A compiler may compute any 0 as 1 - 1, as Mesa does for `step`."""
    terms = x.expanded()
    if not any_of(is_zero := terms.magnitude == 0):
        return x.terms
    return Terms.of_one_less_a_flag(x.precision.tiny.dtype).merged(is_zero, terms)
