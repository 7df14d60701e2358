"""Instructions spelled out inside a step."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Self

import attrs

from spirv_ir import Instruction, Op, grammar
from spirv_ir.literals import Literal, from_words, word_count
from spirv_transformations.preconditions import Inapplicable, require
from spirv_transformations.records import FreshId, Id, Record, Role

# Values of spv_operand_type_t. Those from 10 on differ between releases of SPIRV-Tools, which
# only tells ids from the rest when it replays, so every literal is written as an integer.
_ID_TYPES = range(1, 6)
_TYPE_OF_ID_KIND = {"IdMemorySemantics": 4, "IdScope": 5}
_PLAIN_ID = 1
_LITERAL_INTEGER = 6

_WIDE_KINDS = (grammar.STRING, grammar.TYPED_NUMBER, grammar.CASE_NUMBER)
_MAX_WORDS = 0xFFFF


@attrs.frozen
class OperandRecord(Record):
    operand_type: int
    operand_data: tuple[int, ...]

    @property
    def is_id(self) -> bool:
        return self.operand_type in _ID_TYPES

    def ids(self, role: Role) -> list[int]:
        return list(self.operand_data) if role is Role.USED and self.is_id else []

    def substitute(self, new_ids: Mapping[int, int]) -> Self:
        if not self.is_id:
            return self
        return attrs.evolve(self, operand_data=tuple(new_ids.get(i, i) for i in self.operand_data))


@attrs.frozen
class InstructionRecord(Record):
    opcode: int
    result_type_id: Id = 0
    result_id: FreshId = 0
    input_operand: tuple[OperandRecord, ...] = ()

    @classmethod
    def of(cls, instruction: Instruction) -> Self:
        """The record of an instruction, without its lines."""
        operands = []
        for position, (kind, value) in enumerate(_kinds(instruction.opcode, instruction.operands)):
            if position in instruction.id_positions:
                operands.append(OperandRecord(_TYPE_OF_ID_KIND.get(kind, _PLAIN_ID), (value,)))
            else:
                words = (value >> 32 * word & 0xFFFFFFFF for word in range(word_count(value)))
                operands.append(OperandRecord(_LITERAL_INTEGER, tuple(words)))
        return cls(instruction.opcode, instruction.type_id, instruction.result_id, tuple(operands))

    def ids(self, role: Role) -> list[int]:
        """Lists the ids of one sort, without an absent result or type."""
        return list(filter(None, super().ids(role)))

    def build(self) -> Instruction:
        """A new instruction. Rejects a record that does not fit the grammar."""
        entry = require(grammar.INSTRUCTIONS.get(self.opcode), f"opcode {self.opcode} is unknown")
        if (entry.has_type, entry.has_result) != (self.result_type_id != 0, self.result_id != 0):
            raise Inapplicable(f"an {entry.name} has a result or a type too many or too few")
        values = self._values()
        for (kind, value), operand in zip(
            _kinds(self.opcode, values), self.input_operand, strict=True
        ):
            if not _fits(kind, value, operand):
                raise Inapplicable(f"an {entry.name} has a malformed operand")
        return Instruction(self.opcode, self.result_type_id, self.result_id, values)

    def _values(self) -> list[int]:
        length = sum(len(operand.operand_data) for operand in self.input_operand)
        length += 1 + bool(self.result_type_id) + bool(self.result_id)
        require(length <= _MAX_WORDS, "an instruction is too long")
        values = [from_words(operand.operand_data) for operand in self.input_operand]
        if self.opcode == Op.ExtInst:  # the grammar alone cannot tell its literals from its ids
            for position, operand in enumerate(self.input_operand[2:], 2):
                if not operand.is_id:
                    values[position] = Literal(values[position], len(operand.operand_data))
        return values


def _kinds(opcode: int, values: Iterable[int]) -> Iterator[tuple[str, int]]:
    """Each operand with the kind that the grammar expects of it."""
    cursor = grammar.OperandCursor(opcode)
    for value in values:
        kind = cursor.next_kind()
        if kind is None:
            raise Inapplicable(f"an {grammar.op_name(opcode)} has too many operands")
        if opcode == Op.ExtInst and isinstance(value, Literal) and kind in grammar.ID_KINDS:
            kind = "LiteralInteger"
        cursor.saw(kind, value)
        yield kind, value
    if cursor.wants_more:
        raise Inapplicable(f"an {grammar.op_name(opcode)} has too few operands")


def _fits(kind: str, value: int, operand: OperandRecord) -> bool:
    words = len(operand.operand_data)
    return (
        operand.is_id == (kind in grammar.ID_KINDS)
        and (words == 1 or (words > 1 and kind in _WIDE_KINDS))
        and (kind not in grammar.ENUMS or all(grammar.ENUMS[kind].parts(value)))
    )
