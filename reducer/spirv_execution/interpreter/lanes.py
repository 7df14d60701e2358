"""Values: one scalar for many invocations at once, with what is known about it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spirv_execution.interpreter.masks import all_of, any_of
from spirv_execution.interpreter.rules import Cause, Rule
from spirv_execution.interpreter.terms import Terms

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
NOWHERE: Array = np.zeros(1, np.bool_)
EVERYWHERE: Array = np.ones(1, np.bool_)

_RULES = tuple(Rule)
_SIGNED = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


class Lanes:
    """A scalar in each lane. Integers are held unsigned, whatever their type.

    A correct driver's float lies within `error` of `data`, and may be anything where the error is
    not finite. It has `terms` if a compiler could rearrange its formula with those of its users.
    Where it `is_ieee`, the data is just what IEEE 754 gives, such as an infinity in a buffer. Only
    an instruction whose float controls say so may rely on that; for the others, the error holds.
    """

    __slots__ = ("data", "error", "is_ieee", "taint", "terms")

    def __init__(
        self,
        data: Array,
        taint: Array = CLEAN,
        error: Array = NO_ERROR,
        terms: Terms | None = None,
        is_ieee: Array = NOWHERE,
    ) -> None:
        self.data = data
        self.taint = taint
        self.error = error
        self.terms = terms
        self.is_ieee = is_ieee

    def expanded(self) -> Terms:
        """A float's terms, or the float as its own single term."""
        return self.terms or Terms.single(self.data)

    def tainted(self, taint: Array) -> "Lanes":
        if taint is CLEAN:
            return self
        return Lanes(self.data, worse(self.taint, taint), self.error, self.terms, self.is_ieee)

    def merged(self, mask: Array, other: "Lanes") -> "Lanes":
        """This in the lanes of `mask`, and `other` in the rest."""
        if self is other:
            return self
        result = Lanes(np.where(mask, self.data, other.data))
        if self.taint is not CLEAN or other.taint is not CLEAN:
            result.taint = tidy(np.where(mask, self.taint, other.taint))
        if self.error is not NO_ERROR or other.error is not NO_ERROR:
            result.error = np.where(mask, self.error, other.error)
            if self.terms or other.terms:
                result.terms = self.expanded().merged(mask, other.expanded())
            if self.is_ieee is not NOWHERE or other.is_ieee is not NOWHERE:
                result.is_ieee = somewhere(np.where(mask, self.is_ieee, other.is_ieee))
        return result

    def from_lanes(self, sources: Array) -> "Lanes":
        """In each lane, what the lane that `sources` names holds."""
        data, taint, error = (pick(each, sources) for each in (self.data, self.taint, self.error))
        terms = self.terms and Terms(*[pick(each, sources) for each in self.terms.arrays()])
        return Lanes(data, taint, error, terms, pick(self.is_ieee, sources))


def concatenated(scalars: list[Lanes], lanes: int) -> Lanes:
    """The lanes of one scalar after those of another, where each has this many."""

    def join(arrays: list[Array], shared: Array | None = None) -> Array:
        if all(each is shared for each in arrays):
            return arrays[0]
        return np.concatenate([each.repeat(lanes) if len(each) == 1 else each for each in arrays])

    result = Lanes(join([x.data for x in scalars]), join([x.taint for x in scalars], CLEAN))
    result.error = join([x.error for x in scalars], NO_ERROR)
    result.is_ieee = join([x.is_ieee for x in scalars], NOWHERE)
    if any(x.terms for x in scalars):
        fields = zip(*[x.expanded().arrays() for x in scalars], strict=True)
        result.terms = Terms(*[join(list(each)) for each in fields])
    return result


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
    if all_of(is_ordinary):
        return Lanes(data, taint, error)
    wide = np.promote_types(data.dtype, np.float32)
    own = np.where(is_ordinary, 0, np.where(size < limits.tiny, limits.tiny, np.inf)).astype(wide)
    return Lanes(data, taint, error + own, None, somewhere(~is_ordinary & (error == 0)))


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
    return taint if any_of(taint) else CLEAN


def somewhere(mask: Array) -> Array:
    """`NOWHERE` itself if the mask is empty, since that is the fast path."""
    return mask if any_of(mask) else NOWHERE


def unknown_where(mask: Array) -> Array:
    return mask.astype(np.int32) if any_of(mask) else CLEAN


def undefined_where(mask: Array, cause: Cause) -> Array:
    code = UNKNOWN + 1 + cause.position * len(_RULES) + _RULES.index(cause.rule)
    return mask * np.int32(code) if any_of(mask) else CLEAN


def is_poison(taint: Array) -> Array:
    """Whether each value is undefined in a way that no operand can mask, unlike OpUndef's."""
    is_undef = (taint - UNKNOWN - 1) % len(_RULES) == _RULES.index(Rule.UNDEF)
    return np.asarray((taint > UNKNOWN) & ~is_undef)


def cause_of(taint: int) -> Cause:
    position, rule = divmod(int(taint) - UNKNOWN - 1, len(_RULES))
    return Cause(_RULES[rule], position)
