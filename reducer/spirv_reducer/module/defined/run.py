"""One interpreted run of a module, told in terms of the module's own instructions."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from spirv_execution.interface.inputs import Inputs
from spirv_ir import Instruction, Module, Op
from spirv_ir.enums import StorageClass
from spirv_reducer.case.variant import Candidate
from spirv_reducer.module.defined.memory import Cell, MemoryFlow
from spirv_reducer.results.summary import WrongValue

if TYPE_CHECKING:
    from spirv_execution.interpreter.lanes import Array
    from spirv_reducer.references.interpreter import Interpreter

_LONG_RUN = 5000  # operations
_LONG_SHARE = 8  # operations for each instruction


class NoTraceError(Exception):
    """The interpreter does not run the module."""


class TracedRun:
    """Runs a candidate, whose parsed form is `module`. Later edits do not change its answers."""

    def __init__(self, reference: "Interpreter", module: Module, candidate: Candidate) -> None:
        self.candidate = candidate
        self.execution = reference.execution(candidate, trace=True)
        if self.execution.trace is None:
            raise NoTraceError(self.execution.reason)
        from spirv_execution.interpreter.tracing.flow import Flow  # It loads NumPy.

        self.trace = self.execution.trace
        self.planned = reference.planned(candidate)
        self.entry_function = self.planned.interface.entry_point.operands[1]
        self.instructions = list(module.walk())
        self.flow = Flow(module, self.entry_function, self.trace.blocks)
        """It reads the module, so ask it only while that is as it ran."""
        self.memory = MemoryFlow(self.trace, self.instructions)
        self._reference = reference
        self._variables = {i.result_id: i for i in self.instructions if i.opcode == Op.Variable}
        names = {output.name for output in self.execution.outputs}
        ids = {n for n, i in self._variables.items() if i.operands[0] == StorageClass.Output}
        self._outputs: set[int | str] = {*names, *ids, *self.trace.handed_from}

    def is_of(self, module: Module, candidate: Candidate) -> bool:
        return candidate == self.candidate and list(module.walk()) == self.instructions

    @cached_property
    def inputs(self) -> Inputs:
        return self._reference.inputs_of(self.candidate)

    @property
    def is_long(self) -> bool:
        """Whether loops make running the module cost much more than reading it."""
        return self.execution.operations > max(_LONG_RUN, _LONG_SHARE * len(self.instructions))

    def has_run(self, instruction: Instruction) -> bool:
        block = instruction.block or (instruction.function and instruction.function.entry)
        return block is not None and block.id in self.trace.blocks

    def bits(self, value: Instruction) -> tuple[int, ...] | None:
        """The scalars of the first value that an instruction gave."""
        observed = self.trace.values.get(value.result_id)
        return observed.bits if observed else None

    def is_constant(self, value: Instruction) -> bool:
        observed = self.trace.values.get(value.result_id)
        return observed is not None and observed.is_constant

    def output_writers(self) -> list[Instruction]:
        """Lists the instructions that wrote an output, or all that may have, after a long run."""
        if not self.memory.is_complete:
            return list(self.flow.output_stores)
        written = self.memory.written.items()
        return [i for i, cells in written if any(c.memory in self._outputs for c in cells)]

    def writers_of(self, wrong: WrongValue | None) -> list[Instruction]:
        """The stores that give the wrong value or, if there is none to tell, any output."""
        writers = self.output_writers()
        if wrong is None or wrong.output not in self._outputs or not self.memory.is_complete:
            return writers
        memory, address, invocations = self.trace.place_of(wrong.output, wrong.index)
        return self.memory.last_writers(Cell(memory, address), invocations) or writers

    def offsets(self, name: str) -> list[int]:
        """The address of each scalar of a buffer, an image or the push constants."""
        offsets: list[int] = self.scalars(name)[0].tolist()
        return offsets

    def scalars(self, name: str) -> tuple["Array", "Array"]:
        """The address and the `struct` code of each scalar of a shared memory."""
        from spirv_execution.interface.places import places  # It loads NumPy.

        shape = self.planned.shapes.get(name) or self.planned.interface.push_constants
        assert shape
        return places(shape)

    def reads_input(self, reader: Instruction) -> bool:
        """Whether an instruction read anything that a compiler cannot know."""
        if any(isinstance(cell.memory, str) for cell in self.memory.initial_reads.get(reader, ())):
            return True
        return any(v.operands[0] == StorageClass.Input for v in self._unwritten_variables(reader))

    def unset_reads(self) -> Iterator[tuple[Instruction, Instruction]]:
        """Each variable that was read before any store to it, with the reader."""
        for reader, sources in self.memory.sources.items():
            yield from ((each, reader) for each in sources if each.opcode == Op.Variable)
        for reader in self.memory.initial_reads:
            for variable in self._unwritten_variables(reader):
                if variable.operands[0] != StorageClass.Input:
                    yield variable, reader

    def _unwritten_variables(self, reader: Instruction) -> list[Instruction]:
        memories = dict.fromkeys(c.memory for c in self.memory.initial_reads.get(reader, ()))
        return [self._variables[each] for each in memories if isinstance(each, int)]
