"""Instructions, and the blocks and functions that hold them.

They share a file because each refers to the others. Only the module's edit methods change them.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping

from spirv_ir.analysis.control_flow import ControlFlow
from spirv_ir.enums import Op
from spirv_ir.errors import IdError
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import KNOWN, MERGES, TERMINATORS
from spirv_ir.operands import encode_words, id_positions
from spirv_ir.ranking import index_of

# The operands of an OpLine, or none for an OpNoLine.
Line = tuple[int, ...]

_serials = itertools.count()


class Instruction:
    """An instruction. Once it is in a module, only that module's edit methods may change it.

    `operands` leaves out the result type and the result id, which are 0 where absent.
    Line instructions are not instructions of their own: they travel in `lines`.
    """

    __slots__ = (
        "_encoded",
        "changed_by",
        "created_by",
        "id_positions",
        "lines",
        "opcode",
        "operands",
        "parent",
        "rank",
        "result_id",
        "serial",
        "type_id",
    )

    def __init__(
        self,
        opcode: int,
        type_id: int = 0,
        result_id: int = 0,
        operands: Iterable[int] = (),
        lines: tuple[Line, ...] = (),
    ) -> None:
        self.serial = next(_serials)  # orders instructions by age
        self.parent: Container | None = None
        self.rank = 0  # orders it within its parent
        # The module's `author` when the instruction first joined it, and at its latest edit.
        self.created_by: int | None = None
        self.changed_by: int | None = None
        self._assign(opcode, type_id, result_id, tuple(operands), lines)

    def _assign(
        self,
        opcode: int,
        type_id: int,
        result_id: int,
        operands: tuple[int, ...],
        lines: tuple[Line, ...],
    ) -> None:
        self.opcode = opcode
        self.type_id = type_id
        self.result_id = result_id
        self.operands = operands
        self.lines = lines
        self.id_positions = id_positions(opcode, operands)
        self._encoded = b""

    def __repr__(self) -> str:
        result = f"%{self.result_id} = " if self.result_id else ""
        return f"<{result}{op_name(self.opcode)} {self.type_id or ''} {self.operands}>"

    @property
    def block(self) -> Block | None:
        """The block that holds this instruction, or that it labels."""
        return self.parent.as_block if self.parent else None

    @property
    def function(self) -> Function | None:
        """The function that holds this instruction, or that it begins."""
        return self.parent.enclosing_function if self.parent else None

    @property
    def home(self) -> Block:
        """The block of an instruction that must be in one."""
        block = self.parent.as_block if self.parent else None
        if block is None:
            raise IdError(f"%{self.result_id} is not in a block")
        return block

    @property
    def position(self) -> int:
        """The index in its block, section or parameter list."""
        assert self.parent is not None
        return index_of(self.parent.instructions, self)

    @property
    def is_opaque(self) -> bool:
        """Whether the opcode is newer than the grammar; see `spirv_ir.opaque`."""
        return self.opcode not in KNOWN

    @property
    def is_terminator(self) -> bool:
        """Whether it ends a block. An opaque instruction does if it is the last in one."""
        if self.opcode in KNOWN:
            return self.opcode in TERMINATORS
        return self.block is not None and self.block.terminator is self

    @property
    def operand_ids(self) -> list[int]:
        operands, positions = self.operands, self.id_positions
        if len(positions) == len(operands):
            return list(operands)
        return [operands[position] for position in positions]

    @property
    def used_ids(self) -> list[int]:
        """The ids among the operands, after the result type if there is one."""
        return [self.type_id, *self.operand_ids] if self.type_id else self.operand_ids

    @property
    def labels(self) -> tuple[int, ...]:
        """The blocks that a branch or a merge instruction names, repeats included."""
        opcode = self.opcode
        if opcode == Op.Branch or opcode == Op.SelectionMerge:
            return self.operands[:1]
        if opcode == Op.BranchConditional:
            return self.operands[1:3]
        if opcode == Op.LoopMerge:
            return self.operands[:2]
        return self.operands[1::2] if opcode == Op.Switch else ()

    def renamed_operands(self, new_ids: Mapping[int, int]) -> tuple[int, ...]:
        """The operands, with each id that `new_ids` has replaced."""
        operands = list(self.operands)
        for position in self.id_positions:
            operands[position] = new_ids.get(operands[position], operands[position])
        return tuple(operands)

    def clone(self, new_ids: Mapping[int, int] | None = None) -> Instruction:
        """A copy that is in no module, with its result and operand ids renamed by `new_ids`."""
        if not new_ids:
            copy = Instruction(self.opcode, self.type_id, self.result_id, self.operands, self.lines)
            copy._encoded = self.encode()
            return copy
        result_id = new_ids.get(self.result_id, self.result_id)
        operands = self.renamed_operands(new_ids)
        return Instruction(self.opcode, self.type_id, result_id, operands, self.lines)

    def encode(self) -> bytes:
        """The instruction's words, little-endian, without its lines."""
        if not self._encoded:
            words = self.operands
            if self.result_id:
                words = (self.result_id, *words)
            if self.type_id:
                words = (self.type_id, *words)
            self._encoded = encode_words(self.opcode, words)
        return self._encoded


class Container:
    """A list of instructions. A plain container is a section of the module."""

    __slots__ = ("as_block", "enclosing_function", "instructions")

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.as_block: Block | None = None
        self.enclosing_function: Function | None = None


class Block(Container):
    """A basic block. `instructions` leaves out the label."""

    __slots__ = ("label", "rank")

    def __init__(self, label: Instruction) -> None:
        super().__init__()
        self.as_block = self
        self.label = label
        label.parent = self
        self.rank = 0  # orders it within its function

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
    def flow(self) -> ControlFlow[Block]:
        """The control flow of the block's function."""
        return self.function.flow

    @property
    def position(self) -> int:
        return index_of(self.function.blocks, self)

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
    def merge_labels(self) -> tuple[int, ...]:
        """A header's merge block and, for a loop, its continue target. Other blocks have none."""
        merge = self.merge
        return merge.labels if merge else ()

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
    def ends_in_switch(self) -> bool:
        return self.instructions[-1].opcode == Op.Switch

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
        self._flow: ControlFlow[Block] | None = None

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
    def flow(self) -> ControlFlow[Block]:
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
