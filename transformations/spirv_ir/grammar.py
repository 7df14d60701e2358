"""What the Khronos grammar says about each instruction and its operands."""

import json
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

_TABLE = json.loads(Path(__file__).with_name("grammar.json").read_bytes())

ID_KINDS = frozenset({"IdRef", "IdScope", "IdMemorySemantics"})
STRING = "LiteralString"
TYPED_NUMBER = "LiteralContextDependentNumber"  # as wide as the result type
CASE_NUMBER = "CaseLiteral"  # as wide as the selector of its OpSwitch
EXTENDED_NUMBER = "LiteralExtInstInteger"
OPCODE_NUMBER = "LiteralSpecConstantOpInteger"

_PAIRS = {
    "PairLiteralIntegerIdRef": (CASE_NUMBER, "IdRef"),
    "PairIdRefLiteralInteger": ("IdRef", "LiteralInteger"),
    "PairIdRefIdRef": ("IdRef", "IdRef"),
}


class Entry(NamedTuple):
    """An instruction or an enumerant. Operand kinds may end in `?` or `*`."""

    name: str
    operands: tuple[str, ...]
    has_type: bool
    has_result: bool
    group: str
    capabilities: tuple[str, ...]  # any one of them enables it
    extensions: tuple[str, ...]
    minor_version: int  # from which on it needs no extension; 0 too if it always needs one


class Vocabulary:
    """Numbered entries: the core instructions, an extended set, or the values of an enum."""

    def __init__(self, source: Mapping[str, Any], is_mask: bool = False) -> None:
        self._source = source
        self._entries: dict[int, Entry] = {}
        self.is_mask = is_mask

    def get(self, number: int) -> Entry | None:
        if number not in self._entries and (source := self._source.get(str(number))):
            kinds = source.get("operands", [])
            self._entries[number] = Entry(
                source["names"][0],
                tuple(kind for kind in kinds if not kind.startswith("IdResult")),
                "IdResultType" in kinds,
                "IdResult" in kinds,
                source.get("group", ""),
                tuple(source.get("capabilities", ())),
                tuple(source.get("extensions", ())),
                int(source.get("version", "1.0").removeprefix("1.")),
            )
        return self._entries.get(number)

    def __getitem__(self, number: int) -> Entry:
        entry = self.get(number)
        if entry is None:
            raise KeyError(number)
        return entry

    def parts(self, value: int) -> Iterator[Entry | None]:
        """The entry for a value or, for a mask, for each of its bits from the lowest."""
        if self.is_mask and value:
            return (self.get(1 << bit) for bit in range(value.bit_length()) if value >> bit & 1)
        return iter((self.get(value),))

    def in_group(self, group: str) -> frozenset[int]:
        return frozenset(int(n) for n, entry in self._source.items() if entry["group"] == group)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The number for each name and alias."""
        return {name: int(n) for n, entry in self._source.items() for name in entry["names"]}

    @cached_property
    def takes_parameters(self) -> bool:
        return any("operands" in entry for entry in self._source.values())


INSTRUCTIONS = Vocabulary(_TABLE["instructions"])
EXTENDED_SETS = {name: Vocabulary(source) for name, source in _TABLE["extended"].items()}
ENUMS = {kind: Vocabulary(e["values"], e["is_mask"]) for kind, e in _TABLE["enums"].items()}


def extended_vocabulary(name: str) -> Vocabulary | None:
    """The instructions of the set that OpExtInstImport gives this name, if they are known."""
    return EXTENDED_SETS.get(name) or EXTENDED_SETS.get(name.rstrip("0123456789"))


@cache
def op_name(opcode: int) -> str:
    entry = INSTRUCTIONS.get(opcode)
    return entry.name if entry else f"opcode {opcode}"


class OperandCursor:
    """Walks an instruction's operands, whose kinds can depend on the values before them."""

    def __init__(self, opcode: int) -> None:
        entry = INSTRUCTIONS.get(opcode)
        self._pending = list(reversed(entry.operands)) if entry else ["LiteralInteger*"]
        self.depends_on_values = False

    @property
    def wants_more(self) -> bool:
        return bool(self._pending) and self._pending[-1][-1] not in "?*"

    def next_kind(self) -> str | None:
        """The kind of the next operand, or None if there can be no more."""
        if not self._pending:
            return None
        kind = self._pending[-1] if self._pending[-1][-1] == "*" else self._pending.pop()
        kind = kind.rstrip("?*")
        if kind in _PAIRS:
            kind, second = _PAIRS[kind]
            self._pending.append(second)
        return kind

    def saw(self, kind: str, value: int, extended_set: str = "") -> bool:
        """Take note of the operand just read. Returns whether its value decides what follows."""
        if kind == OPCODE_NUMBER:
            self._continue_as(INSTRUCTIONS.get(value))
        elif kind == EXTENDED_NUMBER:
            known = extended_vocabulary(extended_set)
            self._continue_as(known.get(value) if known else None)
        elif kind in ENUMS and ENUMS[kind].takes_parameters:
            self.depends_on_values = True
            for part in reversed(list(ENUMS[kind].parts(value))):
                # What follows a value newer than the grammar is carried along as numbers.
                self._pending += reversed(part.operands) if part else ["LiteralInteger*"]
        else:
            return False
        return True

    def _continue_as(self, entry: Entry | None) -> None:
        self.depends_on_values = True
        self._pending = list(reversed(entry.operands)) if entry else ["IdRef*"]
