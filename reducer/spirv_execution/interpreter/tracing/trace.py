"""What a run did: its blocks, branches, loops and values, and its reads and writes."""

from collections.abc import Iterator

from spirv_execution.interface.places import places
from spirv_execution.interpreter.stages.stage import Stage
from spirv_execution.interpreter.tracing.accesses import EVERY_INVOCATION, Access, accesses_in
from spirv_execution.interpreter.tracing.recorder import Observed, Recorder


class Trace:
    """Blocks and values go by their ids, and instructions by their positions."""

    def __init__(self, recorder: Recorder, stage: Stage) -> None:
        self.blocks: frozenset[int] = frozenset(recorder.blocks)
        """The blocks that ran."""
        self.branches = {label: frozenset(taken) for label, taken in recorder.branches.items()}
        """For each block that branched, the blocks that it went to."""
        self.trips: dict[int, int] = recorder.trips
        """For each loop header that ran, the most times that one entry took the back edge."""
        self.values: dict[int, Observed] = recorder.values
        """For each result and parameter that was computed, other than pointers and images."""
        self.open_ids: list[int] = list(recorder.open_ids)
        """The results on which correct drivers may differ by any amount, the earliest first."""
        self.invocations: int = stage.invocations
        """How many invocations the run has, with those that only help a quad."""
        self.local_size: tuple[int, ...] = recorder.machine.workgroup_size
        self.handed_from = frozenset(stage.handed.sources)
        """The memories, as in an `Access`, whose last contents the stage hands on."""
        self._recorder = recorder
        self._stage = stage

    def accesses(self) -> Iterator[Access] | None:
        """Each read and write in order, or None after a run too long to record."""
        return accesses_in(self._recorder.events) if self._recorder.is_complete else None

    def place_of(self, name: str, number: int) -> tuple[int | str, int, int]:
        """The memory, the address and the invocations, as in an `Access`, of an output's scalar."""
        machine = self._recorder.machine
        shape = self._stage.handed.shapes.get(name) or machine.planned.shapes[name]
        offset = int(places(shape)[0][number])
        if (memory := self._stage.outputs.get(name)) is None:
            return name, offset, EVERY_INVOCATION
        channel = self._stage.channel_at(name, number)
        address = machine.types.pointee(channel.variable).locate(channel.path).start
        writer = int(memory.writers[offset // memory.word_size])
        return channel.variable, address, 1 << writer if writer >= 0 else 0
