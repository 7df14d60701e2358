"""The ids, opcodes and names that a failure's message mentions. They hint at what the bug needs."""

import re
from typing import Self

import attrs

from spirv_ir.grammar import INSTRUCTIONS

# Tools print the module or their own output too, which says nothing about the failure.
_COMPLAINT = (
    r"(?i)error|exception|assert|panic|fail|fatal|invalid|unsupported|unhandled"
    r"|the tool's output"  # as the interpreter's complaints have it
)
_LINES_AFTER_COMPLAINT = 2
_PATH = r"[\w.<>~+-]*(?:/[\w.@=~+-]+)+"
# As SPIRV-Tools, SPIRV-Cross and Mesa write an id.
_ID = r"\b(\d{1,9})\[%|%(?:_\w+_)?(\d{1,9})\b|\b_(\d{1,9})\b|(?i:\bid>? '?)(\d{1,9})\b"
_NAME = r"%([A-Za-z_]\w*)|['\"`]([A-Za-z_]\w*)['\"`]"


@attrs.frozen
class Mentions:
    ids: frozenset[int] = frozenset()
    opcodes: frozenset[int] = frozenset()
    names: frozenset[str] = frozenset()
    is_silent_crash: bool = False
    """Whether the failure is a crash that comes with no message."""

    @classmethod
    def in_output(cls, output: str) -> Self:
        """Those of the first complaint in a check's output, and of the lines that explain it."""
        lines = output.splitlines()
        first = next((n for n, line in enumerate(lines) if re.search(_COMPLAINT, line)), len(lines))
        text = re.sub(_PATH, "", "\n".join(lines[first : first + 1 + _LINES_AFTER_COMPLAINT]))
        opcodes = map(INSTRUCTIONS.numbers.get, re.findall(r"\b(?:Spv)?(Op[A-Z]\w*)", text))
        return cls(
            frozenset(int("".join(groups)) for groups in re.findall(_ID, text)),
            frozenset(opcode for opcode in opcodes if opcode is not None),
            frozenset("".join(groups) for groups in re.findall(_NAME, text)),
        )
