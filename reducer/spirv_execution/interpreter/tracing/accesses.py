"""The reads and writes of a run, one address at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from spirv_execution.interpreter.lanes import Array
from spirv_execution.interpreter.tracing.recorder import Event

EVERY_INVOCATION = -1


class Access(NamedTuple):
    position: int
    memory: int | str
    """The id of a variable that each invocation has to itself, or the name of a shared memory."""
    address: int
    """In a shared memory, the offset in bytes."""
    invocations: int
    """A bit for each invocation whose copy it is. In a shared memory, all bits are set."""
    writes: bool


def accesses_in(events: Iterable[Event]) -> Iterator[Access]:
    for event in events:
        for memory, base, length, writes in event.touches:
            for start, owners in _starts(event, base, is_shared=isinstance(memory, str)):
                for address in range(start, start + length):
                    yield Access(event.position, memory, address, owners, writes)


def _starts(event: Event, base: int | Array, is_shared: bool) -> Iterator[tuple[int, int]]:
    if len(event.mask) == 1 or np.size(base) == 1:
        start = base if isinstance(base, int) else int(base.flat[0])
        yield start, EVERY_INVOCATION if is_shared else _bits(event.mask) << event.first
        return
    for start in np.unique(np.asarray(base)[event.mask]).tolist():
        if is_shared:
            yield start, EVERY_INVOCATION
        else:
            yield start, _bits(event.mask & (base == start)) << event.first


def _bits(mask: Array) -> int:
    if len(mask) == 1:
        return int(mask[0])
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
