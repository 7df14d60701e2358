"""What the barriers that a batch has passed put in order.

A clock ticks at each barrier, and accesses are stamped with it. A lane's *horizon* is the time
before which all its accesses are ordered.
"""

from collections.abc import Iterator
from enum import Enum, IntEnum, auto

import numpy as np

from spirv_execution.interpreter.lanes import EVERYWHERE, Array
from spirv_execution.interpreter.masks import any_of
from spirv_ir.enums import MemorySemantics, Scope

CLASSES = (
    MemorySemantics.UniformMemory,
    MemorySemantics.WorkgroupMemory,
    MemorySemantics.ImageMemory,
)
_BOTH_WAYS = MemorySemantics.AcquireRelease | MemorySemantics.SequentiallyConsistent
RELEASING = MemorySemantics.Release | _BOTH_WAYS
_ACQUIRING = MemorySemantics.Acquire | _BOTH_WAYS


class Level(IntEnum):
    """The scopes that differ within one dispatch, from the narrowest."""

    INVOCATION = 0
    SUBGROUP = 1
    WORKGROUP = 2
    DEVICE = 3


_LEVELS = (Level.WORKGROUP, Level.SUBGROUP)
"""Those at which control barriers wait."""


def level_of(scope: int) -> Level:
    levels: dict[int, Level] = {
        Scope.Invocation: Level.INVOCATION,
        Scope.Subgroup: Level.SUBGROUP,
        Scope.Workgroup: Level.WORKGROUP,
    }
    return levels.get(scope, Level.DEVICE)


class Release(Enum):
    PLAIN = auto()
    AVAILABLE = auto()
    """With MakeAvailable."""
    FULL = auto()
    """With an acquire too, as in GLSL's memory barriers."""


Horizons = dict[Release, Array]


class _Synchronisation:
    """The releases and acquires of one storage class, at one level."""

    def __init__(self) -> None:
        self.released: Horizons = {}
        """When each lane last released."""
        self.published: Horizons = {}
        """The same, as of the lane's last control barrier."""
        self.acquired: dict[bool, list[tuple[Array, Horizons]]] = {False: [], True: []}
        """Without and with MakeVisible: lanes, and what was published when they last acquired."""

    def release(self, kind: Release, lanes: Array, time: int) -> None:
        self.released[kind] = np.where(lanes, time, self.released.get(kind, 0))

    def publish(self, lanes: Array) -> None:
        before = self.published
        self.published = {k: np.where(lanes, t, before.get(k, 0)) for k, t in self.released.items()}

    def acquire(self, makes_visible: bool, lanes: Array) -> None:
        others = ((earlier & ~lanes, seen) for earlier, seen in self.acquired[makes_visible])
        kept = [(earlier, seen) for earlier, seen in others if any_of(earlier)]
        self.acquired[makes_visible] = [*kept, (lanes, self.published)]


class Ordering:
    def __init__(self) -> None:
        self.clock = 0
        self.met: dict[Level, Array] = {}
        """For each level that has had a control barrier, when each lane last passed one."""
        self.last_release: dict[int, int] = {}
        """For each storage class, when any lane last released it."""
        self.has_unsure_barrier = False
        """Whether a subgroup barrier ran of which it is open which invocations meet at it."""
        self._narrow: set[int] = set()
        self._partial: set[int] = set()
        self._states: dict[tuple[int, Level], _Synchronisation] = {}

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def barrier(
        self, lanes: Array, meeting: Level, memory: Level, semantics: int, is_partial: bool
    ) -> None:
        """Pass a barrier that waits for the invocations of `meeting`, and fences for `memory`.

        It `is_partial` if some of a workgroup's lanes pass it without the others.
        """
        time = self.tick()
        fenced = [each for each in CLASSES if semantics & each] if memory else []
        levels = [level for level in _LEVELS if level <= memory]
        states = [self._state(each, level) for each in fenced for level in levels]
        if semantics & RELEASING:
            self.last_release |= dict.fromkeys(fenced, time)
            if memory is Level.SUBGROUP:
                self._narrow.update(fenced)
            elif is_partial:
                self._partial.update(fenced)
            for state in states:
                state.release(Release.PLAIN, lanes, time)
                if semantics & MemorySemantics.MakeAvailable:
                    state.release(Release.AVAILABLE, lanes, time)
                if semantics & _ACQUIRING:
                    state.release(Release.FULL, lanes, time)
        if meeting:
            for level in (each for each in _LEVELS if each <= meeting):
                self.met[level] = np.where(lanes, time, self.met.get(level, 0))
            for (_, level), state in self._states.items():
                if level <= meeting:
                    state.publish(lanes)
        if semantics & _ACQUIRING:
            for state in states:
                state.acquire(False, lanes)
                if semantics & MemorySemantics.MakeVisible:
                    state.acquire(True, lanes)

    def acquired(
        self, memory_class: int, level: Level, release: Release, made_visible: bool
    ) -> Iterator[tuple[Array, Array]]:
        """Lanes that have acquired, each time with the horizons that they see of the others."""
        for lanes, published in self._state(memory_class, level).acquired[made_visible]:
            if release in published:
                yield lanes, published[release]

    def fenced(self, memory_class: int, level: Level) -> Iterator[tuple[Array, Array]]:
        """The same for a full memory barrier and then a control barrier, with no later acquire."""
        published = self._state(memory_class, level).published
        if Release.FULL in published:
            yield EVERYWHERE, published[Release.FULL]

    def may_relay(self, memory_class: int) -> bool:
        """Whether one lane may have released for the workgroup what its subgroup gave to it."""
        return memory_class in self._narrow and memory_class in self._partial

    def _state(self, memory_class: int, level: Level) -> _Synchronisation:
        if (memory_class, level) not in self._states:
            self._states[memory_class, level] = _Synchronisation()
        return self._states[memory_class, level]
