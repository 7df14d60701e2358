"""What an output must hold, scalar by scalar, and where another run departs from that."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import attrs
import numpy as np

from spirv_execution.interface.outputs import Output
from spirv_execution.interface.shapes import Leaf, Repeat, Scalar, Shape
from spirv_execution.interpreter.lanes import Array, unsigned


class Mismatch(NamedTuple):
    name: str
    """The output's."""
    number: int
    """The scalar's index in the output, in the order of declaration."""
    expected: str
    actual: str
    low: int | float
    high: int | float

    def __str__(self) -> str:
        bounds = f" (from {self.low:.9g} to {self.high:.9g})" if self.low != self.high else ""
        return f"{self.name}: value {self.number} is {self.actual}, not {self.expected}{bounds}"


@attrs.frozen(eq=False)
class Expected:
    """An output's nominal values, and how far from them a correct driver may be."""

    output: Output
    errors: Array = attrs.field(repr=False)
    """For each scalar, how far it may be from its nominal value."""
    compared: Array = attrs.field(repr=False)
    """For each scalar, whether it is compared at all."""

    @property
    def name(self) -> str:
        return self.output.name

    def values(self) -> list[int | float]:
        """The nominal value of each scalar."""
        values = np.empty(len(self.compared), object)
        for members, numbers in _numbers(self.output):
            values[members] = numbers
        return list(values)

    def bounds(self, number: int) -> tuple[int | float, int | float] | None:
        """The least and the greatest that a scalar may be, or None if it is not compared."""
        if not self.compared[number]:
            return None
        leaf = _leaf(self.output.shape, number)
        value = np.frombuffer(self.output.data[leaf.span], leaf.scalar.code).item()
        error = float(self.errors[number]) if leaf.scalar.is_float else int(self.errors[number])
        return value - error, value + error

    def mismatches(self, actual: "Output | Expected") -> Iterator[Mismatch]:
        """The scalars that are wrong. Those of an `Expected` are only if the bounds cannot meet."""
        other = actual if isinstance(actual, Output) else actual.output
        if len(other.data) != len(self.output.data):
            return
        errors, is_wrong = self.errors, self.compared.copy()
        if isinstance(actual, Expected):
            if not np.array_equal(places(self.output.shape)[0], places(other.shape)[0]):
                actual = _relaid(actual, self.output)
            errors, is_wrong = errors + actual.errors, is_wrong & actual.compared
        theirs = _numbers(attrs.evolve(self.output, data=other.data))
        for (members, a), (_, b) in zip(_numbers(self.output), theirs, strict=True):
            with np.errstate(all="ignore"):
                distance = np.abs(a.astype(np.float64) - b.astype(np.float64))
            is_near = (distance <= errors[members]) & ((errors[members] > 0) | (a == b))
            is_wrong[members] &= ~is_near & (unsigned(a) != unsigned(b))
        for number in map(int, np.flatnonzero(is_wrong)):
            leaf, bounds = _leaf(self.output.shape, number), self.bounds(number)
            assert bounds
            texts = leaf.text_in(self.output.data), leaf.text_in(other.data)
            yield Mismatch(self.name, number, *texts, *bounds)


@lru_cache(maxsize=16)
def places(shape: Shape) -> tuple[Array, Array]:
    """The offset and the `struct` code of each scalar, as `shapes.leaves` gives them."""
    if isinstance(shape, Scalar):
        return np.zeros(1, np.int32), np.array([shape.code], "S1")
    if isinstance(shape, Repeat):
        offsets, codes = places(shape.element)
        starts = np.arange(shape.length, dtype=np.int32) * shape.stride
        return np.add.outer(starts, offsets).ravel(), np.tile(codes, shape.length)
    parts = [(member.offset, *places(member.shape)) for member in shape.members]
    offsets = np.concatenate([start + inner for start, inner, _ in parts])
    return offsets, np.concatenate([codes for _, _, codes in parts])


def _leaf(shape: Shape, number: int) -> Leaf:
    offsets, codes = places(shape)
    return Leaf((), int(offsets[number]), Scalar(codes[number].decode()))


def _numbers(output: Output) -> Iterator[tuple[Array, Array]]:
    """For each type of scalar: which scalars have it, and their values."""
    offsets, codes = places(output.shape)
    for code in np.flatnonzero(np.bincount(codes.view(np.uint8))):
        dtype, members = np.dtype(chr(code)), codes.view(np.uint8) == code
        held = np.frombuffer(output.data, dtype, len(output.data) // dtype.itemsize)
        yield members, held[offsets[members] // dtype.itemsize]


def _relaid(expected: Expected, like: Output) -> Expected:
    """The same bytes as the scalars of another shape. A tool may drop members that are unused."""
    own, wanted = places(expected.output.shape)[0], places(like.shape)[0]
    errors, compared = np.zeros(len(like.data)), np.zeros(len(like.data), np.bool_)
    errors[own], compared[own] = expected.errors, expected.compared
    return Expected(expected.output, errors[wanted], compared[wanted])
