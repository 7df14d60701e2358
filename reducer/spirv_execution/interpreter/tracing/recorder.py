"""Recording a run as it goes."""

import sys
from collections import defaultdict
from typing import NamedTuple, Protocol

import numpy as np

from spirv_execution.interpreter.closures import Closure
from spirv_execution.interpreter.lanes import (
    CLEAN,
    NO_ERROR,
    UNKNOWN,
    Array,
    Lanes,
    Value,
    pick,
    unsigned,
)
from spirv_execution.interpreter.machine import MAX_MEMORY, Machine, Site, Touch
from spirv_execution.interpreter.masks import any_of
from spirv_execution.interpreter.structure import Structure
from spirv_ir import Function, Op

_EVENT_BYTES = 400


class Observed(NamedTuple):
    """What is known of the values that an id had."""

    bits: tuple[int, ...]
    """The bits of each scalar of its first value, in the order of declaration. True is 1."""
    is_constant: bool
    """Whether it had these bits in every execution and invocation."""


class Event(NamedTuple):
    """One execution of an instruction that reads or writes memory."""

    position: int
    first: int
    """The invocation in lane 0."""
    mask: Array
    touches: tuple[Touch, ...]


class Recording(Protocol):
    """What a run tells of each instruction, call and branch."""

    def recording(self, site: Site, closure: Closure) -> Closure: ...

    def enter(self, function: Function) -> None: ...

    def leave(self, structure: Structure, site: Site, edges: list[tuple[int, Array]]) -> None: ...


class Recorder:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.blocks: set[int] = set()
        self.branches: dict[int, set[int]] = defaultdict(set)
        self.trips: dict[int, int] = {}
        self.values: dict[int, Observed] = {}
        self.open_ids: dict[int, None] = {}
        self.events: list[Event] = []
        self.is_complete = True
        """False once the events outgrow their share of memory."""
        self._current_trips: dict[int, int] = {}
        self._bytes = 0

    def recording(self, site: Site, closure: Closure) -> Closure:
        """A closure that does the same, and is recorded."""
        machine, result_id = self.machine, site.instruction.result_id
        label = site.instruction.home.id

        def recorded() -> None:
            self.blocks.add(label)
            touches: list[Touch] = []
            machine.touches = touches
            closure()
            # Those of a call belong to the callee's instructions.
            if touches and site.instruction.opcode != Op.FunctionCall:
                self._add(site, machine.batch.active, tuple(touches))
            if result_id:
                self._observe(result_id, machine.values[result_id])

        return recorded

    def enter(self, function: Function) -> None:
        for parameter in function.parameters:
            self._observe(parameter.result_id, self.machine.values[parameter.result_id])

    def leave(self, structure: Structure, site: Site, edges: list[tuple[int, Array]]) -> None:
        label = site.instruction.home.id
        self.blocks.add(label)
        for target, _ in edges:
            self.branches[label].add(target)
            if structure.blocks[structure.index[target]].is_loop_header:
                goes_back = structure.index[target] <= structure.index[label]
                trips = self._current_trips[target] = (
                    self._current_trips[target] + 1 if goes_back else 0
                )
                self.trips[target] = max(trips, self.trips.get(target, 0))

    def _add(self, site: Site, mask: Array, touches: tuple[Touch, ...]) -> None:
        if not self.is_complete:
            return
        is_new_mask = not self.events or self.events[-1].mask is not mask
        self._bytes += _EVENT_BYTES * (1 + len(touches)) + is_new_mask * mask.nbytes
        self._bytes += sum(np.asarray(touch.base).nbytes for touch in touches)
        self.events.append(
            Event(site.position, int(self.machine.batch.invocations[0]), mask, touches)
        )
        if self._bytes > MAX_MEMORY // 2:
            self.is_complete, self.events = False, []

    def _observe(self, result_id: int, value: Value) -> None:
        old, batch = self.values.get(result_id), self.machine.batch
        if old is None and not (value and all(isinstance(scalar, Lanes) for scalar in value)):
            return
        active = batch.active if batch.active_count < batch.size else None
        if old is None or old.is_constant:
            firsts, are_uniform = zip(*[_first_bits(x, active) for x in value], strict=True)
            bits = old.bits if old else firsts
            self.values[result_id] = Observed(bits, firsts == bits and all(are_uniform))
        if result_id not in self.open_ids:
            for scalar in value:
                if _is_open(scalar, batch.active):
                    self.open_ids[result_id] = None


def _first_bits(scalar: Lanes, active: Array | None) -> tuple[int, bool]:
    """The bits in the first active lane, and whether the others have them too."""
    bits = unsigned(scalar.data)
    if len(bits) == 1:
        return bits.item(), True
    data = (bits if active is None else bits[active]).tobytes()
    first = data[: bits.itemsize]
    return int.from_bytes(first, sys.byteorder), data == first * (len(data) // len(first))


def _is_open(scalar: Lanes, active: Array) -> bool:
    if scalar.taint is not CLEAN and any_of(pick(scalar.taint, active) == UNKNOWN):
        return True
    return scalar.error is not NO_ERROR and not pick(scalar.error, active).max() < np.inf
