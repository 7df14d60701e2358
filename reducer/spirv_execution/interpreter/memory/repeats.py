"""What is left open because a driver may shade a fragment or a vertex any number of times.

A later run finds the words that an earlier one has changed. So reading such a word gives no one
value, until the invocation has stored to it. A helper's stores have no effect, and it races with
all others, so it never knows such a word.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from spirv_execution.interface.plan import CALLABLE, CLOSEST_HIT, COMPUTE, MISS, RAYGEN
from spirv_execution.interpreter.lanes import UNKNOWN, Array, pick, unknown_where
from spirv_execution.interpreter.machine import Machine, Site, Touch
from spirv_execution.interpreter.memory.races import RestartError
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_ir import Op
from spirv_ir.opcodes import ATOMICS

_ACCESSING = ATOMICS | {Op.Load, Op.Store, Op.CopyMemory, Op.ImageRead, Op.ImageWrite}
_REPLACING = (Op.AtomicStore, Op.AtomicExchange)
_IDEMPOTENT = (
    Op.AtomicUMin,
    Op.AtomicUMax,
    Op.AtomicSMin,
    Op.AtomicSMax,
    Op.AtomicFMinEXT,
    Op.AtomicFMaxEXT,
    Op.AtomicAnd,
    Op.AtomicOr,
)
_RUN_ONCE = (COMPUTE, RAYGEN, CLOSEST_HIT, MISS, CALLABLE)
_BYTES_PER_WORD = 6


class _Access(NamedTuple):
    """An access to one scalar by each active lane, helpers included."""

    memory: SharedMemory
    lanes: Array
    words: Array
    writes: bool


class _Words:
    """What has happened to each word of one memory."""

    def __init__(self, machine: Machine, memory: SharedMemory) -> None:
        count = len(memory.taints)
        machine.reserve(self, _BYTES_PER_WORD * count)
        self.memory = memory
        self.changing = machine.changing_words.setdefault(memory.name, np.zeros(count, np.bool_))
        self.is_stored = np.zeros(count, np.bool_)
        """Whether a plain store has replaced what an earlier run may have left."""
        self.is_stored_by_helper = np.zeros(count, np.bool_)
        self.is_relied_on = np.zeros(count, np.bool_)
        """Whether a read might have seen what an earlier run left."""
        self.atomic = np.zeros(count, np.uint16)
        """The opcode of the last atomic operation that combined the word with a value."""


class Repeats:
    def __init__(self, machine: Machine, memories: Mapping[str, SharedMemory]) -> None:
        self._machine = machine
        self._memories = memories
        self._outputs = {
            resource.name(element)
            for resource in machine.planned.plan.resources
            if resource.is_output and machine.planned.plan.stage not in _RUN_ONCE
            for element in range(len(resource.contents))
        }
        self._words: dict[str, _Words] = {}

    def watched(self, site: Site, closure: Callable[[], None]) -> Callable[[], None]:
        """A closure that does the same, and then notes its accesses to outputs."""
        if not self._outputs or site.instruction.opcode not in _ACCESSING:
            return closure
        machine = self._machine

        def run() -> None:
            traced = machine.touches
            touches = machine.touches = [] if traced is None else traced
            closure()
            machine.touches = traced
            self._note(site, [self._access(t) for t in touches if t.memory in self._outputs])

        return run

    def _access(self, touch: Touch) -> _Access:
        memory, lanes = self._memories[str(touch.memory)], self._machine.batch.active.nonzero()[0]
        base, steps = np.atleast_1d(touch.base), range(0, touch.length, memory.word_size)
        words = np.concatenate([memory.words(base + step, lanes) for step in steps])
        return _Access(memory, np.tile(lanes, len(steps)), words, touch.writes)

    def _note(self, site: Site, accesses: list[_Access]) -> None:
        doubts = []
        for access in accesses:
            if access.memory.name not in self._words:
                self._words[access.memory.name] = _Words(self._machine, access.memory)
            state = self._words[access.memory.name]
            if access.writes:
                self._write(site, state, access)
            elif _uses_what_it_reads(site):
                doubts.append(self._read(state, access))
        if any(doubt.any() for doubt in doubts):
            _make_unknown(site, doubts)

    def finish(self) -> None:
        """Start again if a read was taken as known, and its word has turned out to change."""
        is_settled = True
        for state in self._words.values():
            is_changed = (state.memory.writers >= 0) | state.is_stored_by_helper
            is_settled &= not (is_changed & state.is_relied_on & ~state.changing).any()
            state.changing |= is_changed
        if not is_settled:
            raise RestartError

    def _read(self, state: _Words, access: _Access) -> Array:
        """Returns the lanes that do not know what they have read."""
        batch, words = self._machine.batch, access.words
        is_exposed = ~state.is_stored[words] | pick(batch.helpers, access.lanes)
        state.is_relied_on[words[is_exposed]] = True
        doubt = np.zeros(batch.size, np.bool_)
        doubt[access.lanes[is_exposed & state.changing[words]]] = True
        return doubt

    def _write(self, site: Site, state: _Words, access: _Access) -> None:
        batch, opcode = self._machine.batch, site.instruction.opcode
        is_helper = np.broadcast_to(batch.helpers, batch.size)[access.lanes]
        state.is_stored_by_helper[access.words[is_helper]] = True
        words = access.words[~is_helper]
        if opcode not in ATOMICS:
            state.is_stored[words] = True
        elif opcode not in _REPLACING:
            # Doing it all again changes nothing only if all is one idempotent operation.
            is_counted = ~np.isin(state.atomic[words], (0, opcode)) | (opcode not in _IDEMPOTENT)
            state.atomic[words] = opcode
            np.maximum.at(state.memory.taints, words[is_counted & ~state.is_stored[words]], UNKNOWN)
            state.memory.is_tainted = True


def _uses_what_it_reads(site: Site) -> bool:
    instruction = site.instruction
    if instruction.opcode not in ATOMICS:
        return True
    result = instruction.result_id
    return bool(result) and any(user.block for user in site.machine.module.users(result))


def _make_unknown(site: Site, doubts: list[Array]) -> None:
    """`doubts` has the lanes in doubt for each scalar that the instruction has read."""
    machine, result_id = site.machine, site.instruction.result_id
    in_any = np.logical_or.reduce(doubts)
    if not result_id:  # A copy has already put the value elsewhere.
        machine.batch.lose_track(unknown_where(in_any))
        return
    value = machine.values[result_id]
    masks = doubts if len(doubts) == len(value) else [in_any] * len(value)
    machine.values[result_id] = [
        scalar.tainted(unknown_where(mask)) for scalar, mask in zip(value, masks, strict=True)
    ]
