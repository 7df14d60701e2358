"""Reading assembly text, as `spirv-dis` writes it and as people paste it."""

import re

from spirv_ir import grammar
from spirv_ir.binary import add_encoded
from spirv_ir.building import ModuleBuilder, extended_set_name, is_opaque_type, number_type
from spirv_ir.enums import Op
from spirv_ir.errors import FormatError
from spirv_ir.limits import MAX_ID_BOUND, MAX_MODULE_BYTES
from spirv_ir.literals import Literal, from_words, string_literal, to_words, word_count
from spirv_ir.module import Module
from spirv_ir.numbers import parse_float, parse_integer, parse_number
from spirv_ir.statements import (
    UNKNOWN,
    Statement,
    is_numbered,
    number_ids,
    read_statements,
    without_formatting,
)
from spirv_ir.versions import Version, lowest_version

_VERSION = re.compile(r"^ *; *Version: *1\.([0-6]) *$", re.MULTILINE)
_BOUND = re.compile(r"^ *; *Bound: *([0-9]{1,10}) *$", re.MULTILINE)
_CONSTANTS = (Op.Constant, Op.SpecConstant)
_MAX_OPERAND_WORDS = 0xFFFF - 1


def from_text(text: str, version: Version | None = (1, 6)) -> Module:
    """Assemble a module. A `; Version: 1.3` comment takes the place of `version`.

    Without either, the module gets the lowest version that it fits.
    """
    if len(text) > MAX_MODULE_BYTES:
        raise FormatError(f"it is larger than the limit of {MAX_MODULE_BYTES >> 20} MiB")
    text = without_formatting(text)
    statements, comments = read_statements(text)
    if stated := _VERSION.search(comments):
        version = (1, int(stated[1]))
    module = Module(version or (1, 0))
    assembler = _Assembler(module, number_ids(statements))
    if any(UNKNOWN.match(each.name) for each in statements) and (bound := _BOUND.search(comments)):
        # An OpUnknown can give its result as a plain number, which is not counted as an id.
        module.bound = max(module.bound, min(int(bound[1]), MAX_ID_BOUND))
    for statement in statements:
        try:
            assembler.add(statement)
        except FormatError as error:
            line = text.count("\n", 0, statement.offset) + 1
            raise FormatError(f"line {line}: {error}") from None
    assembler.builder.finish()
    module.version = version or lowest_version(module)
    return module


class _Assembler:
    def __init__(self, module: Module, ids: dict[str, int]) -> None:
        self.builder = ModuleBuilder(module)
        self._module = module
        self._ids = ids
        self._has_named_ids = not all(map(is_numbered, ids))
        module.bound = max(ids.values(), default=0) + 1

    def add(self, statement: Statement) -> None:
        if unknown := UNKNOWN.fullmatch(statement.name):
            self._add_unknown(int(unknown[1]), int(unknown[2]), statement)
            return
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

    def _add_unknown(self, opcode: int, length: int, statement: Statement) -> None:
        tokens = statement.operands
        if self._has_named_ids and tokens and not any(token in self._ids for token in tokens):
            raise FormatError(
                "this OpUnknown has numbers for ids that have names; use `spirv-dis --raw-id`"
            )
        words = tuple(word for token in tokens for word in self._words(token))
        if statement.result or max(opcode, length) > 0xFFFF or length != len(words) + 1:
            raise FormatError(f"{statement.name} does not fit its words")
        add_encoded(self.builder, opcode, words)

    def _words(self, token: str) -> list[int]:
        if token in self._ids:
            return [self._ids[token]]
        try:
            return to_words(_literal(token, grammar.STRING if token[0] == '"' else "", ""))
        except ValueError:
            raise FormatError(f"{token[:60]} is not an id, a string or a word") from None

    def _id(self, token: str) -> int:
        if token not in self._ids:
            raise FormatError(f"{token[:60]} stands where an id should")
        return self._ids[token]

    def _operands(self, opcode: int, type_id: int, tokens: list[str]) -> tuple[int, ...]:
        if tokens and opcode in _CONSTANTS and is_opaque_type(self._module, type_id):
            return (from_words(tuple(word for token in tokens for word in self._words(token))),)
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
        vocabulary = grammar.extended_vocabulary(extended_set)
        return vocabulary.numbers[token] if vocabulary else _word(token)
    if kind in grammar.ENUMS:
        known = grammar.ENUMS[kind]
        return sum(
            {known.numbers[name] for name in (token.split("|") if known.is_mask else [token])}
        )
    return _word(token)
