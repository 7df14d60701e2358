"""Values that no module specifies, such as a payload or what a ray hits.

Each depends on the seed, a name, its place, and numbers such as the invocation's. None depends on
an id or on the order of declarations, so a tool's output gets the same ones as its input.
"""

import zlib

import numpy as np

from spirv_execution.interpreter.lanes import Array, Lanes, Value
from spirv_execution.interpreter.machine import Machine
from spirv_execution.interpreter.types import Type

_SMALL = 4  # An integer may be an index, or the limit of a loop.


class MadeUp:
    def __init__(self, machine: Machine, name: str, *numbers: Array | int) -> None:
        self._bits = np.array([zlib.crc32(name.encode())], np.uint64)
        for each in (machine.planned.inputs.seed, *numbers):
            self._bits = _mixed(self._bits + np.asarray(each).astype(np.uint64))

    def below(self, limit: int, count: int = 1) -> Array:
        """`count` rows of integers, with one for each lane."""
        bits = _mixed(self._bits + np.arange(count, dtype=np.uint64)[:, None])
        return np.asarray(bits % np.uint64(limit), np.int64)

    def floats(self, count: int) -> Array:
        """From 1/8 to 2 in size, of either sign, and exact in any width."""
        drawn = self.below(122, count)
        return np.asarray((4 + drawn // 2) / 32 * (1 - drawn % 2 * 2))

    def fractions(self, count: int) -> Array:
        """Between 0 and 1/2, so that any two are barycentric coordinates."""
        return np.asarray((1 + self.below(31, count)) / 64)

    def value(self, held: Type, has_fractions: bool = False) -> Value:
        floats = self.fractions(held.count) if has_fractions else self.floats(held.count)
        integers = self.below(_SMALL, held.count)
        by_kind = {"f": floats, "u": integers, "b": integers % 2}
        return [
            Lanes(by_kind[scalar.dtype.kind][number].astype(scalar.dtype))
            for number, scalar in enumerate(held.scalars)
        ]


def _mixed(bits: Array) -> Array:
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        bits = (bits + np.uint64(1)) * np.uint64(factor)
        bits ^= bits >> np.uint64(29)
    return bits
