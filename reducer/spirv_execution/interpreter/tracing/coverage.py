"""How much a run did: the output values that it wrote, and the code that ran."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import attrs
import numpy as np

from spirv_execution.interface.locations import width_of
from spirv_execution.interface.outputs import Output
from spirv_execution.interface.plan import COMPUTE, VERTEX
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import Repeat, Scalar, members_of
from spirv_execution.interpreter.expected import Expected, places
from spirv_execution.interpreter.lanes import EVERYWHERE, Array, Lanes, Value, undefined_where
from spirv_execution.interpreter.loops.places import functions_from
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.relaxed import relax_members
from spirv_execution.interpreter.rules import Cause, Rule
from spirv_execution.interpreter.stages.stage import Stage
from spirv_ir import Block, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import BuiltIn, Decoration, StorageClass
from spirv_ir.grammar import ENUMS


@attrs.frozen(eq=False, slots=False)
class Coverage:
    planned: Planned = attrs.field(repr=False)
    blocks: frozenset[int]
    """The blocks that ran."""
    written: dict[str, Array] = attrs.field(repr=False)
    """For each output and each of `built_ins`, which of its scalars the shader wrote."""
    built_ins: list[Expected] = attrs.field(repr=False)
    """Each scalar of the built-in outputs that no driver shows, in every invocation."""
    is_certain: bool
    """Whether every correct driver runs these blocks and writes these scalars."""

    @cached_property
    def all_blocks(self) -> list[Block]:
        """Those of the entry point and its callees."""
        entry = self.planned.interface.entry_point.operands[1]
        return [
            b for function in functions_from(self.planned.module, entry) for b in function.blocks
        ]

    @cached_property
    def share(self) -> float:
        """That of the instructions of `all_blocks` which ran."""
        sizes = [(len(block.instructions), block.id in self.blocks) for block in self.all_blocks]
        return sum(size for size, has_run in sizes if has_run) / sum(size for size, _ in sizes)


class OutputVariables:
    """Notes what each batch has left in the variables of the storage class Output."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._machine = stage, stage.machine
        self._unwritten: defaultdict[str, list[Array]] = defaultdict(list)
        """For each vertex output, the scalars that are still uninitialised."""
        self._built_ins: defaultdict[str, list[tuple[Array, ...]]] = defaultdict(list)

    def collect(self) -> None:
        batch, stage = self._machine.batch, self._machine.planned.plan.stage
        for name, channels in self._stage.channels.items() if stage == VERTEX else ():
            for channel in channels:
                at = self._machine.types.pointee(channel.variable).locate(channel.path).start
                lanes = ~self._is_written(channel.variable, self._final(channel.variable)[at])
                words = batch.invocations[lanes] * width_of(channels) + channel.number
                self._unwritten[name].append(words)
        for name, variable, scalar in self._built_in_scalars() if stage != COMPUTE else ():
            is_written = self._is_written(variable, scalar) & ~batch.discarded
            is_known = (scalar.taint == 0) & np.isfinite(scalar.error) & ~batch.unknown_path
            arrays = np.broadcast_arrays(
                scalar.data, scalar.error, is_written & is_known, is_written
            )
            self._built_ins[name].append(tuple(arrays))

    def coverage(
        self,
        blocks: frozenset[int],
        outputs: list[Output],
        memories: dict[str, SharedMemory],
        is_certain: bool,
    ) -> Coverage:
        written, built_ins = {}, []
        for output in outputs:
            offsets = places(output.shape)[0]
            is_written = written[output.name] = np.zeros(len(offsets), np.bool_)
            if memory := memories.get(output.name):
                is_written[:] = memory.writers[offsets // memory.word_size] >= 0
            for numbers in self._unwritten[output.name]:
                is_written[numbers] = False
        for name, batches in self._built_ins.items():
            data, errors, compared, written[name] = map(np.concatenate, zip(*batches, strict=True))
            shape = Repeat(Op.TypeArray, Scalar(data.dtype.char), len(data), data.itemsize)
            output = Output(name, data.tobytes(), shape)
            built_ins.append(Expected(output, np.where(compared, errors, 0.0), compared))
        return Coverage(self._machine.planned, blocks, written, built_ins, is_certain)

    def _built_in_scalars(self) -> Iterator[tuple[str, int, Lanes]]:
        module, types = self._machine.module, self._machine.types
        for each in module.section(Section.GLOBALS):
            is_output = each.opcode == Op.Variable and each.operands[0] == StorageClass.Output
            if not (is_output and each.result_id in self._machine.values):
                continue
            held = types.pointee(each.result_id)
            parts = [(decoration(module, each.result_id, Decoration.BuiltIn), slice(None))]
            if held.opcode == Op.TypeStruct:
                members = enumerate(members_of(module, held.id))
                parts = [(own.get(Decoration.BuiltIn), held.locate((n,))) for n, own in members]
            for kind, span in parts:
                if kind and kind[0] != BuiltIn.Position:
                    name, scalars = (
                        ENUMS["BuiltIn"][kind[0]].name,
                        self._final(each.result_id)[span],
                    )
                    for number, scalar in enumerate(scalars):
                        yield name + f"[{number}]" * bool(number), each.result_id, scalar

    def _final(self, variable: int) -> Value:
        (pointer,) = self._machine.values[variable]
        return relax_members(pointer.memory.cells, pointer.layout)

    def _is_written(self, variable: int, scalar: Lanes) -> Array:
        machine = self._machine
        cause = Cause(Rule.UNINITIALISED, machine.positions[machine.module[variable]])
        return np.broadcast_to(
            scalar.taint != undefined_where(EVERYWHERE, cause), machine.batch.size
        )
