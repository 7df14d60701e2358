"""The words, numbers and line ends of AmberScript."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import TypeVar

from spirv_reducer.amber.script import ScriptError

T = TypeVar("T")

LINE_END, FILE_END = "\n", ""
MAX_WORD = 2**32 - 1

_NUMBER = r"0x[0-9a-fA-F]+|(?:-?\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|-?\d+|[nN][aA][nN](?!\S)"
# A number ends where its digits do, as in `5%`, but a word only at a space.
_TOKEN = re.compile(rf"(?:[^\S\n]|\\[^\S\n]*\n)*+(?:#[^\n]*+)?(\n|{_NUMBER}|\S+|\Z)", re.ASCII)
_IS_NUMBER = re.compile(_NUMBER, re.ASCII).fullmatch
_LONGEST_NUMBER = 400
_LONGEST_SHOWN = 40


def shown(token: str) -> str:
    names = {LINE_END: "the end of the line", FILE_END: "the end of the file"}
    return names.get(token) or repr(token[:_LONGEST_SHOWN])


class Tokens:
    """Each method that reads a token raises `ScriptError` if it is of another kind."""

    def __init__(self, file: str, text: str) -> None:
        self._file, self._text = file, text
        self._position, self._next_line = 0, 1
        self.line = 1
        """That of the token which was read last."""
        self._look()

    def _look(self) -> None:
        found = _TOKEN.match(self._text, self._position)
        assert found
        self.next, self._end = found[1], found.end()

    def _advance(self, end: int) -> None:
        self._next_line += self._text.count("\n", self._position, end)
        self._position = end
        self._look()

    def take(self) -> str:
        token = self.next
        self._advance(self._end)
        self.line = self._next_line - (token == LINE_END)
        return token

    def error(self, cause: str) -> ScriptError:
        return ScriptError(self._file, self.line, cause)

    def unsupported(self, what: str) -> ScriptError:
        return self.error(f"{what} is outside the part of AmberScript that shrink reads")

    def _unexpected(self, wanted: str, token: str) -> ScriptError:
        return self.error(f"expected {wanted}, not {shown(token)}")

    @property
    def at_line_end(self) -> bool:
        return self.next in (LINE_END, FILE_END)

    @property
    def at_number(self) -> bool:
        return bool(_IS_NUMBER(self.next))

    def accept(self, keyword: str) -> bool:
        """Read a keyword if it comes next."""
        return self.next == keyword and bool(self.take())

    def keyword(self, *choices: str, refused: Collection[str] = ()) -> str:
        """One of `choices`. Those that are `refused` are AmberScript too, but not supported."""
        if (token := self.take()) in refused:
            raise self.unsupported(token)
        if token not in choices:
            raise self._unexpected(" or ".join(filter(None, _listed(choices))), token)
        return token

    def end_line(self, refused: Collection[str] = ()) -> None:
        if (token := self.take()) in refused:
            raise self.unsupported(token)
        if token not in (LINE_END, FILE_END):
            raise self._unexpected(shown(LINE_END), token)

    def block(self, name: str) -> Iterator[None]:
        """Yield before each item up to END, and then read the rest of that line."""
        start = self.line
        while not self.accept("END"):
            if self.next == FILE_END:
                raise ScriptError(self._file, start, f"{name} has no END")
            if not self.accept(LINE_END):
                yield
        self.end_line()

    def name(self, of: str) -> str:
        is_name = not (self.at_line_end or self.at_number) and self.next.isprintable()
        token = self.take()
        if not is_name:
            raise self._unexpected(f"the name of {of}", token)
        return token

    def new_name(self, kind: str, declared: Collection[str]) -> str:
        if (name := self.name(f"a {kind}")) in declared:
            raise self.error(f"there is already a {kind} called {shown(name)}")
        return name

    def declared(self, kind: str, declared: Mapping[str, T]) -> T:
        if (name := self.name(f"a {kind}")) not in declared:
            raise self.error(f"no {kind} called {shown(name)} has been declared")
        return declared[name]

    def number(self) -> int | float:
        """It is a float if it has a decimal point, or is NaN."""
        token = self.take()
        if len(token) > _LONGEST_NUMBER or not _IS_NUMBER(token):
            raise self._unexpected("a number", token)
        if "." in token or token[0] in "nN":
            return float(token)
        value = int(token, 16 if token.startswith("0x") else 10)
        if abs(value) >= 2**64:
            raise self.error(f"{shown(token)} does not fit in 64 bits")
        return value

    def integer(self, least: int = 0, most: int = MAX_WORD) -> int:
        token, wanted = self.next, f"an integer from {least:,} to {most:,}"
        value = self.number() if self.at_number else self.take()
        if not isinstance(value, int) or not least <= value <= most:
            raise self._unexpected(wanted, token)
        return value

    def real(self) -> float:
        """A number that is neither NaN nor huge, such as a coordinate."""
        token = self.next
        if not abs(value := self.number()) <= MAX_WORD:
            raise self._unexpected(f"a number of size up to {MAX_WORD:,}", token)
        return float(value)

    def source(self) -> str:
        """A shader's text. As in Amber, it stops at the first END, even within a word."""
        start = self._position
        if (end := self._text.find("END", start)) < 0:
            raise self.error("SHADER has no END")
        self._advance(end)
        if self.take() != "END" or not self.at_line_end:
            raise self.error("a shader stops at the first END, and this one is in its text")
        return self._text[start:end]


def _listed(choices: tuple[str, ...]) -> tuple[str, str]:
    return ", ".join(choices[:-1]), choices[-1]
