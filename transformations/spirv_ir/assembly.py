"""Reading assembly text, as `spirv-dis` writes it.

Ids that are numbers keep their number, and named ids get the lowest numbers left.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from spirv_ir import grammar
from spirv_ir.building import ModuleBuilder, extended_set_name, number_type
from spirv_ir.errors import FormatError
from spirv_ir.limits import MAX_ID_BOUND, MAX_MODULE_BYTES
from spirv_ir.literals import Literal, string_literal, word_count
from spirv_ir.module import Module
from spirv_ir.numbers import parse_float, parse_integer, parse_number

_TOKEN = re.compile(r';[^\n]*|"(?:[^"\\]|\\.)*+"|[^\s;"]+|"', re.DOTALL)
_VERSION = re.compile(r"^[ \t]*; Version: 1\.([0-6])\s*$", re.MULTILINE)
_OPCODE = re.compile(r"Op[A-Z]")
_NUMBERED_ID = re.compile(r"%[1-9][0-9]{0,9}")
_MAX_OPERAND_WORDS = 0xFFFF - 1


class _Statement(NamedTuple):
    offset: int
    result: str | None
    name: str
    operands: list[str]


def from_text(text: str, version: tuple[int, int] = (1, 6)) -> Module:
    """Assemble a module. A `; Version: 1.3` comment takes the place of `version`."""
    if len(text) > MAX_MODULE_BYTES:
        raise FormatError(f"it is larger than the limit of {MAX_MODULE_BYTES >> 20} MiB")
    if stated := _VERSION.search(text):
        version = (1, int(stated[1]))
    statements = list(_statements(text))
    assembler = _Assembler(Module(version), _number_ids(statements))
    for statement in statements:
        try:
            assembler.add(statement)
        except FormatError as error:
            raise FormatError(f"line {_line_at(text, statement.offset)}: {error}") from None
    return assembler.builder.finish()


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _statements(text: str) -> Iterator[_Statement]:
    tokens = (match for match in _TOKEN.finditer(text) if not match[0].startswith(";"))
    current: _Statement | None = None
    waiting: list[str] = []  # operands of `current`, or the `%id =` of the next statement
    for token in tokens:
        if not _OPCODE.match(token[0]):
            waiting.append(token[0])
            if current is None and len(waiting) > 2:
                break
            continue
        result = None
        if len(waiting) > 1 and waiting[-1] == "=":
            result = waiting[-2]
            del waiting[-2:]
        if current:
            yield current._replace(operands=waiting)
        elif waiting:
            break
        current, waiting = _Statement(token.start(), result, token[0], []), []
    if current is None:
        raise FormatError("it is not SPIR-V: it starts with neither the magic number nor an opcode")
    yield current._replace(operands=waiting)


def _number_ids(statements: list[_Statement]) -> dict[str, int]:
    tokens = (token for s in statements for token in (s.result or "", *s.operands))
    names = dict.fromkeys(token for token in tokens if token.startswith("%"))
    ids = {name: int(name[1:]) for name in names if _NUMBERED_ID.fullmatch(name)}
    taken = set(ids.values())
    if max(taken, default=0) >= MAX_ID_BOUND:
        raise FormatError(f"%{max(taken)} is past the limit of {MAX_ID_BOUND:,} ids")
    free = (number for number in itertools.count(1) if number not in taken)
    return ids | {name: next(free) for name in names if name not in ids}


class _Assembler:
    def __init__(self, module: Module, ids: dict[str, int]) -> None:
        self.builder = ModuleBuilder(module)
        self._module = module
        self._ids = ids
        module.bound = max(ids.values(), default=0) + 1

    def add(self, statement: _Statement) -> None:
        opcode = grammar.INSTRUCTIONS.numbers.get(statement.name)
        if opcode is None:
            raise FormatError(
                f"{statement.name[:60]} is unknown: it is misspelt, "
                "or newer than the SPIR-V grammar of this release"
            )
        entry = grammar.INSTRUCTIONS[opcode]
        if entry.has_result != (statement.result is not None):
            raise FormatError(f"{entry.name} {'needs a' if entry.has_result else 'has no'} result")
        if entry.has_type and not statement.operands:
            raise FormatError(f"{entry.name} needs a result type")
        type_id = self._id(statement.operands[0]) if entry.has_type else 0
        result_id = self._id(statement.result) if statement.result else 0
        operands = self._operands(opcode, type_id, statement.operands[entry.has_type :])
        if sum(map(word_count, operands)) + entry.has_type + entry.has_result > _MAX_OPERAND_WORDS:
            raise FormatError(f"this {entry.name} is longer than an instruction can be")
        self.builder.add(opcode, type_id, result_id, operands)

    def _id(self, token: str) -> int:
        if token not in self._ids:
            raise FormatError(f"{token[:60]} stands where an id should")
        return self._ids[token]

    def _operands(self, opcode: int, type_id: int, tokens: list[str]) -> tuple[int, ...]:
        cursor = grammar.OperandCursor(opcode)
        operands: list[int] = []
        extended_set = ""
        for token in tokens:
            kind = cursor.next_kind()
            if kind is None:
                raise FormatError(f"{grammar.op_name(opcode)} has too many operands")
            if kind in grammar.ID_KINDS:
                operands.append(self._id(token))
                continue
            if kind == grammar.EXTENDED_NUMBER:
                extended_set = extended_set_name(self._module, operands[0])
            try:
                if kind in (grammar.TYPED_NUMBER, grammar.CASE_NUMBER):
                    operand = self._typed_number(token, type_id or operands[0])
                else:
                    operand = _literal(token, kind, extended_set)
            except (ValueError, KeyError):
                raise FormatError(f"{token[:60]} is not a valid {kind}") from None
            cursor.saw(kind, operand, extended_set)
            operands.append(Literal(operand, word_count(operand)) if extended_set else operand)
        if cursor.wants_more:
            raise FormatError(f"{grammar.op_name(opcode)} has too few operands")
        return tuple(operands)

    def _typed_number(self, token: str, decider: int) -> int:
        declared = number_type(self._module, decider)
        bits = _word(token[1:]) if token.startswith("!") else parse_number(token, declared)
        words = (declared.operands[0] + 31) // 32
        return bits if words == 1 else Literal(bits, words)


def _word(token: str) -> int:
    value = parse_integer(token)
    if not 0 <= value < 1 << 32:
        raise ValueError(token)
    return value


def _literal(token: str, kind: str, extended_set: str) -> int:
    if kind == grammar.STRING:
        if len(token) < 2 or not token.startswith('"') or "\0" in token:
            raise ValueError(token)
        return string_literal(re.sub(r"\\(.)", r"\1", token[1:-1], flags=re.DOTALL))
    if token.startswith("!"):
        return _word(token[1:])
    if kind == "LiteralFloat":
        return parse_float(token, 32)
    if kind == grammar.OPCODE_NUMBER:
        return grammar.INSTRUCTIONS.numbers[f"Op{token}"]
    if kind == grammar.EXTENDED_NUMBER and not token.isdigit():
        return grammar.EXTENDED_SETS[extended_set].numbers[token]
    if kind in grammar.ENUMS:
        known = grammar.ENUMS[kind]
        return sum(
            {known.numbers[name] for name in (token.split("|") if known.is_mask else [token])}
        )
    return _word(token)
