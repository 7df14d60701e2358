"""Where DRAW_RECT draws, and whether a plan's one triangle can stand for its two."""

from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interface.reflection import built_ins
from spirv_ir import Op
from spirv_ir.enums import BuiltIn
from spirv_ir.grammar import ENUMS
from spirv_reducer.amber.data_types import Array
from spirv_reducer.amber.script import Run

_SNAPPING = 1 / 16
"""How far, in pixels, a device may move a vertex."""
_HEADER_BYTES = 20
_SEEDS = range(101)
_OF_THE_TRIANGLE = (
    BuiltIn.HelperInvocation,
    BuiltIn.PrimitiveId,
    BuiltIn.BaryCoordKHR,
    BuiltIn.BaryCoordNoPerspKHR,
    BuiltIn.SampleMask,
)


class Rectangle(NamedTuple):
    is_covered: Array
    """For each pixel, row by row."""
    is_front_facing: bool
    is_as_planned: bool
    """Whether its first triangle is that of a plan, as in an exported test."""


def corners_of(run: Run) -> Array:
    """The position of each vertex of Amber's triangle strip."""
    x, y, width, height = np.array(run.rectangle) * 2 / (run.pipeline.size * 2)
    strip = (x, y + height), (x, y), (x + width, y + height), (x + width, y)
    return np.array([(across - 1, down - 1, 0, 1) for across, down in strip], np.float32)


def rectangle_at(run: Run, positions: Array, planned: Planned) -> Rectangle:
    """Raises `UnsupportedError` if the pixels that these vertices cover cannot be told."""
    width, height = run.pipeline.size
    viewport = np.array(run.pipeline.viewport or (0, 0, width, height), np.float64)
    strip = positions[:, :2].astype(np.float64)
    (x0, y0), (x1, y1) = strip[1], strip[2]
    is_upright = (strip[[0, 3]] == [(x0, y1), (x1, y0)]).all() and np.isfinite(strip).all()
    if not is_upright or (positions[:, 2:] != (0, 1)).any():
        raise UnsupportedError("its vertices are not those of an upright rectangle at depth 0")
    clipped = np.clip(strip[1:3], -1, 1)
    edges = viewport[:2] + (clipped + 1) / 2 * viewport[2:]
    columns, rows = (_between(edges[:, axis], run.pipeline.size[axis]) for axis in (0, 1))
    is_as_planned = (strip[1:3] == [(-1, -1), (1, 1)]).all() and (
        viewport == planned.plan.viewport
    ).all()
    is_mirrored = (edges[1] - edges[0]).prod() < 0
    return Rectangle(np.outer(rows, columns).ravel(), bool(is_mirrored), bool(is_as_planned))


def _between(edges: Array, pixels: int) -> Array:
    centres = np.arange(pixels) + 0.5
    if (np.abs(np.subtract.outer(centres, edges)) <= _SNAPPING).any():
        raise UnsupportedError("an edge of its rectangle runs through the centres of pixels")
    return np.asarray((edges.min() < centres) & (centres < edges.max()))


def reads_varyings(planned: Planned) -> bool:
    return any(each.variable in planned.interface.used for each in planned.interface.inputs)


def inputs_fed_by(vertex_shader: bytes, planned: Planned) -> Inputs | None:
    """The inputs for which the exporter writes this vertex shader, if there are any."""
    choices = [Inputs(), *(Inputs(varyings="mixed", seed=seed) for seed in _SEEDS)]
    for choice in choices:
        inputs = attrs.evolve(planned.inputs, varyings=choice.varyings, seed=choice.seed)
        code = plan_for(
            planned.plan.code, Feed({}, attrs.evolve(inputs, sources={}))
        ).plan.vertex_code
        if code[_HEADER_BYTES:] == vertex_shader[_HEADER_BYTES:]:
            return inputs
    return None


def triangle_obstacles(planned: Planned, rectangle: Rectangle) -> Iterator[str]:
    """Why a fragment shader could tell Amber's rectangle from the plan's triangle."""
    module, used = planned.module, planned.interface.used
    kinds = [BuiltIn.PointCoord, *(() if rectangle.is_as_planned else _OF_THE_TRIANGLE)]
    for kind in kinds:
        if any(each.result_id in used for each in built_ins(module, kind)):
            name = ENUMS["BuiltIn"][kind].name
            yield f"the fragment shader uses {name}, which depends on the triangles"
    if rectangle.is_as_planned:
        return
    if reads_varyings(planned):
        yield "the fragment shader reads varyings, and the viewport is not that of an exported test"
    if any(each.opcode == Op.IsHelperInvocationEXT for each in module.walk()):
        yield "the fragment shader asks for helper invocations, which depend on the triangles"
