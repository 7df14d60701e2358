"""What an output must hold, scalar by scalar, and where another run departs from that."""

from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np

from spirv_execution.interface.outputs import Output
from spirv_execution.interface.places import places
from spirv_execution.interface.shapes import Leaf, Scalar, Shape, scalar_count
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
        bounds = f" (from {self.low:.9g} to {self.high:.9g})" if self.low < self.high else ""
        return f"{self.name}: value {self.number} is {self.actual}, not {self.expected}{bounds}"


@attrs.frozen(eq=False)
class Expected:
    """An output's nominal values, and how far from them a correct driver may be."""

    output: Output
    errors: Array = attrs.field(repr=False)
    """For each scalar, how far it may be from its nominal value."""
    compared: Array = attrs.field(repr=False)
    """For each scalar, whether it is compared at all."""
    magnitudes: Array | float = attrs.field(default=0.0, repr=False)
    """For each float that is a sum, the sum of its terms' absolute values."""
    signed_zeros: Array | bool = attrs.field(default=False, repr=False)
    """For each scalar, whether it is a zero whose sign the float controls promise."""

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
        if other := self.aligned(actual):
            yield from self.describe(self.outside(other, self.distances(other)), other)

    def aligned(self, actual: "Output | Expected") -> "Expected | None":
        """Another run's bytes as scalars of this shape, or None if their number differs.

        A tool may drop members that are unused, and those are not compared.
        """
        theirs = actual if isinstance(actual, Output) else actual.output
        if len(theirs.data) != len(self.output.data):
            return None
        output = attrs.evolve(self.output, data=theirs.data)
        if isinstance(actual, Output):
            return exactly(output)
        own, wanted = places(theirs.shape)[0], places(output.shape)[0]
        if np.array_equal(own, wanted):
            return Expected(output, actual.errors, actual.compared)
        errors, compared = np.zeros(len(output.data)), np.zeros(len(output.data), np.bool_)
        errors[own], compared[own] = actual.errors, actual.compared
        return Expected(output, errors[wanted], compared[wanted])

    def distances(self, other: "Expected") -> Array:
        """How far each nominal value of an aligned run is from this one's.

        All NaNs are equal, and infinitely far from any number. So are 0 and -0 where that counts.
        """
        distances = np.zeros(len(self.compared))
        if other.output.data == self.output.data:
            return distances
        is_signed = np.broadcast_to(self.signed_zeros, len(distances))
        for (members, a), (_, b) in zip(_numbers(self.output), _numbers(other.output), strict=True):
            with np.errstate(all="ignore"):
                apart = np.abs(a.astype(np.float64) - b.astype(np.float64))
            if a.dtype.kind == "f":
                is_lost = np.isnan(apart) | is_signed[members] & (apart == 0)
                is_same = (unsigned(a) == unsigned(b)) | np.isnan(a) & np.isnan(b)
                distances[members] = np.where(is_same, 0, np.where(is_lost, np.inf, apart))
            else:  # Doubles cannot tell all wide integers apart.
                distances[members] = np.maximum(apart, a != b)
        return distances

    def outside(self, other: "Expected", distances: Array) -> Array:
        """Where both runs are compared, and their bounds cannot meet."""
        return np.asarray(self.compared & other.compared & (distances > self.errors + other.errors))

    def sizes(self) -> Array:
        """The absolute nominal value of each scalar, or 0 if that is not finite."""
        sizes = np.zeros(len(self.compared))
        for members, numbers in _numbers(self.output):
            sizes[members] = np.where(np.isfinite(numbers), numbers, 0)
        return np.abs(sizes)

    def describe(self, is_wrong: Array, other: "Expected") -> Iterator[Mismatch]:
        for number in map(int, np.flatnonzero(is_wrong)):
            leaf, bounds = _leaf(self.output.shape, number), self.bounds(number)
            assert bounds
            texts = leaf.text_in(self.output.data), leaf.text_in(other.output.data)
            yield Mismatch(self.name, number, *texts, *bounds)


def exactly(output: Output) -> Expected:
    """An expectation of these very values."""
    count = scalar_count(output.shape)
    return Expected(output, np.zeros(count), np.ones(count, np.bool_))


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
