"""Showing that a shader's outputs are the same in every order of an atomic.

If invocations apply the very same operation to a word, they get the same set of results in every
order. These are *tickets*, and the order only decides who draws which. The outputs stay the same
if what an invocation does with a ticket depends on the ticket alone, and not on who it is.

That is shown here for all runs at once, by following what each value depends on.
"""

from collections.abc import Iterator, Mapping
from enum import IntFlag
from functools import reduce
from math import prod
from operator import or_
from typing import NamedTuple

from spirv_execution.interface.plan import COMPUTE
from spirv_execution.interface.planning import Planned
from spirv_ir import Block, Function, Instruction, Module, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import BuiltIn, Decoration, StorageClass
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import ACCESS_CHAINS, ATOMICS

_MOST_WORK = 2_000_000
"""In instructions and facts that are visited."""
_OWN_STORAGE = (StorageClass.Function, StorageClass.Private, StorageClass.Input)
_SAME_FOR_ALL = (BuiltIn.NumWorkgroups, BuiltIn.WorkgroupSize, BuiltIn.SubgroupSize)
_COLLECTIVE = ("OpGroup", "OpSubgroup", "OpControlBarrier", "OpMemoryBarrier")
_DERIVED = ACCESS_CHAINS | {Op.CopyObject}


class Tickets(NamedTuple):
    """A proof, which holds if the run finds no other atomic or access in the way."""

    positions: tuple[int, ...]
    """Those of the atomics that draw the tickets."""
    is_local: bool
    """Whether all who draw from one word are in one workgroup."""
    accesses: frozenset[int]
    """The positions of the accesses to shared memory that a ticket decides."""
    unknown_writes: frozenset[int]
    """The positions of the writes whose values depend on who has drawn which ticket."""

    @property
    def draw(self) -> int:
        return self.positions[0]


class _On(IntFlag):
    """What a value depends on."""

    NOTHING = 0
    TICKET = 1
    """The invocation's last ticket."""
    INVOCATION = 2
    PATH = 4
    """What has run since that ticket. It may differ at the next draw."""
    ORDER = TICKET | INVOCATION


class _Fact(NamedTuple):
    on: _On
    control: _On = _On.NOTHING
    """For a variable, what decided that its store ran. That counts once two stores meet."""
    store: tuple[Instruction, ...] = ()
    """The one store that it can come from, after the calls that lead to that."""

    def join(self, other: "_Fact") -> "_Fact":
        control = self.control | other.control
        if self.store == other.store:
            return _Fact(self.on | other.on, control, self.store)
        return _Fact(self.on | other.on | control, control)


class _Place(NamedTuple):
    calls: tuple[Instruction, ...]
    block: Block
    start: int
    has_drawn: bool


Facts = dict[int, _Fact]
"""By id: a value, the last branch of a block, or if negative the contents of a variable."""

_FIXED = _Fact(_On.NOTHING)
_BARRIER = -(1 << 32)
"""The key of a fact that is there if a barrier may have run since the last draw."""


class _NoProofError(Exception):
    pass


def prove_tickets(
    planned: Planned, positions: Mapping[Instruction, int], position: int
) -> Tickets | None:
    """A proof for the atomic at `position`, if one is found."""
    module, atomic = planned.module, list(positions)[position]
    is_integer = module[atomic.type_id].opcode == Op.TypeInt
    if planned.plan.stage != COMPUTE or atomic.opcode == Op.AtomicLoad or not is_integer:
        return None
    draws = [i for i in atomic.home.function.walk() if i is atomic or _is_twin(module, i, atomic)]
    is_local = prod(planned.plan.workgroups) == 1 or all(
        _storage(module, each.operands[0]) == StorageClass.Workgroup for each in draws
    )
    analysis = _Analysis(module, draws, is_local)
    try:
        analysis.run(module.function(planned.interface.entry_point.operands[1]))
    except _NoProofError:
        return None
    accesses = frozenset(positions[i] for (_, i), on in analysis.accesses.items() if on)
    # A function that is called with and without a ticket would look like one invocation's doing.
    if any(positions[i] in accesses for (_, i), on in analysis.accesses.items() if not on):
        return None
    unknown = frozenset(map(positions.__getitem__, analysis.unknown_writes))
    return Tickets(tuple(map(positions.__getitem__, draws)), is_local, accesses, unknown)


