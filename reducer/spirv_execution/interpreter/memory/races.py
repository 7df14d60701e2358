"""Finding accesses to the same word by invocations that no barrier orders."""

from enum import Enum

import numpy as np

from spirv_execution.interpreter.lanes import CLEAN, Array, pick
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.rules import BrokenRuleError, Cause, Rule

_NOBODY = np.iinfo(np.int32).max


class Access(Enum):
    READ = "read"
    WRITE = "written"
    ATOMIC_READ = "read atomically"
    ATOMIC_WRITE = "written atomically"


_CONFLICTS = {
    Access.READ: (Access.WRITE, Access.ATOMIC_WRITE),
    Access.WRITE: tuple(Access),
    Access.ATOMIC_READ: (Access.WRITE,),
    Access.ATOMIC_WRITE: (Access.READ, Access.WRITE),
}


class Accessors:
    """For each word, who has accessed it in one way since the last barrier that ordered that.

    The lowest and the highest invocation are enough to tell whether there was another than a
    given one, and whether all were in its workgroup.
    """

    def __init__(self, machine: Machine, words: int, memory_class: int | None) -> None:
        """Writes need a barrier for their `memory_class`. Any barrier orders reads: give None."""
        machine.reserve(self, 12 * words)
        self._machine = machine
        self._memory_class = memory_class
        self._lowest = np.full(words, _NOBODY, np.int32)
        self._highest = np.full(words, -1, np.int32)
        self._barriers = np.zeros(words, np.int32)

    def add(self, lanes: Array, words: Array) -> Array:
        """Record that each of `lanes` accessed its word. Returns the words that start afresh."""
        batch = self._machine.batch
        ordered: Array = words[self._is_before_barrier(lanes, words)]
        self._lowest[ordered], self._highest[ordered] = _NOBODY, -1
        np.minimum.at(self._lowest, words, batch.invocations[lanes])
        np.maximum.at(self._highest, words, batch.invocations[lanes])
        self._barriers[words] = batch.barriers[lanes]
        return ordered

    def rivals(self, lanes: Array, words: Array) -> Array:
        """For each of `lanes`, another invocation whose access is unordered with it, or -1."""
        own = self._machine.batch.invocations[lanes]
        lowest, highest = self._lowest[words], self._highest[words]
        rivals = np.where(lowest < own, lowest, np.where(highest > own, highest, -1))
        return np.where(self._is_before_barrier(lanes, words), -1, rivals)

    def _is_before_barrier(self, lanes: Array, words: Array) -> Array:
        batch = self._machine.batch
        passed = batch.barriers
        if self._memory_class is not None:
            passed = batch.published.get(self._memory_class, CLEAN)
        is_earlier: Array = self._barriers[words] < pick(passed, lanes)
        if is_earlier.any():
            group = batch.invocations[lanes] // batch.group_size
            is_earlier &= self._lowest[words] // batch.group_size == group
            is_earlier &= self._highest[words] // batch.group_size == group
        return is_earlier


class RaceError(BrokenRuleError):
    """Its `detail` is to be followed by the name of the `rival` invocation."""

    rival: int


class History:
    """The accesses to one memory."""

    def __init__(self, machine: Machine, name: str, words: int, memory_class: int) -> None:
        self._machine = machine
        self._name = name
        self._words = words
        self._memory_class = memory_class
        self._accessors: dict[Access, Accessors] = {}

    def __getitem__(self, access: Access) -> Accessors:
        if access not in self._accessors:
            self._accessors[access] = self.new(access in (Access.WRITE, Access.ATOMIC_WRITE))
        return self._accessors[access]

    def new(self, writes: bool) -> Accessors:
        return Accessors(self._machine, self._words, self._memory_class if writes else None)

    def record(self, site: Site, access: Access, lanes: Array, words: Array) -> Array:
        """Add accesses, ending the run if they race. Returns the words that start afresh."""
        afresh = self[access].add(lanes, words)
        for earlier in _CONFLICTS[access]:
            if earlier in self._accessors:
                rivals = self._accessors[earlier].rivals(lanes, words)
                if (racing := np.flatnonzero(rivals >= 0)).size:
                    invocation = self._machine.batch.invocations[lanes[racing[0]]]
                    detail = f"the same word of {self._name} is {earlier.value} by"
                    error = RaceError(Cause(Rule.DATA_RACE, site.position), invocation, detail)
                    error.rival = int(rivals[racing[0]])
                    raise error
        return afresh
