"""The things that hold instructions: sections, functions and blocks.

They are read here, and changed only through the module's edit methods.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from spirv_ir.analysis.control_flow import ControlFlow
from spirv_ir.enums import Op
from spirv_ir.instruction import Instruction
from spirv_ir.opcodes import ANNOTATIONS, MERGES, NAMES


class Container:
    """A list of instructions. A plain container is a section of the module."""

    __slots__ = ("as_block", "enclosing_function", "instructions")

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.as_block: Block | None = None
        self.enclosing_function: Function | None = None


class Section(IntEnum):
    """The parts of a module outside its functions, in order. Only TRAILER follows the functions."""

    CAPABILITIES = 0
    EXTENSIONS = 1
    IMPORTS = 2
    MEMORY_MODEL = 3
    ENTRY_POINTS = 4
    EXECUTION_MODES = 5
    SOURCES = 6
    NAMES = 7
    PROCESSES = 8
    ANNOTATIONS = 9
    GLOBALS = 10  # types, constants, undefined values and variables
    TRAILER = 11


_SECTIONS = {
    Op.Capability: Section.CAPABILITIES,
    Op.ConditionalCapabilityINTEL: Section.CAPABILITIES,
    Op.Extension: Section.EXTENSIONS,
    Op.ConditionalExtensionINTEL: Section.EXTENSIONS,
    Op.ExtInstImport: Section.IMPORTS,
    Op.MemoryModel: Section.MEMORY_MODEL,
    Op.SamplerImageAddressingModeNV: Section.MEMORY_MODEL,
    Op.EntryPoint: Section.ENTRY_POINTS,
    Op.ConditionalEntryPointINTEL: Section.ENTRY_POINTS,
    Op.ExecutionMode: Section.EXECUTION_MODES,
    Op.ExecutionModeId: Section.EXECUTION_MODES,
    Op.String: Section.SOURCES,
    Op.Source: Section.SOURCES,
    Op.SourceContinued: Section.SOURCES,
    Op.SourceExtension: Section.SOURCES,
    Op.ModuleProcessed: Section.PROCESSES,
    **dict.fromkeys(NAMES, Section.NAMES),
    **dict.fromkeys(ANNOTATIONS, Section.ANNOTATIONS),
}


def section_for(opcode: int) -> Section:
    return _SECTIONS.get(opcode, Section.GLOBALS)


class Block(Container):
    """A basic block. `instructions` leaves out the label."""

    __slots__ = ("label",)

    def __init__(self, label: Instruction) -> None:
        super().__init__()
        self.as_block = self
        self.label = label
        label.parent = self

    def __repr__(self) -> str:
        return f"<block %{self.id}>"

    @property
    def id(self) -> int:
        return self.label.result_id

    @property
    def function(self) -> Function:
        assert self.enclosing_function is not None
        return self.enclosing_function

    @property
    def flow(self) -> ControlFlow:
        """The control flow of the block's function."""
        return self.function.flow

    @property
    def position(self) -> int:
        return self.function.blocks.index(self)

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    @property
    def successors(self) -> tuple[int, ...]:
        """The label of each outgoing edge, repeats included."""
        return self.instructions[-1].labels

    @property
    def merge(self) -> Instruction | None:
        """The OpSelectionMerge or OpLoopMerge of a header."""
        instructions = self.instructions
        if len(instructions) > 1 and instructions[-2].opcode in MERGES:
            return instructions[-2]
        return None

    @property
    def merge_target(self) -> int:
        """The label of a header's merge block, else 0."""
        merge = self.merge
        return merge.operands[0] if merge else 0

    @property
    def continue_target(self) -> int:
        """The label of a loop header's continue target, else 0."""
        merge = self.merge
        return merge.operands[1] if merge and merge.opcode == Op.LoopMerge else 0

    @property
    def is_loop_header(self) -> bool:
        return self.continue_target != 0

    @property
    def is_selection_header(self) -> bool:
        merge = self.merge
        return merge is not None and merge.opcode == Op.SelectionMerge

    @property
    def is_reachable(self) -> bool:
        return self.function.flow.is_reachable(self.label.result_id)

    @property
    def tail(self) -> Instruction:
        """The last instruction before which others can go: the merge, else the terminator."""
        return self.merge or self.instructions[-1]

    @property
    def phis(self) -> list[Instruction]:
        phis = []
        for instruction in self.instructions:
            if instruction.opcode == Op.Phi:
                phis.append(instruction)
            elif instruction.opcode != Op.ExtInst:  # debug information may come between them
                break
        return phis


class Function(Container):
    """A function. `instructions` holds its parameters."""

    __slots__ = ("_flow", "blocks", "definition", "end")

    def __init__(self, definition: Instruction) -> None:
        super().__init__()
        self.enclosing_function = self
        self.definition = definition
        definition.parent = self
        self.blocks: list[Block] = []
        self.end = Instruction(Op.FunctionEnd)
        self.end.parent = self
        self._flow: ControlFlow | None = None

    def __repr__(self) -> str:
        return f"<function %{self.id}>"

    @property
    def id(self) -> int:
        return self.definition.result_id

    @property
    def return_type(self) -> int:
        return self.definition.type_id

    @property
    def function_type(self) -> int:
        return self.definition.operands[1]

    @property
    def parameters(self) -> list[Instruction]:
        return self.instructions

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    @property
    def flow(self) -> ControlFlow:
        """The control-flow analyses, which last until an edit changes the function's branches."""
        if self._flow is None:
            self._flow = ControlFlow(self.blocks)
        return self._flow

    def forget_flow(self) -> None:
        self._flow = None

    def walk(self) -> Iterator[Instruction]:
        """Every instruction from OpFunction to OpFunctionEnd, labels included."""
        instructions = [self.definition, *self.instructions]
        for block in self.blocks:
            instructions.append(block.label)
            instructions += block.instructions
        instructions.append(self.end)
        return iter(instructions)
