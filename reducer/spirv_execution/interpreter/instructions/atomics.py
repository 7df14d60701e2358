"""Atomic operations, and whether their order matters.

They run in the order of their lanes, which is one that a driver may choose. What an atomic returns
is unknown if another invocation may change the word first, unless it is a ticket. What it leaves
in the word is known if all the unordered operations there commute.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from spirv_execution.interpreter.address_marks import as_number
from spirv_execution.interpreter.instructions.atomic_values import Turns
from spirv_execution.interpreter.instructions.pointers import pointer_in
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    floats_from_bits,
    pick,
    signed,
    tidy,
    unknown_where,
    unsigned,
    worse,
)
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.float_sums import FloatSums
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.robust import OutOfBounds
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.memory.updates import Update, in_any
from spirv_execution.interpreter.ordering import CLASSES, RELEASING
from spirv_ir import Instruction, Op
from spirv_ir.opcodes import ATOMICS

# Each with an opcode that stands for those which commute with it.
_COMBINATIONS: dict[int, tuple[np.ufunc, int]] = {
    Op.AtomicIAdd: (np.add, Op.AtomicIAdd),
    Op.AtomicISub: (np.add, Op.AtomicIAdd),
    Op.AtomicIIncrement: (np.add, Op.AtomicIAdd),
    Op.AtomicIDecrement: (np.add, Op.AtomicIAdd),
    Op.AtomicFAddEXT: (np.add, Op.AtomicFAddEXT),
    Op.AtomicFMinEXT: (np.fmin, Op.AtomicFMinEXT),
    Op.AtomicFMaxEXT: (np.fmax, Op.AtomicFMaxEXT),
    Op.AtomicUMin: (np.minimum, Op.AtomicUMin),
    Op.AtomicUMax: (np.maximum, Op.AtomicUMax),
    Op.AtomicSMin: (np.minimum, Op.AtomicSMin),
    Op.AtomicSMax: (np.maximum, Op.AtomicSMax),
    Op.AtomicAnd: (np.bitwise_and, Op.AtomicAnd),
    Op.AtomicOr: (np.bitwise_or, Op.AtomicOr),
    Op.AtomicXor: (np.bitwise_xor, Op.AtomicXor),
}
_SIGNED = (Op.AtomicSMin, Op.AtomicSMax)
_NEGATING = (Op.AtomicISub, Op.AtomicIDecrement)
_UNCHANGED_BY_ZERO = (Op.AtomicIAdd, Op.AtomicUMax, Op.AtomicOr, Op.AtomicXor)


class _Atomic:
    """One execution of an atomic instruction."""

    def __init__(self, site: Site, pointer: Pointer, semantics: Value) -> None:
        machine = site.machine
        assert isinstance(pointer.memory, SharedMemory)
        self.site = site
        self.memory = memory = pointer.memory
        self.at = np.atleast_1d(pointer.offset)
        self.lanes = memory.effective_lanes(site)
        self.words = memory.words(self.at, self.lanes)
        self._dtype = dtype = pointer.layout.type.dtype
        old = as_number(memory.peek(self.at, dtype)).tainted(pointer.taint)
        self.old = floats_from_bits(old.data, old.taint, old.error) if dtype.kind == "f" else old
        if site.memo is None:
            site.memo = _is_used(machine, site.instruction), _observes_atomics(machine)
        self.is_used, observes_atomics = site.memo
        proof = machine.tickets.get(site.position)
        self._draw = proof.draw if proof else 0
        writes = site.instruction.opcode != Op.AtomicLoad
        machine.batch.lose_track(pointer.taint)
        machine.touch(memory.name, self.at, memory.span(dtype), writes=False)
        self._access = memory.record(site, pointer.layout, self.lanes, self.words, writes)
        if writes:
            memory.prepare_update(self.words, dtype)
        if writes and observes_atomics:
            _signal(machine, site.constant(semantics))

    def operand(self, value: Value) -> Lanes:
        """A scalar operand, in each lane that has an effect."""
        return self.memory.as_written(self.site, value[0]).from_lanes(self.lanes)

    def update(self, operation: int, commutes: Array = EVERYWHERE) -> None:
        """Record a change that has been made, and taint the words whose order matters.

        `commutes` tells in which lanes it does so with others of its `operation`.
        """
        machine, memory = self.site.machine, self.memory
        machine.touch(memory.name, self.at, memory.span(self._dtype), writes=True)
        lanes, words = memory.covered(self.lanes, self.words, self._dtype)
        memory.writers[words] = machine.batch.invocations[lanes]
        if memory.updates:
            memory.updates.add(Update(self._access, operation, self._draw), self.lanes, self.words)
            matter = [
                mask & ~commutes if rival.operation == operation else mask
                for rival, mask in self._rivals.items()
                if not self._draw or rival.draw != self._draw
            ]
            self.taint_words(unknown_where(in_any(matter, self.lanes)))

    @property
    def is_contended(self) -> Array:
        return in_any(list(self._rivals.values()), self.lanes)

    def rivals_before(self) -> Array:
        """For each lane, whether an earlier change to its word may come after this one."""
        updates = self.memory.updates
        rivals = updates.rivals(self._access, self.lanes, self.words) if updates else {}
        return in_any(list(rivals.values()), self.lanes)

    def taint_words(self, taint: Array) -> None:
        if taint is not CLEAN and len(self.words):
            numbers, words = self.memory.covered(
                np.arange(len(self.words)), self.words, self._dtype
            )
            np.maximum.at(self.memory.taints, words, pick(taint, numbers))
            self.memory.is_tainted = True

    def result(self, in_turn: Callable[[Turns, Array], Array] | None = None) -> Value:
        """`in_turn` gives each lane's result from its word's old value, where lanes share words."""
        site, updates, old = self.site, self.memory.updates, self.old
        batch = site.machine.batch
        if not self.is_used:
            return [old]
        is_open = np.zeros(batch.size, np.bool_)
        if site.position in site.machine.order_dependent:
            is_open[:] = True
        elif updates:
            if any(not self._draw or rival.draw != self._draw for rival in self._rivals):
                updates.reconsider(site.position)
                is_open[self.lanes] = self.is_contended
            settled = ~is_open[self.lanes]
            updates.observe(site.position, self._access, self.lanes[settled], self.words[settled])
        if in_turn and self._rivals:
            data = np.array(np.broadcast_to(old.data, batch.size))
            data[self.lanes] = in_turn(Turns(self.words), data[self.lanes]).view(data.dtype)
            old = Lanes(data, old.taint, old.error)
            is_open |= data.dtype.kind == "f"  # Its error is not that of the word before them all.
        if self._draw:
            before = batch.drawn.get(self._draw, 0)
            batch.drawn[self._draw] = np.where(batch.active, batch.ordering.tick(), before)
            old = old.tainted(self.memory.peek(self.at, old.data.dtype).taint)
        return [old.tainted(unknown_where(is_open | batch.helpers))]

    @cached_property
    def _rivals(self) -> dict[Update, Array]:
        updates = self.memory.updates
        return updates.rivals(self._access, self.lanes, self.words) if updates else {}


def _atomic(*opcodes: int) -> Callable[[Callable[..., Value]], None]:
    """An entry from an `_Atomic` and the operands that follow the semantics."""

    def register(function: Callable[..., Value]) -> None:
        @instruction(*opcodes)
        def meaning(
            site: Site, target: Value, scope: Value, semantics: Value, *rest: Value
        ) -> Value:
            pointer = pointer_in(site, target)
            if isinstance(pointer.memory, OutOfBounds):
                return pointer.memory.atomic(site, pointer)
            return function(_Atomic(site, pointer, semantics), *rest)

    return register


_atomic(Op.AtomicLoad)(_Atomic.result)


@_atomic(Op.AtomicStore, Op.AtomicExchange)
def _exchange(atomic: _Atomic, value: Value) -> Value:
    site = atomic.site
    memory, old, new = atomic.memory, atomic.old.from_lanes(atomic.lanes), atomic.operand(value)
    earlier = atomic.rivals_before()
    memory.put(site, atomic.lanes, atomic.words, memory.as_written(site, value[0]))
    # Exchanges commute if they all write the same bits.
    left = unsigned(memory.peek(atomic.at, new.data.dtype).from_lanes(atomic.lanes).data)
    is_same = (unsigned(new.data) == left) & (~earlier | (unsigned(old.data) == left))
    is_exact = (new.error == 0) & (~earlier | (old.error == 0))
    atomic.update(Op.AtomicExchange, is_same & is_exact)
    atomic.taint_words(worse(tidy(new.taint), unknown_where(earlier & (old.taint != 0))))
    if not site.instruction.result_id:
        return []
    return atomic.result(lambda turns, first: turns.exchanged(first, new.data))


@_atomic(Op.AtomicCompareExchange)
def _compare_exchange(atomic: _Atomic, unequal: Value, *operands: Value) -> Value:
    new, comparator = map(atomic.operand, operands)
    memory, old = atomic.memory, atomic.old.from_lanes(atomic.lanes)
    results, left, rounds = Turns(atomic.words).compared(old.data, new.data, comparator.data)
    atomic.site.machine.spend(rounds)
    memory.view(left.dtype)[atomic.words * memory.word_size // left.itemsize] = left
    atomic.taint_words(tidy(worse(comparator.taint, new.taint * (results == comparator.data))))
    atomic.update(Op.AtomicCompareExchange, commutes=~EVERYWHERE)
    return atomic.result(lambda turns, first: results)


@_atomic(*_COMBINATIONS)
def _combine(atomic: _Atomic, *value: Value) -> Value:
    dtype, opcode = atomic.site.type.dtype, atomic.site.instruction.opcode
    memory, (operation, kind) = atomic.memory, _COMBINATIONS[opcode]
    operand = atomic.operand(value[0]) if value else Lanes(np.ones(1, dtype))
    if kind in _UNCHANGED_BY_ZERO and not operand.data.any() and not operand.taint.any():
        return atomic.result()
    held, data = memory.view(dtype), -operand.data if opcode in _NEGATING else operand.data
    at = atomic.words * memory.word_size // dtype.itemsize
    if opcode in _SIGNED:
        held, data = signed(held), signed(data)
    operation.at(held, at, data)
    if dtype.kind == "f":
        _widen_errors(atomic, operand, held[at])
    atomic.taint_words(tidy(operand.taint))
    atomic.update(kind)
    return atomic.result(lambda turns, old: turns.combined(operation, old.view(data.dtype), data))


def _widen_errors(atomic: _Atomic, operand: Lanes, new: Array) -> None:
    """Bound the floats that a sum, a minimum or a maximum has left in each lane's word."""
    memory, old = atomic.memory, atomic.old.from_lanes(atomic.lanes)
    memory.floats.forget(atomic.words)
    memory.errors[atomic.words], memory.is_computed = old.error, True
    if atomic.site.instruction.opcode != Op.AtomicFAddEXT:
        np.maximum.at(memory.errors, atomic.words, operand.error)
        return
    memory.sums = memory.sums or FloatSums(atomic.site.machine, len(memory.errors))
    words, growth = memory.sums.add(atomic.words, old, operand, new)
    memory.errors[words] += growth


def _signal(machine: Machine, semantics: int) -> None:
    """Note what an atomic write may release to those who read it: by itself, or after a fence."""
    ordering = machine.batch.ordering
    released = dict(ordering.last_release)
    if semantics & RELEASING:
        released |= dict.fromkeys((each for each in CLASSES if semantics & each), ordering.tick())
    for memory_class, time in released.items():
        machine.signalled[memory_class] = max(time, machine.signalled.get(memory_class, 0))


def _is_used(machine: Machine, atomic: Instruction) -> bool:
    return bool(atomic.result_id) and any(u.block for u in machine.module.users(atomic.result_id))


def _observes_atomics(machine: Machine) -> bool:
    """Only a shader that uses an atomic's result can know that it has synchronised through one."""
    return any(i.opcode in ATOMICS and _is_used(machine, i) for i in machine.positions)
