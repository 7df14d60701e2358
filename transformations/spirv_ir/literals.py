"""Operands that need more than a number to be written: strings and 64-bit values."""

from typing import Self


class Literal(int):
    """A literal of `word_count` words, which counts as one operand. Low words come first."""

    word_count: int

    def __new__(cls, value: int, word_count: int = 1) -> Self:
        literal = super().__new__(cls, value)
        literal.word_count = word_count
        return literal


def string_literal(text: str) -> Literal:
    data = text.encode(errors="surrogateescape")
    return Literal(int.from_bytes(data, "little"), len(data) // 4 + 1)


def string_value(operand: int) -> str:
    data = operand.to_bytes((operand.bit_length() + 7) // 8, "little")
    return data.partition(b"\0")[0].decode(errors="surrogateescape")


def from_words(words: tuple[int, ...]) -> int:
    """The one operand that these words make up."""
    if len(words) == 1:
        return words[0]
    data = b"".join(word.to_bytes(4, "little") for word in words)
    return Literal(int.from_bytes(data, "little"), len(words))


def to_words(operand: int) -> list[int]:
    return [operand >> 32 * n & 0xFFFFFFFF for n in range(word_count(operand))]


def word_count(operand: int) -> int:
    return operand.word_count if isinstance(operand, Literal) else 1