def _is_twin(module: Module, a: Instruction, b: Instruction) -> bool:
    """Whether two atomics are the same operation and go on alike, as in the head of a `for`."""

    def sequel(atomic: Instruction) -> Iterator[tuple[int, ...]]:
        block = atomic.home
        rest = block.instructions[block.instructions.index(atomic) + 1 :]
        for each in rest:
            ids = (-1 if n == atomic.result_id else n for n in each.operand_ids)
            literals = (n for n in each.operands if n not in each.operand_ids)
            yield each.opcode, each.result_id, *ids, *literals
        for label in block.successors:
            for phi in module.block(label).phis:
                value = _incoming(phi, block)
                yield (-1 if value == atomic.result_id else value,)

    is_alike = a.opcode == b.opcode and a.operands[1:] == b.operands[1:]
    return is_alike and list(sequel(a)) == list(sequel(b))


class _Analysis:
    """A data-flow analysis, with calls inlined, and with the code after a draw kept apart."""

    def __init__(self, module: Module, draws: list[Instruction], is_local: bool) -> None:
        self.accesses: dict[tuple[tuple[Instruction, ...], Instruction], bool] = {}
        """For each access to shared memory in each call, whether a ticket decides it."""
        self.unknown_writes: set[Instruction] = set()
        self._module = module
        self._draws = draws
        self._is_local = is_local
        self._draw_calls: tuple[Instruction, ...] | None = None
        self._controllers: dict[Function, dict[int, list[int]]] = {}
        self._facts: dict[_Place, Facts] = {}
        self._pending: dict[_Place, None] = {}

    def run(self, entry_point: Function) -> None:
        self._arrive(_Place((), entry_point.entry, 0, False), {})
        work = 0
        while self._pending:
            place = next(iter(self._pending))
            del self._pending[place]
            facts = dict(self._facts[place])
            work += len(facts) + len(place.block.instructions)
            if work > _MOST_WORK:
                raise _NoProofError
            self._run_from(place, facts)

    def _arrive(self, place: _Place, facts: Facts) -> None:
        old = self._facts.get(place)
        if old is not None:
            keys = [key for key in old.keys() | facts.keys() if old.get(key) != facts.get(key)]
            facts = old | {key: old.get(key, _FIXED).join(facts.get(key, _FIXED)) for key in keys}
        if facts != old:
            self._facts[place], self._pending[place] = facts, None

    def _run_from(self, place: _Place, facts: Facts) -> None:
        calls, block, start, has_drawn = place
        control = self._control(place, facts)
        for index, each in enumerate(block.instructions[start:-1], start):
            if each.opcode == Op.FunctionCall:
                callee = self._module.function(each.operands[0])
                for parameter, argument in zip(callee.parameters, each.operands[1:], strict=True):
                    facts[parameter.result_id] = _Fact(self._on(facts, argument))
                if each in calls:
                    raise _NoProofError
                self._arrive(_Place((*calls, each), callee.entry, 0, has_drawn), facts)
                return
            if each.opcode != Op.Phi:
                on = self._run(each, calls, facts, control)
                if each in self._draws:
                    self._arrive(
                        _Place(calls, block, index + 1, True), self._draw(each, calls, facts)
                    )
                    return
                if each.result_id:
                    facts[each.result_id] = _Fact(on)
        self._leave(place, facts, control)

    def _leave(self, place: _Place, facts: Facts, control: _On) -> None:
        calls, block, _, has_drawn = place
        last = block.terminator
        if last.opcode in (Op.BranchConditional, Op.Switch):
            on = self._on(facts, last.operands[0])
            if on & _On.ORDER == _On.ORDER:
                raise _NoProofError
            if on & _On.INVOCATION and self._decides_a_draw(place):
                # Whether the last ticket stays the last one now depends on who has drawn it.
                facts = {key: _outdated(fact, _On.TICKET) for key, fact in facts.items()}
            facts[block.id] = _Fact(on)
            control |= on
        for label in block.successors:
            target = self._module.block(label)
            phis = {
                phi.result_id: _Fact(self._on(facts, _incoming(phi, block)) | control)
                for phi in target.phis
            }
            self._arrive(_Place(calls, target, 0, has_drawn), facts | phis)
        if calls and last.opcode in (Op.Return, Op.ReturnValue):
            call, on = calls[-1], self._on(facts, *last.operands)
            facts[call.result_id] = _Fact(on, control, (last,))
            after = call.home.instructions.index(call) + 1
            self._arrive(_Place(calls[:-1], call.home, after, has_drawn), facts)

    def _draw(self, atomic: Instruction, calls: tuple[Instruction, ...], facts: Facts) -> Facts:
        """The facts after a draw. What was true of the last ticket is now the invocation's own."""
        if self._draw_calls is None:
            self._draw_calls = calls
        is_same = not any(self._on(facts, operand) for operand in atomic.operand_ids[1:])
        if calls != self._draw_calls or not is_same or _BARRIER in facts:
            raise _NoProofError
        after = {
            key: _outdated(fact, _On.TICKET | _On.PATH)
            for key, fact in facts.items()
            if key < 0 or self._module[key].opcode != Op.Label
        }
        # The branches that led here chose who draws, and that is the same in every order.
        for label in self._labels(calls, atomic.home):
            after[label] = _Fact(facts.get(label, _FIXED).on & _On.TICKET)
        return after | {atomic.result_id: _Fact(_On.TICKET)}

    def _run(
        self, instruction: Instruction, calls: tuple[Instruction, ...], facts: Facts, control: _On
    ) -> _On:
        """Apply an instruction's effects. Returns what its result depends on."""
        opcode, ids = instruction.opcode, instruction.operand_ids
        on = self._on(facts, *ids)

        def read(pointer: int) -> _On:
            address = self._on(facts, pointer)
            if (variable := self._variable(calls, pointer)) is not None:
                return address | facts.get(-variable, _FIXED).on | self._initial(variable)
            self._access(calls, instruction, address | control)
            return address

        def write(pointer: int, value: _On) -> None:
            address = self._on(facts, pointer)
            if (variable := self._variable(calls, pointer)) is None:
                self._write(calls, instruction, address | control, value)
            elif self._module[pointer].opcode == Op.Variable:
                facts[-variable] = _Fact(value, control, (*calls, instruction))
            else:
                old = facts.get(-variable, _FIXED)
                facts[-variable] = _Fact(old.on | value | address | control, old.control | control)

        if opcode == Op.Variable:
            facts[-instruction.result_id] = _Fact(self._on(facts, *ids), control, (instruction,))
        elif opcode == Op.Load:
            return read(ids[0])
        elif opcode in (Op.Store, Op.CopyMemory):
            write(ids[0], self._on(facts, ids[1]) if opcode == Op.Store else read(ids[1]))
        elif opcode == Op.ImageRead:
            self._access(calls, instruction, on | control)
        elif opcode == Op.ImageWrite:
            address = self._on(facts, *ids[:2], *ids[3:])
            self._write(calls, instruction, address | control, self._on(facts, ids[2]))
        elif opcode in ATOMICS:
            write(ids[0], self._on(facts, *ids[1:]))
            return on | _On.INVOCATION
        elif opcode in (Op.CooperativeMatrixLoadKHR, Op.CooperativeMatrixStoreKHR):
            raise _NoProofError
        elif op_name(opcode).startswith(_COLLECTIVE):
            if (on | control) & _On.TICKET:
                raise _NoProofError
            if opcode == Op.ControlBarrier and control & _On.PATH:
                facts[_BARRIER] = _FIXED
            return _On.INVOCATION
        elif opcode == Op.ExtInst:
            for pointer in (n for n in ids[1:] if _storage(self._module, n) is not None):
                write(pointer, on | read(pointer))
        return on

    def _access(self, calls: tuple[Instruction, ...], instruction: Instruction, on: _On) -> None:
        key = calls, instruction
        self.accesses[key] = self.accesses.get(key, False) or bool(on & _On.TICKET)

    def _write(
        self, calls: tuple[Instruction, ...], instruction: Instruction, where: _On, value: _On
    ) -> None:
        """`where` covers the address, and whether the write runs."""
        if where & _On.ORDER == _On.ORDER:
            raise _NoProofError
        self._access(calls, instruction, where)
        if (where | value) & _On.ORDER == _On.ORDER:
            self.unknown_writes.add(instruction)

    def _on(self, facts: Facts, *ids: int) -> _On:
        on = reduce(or_, (facts.get(each, _FIXED).on for each in ids), _On.NOTHING)
        variables = (i for i in map(self._module.__getitem__, ids) if i.opcode == Op.Variable)
        if not self._is_local and any(i.operands[0] == StorageClass.Workgroup for i in variables):
            return on | _On.INVOCATION
        return on

    def _initial(self, variable: int) -> _On:
        if self._module[variable].operands[0] != StorageClass.Input:
            return _On.NOTHING
        (kind,) = decoration(self._module, variable, Decoration.BuiltIn) or (None,)
        is_same = kind in _SAME_FOR_ALL or (self._is_local and kind == BuiltIn.WorkgroupId)
        return _On.NOTHING if is_same else _On.INVOCATION

    def _variable(self, calls: tuple[Instruction, ...], pointer: int) -> int | None:
        """The variable that a pointer leads into, if each invocation has its own."""
        if _storage(self._module, pointer) not in _OWN_STORAGE:
            return None
        source = self._module[pointer]
        while source.opcode != Op.Variable:
            if source.opcode in _DERIVED:
                source = self._module[source.operands[0]]
            elif source.opcode == Op.FunctionParameter:
                *outer, call = calls
                number = list(self._module.function(call.operands[0]).parameters).index(source)
                source, calls = self._module[call.operands[1 + number]], tuple(outer)
            else:
                raise _NoProofError
        return source.result_id

    def _control(self, place: _Place, facts: Facts) -> _On:
        """What decides whether the code at a place runs."""
        labels = self._labels(place.calls, place.block)
        on = _On.PATH if place.has_drawn else _On.NOTHING
        return reduce(or_, (facts.get(label, _FIXED).on for label in labels), on)

    def _labels(self, calls: tuple[Instruction, ...], block: Block) -> Iterator[int]:
        """The blocks whose branches decide whether a block runs, in its function or a caller."""
        for each in (*(call.home for call in calls), block):
            if each.function not in self._controllers:
                self._controllers[each.function] = _controllers(each.function)
            yield from self._controllers[each.function][each.id]

    def _decides_a_draw(self, place: _Place) -> bool:
        calls = self._draw_calls or ()
        return place.has_drawn and any(
            place.block.id in self._labels(calls, draw.home) for draw in self._draws
        )


def _outdated(fact: _Fact, bits: _On) -> _Fact:
    def own(on: _On) -> _On:
        return on | _On.INVOCATION if on & bits else on

    return _Fact(own(fact.on), own(fact.control), fact.store)


def _controllers(function: Function) -> dict[int, list[int]]:
    """For each block, those that it is control dependent on, directly or not."""
    successors = {block.id: set(block.successors) for block in function.blocks}
    found: dict[int, list[int]] = {label: [] for label in successors}
    flow = function.flow
    for label, targets in successors.items():
        pending, seen = list(targets) if len(targets) > 1 else [], set()
        while pending:
            each = pending.pop()
            if each not in seen and (each == label or not flow.post_dominates(each, label)):
                seen.add(each)
                found[each].append(label)
                pending += successors[each]
    return found


def _incoming(phi: Instruction, block: Block) -> int:
    value: int = phi.operands[::2][phi.operands[1::2].index(block.id)]
    return value


def _storage(module: Module, value: int) -> int | None:
    """The storage class of a pointer, or None for another value."""
    declaration = module.get(module[value].type_id)
    return declaration.operands[0] if declaration and declaration.opcode == Op.TypePointer else None
