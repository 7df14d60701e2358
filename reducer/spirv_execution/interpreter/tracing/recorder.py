"""Recording a run as it goes."""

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
from spirv_execution.interpreter.structure import Structure
from spirv_ir import Function, Op

_EVENT_BYTES = 400


class Observed(NamedTuple):
    """What is known of the values that an id had."""

    bits: tuple[int, ...]
    """The bits of each scalar of its first value, in the order of declaration. True is 1."""
    is_constant: bool
    """Whether it had these bits in every execution and invocation."""
    is_exact: bool
    """Whether it was always defined and known, with no error."""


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
        old, active = self.values.get(result_id), self.machine.batch.active
        if old is None:
            if not value or not all(isinstance(scalar, Lanes) for scalar in value):
                return
            old = Observed(tuple(int(_bits(scalar, active)[0]) for scalar in value), True, True)
        pairs = zip(value, old.bits, strict=True)
        is_constant = old.is_constant and all((_bits(x, active) == bits).all() for x, bits in pairs)
        is_exact = old.is_exact and all(_is_exact(scalar, active) for scalar in value)
        if (
            not is_exact
            and result_id not in self.open_ids
            and any(_is_open(x, active) for x in value)
        ):
            self.open_ids[result_id] = None
        self.values[result_id] = Observed(old.bits, is_constant, is_exact)


def _bits(scalar: Lanes, active: Array) -> Array:
    return pick(unsigned(scalar.data), active)


def _is_exact(scalar: Lanes, active: Array) -> bool:
    if scalar.taint is not CLEAN and pick(scalar.taint, active).any():
        return False
    return scalar.error is NO_ERROR or not pick(scalar.error, active).any()


def _is_open(scalar: Lanes, active: Array) -> bool:
    if scalar.taint is not CLEAN and (pick(scalar.taint, active) == UNKNOWN).any():
        return True
    return scalar.error is not NO_ERROR and not pick(scalar.error, active).max() < np.inf
