"""Derivatives and helper invocations. Each four lanes are a quad, row by row."""

from functools import partial

import numpy as np

from spirv_execution.interface.plan import FRAGMENT, UnsupportedError
from spirv_execution.interpreter.instructions.pointers import load
from spirv_execution.interpreter.instructions.table import componentwise, instruction
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.precision import Real
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op
from spirv_ir.enums import ExecutionMode

QUAD = 4
_X, _Y = 1, 2  # the bit of a lane's number that each axis changes


def pixels_of(invocations: Array, width: int) -> tuple[Array, Array]:
    """The x and y of each invocation, in an image of this width."""
    row, column = np.divmod(invocations // QUAD, -(-width // 2))
    return 2 * column + invocations % 2, 2 * row + invocations // 2 % 2


def quad_taint(site: Site) -> Array:
    """The taint of a derivative, or of a result that needs one.

    Vulkan promises derivatives where control flow is uniform in the primitive, which is the whole
    image. Where it is so only in the quad, drivers give them too, so those are just unknown.
    """
    machine, batch = site.machine, site.machine.batch
    if machine.planned.plan.stage != FRAGMENT:
        raise UnsupportedError("it takes derivatives outside a fragment shader")
    taint = CLEAN
    if batch.unknown_path.any() or batch.choices_made.any():
        may_stray = batch.unknown_path | (batch.choices_made > 0)
        taint = unknown_where(batch.any_in_group(may_stray, QUAD))
    if batch.active_count < batch.size:
        is_divergent = batch.any_in_group(~batch.active, QUAD)
        taint = site.undefined(Rule.DIVERGENT_DERIVATIVE, is_divergent, taint)
    if ExecutionMode.QuadDerivativesKHR in machine.planned.interface.modes:
        return taint
    if batch.active_count < batch.size or site.position in machine.order_dependent:
        return worse(taint, unknown_where(EVERYWHERE))
    batch.uniform_derivatives[site.position] += 1
    return taint


def _derivative(axis: int, is_fine: bool, site: Site, p: Lanes) -> Real:
    lanes = np.arange(site.machine.batch.size)
    after, before = site.reals([p.from_lanes(lanes | axis), p.from_lanes(lanes & ~axis)])
    own = after - before
    if not is_fine:  # A coarse derivative may be that of the quad's other row or column.
        other = own.from_lanes(lanes ^ (_X + _Y - axis))
        error = np.maximum(own.error, np.abs(other.data - own.data) + other.error)
        own = own.result(own.data, error, worse(own.taint, other.taint))
    # Where the quad has diverged, the operand of an inactive lane means nothing.
    taint = quad_taint(site)
    own.taint = own.taint if taint is CLEAN else np.where(taint != 0, taint, own.taint)
    return own


def _width(is_fine: bool, site: Site, p: Lanes) -> Real:
    return abs(_derivative(_X, is_fine, site, p)) + abs(_derivative(_Y, is_fine, site, p))


componentwise(Op.DPdx, Op.DPdxCoarse)(partial(_derivative, _X, False))
componentwise(Op.DPdy, Op.DPdyCoarse)(partial(_derivative, _Y, False))
componentwise(Op.Fwidth, Op.FwidthCoarse)(partial(_width, False))
componentwise(Op.DPdxFine)(partial(_derivative, _X, True))
componentwise(Op.DPdyFine)(partial(_derivative, _Y, True))
componentwise(Op.FwidthFine)(partial(_width, True))


@instruction(Op.DemoteToHelperInvocation)
def demote(site: Site) -> Value:
    batch = site.machine.batch
    batch.helpers = batch.helpers | batch.active
    batch.discarded = batch.discarded | batch.active
    return []


@instruction(Op.IsHelperInvocationEXT)
def is_helper(site: Site) -> Value:
    return [Lanes(site.machine.batch.helpers)]


@instruction("InterpolateAtCentroid")
def interpolate_at_centroid(site: Site, interpolant: Value) -> Value:
    """With one sample, which every fragment covers, the centroid is the centre."""
    return load(site, interpolant)


@instruction("InterpolateAtSample")
def interpolate_at_sample(site: Site, interpolant: Value, sample: Value) -> Value:
    taint = site.undefined(Rule.DOMAIN, sample[0].data != 0, sample[0].taint)
    return [scalar.tainted(taint) for scalar in load(site, interpolant)]


@instruction("InterpolateAtOffset")
def interpolate_at_offset(site: Site, interpolant: Value, offset: Value) -> Value:
    """Inputs are linear across the image. A driver may snap the offset to sixteenths."""
    steps = [x.result(x.data, x.error + np.float32(1 / 16)) for x in site.reals(offset)]
    beyond = unknown_where((np.abs(steps[0].data) > 0.5) | (np.abs(steps[1].data) > 0.5))
    lanes, results = np.arange(site.machine.batch.size), []
    for p in site.reals(load(site, interpolant)):
        moved = p
        for axis, distance in zip((_X, _Y), steps, strict=True):
            after, before = site.reals([p.from_lanes(lanes | axis), p.from_lanes(lanes & ~axis)])
            moved = moved + (after - before) * distance
        results.append(moved.tainted(beyond))
    return results
