"""Typed numbers as assembly text writes them."""

import math
import re
import struct
from typing import NamedTuple

from spirv_ir.enums import Op
from spirv_ir.structure import Instruction


class _FloatFormat(NamedTuple):
    code: str  # for `struct`
    fraction_bits: int
    infinite_exponent: int  # with it, a hexadecimal float spells an infinity or a NaN


_FLOATS = {
    16: _FloatFormat("<e", 10, 16),
    32: _FloatFormat("<f", 23, 128),
    64: _FloatFormat("<d", 52, 1024),
}
_HEX_FLOAT = re.compile(r"(-?)0x1(?:\.([0-9a-f]*))?p\+?(\d{1,4})", re.IGNORECASE)


def parse_integer(text: str) -> int:
    return int(text, 16 if "x" in text.lower() else 10)


def parse_number(text: str, number_type: Instruction) -> int:
    """The bits of a number of this type. Raises ValueError if it is none or does not fit."""
    width = number_type.operands[0]
    if number_type.opcode == Op.TypeFloat:
        if _is_exotic(number_type):
            raise ValueError("write a float of this encoding as !BITS")
        return parse_float(text, width)
    value, signed = parse_integer(text), number_type.operands[1]
    if not (-(1 << width - 1) if signed else 0) <= value < 1 << width:
        raise ValueError(f"it does not fit {width} bits")
    if signed and value >= 1 << width - 1:
        value -= 1 << width
    return value % (1 << 32 * ((width + 31) // 32))  # narrow numbers are sign-extended


def format_number(bits: int, number_type: Instruction) -> str:
    width = number_type.operands[0]
    if number_type.opcode == Op.TypeFloat:
        return f"!{bits:#x}" if _is_exotic(number_type) else format_float(bits, width)
    value = bits % (1 << width)
    is_negative = number_type.operands[1] and value >> width - 1
    return str(value - (1 << width) if is_negative else value)


def parse_float(text: str, width: int) -> int:
    form = _FLOATS[width]
    if (match := _HEX_FLOAT.fullmatch(text)) and int(match[3]) == form.infinite_exponent:
        digits = match[2] or "0"
        fraction = int(digits, 16) << form.fraction_bits >> 4 * len(digits)
        exponent = (1 << width - 1) - (1 << form.fraction_bits)
        return len(match[1]) << width - 1 | exponent | fraction
    try:
        value = float.fromhex(text) if "x" in text.lower() else float(text)
        return int.from_bytes(struct.pack(form.code, value), "little")
    except OverflowError:
        raise ValueError(f"it does not fit {width} bits") from None


def float_value(bits: int, width: int) -> float:
    data = (bits % (1 << width)).to_bytes(width // 8, "little")
    return float(struct.unpack(_FLOATS[width].code, data)[0])


def format_float(bits: int, width: int) -> str:
    form, value = _FLOATS[width], float_value(bits, width)
    if not math.isfinite(value):
        digits = (form.fraction_bits + 3) // 4
        fraction = bits % (1 << form.fraction_bits) << 4 * digits - form.fraction_bits
        sign = "-" * (bits >> width - 1 & 1)
        return f"{sign}0x1.{fraction:0{digits}x}p+{form.infinite_exponent}"
    if value and (width == 16 or abs(value) < 2.0 ** (2 - form.infinite_exponent)):
        # spirv-as rounds decimal halves toward zero, and may take tiny decimals for an error.
        return re.sub(r"\.?0*p", "p", value.hex())
    return _decimal(value, bits, width)


def display_float(bits: int, width: int) -> str:
    """A float as people read it: in decimal, with enough digits to tell it from its neighbours."""
    value = float_value(bits, width)
    return _decimal(value, bits, width) if math.isfinite(value) else str(value)


def _decimal(value: float, bits: int, width: int) -> str:
    for precision in (6, 7, 8, 9):
        text = f"{value:.{precision}g}"
        if abs(float(text)) <= abs(value) * 2 < 1e38 and parse_float(text, width) == bits:
            return text
    return repr(value).removesuffix(".0")


def _is_exotic(float_type: Instruction) -> bool:
    return len(float_type.operands) > 1 or float_type.operands[0] not in _FLOATS
