"""Turning the values of an input file into a block's bytes, and back."""

import math
import struct
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from spirv_execution.interface.inputs import Value, Values
from spirv_execution.interface.shapes import Leaf, Scalar, Shape, leaves, size_of

Known = tuple[tuple[tuple[int, ...], tuple[int, ...]], ...]
"""The indices of each scalar of a block that has a fact, with the fact's words."""

_PERIOD = 101


def filled(
    shape: Shape,
    shift: int,
    fill: int | None,
    values: Values,
    known: Known = (),
    is_colour: bool = False,
) -> bytes:
    """The defaults, overwritten by the values that fit, and then by what facts make known."""
    data = bytearray(_defaults(shape, shift, fill, is_colour))
    for value, leaf in zip(values, leaves(shape), strict=False):
        with suppress(struct.error, OverflowError):
            data[leaf.span] = packed(leaf.scalar, value)
    for leaf, words in _placed(shape, known):
        data[leaf.span] = struct.pack(f"<{len(words)}I", *words)[: leaf.scalar.size]
    return bytes(data)


@lru_cache(maxsize=64)
def _defaults(shape: Shape, shift: int, fill: int | None, is_colour: bool) -> bytes:
    """The pattern is a shuffle of 0 to 100: small enough for loop bounds, and never a NaN."""
    data = bytearray(4 * max(1, math.ceil(size_of(shape) / 4)))
    for index, (_, offset, scalar) in enumerate(leaves(shape)):
        number = (37 * index + 11 + 53 * shift) % _PERIOD if fill is None else fill
        percent = number if fill is None else 100 * fill
        value = percent / 100 if scalar.is_float else number
        if is_colour:
            value = min(255, round(2.55 * percent))
        struct.pack_into(f"<{scalar.code}", data, offset, value)
    return bytes(data)


@lru_cache(maxsize=64)
def _placed(shape: Shape, known: Known) -> list[tuple[Leaf, tuple[int, ...]]]:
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
