"""Converting between a shader's scalars and the channels of an image format."""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from spirv_execution.interface.formats import field_widths, texels_of
from spirv_execution.interface.plan import Image
from spirv_execution.interface.shapes import Scalar, scalar_count
from spirv_execution.interpreter.lanes import (
    EVERYWHERE,
    Array,
    Lanes,
    floats_from_bits,
    signed,
    taint_of,
    unknown_where,
    unsigned,
    worse,
)
from spirv_execution.interpreter.precision import ROUNDING, Real, clamp, precision_of
from spirv_execution.interpreter.types import Type

_HALF_BITS = 15
_NORMALISED_ERROR = 2.0**-14
"""Vulkan leaves the precision of reading a normalised channel open. Samplers use 16 bits."""


class Format(NamedTuple):
    channels: int
    dtype: np.dtype[Any]
    is_normalised: bool
    fields: tuple[int, ...] = ()
    """For a packed format, whose one channel is a word: each component's bits, the lowest first."""

    def decode_texel(self, channels: list[Lanes], wanted: Type) -> list[Lanes]:
        if not self.fields:
            return [self.decode(each, wanted) for each in channels]
        (word,), components = channels, []
        for bits, shift in zip(self.fields, accumulate((0, *self.fields)), strict=False):
            most = (1 << bits) - 1
            field = word.data >> shift & most
            if wanted.dtype.kind != "f":
                components.append(Lanes(field.astype(wanted.dtype), word.taint))
            elif self.is_normalised:
                components.append(_normalised(Lanes(field, word.taint), most, wanted))
            else:  # These are the leading bits of a half without its sign.
                half = (field << (_HALF_BITS - bits)).astype(np.uint16).view(np.float16)
                components.append(convert_float(floats_from_bits(half, word.taint), wanted.dtype))
        return components

    def encode_texel(self, texel: list[Lanes]) -> list[Lanes]:
        """A word has no bounds for each of its fields, so one that packs floats is unknown."""
        if not self.fields:
            return [self.encode(texel[channel]) for channel in range(self.channels)]
        word: Array = np.zeros(1, np.uint32)
        taint = taint_of(texel[: len(self.fields)])
        if texel[0].data.dtype.kind == "f":
            return [Lanes(word, worse(taint, unknown_where(EVERYWHERE)))]
        for bits, shift, each in zip(
            self.fields, accumulate((0, *self.fields)), texel, strict=False
        ):
            word = word | each.data.astype(np.uint32) << shift
            taint = worse(taint, unknown_where(each.data >> bits != 0))
        return [Lanes(word, taint)]

    def decode(self, channel: Lanes, wanted: Type) -> Lanes:
        if self.is_normalised:
            return _normalised(channel, np.iinfo(self.dtype).max, wanted)
        if self.dtype.kind == "f":
            floats = floats_from_bits(channel.data, channel.taint, channel.error)
            return convert_float(floats, wanted.dtype)
        return Lanes(channel.data.astype(wanted.dtype), channel.taint)

    def encode(self, scalar: Lanes) -> Lanes:
        """A channel, whose error is in its own units."""
        if self.is_normalised:
            limits = np.iinfo(self.dtype)
            x = clamp(Real.of(convert_float(scalar, np.dtype("f4"))), max(limits.min, -1), 1)
            # Either of the two nearest integers is allowed.
            data = np.rint(x.data * limits.max)
            low, high = np.floor(x.low * limits.max), np.ceil(x.high * limits.max)
            return Lanes(data.astype(self.dtype), x.taint, np.maximum(high - data, data - low))
        if self.dtype.kind == "f":
            return convert_float(scalar, self.dtype)
        wide = signed(scalar.data) if self.dtype.kind == "i" else unsigned(scalar.data)
        narrow = wide.astype(self.dtype)
        return Lanes(narrow, worse(scalar.taint, unknown_where(narrow != wide)))


def format_of(image: Image) -> Format:
    texel = texels_of(image._replace(extent=(1, 1, 1), layers=1, levels=1))
    assert isinstance(texel.element, Scalar)
    fields = field_widths(image) if "PACK" in image.format else ()
    return Format(scalar_count(texel), np.dtype(texel.element.code), "NORM" in image.format, fields)


def _normalised(channel: Lanes, most: int, wanted: Type) -> Lanes:
    data = np.maximum(channel.data.astype(np.float32) / np.float32(most), -1)
    error = channel.error / np.float32(most) + np.float32(_NORMALISED_ERROR) * (data % 1 != 0)
    return convert_float(Lanes(data, channel.taint, error), wanted.dtype)


def convert_float(x: Lanes, dtype: np.dtype[Any]) -> Lanes:
    """A float in another width, correctly rounded."""
    if x.data.dtype == dtype:
        return x
    data, precision = x.data.astype(dtype), precision_of(dtype)
    error = x.error.astype(precision.tiny.dtype)
    if dtype.itemsize < x.data.itemsize:
        size = np.abs(data)
        is_exact = (x.error == 0) & (data == x.data) & ((size >= precision.tiny) | (size == 0))
        error = error + (ROUNDING * precision.epsilon * size + precision.tiny) * ~is_exact
    return Lanes(data, x.taint, error)
