"""The rounding error of floats that atomics add to a word, in any order."""

import numpy as np

from spirv_execution.interpreter.lanes import Array, Lanes
from spirv_execution.interpreter.machine import Machine
from spirv_execution.interpreter.precision import ROUNDING, precision_of

_BYTES_PER_WORD = 24


class FloatSums:
    """Any addition may come when the word is at its largest, even one that has run already."""

    def __init__(self, machine: Machine, words: int) -> None:
        machine.reserve(self, _BYTES_PER_WORD * words)
        self._counts, self._sizes = np.zeros(words), np.zeros(words)
        """For each word: its additions so far, and the sum of their terms' absolute values."""
        self._left = np.full(words, np.nan)

    def add(self, words: Array, old: Lanes, addends: Lanes, new: Array) -> tuple[Array, Array]:
        """Note each lane's addition. Returns the distinct words, and how much their errors grow."""
        distinct, first, groups = np.unique(words, return_index=True, return_inverse=True)
        precision, count = precision_of(new.dtype), len(words)

        def total(terms: Array) -> Array:
            return np.bincount(groups, np.broadcast_to(terms, count), len(distinct))

        def bound(counts: Array, sizes: Array) -> Array:
            rate = 2 * ROUNDING * precision.epsilon.item()
            return np.asarray(np.expm1(counts * rate) * sizes + counts * precision.tiny.item())

        start = np.broadcast_to(np.abs(old.data.astype(np.float64)) + old.error, count)[first]
        goes_on = (
            self._left[distinct] == np.broadcast_to(old.data, count)[first]
        )  # Else a store did.
        counts = np.where(goes_on, self._counts[distinct], 0)
        sizes = np.where(goes_on, self._sizes[distinct], start)
        before = bound(counts, sizes)
        counts = counts + total(np.ones(1))
        sizes = np.maximum(sizes, start) + total(
            np.abs(addends.data.astype(np.float64)) + addends.error
        )
        self._counts[distinct], self._sizes[distinct], self._left[distinct] = (
            counts,
            sizes,
            new[first],
        )
        after = bound(counts, sizes)
        fits = sizes + after <= np.finfo(new.dtype).max
        return distinct, np.where(fits, after - before + total(addends.error), np.inf)
