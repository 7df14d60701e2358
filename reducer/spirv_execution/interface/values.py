"""Turning the values of an input file into a block's bytes, and back."""

import math
import struct
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from spirv_execution.interface.inputs import Value, Values
from spirv_execution.interface.shapes import Leaf, Scalar, Shape, leaves

Known = tuple[tuple[tuple[int, ...], tuple[int, ...]], ...]
"""The indices of each scalar of a block that has a fact, with the fact's words."""


def overwrite(data: bytearray, scalars: Iterable[Leaf], values: Values) -> None:
    """Put each value that fits its scalar in its place."""
    for value, leaf in zip(values, scalars, strict=False):
        try:
            bits = packed(leaf.scalar, value)
        except (struct.error, OverflowError):
            continue
        data[leaf.offset : leaf.offset + len(bits)] = bits


@lru_cache(maxsize=16)  # Each candidate's inputs list thousands of values for the same blocks.
def first_leaves(shape: Shape, count: int) -> list[Leaf]:
    return list(islice(leaves(shape), count))


@lru_cache(maxsize=64)
def placed(shape: Shape, known: Known) -> list[tuple[Leaf, tuple[int, ...]]]:
    """Each scalar that has a fact of the right size, with the fact's words."""
    facts = dict(known)
    found = ((leaf, facts.get(leaf.path, ())) for leaf in (leaves(shape) if facts else ()))
    return [(leaf, words) for leaf, words in found if len(words) == math.ceil(leaf.scalar.size / 4)]


def packed(scalar: Scalar, value: Value) -> bytes:
    if isinstance(value, str):
        return int(value, 16).to_bytes(scalar.size, "little")
    return struct.pack(f"<{scalar.code}", value)


def values_of(shape: Shape, data: bytes, count: int | None = None) -> Values:
    return tuple(_value_of(leaf.scalar, data[leaf.span]) for leaf in islice(leaves(shape), count))


@lru_cache(maxsize=4096)  # Patterns repeat.
def _value_of(scalar: Scalar, bits: bytes) -> Value:
    """A short value that packs to exactly these bits."""
    (value,) = struct.unpack(f"<{scalar.code}", bits)
    if not scalar.is_float:
        return int(value)
    if not math.isfinite(value):
        return hex(int.from_bytes(bits, "little"))
    with suppress(OverflowError):
        for digits in (3, 6, 9):
            if packed(scalar, short := float(f"{value:.{digits}g}")) == bits:
                return short
    return float(value)
