"""Telling watchers which words of buffers and images each instruction has accessed."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spirv_execution.interpreter.lanes import Array
from spirv_execution.interpreter.machine import Site, Touch
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_ir import Op
from spirv_ir.opcodes import ATOMICS

_ACCESSING = ATOMICS | {Op.Load, Op.Store, Op.CopyMemory, Op.ImageRead, Op.ImageWrite}


class WordAccess(NamedTuple):
    """An access to one scalar by each active lane, helpers included."""

    memory: SharedMemory
    lanes: Array
    words: Array
    writes: bool


Watcher = Callable[[Site, list[WordAccess]], None]
"""Is called after an instruction has run, with its accesses in order."""


class Watching:
    def __init__(self, memories: Mapping[str, SharedMemory], watchers: Sequence[Watcher]) -> None:
        self._memories = memories
        self._watchers = watchers

    def watched(self, site: Site, closure: Callable[[], None]) -> Callable[[], None]:
        """A closure that does the same, and then calls the watchers."""
        if not self._watchers or site.instruction.opcode not in _ACCESSING:
            return closure
        machine = site.machine

        def run() -> None:
            traced = machine.touches
            touches = machine.touches = [] if traced is None else traced
            closure()
            machine.touches = traced
            if accesses := [self._access(site, t) for t in touches if t.memory in self._memories]:
                for watcher in self._watchers:
                    watcher(site, accesses)

        return run

    def _access(self, site: Site, touch: Touch) -> WordAccess:
        memory, lanes = self._memories[str(touch.memory)], site.machine.batch.active.nonzero()[0]
        words = memory.words(np.atleast_1d(touch.base), lanes)
        return WordAccess(memory, lanes, words, touch.writes)
