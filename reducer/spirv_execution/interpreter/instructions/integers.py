"""Integer arithmetic and comparison."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from spirv_execution.interpreter.instructions.table import (
    arithmetic_fault,
    componentwise,
    instruction,
    integer,
)
from spirv_execution.interpreter.lanes import (
    CLEAN,
    Array,
    Lanes,
    Value,
    signed,
    taint_of,
    unsigned,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op
from spirv_ir.enums import Decoration

integer(Op.IEqual)(np.equal)
integer(Op.INotEqual)(np.not_equal)
integer(Op.ULessThan)(np.less)
integer(Op.ULessThanEqual)(np.less_equal)
integer(Op.UGreaterThan)(np.greater)
integer(Op.UGreaterThanEqual)(np.greater_equal)
integer(Op.SLessThan, is_signed=True)(np.less)
integer(Op.SLessThanEqual, is_signed=True)(np.less_equal)
integer(Op.SGreaterThan, is_signed=True)(np.greater)
integer(Op.SGreaterThanEqual, is_signed=True)(np.greater_equal)
integer("UMin")(np.minimum)
integer("UMax")(np.maximum)
integer("SMin", is_signed=True)(np.minimum)
integer("SMax", is_signed=True)(np.maximum)
integer("SSign", is_signed=True)(np.sign)


@integer("UClamp", undefined_if=(Rule.DOMAIN, lambda x, least, most: least > most))
@integer("SClamp", is_signed=True, undefined_if=(Rule.DOMAIN, lambda x, least, most: least > most))
def clamp(x: Array, least: Array, most: Array) -> Array:
    return np.minimum(np.maximum(x, least), most)


def wrapping(operation: Callable[..., Any], site: Site, *operands: Lanes) -> Lanes:
    """Arithmetic that wraps, unless a decoration promises that it does not."""
    data, taint = operation(*[each.data for each in operands]), taint_of(operands)
    return Lanes(data, checked_for_wrap(site, operation, operands, data, taint))


def checked_for_wrap(
    site: Site,
    operation: Callable[..., Any],
    operands: tuple[Lanes, ...],
    data: Array,
    taint: Array,
) -> Array:
    """The taint of a result, once any promise that it does not wrap has been checked."""
    if site.memo is None:
        views = {Decoration.NoSignedWrap: signed, Decoration.NoUnsignedWrap: unsigned}
        site.memo = [view for kind, view in views.items() if site.is_decorated(kind)]
    for view in site.memo:
        exact = operation(*[view(each.data).astype(object) for each in operands])
        taint = arithmetic_fault(site, Rule.WRAP, exact != view(data).astype(object), taint, taint)
    return taint


componentwise(Op.IAdd)(partial(wrapping, operator.add))
componentwise(Op.ISub)(partial(wrapping, operator.sub))
componentwise(Op.IMul)(partial(wrapping, operator.mul))
componentwise(Op.SNegate)(partial(wrapping, operator.neg))


@componentwise("SAbs")
def absolute(site: Site, x: Lanes) -> Lanes:
    data = unsigned(np.abs(signed(x.data)))
    if site.is_decorated(Decoration.NoSignedWrap):
        return Lanes(data, arithmetic_fault(site, Rule.WRAP, signed(data) < 0, x.taint, x.taint))
    return Lanes(data, x.taint)


@componentwise(Op.UDiv)
def unsigned_divide(site: Site, a: Lanes, b: Lanes) -> Lanes:
    return Lanes(a.data // b.data, _division(site, a, b))


@componentwise(Op.UMod)
def unsigned_modulo(site: Site, a: Lanes, b: Lanes) -> Lanes:
    return Lanes(a.data % b.data, _division(site, a, b))


@componentwise(Op.SDiv)
def signed_divide(site: Site, a: Lanes, b: Lanes) -> Lanes:
    x, y = signed(a.data), signed(b.data)
    return Lanes(unsigned((x - np.fmod(x, y)) // y), _signed_division(site, a, b))


@componentwise(Op.SRem, Op.SMod)
def signed_remainder(site: Site, a: Lanes, b: Lanes) -> Lanes:
    """The two differ only for negative operands, for which Vulkan defines neither."""
    x, y = signed(a.data), signed(b.data)
    taint = site.undefined(Rule.NEGATIVE_REMAINDER, (x < 0) | (y < 0), _signed_division(site, a, b))
    return Lanes(unsigned(np.fmod(x, y)), taint)


def _division(site: Site, a: Lanes, b: Lanes) -> Array:
    """The taint of a quotient, once the divisor has been checked."""
    if b.taint is not CLEAN and not site.machine.float_modes.has_arithmetic_poison:
        site.machine.batch.require_defined(b.taint, "a divisor", site.position)
    taint = arithmetic_fault(site, Rule.DIVISION_BY_ZERO, b.data == 0, b.taint, b.taint)
    return worse(a.taint, taint)


def _signed_division(site: Site, a: Lanes, b: Lanes) -> Array:
    taint, x, by_minus_one = _division(site, a, b), signed(a.data), signed(b.data) == -1
    may_overflow = CLEAN if a.taint is CLEAN else a.taint * by_minus_one
    overflows = (x == np.iinfo(x.dtype).min) & by_minus_one
    return arithmetic_fault(site, Rule.DIVISION_OVERFLOW, overflows, taint, may_overflow)


def _extended(
    operation: Callable[..., Any], view: Callable[[Array], Array]
) -> Callable[..., Value]:
    """An operation whose result is a struct of the low bits and the high bits."""

    def meaning(site: Site, xs: Value, ys: Value) -> Value:
        lows, highs = [], []
        for x, y in zip(xs, ys, strict=True):
            dtype, taint = x.data.dtype, worse(x.taint, y.taint)
            exact = operation(view(x.data).astype(object), view(y.data).astype(object))
            modulus = 1 << 8 * dtype.itemsize
            high = exact < 0 if operation is operator.sub else exact // modulus % modulus
            lows.append(Lanes((exact % modulus).astype(dtype), taint))
            highs.append(Lanes(high.astype(dtype), taint))
        return lows + highs

    return meaning


instruction(Op.IAddCarry)(_extended(operator.add, unsigned))
instruction(Op.ISubBorrow)(_extended(operator.sub, unsigned))
instruction(Op.UMulExtended)(_extended(operator.mul, unsigned))
instruction(Op.SMulExtended)(_extended(operator.mul, signed))
