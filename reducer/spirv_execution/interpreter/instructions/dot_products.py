"""Dot products of integers, and of floats into an accumulator."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from spirv_execution.interpreter.float_controls import Controls, precision_of
from spirv_execution.interpreter.instructions.conversions import bitcast, in_width
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    Array,
    Lanes,
    Value,
    signed,
    taint_of,
    unknown_where,
    unsigned,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.precision import Real
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

View = Callable[[Array], Array]
"""`signed` or `unsigned`."""


def wrapped_dot(site: Site, xs: Iterable[Array], ys: Iterable[Array]) -> Array:
    """The low bits of the sum of products. Each array is extended as its own type says."""
    dtype = site.type.dtype
    return np.asarray(sum(x.astype(dtype) * y.astype(dtype) for x, y in zip(xs, ys, strict=True)))


def saturated_dot(
    site: Site, xs: list[Array], ys: list[Array], addend: Array, view: View, taint: Array
) -> Lanes:
    """Only the last addition saturates. Any other overflow makes the result undefined."""
    limits = np.iinfo(view(np.zeros(1, site.type.dtype)).dtype)
    is_narrow = (
        max(xs[0].itemsize, ys[0].itemsize) <= 2 and max(limits.bits, 8 * addend.itemsize) < 64
    )
    wide = np.int64 if is_narrow else object
    products = [x.astype(wide) * y.astype(wide) for x, y in zip(xs, ys, strict=True)]
    total = np.asarray(sum(products))
    overflows = np.zeros(1, np.bool_)
    for each in (*products, total):
        overflows = overflows | (each < limits.min) | (each > limits.max)
    # The order of the additions is open, and in some order a partial sum may overflow.
    positive = np.asarray(sum(np.maximum(each, 0) for each in products))
    may_overflow = (positive > limits.max) | (total - positive < limits.min)
    taint = worse(site.undefined(Rule.DOMAIN, overflows, taint), unknown_where(may_overflow))
    data = np.minimum(np.maximum(total + addend.astype(wide), limits.min), limits.max)
    return Lanes(unsigned(data.astype(limits.dtype)), taint)


def _integer_dot(of_x: View, of_y: View, site: Site, x: Value, y: Value, *addend: Value) -> Value:
    if len(x) == 1:  # The only packed format is four bytes.
        x, y = (bitcast(each, np.dtype(np.uint8)) for each in (x, y))
    xs, ys = [of_x(each.data) for each in x], [of_y(each.data) for each in y]
    taint = taint_of(x + y)
    if not addend:
        return [Lanes(wrapped_dot(site, xs, ys), taint)]
    ((start,),) = addend
    return [saturated_dot(site, xs, ys, of_x(start.data), of_x, worse(taint, start.taint))]


instruction(Op.SDot, Op.SDotAccSat)(partial(_integer_dot, signed, signed))
instruction(Op.UDot, Op.UDotAccSat)(partial(_integer_dot, unsigned, unsigned))
instruction(Op.SUDot, Op.SUDotAccSat)(partial(_integer_dot, signed, unsigned))


def float_product(site: Site, x: Lanes, y: Lanes) -> Lanes:
    """A product in the result's type, with only the precision of its narrowest factor."""
    dtype = site.type.dtype
    narrowest = min(x.data.itemsize, y.data.itemsize, dtype.itemsize)
    held = dtype if narrowest == dtype.itemsize else np.dtype(np.float32)
    controls = Controls(is_lenient=site.machine.is_lenient)
    precision = precision_of(held, narrowest == 2, controls)
    a, b = (Real.of(in_width(each, held), precision) for each in (x, y))
    return in_width(a * b, dtype)


def float_sum(site: Site, addend: Lanes, products: Iterable[Lanes]) -> Lanes:
    """A sum in the result's type, whose order is open whatever the float controls."""
    dtype = site.type.dtype
    precision = precision_of(dtype, site.is_relaxed, Controls(is_lenient=site.machine.is_lenient))
    total = Real.of(in_width(addend, dtype), precision)
    for product in products:
        total = total + Real.of(product, precision)
    return total


@instruction(Op.FDot2MixAcc32VALVE, Op.FDot2MixAcc16VALVE)
def mixed_float_dot(site: Site, xs: Value, ys: Value, addend: Value) -> Value:
    return [float_sum(site, addend[0], map(partial(float_product, site), xs, ys))]
