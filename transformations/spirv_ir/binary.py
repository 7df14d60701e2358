"""The binary form of a module."""

import struct
from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter

from spirv_ir import grammar
from spirv_ir.building import ModuleBuilder, extended_set_name, is_opaque_type, number_type
from spirv_ir.enums import Op
from spirv_ir.errors import FormatError
from spirv_ir.limits import MAX_ID_BOUND, MAX_MODULE_BYTES
from spirv_ir.literals import Literal, from_words
from spirv_ir.module import Module
from spirv_ir.opcodes import MERGES
from spirv_ir.sections import Section
from spirv_ir.structure import Instruction, Line

MAGIC = 0x07230203
_HEADER_WORDS = 5
_BYTE_ORDERS = {struct.pack(f"{order}I", MAGIC): order for order in "<>"}

# Pairs of opcode and operand word count in which each word is known to be one operand.
_word_per_operand: set[tuple[int, int]] = set()


def is_binary(data: bytes) -> bool:
    return data[:4] in _BYTE_ORDERS


def from_binary(data: bytes) -> Module:
    """Read a module of SPIR-V 1.0 to 1.6 in either byte order."""
    words = _words(data)
    _, version, generator, bound, schema = words[:_HEADER_WORDS]
    major, minor = version >> 16, version >> 8 & 0xFF
    if major != 1 or minor > 6 or version & 0xFF:
        raise FormatError(f"its version word is {version:#010x}; SPIR-V 1.0 to 1.6 are supported")
    if bound > MAX_ID_BOUND:
        raise FormatError(f"its id bound of {bound:,} is past the limit of {MAX_ID_BOUND:,}")
    builder = ModuleBuilder(Module((major, minor), generator, schema))
    builder.module.bound = bound
    for start, end in _spans(words):
        add_encoded(builder, words[start] & 0xFFFF, words[start + 1 : end])
    return builder.finish()


@lru_cache(maxsize=2)  # a candidate, and what a tool makes of it
def shared_module(data: bytes) -> Module:
    """Like `from_binary`, but other callers may get the same module, so do not edit it."""
    return from_binary(data)


def add_encoded(builder: ModuleBuilder, opcode: int, words: tuple[int, ...]) -> None:
    """Add an instruction, given the words that follow its first."""
    entry = grammar.INSTRUCTIONS.get(opcode)
    if entry is None:
        builder.add_opaque(opcode, words)
        return
    first = entry.has_type + entry.has_result
    if first > len(words):
        raise FormatError(f"an {entry.name} is too short")
    type_id = words[0] if entry.has_type else 0
    result_id = words[first - 1] if entry.has_result else 0
    operands = words[first:]
    if (opcode, len(operands)) not in _word_per_operand:
        operands = _group_operands(builder.module, opcode, type_id, operands)
    builder.add(opcode, type_id, result_id, operands)


def to_binary(module: Module, *, big_endian: bool = False) -> bytes:
    """Write a module as spirv-fuzz does: a decoration only once, a line only where it changes."""
    major, minor = module.version
    header = (MAGIC, major << 16 | minor << 8, module.generator, module.bound, module.schema)
    instructions = list(module.walk())
    if repeats := _repeated_decorations(module):
        instructions = [i for i in instructions if i not in repeats]
    parts = [struct.pack("<5I", *header)]
    if module.trailing_lines or any(map(attrgetter("lines"), instructions)):
        _write_with_lines(parts, instructions, module.trailing_lines)
    else:
        parts += [i._encoded or i.encode() for i in instructions]
    data = b"".join(parts)
    return struct.pack(f">{len(data) // 4}I", *_words(data)) if big_endian else data


def little_endian(data: bytes) -> bytes:
    """The same words in little-endian order, which is the only one that all tools read."""
    if _BYTE_ORDERS.get(data[:4]) == "<":
        return data
    return struct.pack(f"<{len(data) // 4}I", *_words(data))


def count_instructions(data: bytes) -> int:
    """The size of a module, as `spirv-dis` would show it: line instructions count."""
    return sum(1 for _ in _spans(_words(data)))


