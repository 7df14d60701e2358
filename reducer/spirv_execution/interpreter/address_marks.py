"""Integers and pointers that hold a buffer's address.

A region's address differs on every driver, so the data of such a scalar is only its offset in the
region. Its `error`, which an integer has no other use for, is a *mark* that tells the region and
which part of the address it is. A mark goes wherever a value is merely moved. Any other use of a
marked value gives an unknown result, unless all addresses that a region may have give the same.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from spirv_execution.interface.plan import REGION, Resource
from spirv_execution.interpreter.lanes import NO_ERROR, Array, Lanes, unknown_where, worse

WHOLE, LOW, HIGH = 1, 2, 3
_PARTS = 4


def is_marked(scalar: Any) -> bool:
    return (
        isinstance(scalar, Lanes)
        and scalar.error is not NO_ERROR
        and scalar.data.dtype.kind == "u"
        and bool(scalar.error.any())
    )


def marks_of(scalar: Lanes) -> Array:
    """0 in the lanes that hold a plain number."""
    return scalar.error.astype(np.int32)


def part_of(marks: Array) -> Array:
    return marks % _PARTS


def index_of(marks: Array) -> Array:
    """The place of each mark's region among the plan's regions."""
    return marks // _PARTS


def marked(data: Array, taint: Array, marks: Array, is_lost: Array) -> Lanes:
    """A scalar with these marks, except that it is an unknown number in the lanes of `is_lost`."""
    kept = np.where(is_lost, 0, marks)
    error = kept.astype(np.float32) if kept.any() else NO_ERROR
    return Lanes(data, worse(taint, unknown_where(is_lost)), error)


def as_number(scalar: Lanes) -> Lanes:
    """The scalar as any instruction may use it: unknown where it is an address."""
    if not is_marked(scalar):
        return scalar
    return Lanes(scalar.data, worse(scalar.taint, unknown_where(scalar.error != 0)))


class AddressSpace:
    """A plan's regions. The driver's process lets none of them cross a multiple of 4 GiB."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        self.regions = [each for each in resources if each.kind == REGION]
        self.is_exposed = False
        """Whether an address has been used as a number, or stored in a buffer."""
        self._indices = {each.binding: index for index, each in enumerate(self.regions)}
        self._sizes = np.array([*(len(each.contents[0]) for each in self.regions), 0], np.uint64)

    def mark(self, region: int, part: int) -> int:
        return _PARTS * self._indices[region] + part

    def is_inside(self, scalar: Lanes, may_be_at_end: bool = True) -> Array:
        """Where an address, or its low half, lies in its region."""
        marks = marks_of(scalar)
        ends = self._sizes[index_of(marks)] + np.uint64(may_be_at_end)
        return np.asarray((scalar.data < ends) & np.isin(part_of(marks), (WHOLE, LOW)))

    def split(self, scalar: Lanes) -> list[Lanes]:
        """The low and the high half of a 64-bit integer."""
        marks = marks_of(scalar)
        is_lost = (marks != 0) & ~self.is_inside(scalar)
        return [
            marked(
                half.astype(np.uint32), scalar.taint, (marks + part - WHOLE) * (marks != 0), is_lost
            )
            for half, part in ((scalar.data, LOW), (scalar.data >> 32, HIGH))
        ]

    def joined(self, low: Lanes, high: Lanes) -> Lanes:
        lows, highs = marks_of(low), marks_of(high)
        fits = (part_of(lows) == LOW) & (highs - lows == HIGH - LOW) & (high.data == 0)
        fits = fits & self.is_inside(low)
        data = low.data.astype(np.uint64) | high.data.astype(np.uint64) << 32
        is_lost = ((lows | highs) != 0) & ~fits
        return marked(data, worse(low.taint, high.taint), (lows + WHOLE - LOW) * fits, is_lost)
