"""Atomic operations, and whether their order matters.

What an atomic returns is undefined if another invocation may change the word before it. What it
leaves in the word is defined if all the unordered operations there commute.
"""

from typing import Any

import numpy as np

from spirv_execution.interpreter.instructions.pointers import pointer_in
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    CLEAN,
    Array,
    Lanes,
    Value,
    pick,
    signed,
    tidy,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.races import Access
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.precision import ROUNDING, precision_of
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

# Operations commute if they have the same bit, other than that of replacing.
_REPLACES = 1
_COMBINATIONS: dict[int, tuple[np.ufunc, int]] = {
    Op.AtomicIAdd: (np.add, 2),
    Op.AtomicISub: (np.subtract, 2),
    Op.AtomicIIncrement: (np.add, 2),
    Op.AtomicIDecrement: (np.subtract, 2),
    Op.AtomicFAddEXT: (np.add, 2),
    Op.AtomicUMin: (np.minimum, 4),
    Op.AtomicUMax: (np.maximum, 8),
    Op.AtomicSMin: (np.minimum, 16),
    Op.AtomicSMax: (np.maximum, 32),
    Op.AtomicAnd: (np.bitwise_and, 64),
    Op.AtomicOr: (np.bitwise_or, 128),
    Op.AtomicXor: (np.bitwise_xor, 256),
}
_SIGNED = (Op.AtomicSMin, Op.AtomicSMax)


class RestartError(Exception):
    """A result that the run has used depends on the order of accesses after all."""


class _Atomic:
    """One execution of an atomic instruction."""

    def __init__(self, site: Site, operand: Value, semantics: Value) -> None:
        machine, pointer = site.machine, pointer_in(site, operand)
        assert isinstance(pointer.memory, SharedMemory)
        self.site = site
        self.memory = pointer.memory
        self.at = np.atleast_1d(pointer.offset)
        self.lanes = self.memory.effective_lanes(site)
        self.words = self.memory.words(self.at, self.lanes)
        self.old = self.memory.peek(self.at, _dtype(pointer)).tainted(pointer.taint)
        machine.batch.lose_track(pointer.taint)
        machine.touch(self.memory.name, self.at, 1, writes=False)
        if site.constant(semantics) or machine.batch.fenced.any():
            machine.unmodelled_ordering = "an atomic operation with memory semantics or a fence"

    def modify(self, kind: int) -> None:
        """Record a write that has been made, and taint the words whose order matters."""
        site, memory, history = self.site, self.memory, self.memory.history
        memory.writers[self.words] = site.machine.batch.invocations[self.lanes]
        if history is None:
            return
        for position, observers in memory.observers.items():
            if (observers.rivals(self.lanes, self.words) >= 0).any():
                site.machine.order_dependent.add(position)
                raise RestartError
        afresh = history.record(site, Access.ATOMIC_WRITE, self.lanes, self.words)
        memory.atomic_kinds[afresh] = 0
        memory.atomic_kinds[self.words] |= kind
        kinds = memory.atomic_kinds[self.words]
        matters = self._is_contended() & ((np.bitwise_count(kinds) > 1) | (kinds == _REPLACES))
        self.taint_words(self.words[matters], site.undefined(Rule.ATOMIC_ORDER))

    def taint_words(self, words: Array, taint: Array) -> None:
        if taint is not CLEAN and len(words):
            np.maximum.at(self.memory.taints, words, taint)
            self.memory.is_tainted = True

    def result(self) -> Value:
        site, memory, batch = self.site, self.memory, self.site.machine.batch
        # What a helper invocation gets is undefined too.
        is_open = np.array(np.broadcast_to(batch.helpers, batch.size))
        if site.position in site.machine.order_dependent:
            is_open[:] = True
        elif memory.history and _is_used(site):
            is_open[self.lanes] = contended = self._is_contended()
            if site.position not in memory.observers:
                memory.observers[site.position] = memory.history.new(writes=False)
            memory.observers[site.position].add(self.lanes[~contended], self.words[~contended])
        return [self.old.tainted(site.undefined(Rule.ATOMIC_ORDER, is_open))]

    def _is_contended(self) -> Array:
        assert self.memory.history
        return self.memory.history[Access.ATOMIC_WRITE].rivals(self.lanes, self.words) >= 0


@instruction(Op.AtomicLoad)
def atomic_load(site: Site, pointer: Value, scope: Value, semantics: Value) -> Value:
    atomic = _Atomic(site, pointer, semantics)
    if atomic.memory.history:
        atomic.memory.history.record(site, Access.ATOMIC_READ, atomic.lanes, atomic.words)
    return atomic.result()


@instruction(Op.AtomicStore, Op.AtomicExchange)
def exchange(site: Site, pointer: Value, scope: Value, semantics: Value, value: Value) -> Value:
    atomic = _Atomic(site, pointer, semantics)
    atomic.memory.write(site, atomic.at, value[0], Access.ATOMIC_WRITE)
    atomic.modify(_REPLACES)
    return atomic.result() if site.instruction.result_id else []


@instruction(Op.AtomicCompareExchange)
def compare_exchange(site: Site, pointer: Value, scope: Value, *operands: Value) -> Value:
    semantics, _, (value,), (comparator,) = operands
    atomic = _Atomic(site, pointer, semantics)
    new = value.merged(atomic.old.data == comparator.data, atomic.old)
    new = new.tainted(worse(atomic.old.taint, comparator.taint))
    atomic.memory.write(site, atomic.at, new, Access.ATOMIC_WRITE)
    atomic.modify(_REPLACES)
    return atomic.result()


@instruction(*_COMBINATIONS)
def combine(site: Site, pointer: Value, scope: Value, semantics: Value, *value: Value) -> Value:
    atomic, dtype = _Atomic(site, pointer, semantics), site.type.dtype
    memory, words = atomic.memory, atomic.words
    operand = value[0][0] if value else Lanes(np.ones(1, dtype))
    operation, kind = _COMBINATIONS[site.instruction.opcode]
    held, data = memory.view(dtype), pick(operand.data, atomic.lanes)
    at = words * memory.word_size // dtype.itemsize
    if dtype.kind == "f":
        _add_rounding(atomic, held[at], data, pick(operand.error, atomic.lanes))
    elif site.instruction.opcode in _SIGNED:
        held, data = signed(held), signed(data)
    operation.at(held, at, data)
    site.machine.touch(memory.name, atomic.at, 1, writes=True)
    atomic.taint_words(words, tidy(pick(operand.taint, atomic.lanes)))
    atomic.modify(kind)
    return atomic.result()


def _add_rounding(atomic: _Atomic, old: Array, addends: Array, errors: Array) -> None:
    """Charge each addition with rounding at the size of all that is added to its word."""
    _, groups = np.unique(atomic.words, return_inverse=True)
    sizes = np.abs(old) + np.bincount(groups, np.broadcast_to(np.abs(addends), len(groups)))[groups]
    precision = precision_of(old.dtype)
    rounding = 2 * ROUNDING * precision.epsilon * sizes + precision.tiny
    np.add.at(atomic.memory.errors, atomic.words, errors + rounding)
    atomic.memory.is_computed = True


def _dtype(pointer: Pointer) -> np.dtype[Any]:
    return pointer.layout.type.dtype


def _is_used(site: Site) -> bool:
    if site.memo is None:
        users = site.machine.module.users(site.instruction.result_id)
        site.memo = any(user.block for user in users)
    return bool(site.memo)
