"""What atomics return when those on one word run in the order of their lanes."""

import numpy as np

from spirv_execution.interpreter.lanes import Array


class Turns:
    """Lanes, sorted by the word that each accesses."""

    def __init__(self, words: Array) -> None:
        self._order = np.argsort(words, kind="stable")
        ordered = words[self._order]
        self._first = np.searchsorted(ordered, ordered)
        self._turn = np.arange(len(words)) - self._first

    def combined(self, operation: np.ufunc, old: Array, operands: Array) -> Array:
        """The results of an associative operation."""
        values, distance = self._shifted(old, operands), 1
        while (later := np.flatnonzero(self._turn >= distance)).size:
            values[later] = operation(values[later - distance], values[later])
            distance *= 2
        return self._by_lane(values)

    def exchanged(self, old: Array, operands: Array) -> Array:
        return self._by_lane(self._shifted(old, operands))

    def compared(self, old: Array, operands: Array, comparators: Array) -> tuple[Array, Array, int]:
        """The results of compare-and-exchange, what it leaves in each lane's word, and its cost."""
        operands, comparators = self._sorted(operands), self._sorted(comparators)
        held, results = self._sorted(old), self._sorted(old)
        is_waiting, rounds = np.ones(len(held), np.bool_), 0
        while (
            able := np.flatnonzero(is_waiting & (held == comparators) & (held != operands))
        ).size:
            firsts, where = np.unique(self._first[able], return_index=True)
            winners = np.full(len(held), -1)
            winners[firsts] = able[where]
            winner = winners[self._first]
            held = np.where(winner >= 0, operands[winner], held)
            is_waiting &= (winner >= 0) & (np.arange(len(held)) > winner)
            results, rounds = np.where(is_waiting, held, results), rounds + 1
        return self._by_lane(results), self._by_lane(held), rounds

    def _shifted(self, old: Array, operands: Array) -> Array:
        """For the first lane of a word its old value, and for the others the previous operand."""
        return np.where(self._turn == 0, self._sorted(old), np.roll(self._sorted(operands), 1))

    def _sorted(self, values: Array) -> Array:
        return np.broadcast_to(values, len(self._order))[self._order]

    def _by_lane(self, values: Array) -> Array:
        result = np.empty_like(values)
        result[self._order] = values
        return result
