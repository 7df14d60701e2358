"""One SPIR-V instruction."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING

from spirv_ir.enums import Op
from spirv_ir.errors import IdError
from spirv_ir.grammar import ID_KINDS, OperandCursor, op_name
from spirv_ir.literals import Literal, word_count

if TYPE_CHECKING:
    from spirv_ir.structure import Block, Container, Function

# The operands of an OpLine, or none for an OpNoLine.
Line = tuple[int, ...]

_serials = itertools.count()
# By opcode and number of operands: where the ids are, or else which one operand decides that.
_known_id_positions: dict[tuple[int, int], tuple[int, ...]] = {}
_known_deciders: dict[tuple[int, int], int] = {}
_decided_id_positions: dict[tuple[int, int, int], tuple[int, ...]] = {}  # and by its value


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
        positions = _known_id_positions.get((opcode, len(operands)))
        self.id_positions = _id_positions(opcode, operands) if positions is None else positions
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
        return self.parent.instructions.index(self)

    @property
    def operand_ids(self) -> list[int]:
        operands = self.operands
        return [operands[position] for position in self.id_positions]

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
            if Literal in map(type, words):
                body = b"".join(word.to_bytes(4 * word_count(word), "little") for word in words)
                self._encoded = struct.pack("<HH", self.opcode, len(body) // 4 + 1) + body
            else:
                self._encoded = _packer(len(words))(self.opcode, len(words) + 1, *words)
        return self._encoded


@cache
def _packer(count: int) -> Callable[..., bytes]:
    return struct.Struct(f"<HH{count}I").pack


def _id_positions(opcode: int, operands: tuple[int, ...]) -> tuple[int, ...]:
    count = len(operands)
    if opcode == Op.ExtInst:
        # Which of its operands are literals depends on its set, so readers mark them.
        return (0, *[n for n in range(2, count) if not isinstance(operands[n], Literal)])
    if (decider := _known_deciders.get((opcode, count))) is not None:
        known = _decided_id_positions.get((opcode, count, operands[decider]))
        if known is not None:
            return known
    cursor, ids, deciders = OperandCursor(opcode), [], []
    for position, operand in enumerate(operands):
        kind = cursor.next_kind()
        if kind in ID_KINDS:
            ids.append(position)
        elif cursor.saw(kind or "", operand):
            deciders.append(position)
    if not deciders:
        _known_id_positions[opcode, count] = tuple(ids)
    elif len(deciders) == 1:
        _known_deciders[opcode, count] = deciders[0]
        _decided_id_positions[opcode, count, operands[deciders[0]]] = tuple(ids)
    return tuple(ids)
