"""Values: one scalar for many invocations at once, with what is known about it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spirv_execution.interpreter.rules import Cause, Rule

Array = NDArray[Any]
"""An element for each lane, or a single one that all lanes share. Never changed in place."""

Value = list[Any]
"""The parts of a value in the order of declaration: `Lanes` for scalars, else pointers."""

UNKNOWN = 1
"""The taint of a value that is defined, but on which correct drivers may differ.

The taint of a known value is 0. Greater taints are undefined values, and encode their cause.
"""
CLEAN: Array = np.zeros(1, np.int32)
NO_ERROR: Array = np.zeros(1, np.float32)
NO_ADDITIONS: Array = np.zeros(1, np.int8)
EVERYWHERE: Array = np.ones(1, np.bool_)

_RULES = tuple(Rule)
_SIGNED = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


class Lanes:
    """A scalar in each lane. Integers are held unsigned, whatever their type.

    A correct driver's float lies within `error` of `data`, and may be anything where the error is
    not finite. A sum also has its number of `additions` and the `magnitude` of all its terms,
    which bound the error of adding them in another order.
    """

    __slots__ = ("additions", "data", "error", "magnitude", "taint")

    def __init__(
        self,
        data: Array,
        taint: Array = CLEAN,
        error: Array = NO_ERROR,
        magnitude: Array | None = None,
        additions: Array = NO_ADDITIONS,
    ) -> None:
        self.data = data
        self.taint = taint
        self.error = error
        self.magnitude = magnitude
        self.additions = additions

    @property
    def is_sum(self) -> bool:
        """In any lane."""
        return self.additions is not NO_ADDITIONS

    @property
    def size(self) -> Array:
        """The sum of the absolute values of a float's terms."""
        return np.abs(self.data) if self.magnitude is None else self.magnitude

    def tainted(self, taint: Array) -> "Lanes":
        if taint is CLEAN:
            return self
        return Lanes(
            self.data, worse(self.taint, taint), self.error, self.magnitude, self.additions
        )

    def merged(self, mask: Array, other: "Lanes") -> "Lanes":
        """This in the lanes of `mask`, and `other` in the rest."""
        if self is other:
            return self
        result = Lanes(np.where(mask, self.data, other.data))
        if self.taint is not CLEAN or other.taint is not CLEAN:
            result.taint = tidy(np.where(mask, self.taint, other.taint))
        if self.error is not NO_ERROR or other.error is not NO_ERROR:
            result.error = np.where(mask, self.error, other.error)
        if self.is_sum or other.is_sum:
            result.magnitude = np.where(mask, self.size, other.size)
            result.additions = np.where(mask, self.additions, other.additions)
        return result

    def from_lanes(self, sources: Array) -> "Lanes":
        """In each lane, what the lane that `sources` names holds."""
        return Lanes(pick(self.data, sources), pick(self.taint, sources), pick(self.error, sources))


def pick(array: Array, lanes: Array) -> Array:
    return array if len(array) == 1 else array[lanes]


def signed(data: Array) -> Array:
    return data.view(_SIGNED[data.itemsize])


def unsigned(data: Array) -> Array:
    return data.view(_UNSIGNED[data.itemsize])


def floats_from_bits(data: Array, taint: Array = CLEAN, error: Array = NO_ERROR) -> Lanes:
    """Floats as they enter a shader. Drivers may flush denormals and ignore NaN and infinity."""
    size, limits = np.abs(data), np.finfo(data.dtype)
    is_ordinary = (size >= limits.tiny) & (size <= limits.max) | (size == 0)
    if not is_ordinary.all():
        error = error + np.where(is_ordinary, 0, np.where(size < limits.tiny, limits.tiny, np.inf))
    return Lanes(data, taint, error)


def worse(a: Array, b: Array) -> Array:
    return b if a is CLEAN else a if b is CLEAN else np.maximum(a, b)


def taint_of(scalars: Iterable[Lanes]) -> Array:
    taint = CLEAN
    for scalar in scalars:
        if scalar.taint is not CLEAN:
            taint = worse(taint, scalar.taint)
    return taint


def tidy(taint: Array) -> Array:
    """`CLEAN` itself if no lane is tainted, since that is the fast path."""
    return taint if taint.any() else CLEAN


def unknown_where(mask: Array) -> Array:
    return mask.astype(np.int32) if mask.any() else CLEAN


def undefined_where(mask: Array, cause: Cause) -> Array:
    code = UNKNOWN + 1 + cause.position * len(_RULES) + _RULES.index(cause.rule)
    return mask * np.int32(code) if mask.any() else CLEAN


def cause_of(taint: int) -> Cause:
    position, rule = divmod(int(taint) - UNKNOWN - 1, len(_RULES))
    return Cause(_RULES[rule], position)
