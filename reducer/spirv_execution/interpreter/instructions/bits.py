"""Operations on the bits of integers."""

import numpy as np

from spirv_execution.interpreter.instructions.integers import checked_for_wrap
from spirv_execution.interpreter.instructions.table import componentwise, integer
from spirv_execution.interpreter.lanes import Array, Lanes, signed, unsigned, worse
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)

integer(Op.BitwiseAnd)(np.bitwise_and)
integer(Op.BitwiseOr)(np.bitwise_or)
integer(Op.BitwiseXor)(np.bitwise_xor)
integer(Op.Not)(np.invert)
integer(Op.BitCount)(np.bitwise_count)


def _width(x: Array) -> int:
    return 8 * x.itemsize


def _shifts_too_far(base: Array, shift: Array) -> Array:
    return unsigned(shift) >= _width(base)


def _field_is_outside(base: Array, *operands: Array) -> Array:
    offset, count = (unsigned(each).astype(np.float64) for each in operands[-2:])
    return offset + count > _width(base)


@componentwise(Op.ShiftLeftLogical)
def shift_left(site: Site, base: Lanes, shift: Lanes) -> Lanes:
    too_far = _shifts_too_far(base.data, shift.data)
    taint = site.undefined(Rule.SHIFT, too_far, worse(base.taint, shift.taint))
    count = Lanes((shift.data % _width(base.data)).astype(base.data.dtype))
    data = base.data << count.data
    return Lanes(data, checked_for_wrap(site, np.left_shift, (base, count), data, taint))


@integer(Op.ShiftRightLogical, undefined_if=(Rule.SHIFT, _shifts_too_far))
@integer(Op.ShiftRightArithmetic, is_signed=True, undefined_if=(Rule.SHIFT, _shifts_too_far))
def shift_right(base: Array, shift: Array) -> Array:
    return np.asarray(base >> shift.astype(base.dtype))


@integer(Op.BitFieldInsert, undefined_if=(Rule.BIT_FIELD, _field_is_outside))
def insert_field(base: Array, insert: Array, offset: Array, count: Array) -> Array:
    # NumPy gives 0 for a shift by the whole width.
    offset, count = offset.astype(base.dtype), count.astype(base.dtype)
    field = ~(~np.zeros(1, base.dtype) << count) << offset
    return np.asarray(base & ~field | (insert << offset) & field)


@integer(Op.BitFieldUExtract, undefined_if=(Rule.BIT_FIELD, _field_is_outside))
@integer(Op.BitFieldSExtract, is_signed=True, undefined_if=(Rule.BIT_FIELD, _field_is_outside))
def extract_field(base: Array, offset: Array, count: Array) -> Array:
    offset, count = offset.astype(base.dtype), count.astype(base.dtype)
    at_top = base << (_width(base) - offset - count)
    return np.where(count == 0, 0, at_top >> (_width(base) - count))


@integer(Op.BitReverse)
def reverse(x: Array) -> Array:
    return _REVERSED_BYTES[x.byteswap().view(np.uint8)].view(x.dtype)


@integer("FindUMsb")
def most_significant_bit(x: Array) -> Array:
    """The index of the highest set bit, or -1."""
    for step in range(_width(x).bit_length() - 1):
        x = x | x >> (1 << step)
    return np.bitwise_count(x).astype(np.int64) - 1


@integer("FindSMsb")
def most_significant_signed_bit(x: Array) -> Array:
    return most_significant_bit(np.where(signed(x) < 0, ~x, x))


@integer("FindILsb")
def least_significant_bit(x: Array) -> Array:
    return most_significant_bit(x & -x)
