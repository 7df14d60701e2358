"""The values of scalars that nobody gave. Importing this loads NumPy."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spirv_execution.interface.inputs import Floats, Integers
from spirv_execution.interface.places import places
from spirv_execution.interface.shapes import Shape, size_of

Numbers = NDArray[Any]


class _Draw(NamedTuple):
    """What a pattern makes its scalars from."""

    number: Numbers
    """Each scalar's place among those of the block."""
    percent: Numbers
    """A shuffle of 0 to 100: small enough for loop bounds."""
    bits: Numbers

    def below(self, limit: int) -> Numbers:
        return ((self.bits >> np.uint64(8)) % np.uint64(limit)).astype(np.int64)

    @property
    def sign(self) -> Numbers:
        return np.where(self.bits & np.uint64(1), -1, 1)


_INTEGERS: dict[Integers, Callable[[_Draw], Numbers]] = {
    "small": lambda draw: draw.percent,
    "tiny": lambda draw: draw.below(4),
    "signed": lambda draw: draw.below(101) - 50,
    "bits": lambda draw: draw.bits,
    "ascending": lambda draw: draw.number,
    "zeros": lambda draw: draw.number * 0,
    "ones": lambda draw: draw.number * 0 + 1,
}
# Every width holds these exactly, except the hundredths.
_FLOATS: dict[Floats, Callable[[_Draw], Numbers]] = {
    "unit": lambda draw: draw.percent / 100,
    "signed": lambda draw: draw.sign * (4 + draw.below(61)) / 32,
    "positive": lambda draw: (16 + draw.below(49)) / 32,
    "large": lambda draw: draw.sign * (4 + draw.below(400)) / 4,
    "whole": lambda draw: draw.below(7) - 3,
    "zeros": _INTEGERS["zeros"],
    "ones": _INTEGERS["ones"],
}


@lru_cache(maxsize=24)
def patterned(
    shape: Shape, shift: int, fill: int | None, integers: Integers, floats: Floats, is_colour: bool
) -> bytes:
    """A block's bytes. A `fill` replaces the patterns, and a colour's channels span 0 to 255."""
    data = np.zeros(4 * max(1, math.ceil(size_of(shape) / 4)), np.uint8)
    offsets, codes = places(shape)
    for code in np.unique(codes):
        dtype, number = np.dtype(f"<{code.decode()}"), np.flatnonzero(codes == code)
        draw = _Draw(number, (37 * number + 11 + 53 * shift) % 101, _hashed(number, shift))
        if is_colour and (fill is not None or integers == "small"):
            percent = draw.percent if fill is None else np.full(len(number), 100 * fill)
            values = np.minimum(255, np.round(2.55 * percent))
        elif fill is not None:
            values = np.full(len(number), fill)
        else:
            values = (_FLOATS[floats] if dtype.kind == "f" else _INTEGERS[integers])(draw)
        spans = offsets[number, None] + np.arange(dtype.itemsize)
        data[spans] = values.astype(dtype).view(np.uint8).reshape(spans.shape)
    return data.tobytes()


def _hashed(number: Numbers, shift: int) -> Numbers:
    """64 well-mixed bits for each number. Stored inputs rely on them, so no library makes them."""
    bits = number.astype(np.uint64) + np.uint64((shift % 2**31 + 1) << 32)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = bits * np.uint64(factor)
        bits ^= bits >> np.uint64(29)
    return bits
