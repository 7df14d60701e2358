"""Which store each load of a run read from."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from spirv_ir import Instruction

if TYPE_CHECKING:
    from spirv_execution.interpreter import Trace

MOST_ACCESSES = 400_000

Instructions = dict[Instruction, None]
"""A set with an order, which the search needs in order to be repeatable."""


class Cell(NamedTuple):
    """One scalar of a variable, by the variable's id, or of a shared memory, by its name."""

    memory: int | str
    address: int


class MemoryFlow:
    def __init__(self, trace: "Trace", instructions: list[Instruction]) -> None:
        self.sources: dict[Instruction, Instructions] = defaultdict(dict)
        """For each reader, the writers of what it read. A local OpVariable writes its variable."""
        self.neighbours: dict[Instruction, Instructions] = defaultdict(dict)
        """For each reader, the writers just before and just after those."""
        self.initial_reads: dict[Instruction, dict[Cell, None]] = defaultdict(dict)
        """For each reader, the cells that it read before anything wrote them."""
        self.written: dict[Instruction, dict[Cell, None]] = defaultdict(dict)
        self._writers: dict[Cell, dict[Instruction, int]] = defaultdict(dict)
        """The last writers of each cell, with the invocations for which each is the last."""
        self._overwritten: dict[Cell, Iterable[Instruction]] = {}
        self._readers: dict[Cell, Instructions] = defaultdict(dict)
        accesses = trace.accesses()
        for position, memory, address, lanes, writes in islice(accesses or (), MOST_ACCESSES):
            visit = self._write if writes else self._read
            visit(instructions[position], Cell(memory, address), lanes)
        self.is_complete = accesses is not None and next(accesses, None) is None

    def last_writers(self, cell: Cell, invocations: int) -> list[Instruction]:
        return [each for each, own in self._writers.get(cell, {}).items() if own & invocations]

    def touched(self) -> set[Cell]:
        return {*self._writers, *self._readers}

    def _read(self, reader: Instruction, cell: Cell, lanes: int) -> None:
        for writer, own in self._writers[cell].items():
            if own & lanes:
                self.sources[reader][writer] = None
        covered = sum(self._writers[cell].values())  # they have no bit in common
        if lanes & ~covered:
            self.initial_reads[reader][cell] = None
        self.neighbours[reader].update(dict.fromkeys(self._overwritten.get(cell, ())))
        self._readers[cell][reader] = None

    def _write(self, writer: Instruction, cell: Cell, lanes: int) -> None:
        for reader in self._readers.pop(cell, ()):
            self.neighbours[reader][writer] = None
        before = self._writers[cell]
        after = {each: own & ~lanes for each, own in before.items() if own & ~lanes}
        after[writer] = after.get(writer, 0) | lanes
        self._writers[cell], self._overwritten[cell] = after, before
        self.written[writer][cell] = None
