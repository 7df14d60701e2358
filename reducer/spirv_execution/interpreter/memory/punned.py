"""Shared memory whose bytes are accessed as scalars of several types."""

from typing import Any

import numpy as np

from spirv_execution.interface.addresses import ADDRESS_SIZE
from spirv_execution.interface.places import places
from spirv_execution.interface.shapes import Shape
from spirv_execution.interpreter.address_marks import (
    HIGH,
    LOW,
    as_number,
    is_marked,
    marked,
    marks_of,
)
from spirv_execution.interpreter.lanes import (
    NO_ERROR,
    Array,
    Lanes,
    pick,
    tidy,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.shared import SharedMemory

_BYTES_PER_WORD = 6
_HALF = np.dtype(np.uint32)


class PunnedMemory(SharedMemory):
    """A scalar may cover several words here, and all that is known of it is kept in each.

    The bits of a float that has an error are open, and so are those of an address. Only an access
    of the same type gets a known value from them.
    """

    def __init__(
        self, machine: Machine, name: str, data: bytes, word_size: int, memory_class: int | None
    ) -> None:
        """In a module with addresses, a word must be no wider than half an address."""
        super().__init__(machine, name, data, word_size, memory_class)
        self._machine = machine
        self._open_sizes = np.zeros(len(self.taints), np.int8)
        """The size of the float with open bits that each word is a part of, or 0."""
        self._atomic_sizes = np.zeros(len(self.taints), np.int8)
        self._marks = np.zeros(len(self.taints), np.int32)
        self._has_marks = False
        machine.reserve(self, self.reserved + _BYTES_PER_WORD * len(self.taints))

    def start_with(self, errors: Array) -> None:
        """An error holds for one type only, and the words do not say which."""
        super().start_with(np.where(errors > 0, np.inf, 0))

    def put_address(self, offset: int, region: int) -> None:
        assert self._machine.addresses
        first, count = offset // self.word_size, _HALF.itemsize // self.word_size
        halves = [self._machine.addresses.mark(region, part) for part in (LOW, HIGH)]
        self._marks[first : first + 2 * count] = np.repeat(halves, count)
        self._has_marks = True

    def span(self, dtype: np.dtype[Any]) -> int:
        return dtype.itemsize

    def covered(self, lanes: Array, words: Array, dtype: np.dtype[Any]) -> tuple[Array, Array]:
        cover = self._cover(words, dtype)
        return np.tile(lanes, len(cover)), cover.ravel()

    def peek(self, at: Array, dtype: np.dtype[Any]) -> Lanes:
        space = self._machine.addresses
        if self._has_marks and space and dtype == np.uint64:
            return space.joined(self.peek(at, _HALF), self.peek(at + _HALF.itemsize, _HALF))
        scalar = Lanes(self.view(dtype)[at // dtype.itemsize])
        if not (self.is_tainted or self.is_computed or self._has_marks):
            return scalar
        cover = self._cover(at // self.word_size, dtype)
        scalar.taint = tidy(self.taints[cover].max(axis=0))
        if self.is_computed:
            sizes = self._open_sizes[cover]
            is_own = (sizes == dtype.itemsize).all(axis=0) & (dtype.kind == "f")
            scalar.taint = worse(scalar.taint, unknown_where(sizes.any(axis=0) & ~is_own))
            if dtype.kind == "f":
                errors = np.where(is_own, self.errors[cover[0]], 0)
                scalar.error = errors.astype(np.promote_types(dtype, np.float32))
        if self._has_marks and (marks := self._marks[cover]).any():
            is_lost = marks.any(axis=0) & ((marks != marks[0]).any(axis=0) | (dtype != _HALF))
            if dtype != _HALF:
                return scalar.tainted(unknown_where(is_lost))
            return marked(scalar.data, scalar.taint, marks[0], is_lost)
        return scalar

    def put(self, site: Site, lanes: Array, words: Array, scalar: Lanes) -> None:
        space, dtype = self._machine.addresses, scalar.data.dtype
        if space and is_marked(scalar):
            space.is_exposed = self._has_marks = True
            halves = space.split(scalar) if dtype.itemsize == ADDRESS_SIZE else [scalar]
            for number, half in enumerate(halves):
                own = words + number * _HALF.itemsize // self.word_size
                self.put(site, lanes, own, Lanes(half.data, half.taint))
                self._marks[self._cover(own, _HALF)] = pick(marks_of(half), lanes)
            return
        super().put(site, lanes, words, scalar)
        cover = self._cover(words, dtype)
        for held in (self.taints, self.writers):
            held[cover[1:]] = held[words]
        # A computed zero may have either sign.
        is_zero = pick(scalar.data == 0, lanes) & (scalar.error is not NO_ERROR)
        is_open = ((self.errors[words] != 0) | is_zero) & (dtype.kind == "f")
        self._open_sizes[cover], self._marks[cover] = is_open * dtype.itemsize, 0

    def prepare_update(self, words: Array, dtype: np.dtype[Any]) -> None:
        cover, machine = self._cover(words, dtype), self._machine
        if self.history and not np.isin(self._atomic_sizes[cover], (0, dtype.itemsize)).all():
            machine.doubt = (
                machine.doubt or f"its atomics of different widths overlap in {self.name}"
            )
        self._atomic_sizes[cover] = dtype.itemsize
        self._hold_as(words, dtype)
        self._open_sizes[cover], self._marks[cover] = dtype.itemsize * (dtype.kind == "f"), 0
        self.is_computed |= dtype.kind == "f"

    def settle(self, shape: Shape) -> None:
        offsets, codes = places(shape)
        for code in np.unique(codes):
            dtype, words = np.dtype(code.decode()), offsets[codes == code] // self.word_size
            dtype = dtype if dtype.kind == "f" else np.dtype(f"u{dtype.itemsize}")
            self._hold_as(words, dtype)
            self.writers[words] = self.writers[self._cover(words, dtype)].max(axis=0)

    def state(self) -> tuple[bytes, ...]:
        return (*super().state(), self._open_sizes.tobytes(), self._marks.tobytes())

    def _hold_as(self, words: Array, dtype: np.dtype[Any]) -> None:
        """Give the words the taints and the errors that a read of this type finds."""
        scalar = as_number(self.peek(words * self.word_size, dtype))
        self.taints[self._cover(words, dtype)], self.errors[words] = scalar.taint, scalar.error
        self.is_tainted |= bool(scalar.taint.any())

    def _cover(self, words: Array, dtype: np.dtype[Any]) -> Array:
        """The first words of the scalars that start at `words`, their second ones, and so on."""
        return np.add.outer(np.arange(dtype.itemsize // self.word_size), words)
