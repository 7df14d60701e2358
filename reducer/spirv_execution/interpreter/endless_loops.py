"""Proving that a running loop never ends, or not for very long, without spending the budget."""

import math
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from spirv_execution.interpreter.address_marks import is_marked
from spirv_execution.interpreter.aliasing import unwatched
from spirv_execution.interpreter.lanes import CLEAN, Array, Lanes, Value, pick
from spirv_execution.interpreter.loops.counters import CounterTest, counter_tests
from spirv_execution.interpreter.loops.deciding import Deciding, deciding_part
from spirv_execution.interpreter.machine import Machine
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.private import PrivateMemory
from spirv_execution.interpreter.memory.resources import Handle
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.structure import Structure
from spirv_ir import Module, Op

_LONGEST_PERIOD = 1024
_LANES_SAMPLED = 8
_SMALL = (Op.TypeInt, Op.TypeFloat, Op.TypeBool, Op.TypeVector)


class LoopFacts(NamedTuple):
    part: Deciding
    tests: list[CounterTest]


def loop_facts(module: Module, structure: Structure, header: int) -> LoopFacts | None:
    """None if nothing can be proved about the loop."""
    block = structure.blocks[header]
    part = deciding_part(module, structure, range(header, structure.index[block.merge_target]))
    return LoopFacts(part, counter_tests(module, block, part)) if part else None


class LoopWatch:
    """Watches one entry of a loop. It keeps the state of trips 1, 2, 4 and so on, for the next."""

    def __init__(self, machine: Machine, facts: LoopFacts | None) -> None:
        self._machine = machine
        self._facts = facts
        self._trips = self._kept_at = 0
        self._state: list[object] = []
        self._counters: list[Lanes] = []

    def trips_ahead(self, mask: Array, phis: list[Value]) -> tuple[float, int]:
        """At least how many more trips a lane of `mask` makes, and that lane.

        Call it each time that lanes take the back edge.
        """
        self._trips += 1
        age, found = self._trips - self._kept_at, (0.0, 0)
        if not self._facts or _LONGEST_PERIOD < age < self._kept_at:
            return found
        part, tests = self._facts
        if self._kept_at:
            pairs = zip_longest(self._state, self._observe(part, mask, phis))
            if all(old == new for old, new in pairs):
                certain = mask & ~self._machine.batch.unknown_path
                return math.inf, int((certain if certain.any() else mask).argmax())
            if age == 1 and tests:
                lanes = np.flatnonzero(mask)
                sample = lanes[:: -(-len(lanes) // _LANES_SAMPLED)].tolist()
                found = max((self._by_counters(tests, lane), lane) for lane in sample)
        if age >= self._kept_at:
            self._kept_at, self._state = self._trips, list(self._observe(part, mask, phis))
            self._counters = [self._machine.values[test.counter][0] for test in tests]
        return found

    def _by_counters(self, tests: list[CounterTest], lane: int) -> float:
        values, least = self._machine.values, math.inf
        for test, earlier in zip(tests, self._counters, strict=True):
            scalars = (earlier, values[test.counter][0], values[test.limit][0])
            if len(values[test.counter]) > 1 or any(map(is_marked, scalars)):
                return 0
            if any(each.taint[lane % len(each.taint)] for each in scalars):
                # A run that goes both ways at such a test never gets past it.
                least = least if self._machine.takes_both_ways else 0
                continue
            before, now, limit = (int(each.data[lane % len(each.data)]) for each in scalars)
            bits = 8 * earlier.data.itemsize
            # From the earlier value, since a test that has just changed may change the stride.
            stride = (now - before) % (1 << bits)
            least = min(least, test.trips_unchanged(before, stride, limit, bits) - 1)
        return least

    def _observe(self, part: Deciding, mask: Array, phis: list[Value]) -> Iterator[object]:
        """The state that decides, in pieces that can be compared."""
        yield mask.tobytes()
        for number in part.phis:
            yield from self._pieces(phis[number], mask)
        for place in part.places:
            for pointer in self._machine.values.get(place.enclosing, ()):
                yield from self._held_at(pointer, mask)

    def _held_at(self, pointer: object, mask: Array) -> Iterator[object]:
        if not isinstance(pointer, Pointer):
            yield object()
            return
        memory, offset, held = unwatched(pointer.memory), pointer.offset, pointer.layout.type
        yield memory, np.asarray(offset).tobytes()
        if isinstance(memory, PrivateMemory):
            span = slice(offset, offset + held.count) if isinstance(offset, int) else slice(None)
            yield from self._pieces(memory.cells[span], mask)
        elif isinstance(memory, SharedMemory) and held.opcode in _SMALL:
            base = np.atleast_1d(offset)
            scalars = [
                memory.peek(base + at, each.type.dtype) for at, each in pointer.layout.scalars
            ]
            yield from self._pieces(scalars, np.ones_like(mask))
        elif isinstance(memory, SharedMemory):
            yield from memory.state()
        elif not isinstance(memory, Handle):
            yield object()

    def _pieces(self, value: Value, mask: Array) -> Iterator[object]:
        for scalar in value:
            if not isinstance(scalar, Lanes):
                yield object()  # It equals nothing.
                continue
            arrays: tuple[Array, ...] = (scalar.data, scalar.error)
            if scalar.taint is not CLEAN and self._machine.takes_both_ways:
                arrays = tuple(np.where(scalar.taint, 0, each) for each in arrays)
            yield from (pick(each, mask).tobytes() for each in (*arrays, scalar.taint))