def _repeated_decorations(module: Module) -> set[Instruction]:
    annotations = module.section(Section.ANNOTATIONS)
    firsts = {i._encoded or i.encode(): i for i in reversed(annotations)}
    return set(annotations).difference(firsts.values())


def _write_with_lines(
    parts: list[bytes], instructions: list[Instruction], trailing: tuple[Line, ...]
) -> None:
    in_force: Line = ()
    after_merge = False
    for instruction in instructions:
        if instruction.lines or in_force:
            # Nothing may come between a merge instruction and its branch.
            if not after_merge:
                in_force = _write_lines(parts, instruction.lines or ((),), in_force)
            if instruction.opcode in MERGES or instruction.is_terminator:
                in_force = ()
        after_merge = instruction.opcode in MERGES
        parts.append(instruction._encoded or instruction.encode())
    _write_lines(parts, trailing, in_force)


def _write_lines(parts: list[bytes], lines: tuple[Line, ...], in_force: Line) -> Line:
    for line in lines:
        if not line:
            parts.append(struct.pack("<HH", Op.NoLine, 1))
        elif line != in_force:
            parts.append(struct.pack("<HH3I", Op.Line, 4, *line))
        in_force = line
    return in_force


def _words(data: bytes) -> tuple[int, ...]:
    if not is_binary(data):
        raise FormatError("it is not SPIR-V: the magic number is missing")
    if len(data) > MAX_MODULE_BYTES:
        raise FormatError(f"it is larger than the limit of {MAX_MODULE_BYTES >> 20} MiB")
    if len(data) % 4 or len(data) < 4 * _HEADER_WORDS:
        raise FormatError(f"it is truncated: {len(data)} bytes are not a header and whole words")
    return struct.unpack(f"{_BYTE_ORDERS[data[:4]]}{len(data) // 4}I", data)


def _spans(words: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    start, total = _HEADER_WORDS, len(words)
    while start < total:
        end = start + (words[start] >> 16)
        if end == start:
            raise FormatError(f"the instruction at word {start} has length 0")
        if end > total:
            raise FormatError(f"it is truncated in the instruction at word {start}")
        yield start, end
        start = end


def _group_operands(
    module: Module, opcode: int, type_id: int, words: tuple[int, ...]
) -> tuple[int, ...]:
    """Make one operand of the words of each string or wide number."""
    cursor = grammar.OperandCursor(opcode)
    operands: list[int] = []
    extended_set, position, regular = "", 0, True
    while position < len(words):
        kind = cursor.next_kind()
        if kind is None:
            raise FormatError(f"an {grammar.op_name(opcode)} has too many operands")
        length = 1
        if kind == grammar.STRING:
            # A string is padded with zeros, so it ends in the first word whose top byte is one.
            ends = (n for n in range(position, len(words)) if words[n] < 1 << 24)
            length, regular = next(ends, len(words)) + 1 - position, False
        elif kind == grammar.TYPED_NUMBER and is_opaque_type(module, type_id):
            length, regular = len(words) - position, False
        elif kind in (grammar.TYPED_NUMBER, grammar.CASE_NUMBER):
            width = number_type(module, type_id or words[0]).operands[0]
            length, regular = (width + 31) // 32, False
        elif kind == grammar.EXTENDED_NUMBER:
            extended_set = extended_set_name(module, words[0])
        if position + length > len(words):
            raise FormatError(f"an {grammar.op_name(opcode)} ends inside a literal")
        operand = from_words(words[position : position + length])
        if extended_set and length == 1 and kind not in grammar.ID_KINDS:
            operand = Literal(operand)
        cursor.saw(kind, operand, extended_set)
        operands.append(operand)
        position += length
    if cursor.wants_more:
        raise FormatError(f"an {grammar.op_name(opcode)} has too few operands")
    if regular and not cursor.depends_on_values and opcode != Op.Switch:
        _word_per_operand.add((opcode, len(words)))
    return tuple(operands)
