"""Converting between a shader's scalars and the channels of an image format."""

from typing import Any, NamedTuple

import numpy as np

from spirv_execution.interface.formats import texels_of
from spirv_execution.interface.plan import Image, UnsupportedError
from spirv_execution.interface.shapes import Scalar, scalar_count
from spirv_execution.interpreter.lanes import (
    Lanes,
    floats_from_bits,
    signed,
    unknown_where,
    unsigned,
    worse,
)
from spirv_execution.interpreter.precision import ROUNDING, Real, clamp, precision_of
from spirv_execution.interpreter.types import Type

_NORMALISED_ERROR = 2.0**-14
"""Vulkan leaves the precision of reading a normalised channel open. Samplers use 16 bits."""


class Format(NamedTuple):
    channels: int
    dtype: np.dtype[Any]
    is_normalised: bool

    def decode(self, channel: Lanes, wanted: Type) -> Lanes:
        if self.is_normalised:
            most = np.float32(np.iinfo(self.dtype).max)
            data = np.maximum(channel.data / most, -1)
            error = channel.error / most + np.float32(_NORMALISED_ERROR) * (data % 1 != 0)
            return convert_float(Lanes(data, channel.taint, error), wanted.dtype)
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
    if "PACK" in image.format or not isinstance(texel.element, Scalar):
        raise UnsupportedError(f"it uses an image of format {image.format}")
    return Format(scalar_count(texel), np.dtype(texel.element.code), "NORM" in image.format)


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
