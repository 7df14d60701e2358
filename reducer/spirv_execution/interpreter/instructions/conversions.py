"""Conversions between numeric types, and casts of bits."""

from typing import Any

import numpy as np

from spirv_execution.interpreter.float_controls import DEFAULT_CONTROLS
from spirv_execution.interpreter.ieee import (
    conversion_residual,
    has_known_sign,
    with_rounding,
    with_special_values,
)
from spirv_execution.interpreter.instructions.table import (
    arithmetic_fault,
    componentwise,
    instruction,
    integer,
)
from spirv_execution.interpreter.lanes import (
    CLEAN,
    NO_ERROR,
    NOWHERE,
    Array,
    Lanes,
    Value,
    floats_from_bits,
    signed,
    somewhere,
    taint_of,
    unknown_where,
    unsigned,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.masks import all_of
from spirv_execution.interpreter.memory.texels import convert_float
from spirv_execution.interpreter.precision import Real, precision_of
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

integer(Op.UConvert)(lambda x: x)
integer(Op.SConvert, is_signed=True)(lambda x: x)


@componentwise(Op.FConvert)
def convert(site: Site, operand: Lanes) -> Lanes:
    (x,), precision = site.reals([operand]), site.precisions[site.type.dtype]
    plain = in_width(x, site.type.dtype)
    # The sign of a zero may be lost, so the error is never `NO_ERROR` itself.
    result = Real.of(Lanes(plain.data, plain.taint, plain.error + 0), precision)
    result.terms = plain.terms
    if x.is_ieee is not NOWHERE and site.precisions.is_for_tool:
        result.is_ieee = somewhere(x.is_ieee & np.isinf(x.data))
    if precision.controls is DEFAULT_CONTROLS:
        return result
    result = with_rounding(result, conversion_residual, x)
    return with_special_values(result, lambda data: data, x)


def in_width(x: Lanes, dtype: np.dtype[Any]) -> Lanes:
    """A float in another width, with its terms."""
    if x.data.dtype == dtype:
        return x
    result = convert_float(x, dtype)
    result.terms = x.terms and x.terms.as_type(precision_of(dtype).tiny.dtype)
    return result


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
    if all_of(is_exact):
        # Mesa turns float(int(x)) into trunc(x), so a zero may have either sign.
        return Lanes(data, x.taint, NO_ERROR if all_of(data) else NO_ERROR + 0)
    rounding = precision_of(data.dtype).rounding * np.abs(data)
    result = Real.of(Lanes(data, x.taint, rounding * ~is_exact), site.precisions[data.dtype])
    return with_rounding(result, conversion_residual, Lanes(number))


@componentwise(Op.ConvertFToS, Op.ConvertFToU)
def to_integer(site: Site, operand: Lanes) -> Lanes:
    kind = "i" if site.instruction.opcode == Op.ConvertFToS else "u"
    limits, x = np.iinfo(f"{kind}{site.type.dtype.itemsize}"), Real.of(operand)
    least, end = float(limits.min), float(limits.max + 1)
    low, high, taint = np.trunc(x.low), np.trunc(x.high), x.taint
    if not all_of(fits := (low >= least) & (high < end)) or taint is not CLEAN:
        # The nominal value is one that a correct driver may have.
        whole = np.trunc(x.data.astype(np.float64))
        outside = ~((whole >= least) & (whole < end))
        may_be = worse(taint, unknown_where(~fits))
        taint = arithmetic_fault(site, Rule.CONVERSION, outside, taint, may_be)
    return Lanes(unsigned(x.data.astype(limits.dtype)), worse(taint, unknown_where(low != high)))


@instruction(Op.Bitcast)
def _bitcast(site: Site, value: Value) -> Value:
    dtype = value[0].data.dtype
    if dtype.kind == "f" and site.precisions[dtype].controls.keeps_zero_sign:
        value = [Lanes(unsigned(x.data), _taint_of_bits(x, has_known_sign(x))) for x in value]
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
    taint = scalar.taint if scalar.error is NO_ERROR else _taint_of_bits(scalar, NOWHERE)
    return Lanes(unsigned(scalar.data), taint)


def _taint_of_bits(x: Lanes, has_sign: Array) -> Array:
    """A computed zero may have either sign, except in the lanes of `has_sign`."""
    return worse(x.taint, unknown_where((x.error != 0) | (x.data == 0) & ~has_sign))


def _joined(parts: list[Lanes], word: np.dtype[Any]) -> Lanes:
    data = np.zeros(1, word)
    for number, part in enumerate(parts):
        data = data | part.data.astype(word) << 8 * part.data.itemsize * number
    return Lanes(data, taint_of(parts))
