"""Memory that invocations share: buffers, images and workgroup variables."""

from typing import Any

import numpy as np

from spirv_execution.interface.shapes import Shape
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    NO_ERROR,
    UNKNOWN,
    Array,
    Lanes,
    Value,
    floats_from_bits,
    pick,
    tidy,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.masks import any_of
from spirv_execution.interpreter.memory.access import Access, access_at, require_allowed
from spirv_execution.interpreter.memory.float_sums import FloatSums
from spirv_execution.interpreter.memory.overlaps import Overlaps
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.races import History
from spirv_execution.interpreter.memory.robust import OutOfBounds
from spirv_execution.interpreter.memory.updates import Updates
from spirv_execution.interpreter.stored_floats import StoredFloats
from spirv_execution.interpreter.types import Layout

_BYTES_PER_WORD = 16  # of the arrays beside the data


class SharedMemory:
    """Bytes, with a taint and an error for each word, where a word is the smallest scalar."""

    def __init__(
        self, machine: Machine, name: str, data: bytes, word_size: int, memory_class: int | None
    ) -> None:
        """`memory_class` is the memory semantics bit that orders it, or None if nothing races."""
        words = -(-len(data) // word_size)
        self.reserved = 2 * len(data) + _BYTES_PER_WORD * words
        machine.reserve(self, self.reserved)
        self.name = name
        self.size = len(data)
        self.word_size = word_size
        self._bytes = np.frombuffer(bytearray(data + bytes(-len(data) % 8)), np.uint8)
        self.taints = np.zeros(words, np.int32)
        self.errors = np.zeros(words, np.float64)
        self.floats = StoredFloats(words)
        self.writers = np.full(words, -1, np.int32)
        """The last invocation to write each word."""
        self.is_tainted = self.is_computed = False
        """Whether the taints, and the errors, need reading."""
        self.history = None if memory_class is None else History(machine, name, words, memory_class)
        self.updates = Updates(machine, self.history) if self.history else None
        self.overlaps: Overlaps | None = None
        """Set if several variables are bound to the memory."""
        self.beyond: OutOfBounds | None = None
        """Set for a buffer under robust access."""
        self.sums: FloatSums | None = None
        """Set once an atomic has added floats."""
        self.variables: dict[int, tuple[Layout, int | Array]] = {}
        """The layout and the offset of each variable that is declared in the memory."""
        self._memory_class = memory_class
        self._accesses: dict[tuple[int, frozenset[int], bool], Access] = {}
        if (errors := machine.planned.input_errors.get(name)) is not None:
            padded = np.pad(errors, (0, words * word_size - len(errors)))
            self.start_with(padded.reshape(words, word_size).max(axis=1))

    def start_with(self, errors: Array) -> None:
        """Give each word the error that an earlier run has left in it."""
        is_open = np.isinf(errors)
        self.taints[is_open], self.errors[:] = UNKNOWN, np.where(is_open, 0, errors)
        self.is_tainted, self.is_computed = any_of(is_open), True

    def contents(self) -> bytes:
        return self._bytes[: self.size].tobytes()

    def state(self) -> tuple[bytes, ...]:
        """All that a read can depend on."""
        return self.contents(), self.taints.tobytes(), self.errors.tobytes()

    def span(self, dtype: np.dtype[Any]) -> int:
        """How many addresses an access touches. Here the first one stands for the scalar."""
        return 1

    def covered(self, lanes: Array, words: Array, dtype: np.dtype[Any]) -> tuple[Array, Array]:
        """Each word that stands for the scalars which start at `words`, with its lane."""
        return lanes, words

    def prepare_update(self, words: Array, dtype: np.dtype[Any]) -> None:
        """Get ready for an atomic that changes these scalars in place."""
        if dtype.kind != "f" and self.is_computed:
            is_address = self.errors[words] != 0
            self.taints[words] = np.maximum(self.taints[words], is_address)
            self.is_tainted |= any_of(is_address)

    def settle(self, shape: Shape) -> None:
        """After the run, let the first word of each scalar of an output stand for that scalar."""

    def view(self, dtype: np.dtype[Any]) -> Array:
        return self._bytes.view(dtype)

    def load(self, site: Site, pointer: Pointer) -> Value:
        base = np.atleast_1d(pointer.offset)
        return [
            self.read(site, base + offset, scalar, pointer.taint)
            for offset, scalar in pointer.layout.scalars
        ]

    def store(self, site: Site, pointer: Pointer, value: Value) -> None:
        site.machine.batch.lose_track(pointer.taint)
        base = np.atleast_1d(pointer.offset)
        for (offset, layout), scalar in zip(pointer.layout.scalars, value, strict=True):
            self.write(site, base + offset, scalar, layout)

    def read(self, site: Site, at: Array, layout: Layout, taint: Array) -> Lanes:
        """The scalar at each lane's offset. An integer with an error is an address, or unknown."""
        dtype = layout.type.dtype
        scalar = self.read_with_error(site, at, dtype, taint, layout)
        if dtype.kind == "f":
            scalar = floats_from_bits(scalar.data, scalar.taint, scalar.error)
            return self.floats.load(at // self.word_size, scalar)
        if scalar.error is NO_ERROR or site.machine.addresses:
            return scalar
        return Lanes(scalar.data, worse(scalar.taint, unknown_where(scalar.error != 0)))

    def read_with_error(
        self, site: Site, at: Array, dtype: np.dtype[Any], taint: Array, layout: Layout
    ) -> Lanes:
        site.machine.touch(self.name, at, self.span(dtype), writes=False)
        if not site.machine.batch.is_probing:
            if self.history or self.overlaps:
                lanes = self.effective_lanes(site)
                self.record(site, layout, lanes, self.words(at, lanes), writes=False)
            elif layout.qualifiers:
                require_allowed(site, layout, reads=True, writes=False)
        return self.peek(at, dtype).tainted(taint)

    def peek(self, at: Array, dtype: np.dtype[Any]) -> Lanes:
        """Read without counting as an access."""
        scalar = Lanes(self.view(dtype)[at // dtype.itemsize])
        if self.is_tainted:
            scalar.taint = tidy(self.taints[at // self.word_size])
        if self.is_computed:
            errors = self.errors[at // self.word_size]
            scalar.error = errors if dtype == np.float64 else errors.astype(np.float32)
        return scalar

    def write(self, site: Site, at: Array, scalar: Lanes, layout: Layout) -> None:
        site.machine.touch(self.name, at, self.span(scalar.data.dtype), writes=True)
        lanes = self.effective_lanes(site)
        words = self.words(at, lanes)
        if not site.machine.batch.is_probing:
            self.record(site, layout, lanes, words, writes=True)
        self.put(site, lanes, words, self.as_written(site, scalar))

    def record(
        self, site: Site, layout: Layout, lanes: Array, words: Array, writes: bool
    ) -> Access:
        """Count an access, ending the run if it is forbidden or races."""
        key = site.position, layout.qualifiers, writes
        if (access := self._accesses.get(key)) is None:
            access = self._accesses[key] = access_at(site, layout, self._memory_class, writes)
        lanes, words = self.covered(lanes, words, layout.type.dtype)
        if self.history:
            self.history.record(site, access, lanes, words)
        if self.overlaps:
            self.overlaps.record(layout, words, writes)
        return access

    @staticmethod
    def as_written(site: Site, scalar: Lanes) -> Lanes:
        """What an instruction writes is unknown if it tells who has drawn which ticket."""
        for proof in site.machine.tickets.values():
            if proof and site.position in proof.unknown_writes:
                return scalar.tainted(unknown_where(EVERYWHERE))
        return scalar

    def put(self, site: Site, lanes: Array, words: Array, scalar: Lanes) -> None:
        """Write without counting as an access."""
        scalar = self.floats.store(site, words, lanes, scalar)
        itemsize = scalar.data.itemsize
        self.view(scalar.data.dtype)[words * self.word_size // itemsize] = pick(scalar.data, lanes)
        self.writers[words] = site.machine.batch.invocations[lanes]
        self.is_tainted |= scalar.taint is not CLEAN
        self.is_computed |= scalar.error is not NO_ERROR
        if self.is_tainted:
            self.taints[words] = pick(scalar.taint, lanes)
        if self.is_computed:
            self.errors[words] = pick(scalar.error, lanes)

    def words(self, at: Array, lanes: Array) -> Array:
        """The word that each of `lanes` addresses."""
        words: Array = at // self.word_size
        return words[lanes] if len(at) > 1 else words.repeat(len(lanes))

    @staticmethod
    def effective_lanes(site: Site) -> Array:
        batch = site.machine.batch
        return (batch.active & ~batch.helpers).nonzero()[0]
