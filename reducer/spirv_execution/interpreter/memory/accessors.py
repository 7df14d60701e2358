"""Who has accessed each word, and whether barriers order that before a later access."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spirv_execution.interpreter.lanes import Array, pick
from spirv_execution.interpreter.machine import Machine
from spirv_execution.interpreter.masks import all_of, any_of
from spirv_execution.interpreter.memory.access import Access, Privacy
from spirv_execution.interpreter.ordering import Level, Release

_NEVER = np.iinfo(np.int32).max
_NO_LOWEST, _NO_HIGHEST = np.iinfo(np.int64).max, -1
_TIME_BITS = 32


class Witness(NamedTuple):
    """For each lane, one earlier access to its word."""

    invocation: Array
    time: Array


class Accessors:
    """For each word, who has accessed it in one way since barriers last ordered all of that.

    The lowest and the highest invocation are enough to tell whether there was another than a
    given one, and whether all were in its workgroup. Each is kept in one integer with its time.
    """

    def __init__(self, machine: Machine, words: int, memory_class: int, access: Access) -> None:
        machine.reserve(self, 20 * words)
        self.access = access
        self._machine = machine
        self._memory_class = memory_class
        self._lowest = np.full(words, _NO_LOWEST, np.int64)
        self._highest = np.full(words, _NO_HIGHEST, np.int64)
        self._latest = np.zeros(words, np.int32)
        self._by_lane = machine.batch, np.full(machine.batch.size, -1, np.int32)

    @property
    def _lanes_latest(self) -> Array:
        """When each lane of the batch last made such an access, to any word."""
        batch = self._machine.batch
        if batch is not self._by_lane[0]:
            self._by_lane = batch, np.full(batch.size, -1, np.int32)
        return self._by_lane[1]

    def add(self, lanes: Array, words: Array) -> None:
        """Record that each of `lanes` accessed its word."""
        batch = self._machine.batch
        time = batch.ordering.clock
        if batch.ordering.met and not self.access.draw:
            ordered = words[self._are_ordered(lanes, words, self.access)]
            self._lowest[ordered], self._highest[ordered] = _NO_LOWEST, _NO_HIGHEST
        stamps = batch.invocations[lanes].astype(np.int64) << _TIME_BITS | time
        np.minimum.at(self._lowest, words, stamps)
        np.maximum.at(self._highest, words, stamps)
        self._latest[words] = self._lanes_latest[lanes] = time

    def unordered(self, lanes: Array, words: Array, later: Access) -> Array:
        """For each of `lanes`, whether another invocation's access may be unordered with its."""
        if self.access.draw or later.draw:
            return self._unordered_in_some_order(lanes, words, later)
        own = self._machine.batch.invocations[lanes]
        lowest, highest = self._lowest[words] >> _TIME_BITS, self._highest[words] >> _TIME_BITS
        found: Array = (lowest < own) | (highest > own)
        if self._machine.batch.ordering.met and any_of(found):
            found &= ~self._are_ordered(lanes, words, later)
        return found

    def _unordered_in_some_order(self, lanes: Array, words: Array, later: Access) -> Array:
        """The same, if either access is made by whichever invocation has drawn some ticket."""
        machine, draw = self._machine, self.access.draw or later.draw
        found: Array = self._highest[words] != _NO_HIGHEST
        if self.access.draw == later.draw and draw in machine.batch.drawn:
            own, (lowest, highest) = machine.batch.invocations[lanes], self.witnesses(words)
            is_own = (lowest.invocation == own) & (highest.invocation == own)
            found &= ~is_own | (lowest.time < machine.batch.drawn[draw][lanes])
        if self._are_local(later) and any_of(found):
            found &= ~self._are_ordered(lanes, words, later, for_anyone=True)
        return found

    def in_scope(self, lanes: Array, words: Array, later: Access) -> Array:
        """For each of `lanes`, whether all accesses to its word are atomic with respect to its."""
        machine, level = self._machine, shared_scope(self.access, later)
        if self.access.draw or later.draw:
            is_settled = level is Level.WORKGROUP and self._are_local(later)
            level = level if is_settled else Level.INVOCATION
        if level is Level.INVOCATION or (
            level is Level.SUBGROUP and not machine.has_known_subgroups
        ):
            return np.zeros(len(lanes), np.bool_)
        own = first_of(machine, level, machine.batch.invocations[lanes])
        lowest, highest = (first_of(machine, level, w.invocation) for w in self.witnesses(words))
        return np.asarray((lowest == own) & (highest == own))

    def witnesses(self, words: Array) -> tuple[Witness, Witness]:
        """The first access of the lowest invocation, and the last of the highest."""
        lowest, highest = (
            Witness(stamps[words] >> _TIME_BITS, stamps[words] & _NEVER)
            for stamps in (self._lowest, self._highest)
        )
        return lowest, highest

    def horizons(
        self, level: Level, later: Access, is_lenient: bool = False
    ) -> Iterator[tuple[Array, Array]]:
        """Lanes, with the horizons that their `later` accesses see. Privacy is not looked at."""
        earlier, ordering = self.access, self._machine.batch.ordering
        needs_available = earlier.writes and earlier.level < level
        needs_visible = earlier.writes and later.reads and later.level < level
        release = Release.AVAILABLE if needs_available else Release.PLAIN
        yield from ordering.acquired(self._memory_class, level, release, needs_visible)
        is_enough = is_lenient or not self._machine.has_vulkan_memory_model
        if is_enough and not needs_available and not needs_visible:
            yield from ordering.fenced(self._memory_class, level)

    def _are_local(self, later: Access) -> bool:
        """Whether each is made by the same workgroup in every order of the atomics."""
        proofs = (self._machine.tickets[a.draw] for a in (self.access, later) if a.draw)
        return all(each and each.is_local for each in proofs)

    def _are_ordered(
        self, lanes: Array, words: Array, later: Access, for_anyone: bool = False
    ) -> Array:
        """For each of `lanes`, whether barriers surely order all accesses to its word before it."""
        machine, batch = self._machine, self._machine.batch
        found = np.zeros(len(lanes), np.bool_)
        if max(self.access.privacy, later.privacy) is not Privacy.NON_PRIVATE:
            return found
        latest, highest = self._latest[words], self._highest[words] >> _TIME_BITS
        is_old = (latest < batch.ordering.clock) & (highest != _NO_HIGHEST)
        if not any_of(is_old):
            return found
        lowest = self._lowest[words] >> _TIME_BITS
        for level, met in batch.ordering.met.items():
            if level is Level.SUBGROUP and (for_anyone or not machine.has_known_subgroups):
                continue
            is_before = (latest < met[lanes]) & is_old & ~found
            if not any_of(is_before):
                continue
            first = first_of(machine, level, batch.invocations[lanes])
            is_before &= (lowest >= first) & (first_of(machine, level, highest) == first)
            writer = (highest - batch.invocations[0]) * is_before
            for readers, horizon in self.horizons(level, later):
                if for_anyone:
                    seen = _least(machine, level, horizon * readers)[lanes]
                else:
                    seen = horizon[writer] * pick(readers, lanes)
                    if any_of(are_several := is_before & (lowest != highest)):
                        pending = np.where(self._lanes_latest < horizon, _NEVER, horizon)
                        least = np.minimum(seen, _least(machine, level, pending)[lanes])
                        seen = np.where(are_several, least, seen)
                found |= is_before & (latest < seen)
                if all_of(found):
                    return found
        return found


def shared_scope(a: Access, b: Access) -> Level:
    """The level within which two accesses are atomic with respect to each other."""
    return min(a.level, b.level) if a.is_atomic and b.is_atomic else Level.INVOCATION


def first_of(machine: Machine, level: Level, invocations: Array) -> Array:
    """For each invocation, the first one of its subgroup or workgroup."""
    if level is Level.INVOCATION:
        return invocations
    local = invocations % machine.batch.group_size
    within = local % machine.subgroup_size if level is Level.SUBGROUP else local
    return np.asarray(invocations - within)


def _least(machine: Machine, level: Level, times: Array) -> Array:
    """In each lane, the least time in its subgroup or workgroup."""
    first = first_of(machine, level, np.arange(machine.batch.size))
    least = np.full(machine.batch.size, _NEVER, times.dtype)
    np.minimum.at(least, first, times)
    return least[first]
