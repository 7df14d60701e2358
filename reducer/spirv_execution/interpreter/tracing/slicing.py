"""Dynamic slices: walking a run's events backwards, from one value to all that it depends on."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from spirv_execution.interpreter.machine import Machine, Site, Touch
from spirv_execution.interpreter.tracing.recorder import Event
from spirv_ir import Function, Op
from spirv_ir.grammar import op_name

_SHARED = -1  # stands for any invocation, in memory that they share
_ACROSS_QUAD = ("OpDPd", "OpFwidth")


class Slice(NamedTuple):
    """What one scalar of an output depends on, through data, memory and control."""

    positions: frozenset[int]
    """Those of the instructions inside functions, without labels and merge instructions."""
    inputs: frozenset[tuple[str, int]]
    """The name and scalar index of what it reads from buffers, images and push constants."""
    invocation: int | None
    """The number of the invocation that wrote it, or None if none did."""
    invocation_name: str


class Walk:
    """What the events passed so far need from earlier ones. Each need is a set of invocations."""

    def __init__(self, machine: Machine) -> None:
        self.positions: set[int] = set()
        self.addresses: dict[int | str, dict[int, set[int]]] = defaultdict(dict)
        self._machine = machine
        self._values: dict[int, set[int]] = defaultdict(set)
        self._edges: dict[int, list[tuple[Site, set[int]]]] = defaultdict(list)
        """By block: its phis, which need the branch that led there."""
        self._branches: dict[int, set[int]] = defaultdict(set)
        """By block: its branch decided whether a needed instruction ran."""
        self._entered: dict[int, set[int]] = defaultdict(set)
        """By function: the call is needed, since something in it is."""
        self._returns: dict[int, set[int]] = defaultdict(set)
        self._calls: list[Site] = []
        self._controllers = cache(_controllers)

    def need_address(self, memory: int | str, place: int, invocation: int) -> None:
        owner = _SHARED if isinstance(memory, str) else invocation
        self.addresses[memory].setdefault(place, set()).add(owner)

    def visit(self, event: Event) -> None:
        if isinstance(event.what, Function):
            self._visit_entry(event, event.what)
        elif event.what.instruction is event.what.instruction.home.terminator:
            self._visit_terminator(event, event.what)
        else:
            self._visit_instruction(event, event.what)

    def _visit_instruction(self, event: Event, site: Site) -> None:
        instruction = site.instruction
        needing = _take(self._values.get(instruction.result_id), event)
        if instruction.opcode == Op.FunctionCall:  # Its event follows those of the callee.
            self._calls.append(site)
            self._returns[instruction.operands[0]] |= needing
            return
        for touch in event.touches:
            if touch.writes and self.addresses.get(touch.memory):
                needing |= self._overwritten(event, touch)
        if not needing:
            return
        if instruction.opcode == Op.Phi:
            self._edges[instruction.home.id].append((site, needing))
        for touch in event.touches:
            if not touch.writes:
                self._read(event, touch, needing)
        self._include(site, needing, site.operand_ids, self._sources(site, needing))

    def _visit_terminator(self, event: Event, site: Site) -> None:
        instruction, block = site.instruction, site.instruction.home
        needing = _take(self._branches.get(block.id), event)
        if instruction.opcode == Op.ReturnValue:
            needing |= _take(self._returns.get(block.function.id), event)
        phis = self._edges.get(event.target, [])
        for phi, waiting in phis:
            if came := _take(waiting, event):
                operands = phi.instruction.operands
                self._values[operands[2 * operands[1::2].index(block.id)]] |= came
                needing |= came
        phis[:] = [pair for pair in phis if pair[1]]
        if needing:
            operands = () if instruction.opcode == Op.Branch else instruction.operands[:1]
            self._include(site, needing, operands, needing)

    def _visit_entry(self, event: Event, function: Function) -> None:
        needing = _take(self._entered.get(function.id), event)
        for block in function.blocks:
            _take(self._branches.get(block.id), event)
        if not self._calls or self._calls[-1].instruction.operands[0] != function.id:
            return  # It is the entry point, or no invocation came back from the call.
        call = self._calls.pop()
        for parameter, argument in zip(function.parameters, call.operand_ids, strict=True):
            if wanting := _take(self._values.get(parameter.result_id), event):
                self.positions.add(self._machine.positions[parameter])
                self._values[argument] |= wanting
        if needing:
            self._include(call, needing, (), needing)

    def _include(
        self, site: Site, needing: set[int], ids: Iterable[int], sources: set[int]
    ) -> None:
        block = site.instruction.home
        self.positions.add(site.position)
        self._entered[block.function.id] |= needing
        for label in self._controllers(block.function)[block.id]:
            self._branches[label] |= needing
        for operand in ids:
            self._values[operand] |= sources

    def _sources(self, site: Site, needing: set[int]) -> set[int]:
        """The invocations whose operands an instruction reads."""
        name, size = op_name(site.instruction.opcode), self._machine.batch.group_size
        if not name.startswith((*_ACROSS_QUAD, "OpGroupNonUniform")):
            return needing
        size = 4 if size == 1 else size
        return {
            n for first in {n // size * size for n in needing} for n in range(first, first + size)
        }

    def _overwritten(self, event: Event, touch: Touch) -> set[int]:
        """The invocations that wrote a needed address, which is then no longer needed."""
        wanted, writers = self.addresses[touch.memory], set()
        base = np.broadcast_to(touch.base, len(event.mask))
        is_uniform = np.size(touch.base) == 1
        places = range(base[0], base[0] + touch.length) if is_uniform else list(wanted)
        for place in places:
            if owners := wanted.get(place):
                hit = event._replace(
                    mask=event.mask & (base <= place) & (place < base + touch.length)
                )
                if _SHARED not in owners:
                    writers |= _take(owners, hit)
                elif hit.mask.any():
                    writers.update((np.flatnonzero(hit.mask) + event.first).tolist())
                    owners.clear()
                if not owners:
                    del wanted[place]
        return writers

    def _read(self, event: Event, touch: Touch, needing: set[int]) -> None:
        base = np.atleast_1d(touch.base)
        for invocation in needing:
            start = int(base[(invocation - event.first) % len(base)])
            for place in range(start, start + touch.length):
                self.need_address(touch.memory, place, invocation)


def _take(needs: set[int] | None, event: Event) -> set[int]:
    """Remove from `needs` the invocations that took part in an event, and return them."""
    if not needs:
        return set()
    first, mask = event.first, event.mask
    taken = {n for n in needs if 0 <= n - first < len(mask) and mask[n - first]}
    needs -= taken
    return taken


def _controllers(function: Function) -> dict[int, set[int]]:
    """For each block, the blocks whose branches decide directly whether it runs."""
    tree, found = function.flow.post_dominators, defaultdict(set)
    for block in function.blocks:
        if len(set(block.successors)) > 1:
            for label in block.successors:
                while label in tree and label != tree.parents.get(block.id):
                    found[label].add(block.id)
                    label = tree.parents.get(label, 0)
    return found
