"""Splitting assembly text into statements, and giving its ids numbers."""

import itertools
import re
from typing import NamedTuple

from spirv_ir.errors import FormatError
from spirv_ir.limits import MAX_ID_BOUND

UNKNOWN = re.compile(r"OpUnknown\(([0-9]{1,5}), *([0-9]{1,5})\)")
"""The syntax of SPIRV-Tools for an instruction by its opcode and its length in words."""

_COLOUR = r"\x1b\[[0-9;]*[mK]"
# Byte-order marks, zero-width spaces and joiners, marks of direction, and soft hyphens.
_INVISIBLE = r"[\ufeff\u200b-\u200f\u2060\xad]"
_BLANK = rf"(?:[^\S\r\n]|{_COLOUR}|{_INVISIBLE})"
_LINE_START = rf"(?<![^\r\n]){_BLANK}*+"
_DECLARATION = re.compile(rf"{_LINE_START}Op(?:Capability|MemoryModel)(?:\s|{_BLANK})")
_HEADER = re.compile(rf"{_LINE_START};{_BLANK}*+SPIR-V{_BLANK}*+[\r\n]")

_STRING = r'"(?:[^"\\]|\\.)*+"'
# A colour code has semicolons, so it is matched before they can be taken to begin a comment.
_STRING_OR_REST = re.compile(rf'({_STRING})|(?:{_COLOUR}|[^";]|;[^\r\n]*)++', re.DOTALL)
_COLOURED_STRING = re.compile(rf'"{_COLOUR}(.*){_COLOUR}"', re.DOTALL)
_TOKEN = re.compile(rf';[^\n]*|{_STRING}|OpUnknown\([0-9, ]*\)|[^\s;"]+|"', re.DOTALL)
_OPCODE = re.compile(r"Op[A-Z]")
_NUMBERED_ID = re.compile(r"%[1-9][0-9]{0,9}")


class Statement(NamedTuple):
    offset: int
    result: str | None
    name: str
    operands: list[str]


def is_assembly(text: str) -> bool:
    """Whether a line starts with an instruction that every module has."""
    return _DECLARATION.search(text) is not None


def without_formatting(text: str) -> str:
    """Remove what copying from a terminal or a page adds, and make spaces and line ends plain.

    Lines keep their numbers, and string literals their contents.
    """
    header = _HEADER.search(text)
    if header and not _OPCODE.search(text, 0, header.start()):
        # Before the header may come a prompt, or the name of the source, which glslang prints.
        text = "\n" * _plain(text[: header.start()]).count("\n") + text[header.start() :]
    parts = _STRING_OR_REST.finditer(text) if "\x1b" in text else ()
    is_coloured = any("\x1b" in part[0] for part in parts if not part[1])

    def clean(part: re.Match[str]) -> str:
        # `spirv-dis --color` puts a string's colour codes inside its quotes.
        if part[1] and is_coloured and (inner := _COLOURED_STRING.fullmatch(part[1])):
            return f'"{inner[1]}"'
        return part[1] or _plain(part[0])

    return _STRING_OR_REST.sub(clean, text)


def _plain(text: str) -> str:
    text = re.sub(f"{_COLOUR}|{_INVISIBLE}", "", text)
    text = re.sub(r"[^\S\n ]", " ", re.sub(r"\r\r?\n|\r", "\n", text))
    return re.sub(r"(?m)^ *+```\w* *$", "", text)  # Markdown's fences


def read_statements(text: str) -> tuple[list[Statement], str]:
    """The statements, and the comments with a line for each."""
    statements: list[Statement] = []
    comments = []
    waiting: list[str] = []  # operands of the last statement, or the `%id =` of the next
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] == ";":
            comments.append(token)
        elif _OPCODE.match(token):
            result = None
            if len(waiting) > 1 and waiting[-1] == "=":
                result = waiting[-2]
                del waiting[-2:]
            if waiting and not statements:
                break
            waiting = []
            statements.append(Statement(match.start(), result, token, waiting))
        else:
            waiting.append(token)
            if len(waiting) > 2 and not statements:
                break
    if not statements:
        raise FormatError("it is not SPIR-V: it starts with neither the magic number nor an opcode")
    return statements, "\n".join(comments)


def is_numbered(name: str) -> bool:
    return _NUMBERED_ID.fullmatch(name) is not None


def number_ids(statements: list[Statement]) -> dict[str, int]:
    """Ids that are numbers keep their number, and named ids get the lowest numbers left."""
    tokens = (token for s in statements for token in (s.result or "", *s.operands))
    names = dict.fromkeys(token for token in tokens if token.startswith("%"))
    ids = {name: int(name[1:]) for name in names if is_numbered(name)}
    taken = set(ids.values())
    if max(taken, default=0) >= MAX_ID_BOUND:
        raise FormatError(f"%{max(taken)} is past the limit of {MAX_ID_BOUND:,} ids")
    free = (number for number in itertools.count(1) if number not in taken)
    return ids | {name: next(free) for name in names if name not in ids}
