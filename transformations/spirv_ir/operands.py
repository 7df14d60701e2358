"""An instruction's operands: which of them are ids, and how they are encoded."""

import struct
from collections.abc import Callable
from functools import cache

from spirv_ir.enums import Op
from spirv_ir.grammar import ID_KINDS, OperandCursor
from spirv_ir.literals import Literal, word_count

# By opcode and number of operands: where the ids are, or else which one operand decides that.
_known_id_positions: dict[tuple[int, int], tuple[int, ...]] = {}
_known_deciders: dict[tuple[int, int], int] = {}
_decided_id_positions: dict[tuple[int, int, int], tuple[int, ...]] = {}  # and by its value


def id_positions(opcode: int, operands: tuple[int, ...]) -> tuple[int, ...]:
    """The indices of the operands that are ids."""
    count = len(operands)
    if (known := _known_id_positions.get((opcode, count))) is not None:
        return known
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


def encode_words(opcode: int, words: tuple[int, ...]) -> bytes:
    """An instruction in little-endian bytes, given all that follows its first word."""
    if Literal in map(type, words):
        body = b"".join(word.to_bytes(4 * word_count(word), "little") for word in words)
        return struct.pack("<HH", opcode, len(body) // 4 + 1) + body
    return _packer(len(words))(opcode, len(words) + 1, *words)


@cache
def _packer(count: int) -> Callable[..., bytes]:
    return struct.Struct(f"<HH{count}I").pack
