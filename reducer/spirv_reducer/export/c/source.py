"""The definitions of a program that is being written: its types, data and functions."""

import struct
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from spirv_ir import FormatError, count_instructions, from_binary, to_text
from spirv_reducer.export.c import syntax

_MOST_INSTRUCTIONS_LISTED = 300


class Source:
    """What is defined twice gets one definition. Its name may get a number, to be unique."""

    def __init__(self) -> None:
        self.definitions: list[str] = []
        self._names: dict[object, str] = {}
        self._taken = Counter[str]()

    def declare(self, text: str) -> None:
        if text not in self.definitions:
            self.definitions.append(text)

    def function(self, name: str, statements: Iterable[str], about: str = "") -> str:
        body = tuple(statements)
        if body not in self._names:
            text = syntax.function(self._name(body, name), body)
            self.definitions.append(_commented(syntax.prose(about), text))
        return self._names[body]

    def array(self, name: str, kind: str, items: Iterable[str], about: Iterable[str] = ()) -> str:
        key = kind, syntax.braces(items, syntax.WIDTH - 30 - len(name))
        if key not in self._names:
            text = f"static const {kind} {self._name(key, name)}[] = {key[1]};"
            self.definitions.append(_commented(list(about), text))
        return self._names[key]

    def contents(self, name: str, data: bytes) -> str:
        """The arguments with which a helper fills memory: the fewest words that repeat to it."""
        padded = data + bytes(-len(data) % 4) or bytes(4)
        period = (padded + padded).find(padded, 1)
        period *= next(n for n in (1, 2, 4) if n * period % 4 == 0)
        words = map(syntax.word, words_of(padded[:period]))
        return f"ARRAY({self.array(f'{name}_data', 'uint32_t', words)})"

    def module(self, name: str, code: bytes) -> str:
        words = (f"{each:#010x}" for each in words_of(code))
        return self.array(name, "uint32_t", words, _assembly(code))

    def _name(self, key: object, name: str) -> str:
        self._taken[name] += 1
        self._names[key] = name if self._taken[name] == 1 else f"{name}_{self._taken[name]}"
        return self._names[key]


def words_of(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{(len(data) + 3) // 4}I", data + bytes(-len(data) % 4))


def _commented(lines: list[str], text: str) -> str:
    return f"{syntax.comment(lines)}\n{text}" if lines else text


def _assembly(code: bytes) -> list[str]:
    with suppress(FormatError):
        if count_instructions(code) <= _MOST_INSTRUCTIONS_LISTED:
            return to_text(from_binary(code)).strip("\n").split("\n")
    return []
