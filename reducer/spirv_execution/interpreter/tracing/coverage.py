"""How much a run did: the output values that it wrote, and the code that ran."""

from functools import cached_property

import attrs
import numpy as np

from spirv_execution.interface.outputs import Output
from spirv_execution.interface.places import places
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import Repeat, Scalar
from spirv_execution.interpreter.expected import Expected
from spirv_execution.interpreter.lanes import Array
from spirv_execution.interpreter.loops.places import functions_from
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.stages.stage import Stage
from spirv_ir import Block, Op


@attrs.frozen(eq=False, slots=False)
class Coverage:
    planned: Planned = attrs.field(repr=False)
    blocks: frozenset[int]
    """The blocks that ran."""
    written: dict[str, Array] = attrs.field(repr=False)
    """For each output and each of `built_ins`, which of its scalars the shader wrote."""
    built_ins: list[Expected] = attrs.field(repr=False)
    """What no driver can show: the depth as written, which may be out of range or ignored."""
    is_certain: bool
    """Whether every correct driver runs these blocks and writes these scalars."""
    handed: frozenset[str]
    """The names of the outputs that the run has made, and its plan does not have."""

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


def coverage_of(
    stage: Stage,
    blocks: frozenset[int],
    outputs: list[Output],
    memories: dict[str, SharedMemory],
    is_certain: bool,
) -> Coverage:
    """What a finished run wrote."""
    written, built_ins = {}, []
    for output in outputs:
        offsets = places(output.shape)[0]
        is_written = written[output.name] = np.zeros(len(offsets), np.bool_)
        if memory := memories.get(output.name):
            is_written[:] = memory.writers[offsets // memory.word_size] >= 0
    for name, memory in stage.unshown.items():
        shape = Repeat(Op.TypeArray, Scalar("f"), len(memory.writers), memory.word_size)
        written[name] = memory.writers >= 0
        compared = written[name] & (memory.taints == 0) & np.isfinite(memory.errors)
        output = Output(name, memory.contents(), shape)
        built_ins.append(Expected(output, np.where(compared, memory.errors, 0), compared))
    return Coverage(
        stage.machine.planned,
        blocks,
        written,
        built_ins,
        is_certain,
        frozenset(stage.handed.memories),
    )
