"""C's literals, comments and lines. Users' text stays text in them."""

import math
import re
import textwrap
from collections.abc import Iterable

WIDTH = 100
_SMALL = 1 << 16


def string(text: str | bytes) -> str:
    """Octal escapes have a fixed length, and an escaped ? cannot begin a trigraph."""
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    is_plain = {byte: 32 <= byte < 127 and chr(byte) not in '"\\?' for byte in data}
    return '"' + "".join(chr(b) if is_plain[b] else f"\\{b:03o}" for b in data) + '"'


def comment(lines: Iterable[str]) -> str:
    safe = [_harmless(line) for line in lines]
    if len(safe) == 1:
        return f"/* {safe[0]} */"
    return "\n".join(["/*", *(f" * {line}".rstrip() for line in safe), " */"])


def prose(text: str) -> list[str]:
    """The lines of a paragraph in a comment."""
    return textwrap.wrap(text, WIDTH - 4, break_on_hyphens=False)


def word(value: int) -> str:
    return str(value) if value < _SMALL else f"{value:#010x}"


def integer(value: int) -> str:
    return "INT64_MIN" if value == -(1 << 63) else f"{value}{'u' * (value >= 1 << 63)}"


def real(value: float) -> str:
    """It reads back as the same double."""
    if math.isfinite(value):
        return repr(value)
    return "NAN" if math.isnan(value) else f"{'-' * (value < 0)}INFINITY"


def braces(items: Iterable[str], room: int = WIDTH - 30) -> str:
    """An initialiser. It is on one line if that fits in `room`, and else its items are indented."""
    listed = list(items) or ["0"]
    line = ", ".join(listed)
    if len(line) <= room and "\n" not in line:
        return f"{{{line}}}"
    lines: list[str] = []
    for item in listed:
        if lines and "\n" not in lines[-1] + item and len(lines[-1] + item) < WIDTH - 12:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{item},")
    return "{\n" + indented("\n".join(lines)) + "\n}"


def call(name: str, *arguments: object) -> str:
    """A call, with its arguments on further lines where they do not fit."""
    lines = [f"{name}("]
    for number, each in enumerate(map(str, arguments)):
        if number and len(lines[-1].rpartition("\n")[2] + each.partition("\n")[0]) > WIDTH - 6:
            lines.append("   ")
        lines[-1] += " " * bool(number) + each + "," * (number < len(arguments) - 1)
    return "\n".join(lines) + ")"


def function(name: str, statements: Iterable[str]) -> str:
    return f"static void {name}(void) {{\n" + indented("\n".join(statements).strip()) + "\n}"


def indented(text: str) -> str:
    return textwrap.indent(text, "  ")


def identifier(name: str) -> str:
    """That of one of our own names, such as "set 0 binding 1"."""
    return re.sub(r" (?=\d)", "", name).replace(" ", "_")


def _harmless(line: str) -> str:
    """Nothing in it ends the comment, seems to begin another, or is a trigraph."""
    plain = re.sub(r"[^ -~]", lambda found: ascii(found[0])[1:-1], line)
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", plain)
