"""What is left open because a driver may shade a fragment or a vertex any number of times.

A later run finds the words that an earlier one has changed. So reading such a word gives no one
value, until the invocation has stored to it. A helper's stores have no effect, and it races with
all others, so it never knows such a word.
"""

import numpy as np

from spirv_execution.interpreter.instructions.atomics import RestartError
from spirv_execution.interpreter.lanes import UNKNOWN, Array, pick, unknown_where
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.memory.watching import WordAccess
from spirv_ir import Op
from spirv_ir.opcodes import ATOMICS

_REPLACING = (Op.AtomicStore, Op.AtomicExchange)
_IDEMPOTENT = (
    Op.AtomicUMin,
    Op.AtomicUMax,
    Op.AtomicSMin,
    Op.AtomicSMax,
    Op.AtomicAnd,
    Op.AtomicOr,
)
_BYTES_PER_WORD = 6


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
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._outputs = {
            resource.name(element)
            for resource in machine.planned.plan.resources
            if resource.is_output
            for element in range(len(resource.contents))
        }
        self._words: dict[str, _Words] = {}

    def watch(self, site: Site, accesses: list[WordAccess]) -> None:
        doubts = []
        for access in (each for each in accesses if each.memory.name in self._outputs):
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

    def _read(self, state: _Words, access: WordAccess) -> Array:
        """Returns the lanes that do not know what they have read."""
        batch, words = self._machine.batch, access.words
        is_exposed = ~state.is_stored[words] | pick(batch.helpers, access.lanes)
        state.is_relied_on[words[is_exposed]] = True
        doubt = np.zeros(batch.size, np.bool_)
        doubt[access.lanes] = is_exposed & state.changing[words]
        return doubt

    def _write(self, site: Site, state: _Words, access: WordAccess) -> None:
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
