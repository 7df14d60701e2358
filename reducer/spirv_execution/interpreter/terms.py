"""What a float was computed from, as far as that bounds another grouping of the same formula.

A compiler may expand a formula into a sum of products, and group those as it likes. It is taken
to distribute a product over one of two sums, but not over both at once.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_Array = NDArray[Any]

NO_ADDITIONS: _Array = np.zeros(1, np.int8)
NO_QUANTUM: _Array = np.zeros(1, np.float32)
"""That of a value which is exact in no lane."""
COMPOUND: _Array = np.ones(1, np.bool_)
SINGLE: _Array = np.zeros(1, np.bool_)

_ONE_ADDITION: _Array = np.ones(1, np.int8)
_MOST_ADDITIONS = np.full(1, 8, np.int8)  # that are taken to move past one term
_ONE = np.ones(1, np.float32)
_BITS = {size: np.dtype(f"u{size}") for size in (4, 8)}


class Terms:
    """The terms of a float in each lane. Sizes are singles, or doubles for a double."""

    __slots__ = ("_quantum", "additions", "is_compound", "largest", "magnitude")

    def __init__(
        self,
        magnitude: _Array,
        largest: _Array,
        quantum: _Array | None,
        additions: _Array = NO_ADDITIONS,
        is_compound: _Array = COMPOUND,
    ) -> None:
        self.magnitude = magnitude
        """The sum of the terms' absolute values."""
        self.largest = largest
        """A bound on any partial sum, and on the product of any of a term's factors. At least 1."""
        self._quantum = quantum
        self.additions = additions
        self.is_compound = is_compound
        """False in the lanes that hold a single value, in which there is nothing to regroup."""

    @staticmethod
    def single(data: _Array) -> "Terms":
        size = size_of(data)
        return Terms(size, np.maximum(size, _ONE), None, NO_ADDITIONS, SINGLE)

    @staticmethod
    def of_one_less_a_flag(dtype: np.dtype[Any]) -> "Terms":
        """Those of a 0 or a 1 that is computed as 1 - float(condition)."""
        one = np.ones(1, dtype)
        return Terms(one, one, one, _ONE_ADDITION)

    @property
    def quantum(self) -> _Array:
        """A power of two that divides every term. It is NaN, which `fmin` skips, if all are 0."""
        if self._quantum is None:
            self._quantum = quantum_of(self.magnitude)
        return self._quantum

    def plus(self, other: "Terms", may_be_exact: bool) -> "Terms":
        magnitude = self.magnitude + other.magnitude
        largest = np.maximum(np.maximum(self.largest, other.largest), magnitude)
        quantum = np.fmin(self.quantum, other.quantum) if may_be_exact else NO_QUANTUM
        additions = _ONE_ADDITION
        if self.additions is not NO_ADDITIONS or other.additions is not NO_ADDITIONS:
            additions = np.minimum(self.additions + other.additions + additions, _MOST_ADDITIONS)
        return Terms(magnitude, largest, quantum, additions)

    def times(self, other: "Terms", a: _Array, b: _Array, may_be_exact: bool) -> "Terms":
        """`a` and `b` are the absolute values of the two floats."""
        quantum = self.quantum * other.quantum if may_be_exact else NO_QUANTUM
        magnitude, largest = self.magnitude * other.magnitude, self.largest * other.largest
        if self.additions is NO_ADDITIONS:
            return Terms(magnitude, largest, quantum, other.additions)
        if other.additions is NO_ADDITIONS:
            return Terms(magnitude, largest, quantum, self.additions)
        magnitude = np.maximum(self.magnitude * b, a * other.magnitude)
        # Expanding both sums would square the bounds in each trip of a loop such as z = z * z + c.
        first, second = self.largest * np.maximum(b, _ONE), np.maximum(a, _ONE) * other.largest
        has_product = np.minimum(self.additions, other.additions) == 0
        largest = np.fmax(np.maximum(first, second), largest * has_product)
        return Terms(magnitude, largest, quantum, np.maximum(self.additions, other.additions))

    def over(self, other: "Terms", divisor: _Array) -> "Terms":
        """The small factors of a divisor are the large ones of its reciprocal."""
        largest = self.largest * np.maximum(other.largest / divisor, _ONE)
        return Terms(self.magnitude / divisor, largest, NO_QUANTUM, self.additions)

    def as_type(self, dtype: np.dtype[Any]) -> "Terms":
        """The same terms, with sizes of another type."""
        magnitude, largest, quantum = (each.astype(dtype) for each in self.arrays()[:3])
        return Terms(magnitude, largest, quantum, self.additions, self.is_compound)

    def merged(self, mask: _Array, other: "Terms") -> "Terms":
        """These in the lanes of `mask`, and `other` in the rest."""
        pairs = zip(self.arrays(), other.arrays(), strict=True)
        return Terms(*[a if a is b else np.where(mask, a, b) for a, b in pairs])

    def arrays(self) -> tuple[_Array, ...]:
        """In the order of the constructor's parameters."""
        return self.magnitude, self.largest, self.quantum, self.additions, self.is_compound


def size_of(data: _Array) -> _Array:
    """The absolute values of floats, in the type of their errors."""
    size: _Array = np.abs(data.astype(np.float32) if data.itemsize == 2 else data)
    return size


def quantum_of(size: _Array) -> _Array:
    """The value of the lowest bit that is set in each significand, or NaN for 0."""
    bits = size.view(_BITS[size.itemsize])
    has_fraction = (bits << (9 if size.itemsize == 4 else 12)).astype(np.bool_)
    higher_bits = (bits & (bits - has_fraction)).view(size.dtype) * has_fraction
    quantum: _Array = (size - higher_bits) / size.astype(np.bool_)
    return quantum
