"""What a run did: its blocks, branches, loops and values, and what each output depends on."""

from collections.abc import Iterator

import numpy as np

from spirv_execution.interface.shapes import Shape
from spirv_execution.interpreter.expected import places
from spirv_execution.interpreter.memory.resources import PUSH_CONSTANTS
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.stages.stage import Stage
from spirv_execution.interpreter.tracing.accesses import Access, accesses_in
from spirv_execution.interpreter.tracing.recorder import Observed, Recorder
from spirv_execution.interpreter.tracing.slicing import Slice, Walk


class Trace:
    """Blocks and values go by their ids, and instructions by their positions."""

    def __init__(self, recorder: Recorder, stage: Stage, memories: dict[str, SharedMemory]) -> None:
        self.blocks: frozenset[int] = frozenset(recorder.blocks)
        """The blocks that ran."""
        self.branches = {label: frozenset(taken) for label, taken in recorder.branches.items()}
        """For each block that branched, the blocks that it went to."""
        self.trips: dict[int, int] = recorder.trips
        """For each loop header that ran, the most times that one entry took the back edge."""
        self.values: dict[int, Observed] = recorder.values
        """For each result and parameter that was computed, other than pointers and images."""
        self.invocations: int = stage.invocations
        """How many invocations the run has, with those that only help a quad."""
        self.local_size: tuple[int, ...] = recorder.machine.workgroup_size
        self._recorder = recorder
        self._stage = stage
        self._memories = memories

    def slice(self, name: str, number: int) -> Slice:
        """What scalar `number` of the output `name` depends on.

        After a run too long to record, this is all that ran, with all inputs.
        """
        machine, memory = self._recorder.machine, self._memories.get(name)
        shapes = dict(machine.planned.shapes)
        if pushed := machine.planned.interface.push_constants:
            shapes[PUSH_CONSTANTS] = pushed
        offset = int(places(shapes[name])[0][number])
        writer = int(memory.writers[offset // memory.word_size]) if memory else -1
        if writer < 0:
            own = [] if name in self._stage.outputs else [(name, number)]
            return Slice(frozenset(), frozenset(own), None, "")
        if self._recorder.is_complete:
            walk = self._walk(name, number, offset, writer)
            positions = walk.positions
            inputs = {
                (source, index)
                for source, shape in shapes.items()
                for index in _scalars_at(shape, list(walk.addresses.get(source, ())))
            }
        else:
            blocks = map(machine.module.block, self.blocks)
            positions = {machine.positions[i] for block in blocks for i in block.instructions}
            read = (source for source in self._memories if source not in self._stage.outputs)
            inputs = {(source, n) for source in read for n in range(len(places(shapes[source])[0]))}
        return Slice(frozenset(positions), frozenset(inputs), writer, self._stage.name(writer))

    def accesses(self) -> Iterator[Access] | None:
        """Each read and write in order, or None after a run too long to record."""
        return accesses_in(self._recorder.events) if self._recorder.is_complete else None

    def _walk(self, name: str, number: int, offset: int, writer: int) -> Walk:
        machine = self._recorder.machine
        walk = Walk(machine)
        if name in self._stage.outputs:
            channel = self._stage.channel_at(name, number)
            place = machine.types.pointee(channel.variable).locate(channel.path).start
            walk.need_address(channel.variable, place, writer)
        else:
            walk.need_address(name, offset, writer)
        for event in reversed(self._recorder.events):
            walk.visit(event)
        return walk


def _scalars_at(shape: Shape, offsets: list[int]) -> list[int]:
    return np.flatnonzero(np.isin(places(shape)[0], offsets)).tolist() if offsets else []
