"""Conversions between numeric types, and casts of bits."""

from typing import Any

import numpy as np

from spirv_execution.interpreter.instructions.table import componentwise, instruction, integer
from spirv_execution.interpreter.lanes import (
    NO_ERROR,
    Lanes,
    Value,
    floats_from_bits,
    signed,
    taint_of,
    unknown_where,
    unsigned,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.texels import convert_float
from spirv_execution.interpreter.precision import ROUNDING, Real, precision_of
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

integer(Op.UConvert)(lambda x: x)
integer(Op.SConvert, is_signed=True)(lambda x: x)
componentwise(Op.FConvert)(lambda site, x: convert_float(x, site.type.dtype))


@componentwise(Op.QuantizeToF16)
def quantize(site: Site, x: Lanes) -> Lanes:
    half = convert_float(x, np.dtype(np.float16))
    data = half.data * (np.abs(half.data) >= np.finfo(np.float16).tiny)
    return Lanes(data.astype(x.data.dtype), half.taint, half.error)


@componentwise(Op.ConvertSToF, Op.ConvertUToF)
def to_float(site: Site, x: Lanes) -> Lanes:
    number = signed(x.data) if site.instruction.opcode == Op.ConvertSToF else x.data
    data = number.astype(site.type.dtype)
    is_exact = (data.astype(number.dtype) == number) & (
        data < float(np.iinfo(number.dtype).max + 1)
    )
    if is_exact.all():
        return Lanes(data, x.taint)
    rounding = ROUNDING * precision_of(data.dtype).epsilon * np.abs(data)
    return Lanes(data, x.taint, rounding * ~is_exact)


@componentwise(Op.ConvertFToS, Op.ConvertFToU)
def to_integer(site: Site, operand: Lanes) -> Lanes:
    kind = "i" if site.instruction.opcode == Op.ConvertFToS else "u"
    limits = np.iinfo(f"{kind}{site.type.dtype.itemsize}")
    x = Real.of(operand)
    low, high = np.trunc(x.low), np.trunc(x.high)
    outside = (high < float(limits.min)) | (low >= float(limits.max + 1))
    # A constant NaN or infinity fits no integer either.
    outside = outside | (np.isinf(x.error) & ~np.isfinite(x.data))
    taint = worse(site.undefined(Rule.CONVERSION, outside, x.taint), unknown_where(low != high))
    return Lanes(unsigned(x.data.astype(limits.dtype)), taint)


@instruction(Op.Bitcast)
def _bitcast(site: Site, value: Value) -> Value:
    return bitcast(value, site.type.dtype)


def bitcast(value: Value, dtype: np.dtype[Any]) -> Value:
    """The same bits as scalars of another type, with the first scalar in the lowest bits."""
    parts = [_bits(scalar) for scalar in value]
    old, new = parts[0].data.itemsize, dtype.itemsize
    word = np.dtype(f"u{new}")
    if old > new:
        shifts = range(0, 8 * old, 8 * new)
        parts = [Lanes((x.data >> n).astype(word), x.taint) for x in parts for n in shifts]
    elif old < new:
        groups = [parts[at : at + new // old] for at in range(0, len(parts), new // old)]
        parts = [_joined(group, word) for group in groups]
    if dtype.kind == "f":
        return [floats_from_bits(part.data.view(dtype), part.taint) for part in parts]
    return parts


def _bits(scalar: Lanes) -> Lanes:
    taint = scalar.taint
    if scalar.error is not NO_ERROR:  # A computed zero may have either sign.
        taint = worse(taint, unknown_where((scalar.error != 0) | (scalar.data == 0)))
    return Lanes(unsigned(scalar.data), taint)


def _joined(parts: list[Lanes], word: np.dtype[Any]) -> Lanes:
    data = np.zeros(1, word)
    for number, part in enumerate(parts):
        data = data | part.data.astype(word) << 8 * part.data.itemsize * number
    return Lanes(data, taint_of(parts))
