"""The output variables that the invocations of a patch, or of a mesh workgroup, share.

Any control barrier of the whole group orders accesses to them. Between two barriers, invocations
may all store one value to a word. Any other conflict leaves the word, or what was read, unknown.
"""

import numpy as np

from spirv_execution.interpreter.lanes import (
    EVERYWHERE,
    UNKNOWN,
    Array,
    Lanes,
    Value,
    pick,
    unknown_where,
    unsigned,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.races import RestartError
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.ordering import Level
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.types import PACKED_SIZE, Layout


class _Accessors:
    """For each word, the lowest and the highest lane to access it since the last barrier."""

    def __init__(self, words: int) -> None:
        self._barrier = np.full(words, -1)
        self._lowest, self._highest = np.zeros((2, words), np.intp)

    def add(self, lanes: Array, words: Array, barrier: Array) -> None:
        is_stale = self._barrier[words] != barrier
        self._lowest[words[is_stale]] = self._highest[words[is_stale]] = lanes[is_stale]
        self._barrier[words] = barrier
        np.minimum.at(self._lowest, words, lanes)
        np.maximum.at(self._highest, words, lanes)

    def has_other(self, lanes: Array, words: Array, barrier: Array) -> Array:
        is_other = (self._lowest[words] != lanes) | (self._highest[words] != lanes)
        return np.asarray(is_other & (self._barrier[words] == barrier))


class GroupOutput(SharedMemory):
    def __init__(self, site: Site, size: int) -> None:
        name = f"the output variable %{site.instruction.result_id}"
        super().__init__(site.machine, name, bytes(size), PACKED_SIZE, None)
        self.taints[:], self.is_tainted = site.undefined(Rule.UNINITIALISED), True
        self._stores = _Accessors(len(self.taints))
        self._loads: dict[int, _Accessors] = {}
        """By the position of each load that is taken to be in no conflict."""

    def read(self, site: Site, at: Array, layout: Layout, taint: Array) -> Lanes:
        scalar, machine = super().read(site, at, layout, taint), site.machine
        if site.position in machine.order_dependent:  # Some store may come before it, or not.
            return Lanes(scalar.data, unknown_where(EVERYWHERE))
        if machine.batch.is_probing:
            return scalar
        lanes = self.effective_lanes(site)
        access = lanes, self.words(at, lanes), _last_barrier(site, lanes)
        if site.position not in self._loads:
            self._loads[site.position] = _Accessors(len(self.taints))
        self._loads[site.position].add(*access)
        is_open = np.zeros(machine.batch.size, np.bool_)
        is_open[lanes] = self._stores.has_other(*access)
        return scalar.tainted(unknown_where(is_open))

    def write(self, site: Site, at: Array, scalar: Lanes, layout: Layout) -> None:
        lanes = self.effective_lanes(site)
        words = self.words(at, lanes)
        access = lanes, words, _last_barrier(site, lanes)
        if early := {n for n, loads in self._loads.items() if loads.has_other(*access).any()}:
            site.machine.order_dependent |= early
            raise RestartError
        stored = self.view(unsigned(scalar.data).dtype)
        places = words * PACKED_SIZE // stored.itemsize
        own, is_rival = pick(unsigned(scalar.data), lanes), self._stores.has_other(*access)
        taints = np.where(is_rival, np.maximum(self.taints[words], stored[places] != own), 0)
        errors = np.where(is_rival, self.errors[words], 0)
        super().write(site, at, scalar, layout)
        self._stores.add(*access)
        taints = np.maximum(taints, UNKNOWN * (stored[places] != own))
        np.maximum.at(self.taints, words, np.maximum(taints, pick(scalar.taint, lanes)))
        np.maximum.at(self.errors, words, np.maximum(errors, pick(scalar.error, lanes)))


def group_output(site: Site, *initializer: Value) -> Pointer:
    """The pointer to a new variable, with a copy for each group of the batch."""
    types, batch = site.machine.types, site.machine.batch
    held = types.pointee(site.instruction.result_id)
    size, groups = PACKED_SIZE * held.count, batch.size // batch.group_size
    memory, layout = (
        GroupOutput(site, size * groups),
        types.packed(held, PACKED_SIZE, site.is_relaxed),
    )
    for value in initializer:
        for number, scalar in enumerate(value):
            words = np.arange(groups) * held.count + number
            memory.put(site, np.arange(groups) * batch.group_size, words, scalar)
    return Pointer(memory, layout, np.arange(batch.size) // batch.group_size * size)


def _last_barrier(site: Site, lanes: Array) -> Array:
    met = site.machine.batch.ordering.met.get(Level.WORKGROUP)
    return np.zeros(len(lanes), np.intp) if met is None else met[lanes]
