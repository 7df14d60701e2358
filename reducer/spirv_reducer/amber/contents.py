"""What a buffer holds between commands, as far as that is known."""

from typing import Any, NamedTuple

import numpy as np

from spirv_reducer.amber.data_types import Array

_FIXED, _OPEN = 0, 1


class Bounds(NamedTuple):
    """Scalars of one type. A float without finite bounds may be NaN too."""

    values: Array
    """The nominal ones."""
    low: Array
    high: Array
    is_exact: Array
    """Whether a scalar has its nominal value. A zero may still have either sign."""

    @classmethod
    def exactly(cls, values: Array) -> "Bounds":
        return cls.around(values, np.zeros(values.shape))

    @classmethod
    def around(cls, values: Array, errors: Array) -> "Bounds":
        """An infinite error stands for a scalar that has no one right value."""
        with np.errstate(all="ignore"):
            wide, is_open = values.astype(np.float64), np.isinf(errors)
            low = np.where(is_open, -np.inf, wide - errors)
            high = np.where(is_open, np.inf, wide + errors)
        if values.dtype.kind != "f":
            limits = np.iinfo(values.dtype)
            low, high = np.maximum(low, limits.min), np.minimum(high, limits.max)
        return cls(values, low, high, (errors == 0) | ~is_open & ~np.isfinite(wide))

    def at(self, index: Any) -> "Bounds":
        return Bounds(*(each[index] for each in self))

    def text(self, index: Any) -> str:
        value, low, high, is_exact = self.at(index)
        if is_exact:
            return str(value)
        is_whole = self.values.dtype.kind != "f"
        limits = np.iinfo(self.values.dtype) if is_whole else np.finfo(np.float64)
        if low <= limits.min and high >= limits.max:
            return "open"
        digits = 17 if self.values.dtype.itemsize == 8 else 9
        return f"from {low:.{digits}g} to {high:.{digits}g}"


class Contents:
    """Bytes, with bounds for inexact scalars. Those hold only for the type that was written."""

    def __init__(self, data: bytes, is_open: bool = False) -> None:
        self.data = np.frombuffer(bytearray(data), np.uint8)
        self._marks = np.full(len(data), _OPEN if is_open else _FIXED, np.uint8)
        """The first byte of a scalar that has bounds is marked with the letter of its type."""
        self._bounds = np.zeros((2, len(data)))

    def __len__(self) -> int:
        return len(self.data)

    def copy(self) -> "Contents":
        other, has_bounds = Contents(self.data.tobytes()), self._marks > _OPEN
        other._marks[:], other._bounds[:, has_bounds] = self._marks, self._bounds[:, has_bounds]
        return other

    @property
    def is_fixed(self) -> Array:
        """For each byte, whether every correct run gives it."""
        return np.asarray(self._marks == _FIXED)

    def forget(self) -> None:
        self._marks[:] = _OPEN

    def read(self, offsets: Array, dtype: np.dtype[Any]) -> Bounds:
        """The scalars at these offsets, which may have any shape."""
        spans = _spans(offsets, dtype)
        values, marks = self.data[spans].view(dtype)[..., 0], self._marks[spans]
        found = Bounds.around(values, np.where(marks.any(axis=-1), np.inf, 0))
        is_own = (marks[..., 0] == _letter(dtype)) & (marks[..., 1:] == _OPEN).all(axis=-1)
        low, high = self._bounds[:, offsets[is_own]]
        found.low[is_own], found.high[is_own], found.is_exact[is_own] = low, high, ~(low < high)
        return found

    def write(self, offsets: Array, scalars: Bounds, has_open_bits: Array | bool = False) -> None:
        """Even an exact scalar `has_open_bits` if it is a zero of either sign, or any NaN."""
        dtype, is_loose = scalars.values.dtype, ~scalars.is_exact | has_open_bits
        spans, loose = _spans(offsets, dtype), offsets[is_loose]
        self.data[spans] = np.ascontiguousarray(scalars.values)[..., None].view(np.uint8)
        self._marks[spans] = np.where(is_loose, _OPEN, _FIXED)[..., None]
        self._marks[loose] = _letter(dtype)
        self._bounds[:, loose] = scalars.low[is_loose], scalars.high[is_loose]


def _spans(offsets: Array, dtype: np.dtype[Any]) -> Array:
    return np.add.outer(offsets, np.arange(dtype.itemsize))


def _letter(dtype: np.dtype[Any]) -> int:
    """NumPy has two letters for an integer of 64 bits."""
    return ord(np.dtype(dtype.str).char)
