"""What is known of the floats in shared memory, beside their errors.

A compiler may forward a store to a later load, and so rearrange a formula across memory.
"""

import attrs
import numpy as np

from spirv_execution.interpreter.expected import Expected
from spirv_execution.interpreter.float_controls import Denormals, Precision
from spirv_execution.interpreter.ieee import has_known_sign
from spirv_execution.interpreter.lanes import NOWHERE, Array, Lanes, pick, somewhere
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.masks import any_of
from spirv_execution.interpreter.terms import Terms, quantum_of, size_of

_COMPOUND, _IEEE, _SIGNED_ZERO = np.uint8(1), np.uint8(2), np.uint8(4)
_BYTES_PER_WORD = 26


class StoredFloats:
    """It takes no memory until the first float that needs it is stored."""

    def __init__(self, words: int) -> None:
        self._words = words
        self._flags: Array | None = None
        self._terms: list[Array] = []

    def store(self, site: Site, words: Array, lanes: Array, scalar: Lanes) -> Lanes:
        """Notes what `lanes` store in `words`. Returns the scalar with its error in memory."""
        if scalar.data.dtype.kind != "f":
            self.forget(words)
            return scalar
        precision = site.precisions[scalar.data.dtype]
        flags = scalar.is_ieee * _IEEE
        if precision.controls.keeps_zero_sign:
            flags = flags | ((scalar.data == 0) & has_known_sign(scalar)) * _SIGNED_ZERO
        if scalar.terms:
            flags = flags | scalar.terms.is_compound * _COMPOUND
        if self._flags is None:
            if not any_of(flags):
                return scalar
            site.machine.reserve(self, _BYTES_PER_WORD * self._words)
            self._flags = np.zeros(self._words, np.uint8)
            self._terms = [np.zeros(self._words, kind) for kind in ("f8", "f8", "f8", "i1")]
        self._flags[words] = pick(flags, lanes)
        if scalar.terms:
            for held, array in zip(self._terms, scalar.terms.arrays(), strict=False):
                held[words] = pick(array, lanes)
        return scalar if scalar.is_ieee is NOWHERE else _as_promised(scalar, precision)

    def forget(self, words: Array) -> None:
        if self._flags is not None:
            self._flags[words] = 0

    def load(self, words: Array, scalar: Lanes) -> Lanes:
        """Returns a float that was read from `words`, with what was noted when it was stored."""
        if self._flags is None or not any_of(flags := self._flags[words]):
            return scalar
        # A rounded result may be taken as it was before the store, so it is no special value.
        size = size_of(scalar.data)
        is_ordinary = (size >= np.finfo(scalar.data.dtype).tiny) & np.isfinite(size)
        is_ieee = somewhere(scalar.is_ieee | (flags & (_IEEE | _SIGNED_ZERO) != 0) & ~is_ordinary)
        terms = None
        if any_of(is_compound := flags & _COMPOUND != 0):
            *sizes, additions = (held[words] * is_compound for held in self._terms)
            magnitude, largest, quantum = (each.astype(size.dtype) for each in sizes)
            magnitude = np.fmax(magnitude, size)
            largest = np.maximum(np.fmax(largest, magnitude), 1)
            quantum = np.where(is_compound, quantum, quantum_of(size))
            terms = Terms(magnitude, largest, quantum, additions, is_compound)
        return Lanes(scalar.data, scalar.taint, scalar.error, terms, is_ieee)

    def describe(self, expected: Expected, words: Array) -> Expected:
        """Returns the expectation for the scalars in `words`, with what was noted about them."""
        if self._flags is None:
            return expected
        flags = self._flags[words]
        magnitudes = np.where(flags & _COMPOUND, self._terms[0][words], 0)
        is_signed = (flags & _SIGNED_ZERO != 0) & (expected.errors == 0)
        return attrs.evolve(expected, magnitudes=magnitudes, signed_zeros=is_signed)


def _as_promised(scalar: Lanes, precision: Precision) -> Lanes:
    """The scalar without its error, where the controls of a store keep what IEEE 754 gives."""
    controls, data, tiny = precision.controls, scalar.data, np.finfo(scalar.data.dtype).tiny
    is_held = (np.abs(data) >= tiny) | (data == 0) | (controls.denormals is Denormals.PRESERVED)
    is_promised = scalar.is_ieee & (np.isfinite(data) & is_held | controls.keeps(data))
    # Any NaN may stand for another, so its bits must not count as exact.
    return Lanes(data, scalar.taint, np.where(is_promised, tiny * np.isnan(data), scalar.error))
