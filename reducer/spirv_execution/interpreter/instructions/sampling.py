"""The instructions that read an image through a sampler."""

from functools import partial

import numpy as np

from spirv_execution.interpreter.instructions.fragments import quad_taint
from spirv_execution.interpreter.instructions.images import (
    image_in,
    offset_in,
    options_of,
    with_residency,
)
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    EVERYWHERE,
    UNKNOWN,
    Value,
    taint_of,
    tidy,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.bound_images import Options
from spirv_execution.interpreter.memory.texels import convert_float
from spirv_execution.interpreter.precision import Real
from spirv_execution.interpreter.sampler.filters import linear, lookup_of, nearest
from spirv_execution.interpreter.sampler.levels import Interval, between_levels, levels_at, lod_of
from spirv_ir import Op
from spirv_ir.enums import ImageOperands

_GATHERED = ((0, 1), (1, 1), (1, 0), (0, 0))
_LEVEL_OPERANDS = (ImageOperands.Bias, ImageOperands.Lod, ImageOperands.Grad, ImageOperands.MinLod)


def _sample(
    is_implicit: bool, projects: bool, compares: bool, site: Site, *operands: Value
) -> Value:
    image, coordinate = image_in(site, operands[0]), [Real.of(x) for x in operands[1]]
    options = options_of(site, 2 + compares, operands[2 + compares :])
    reference = Real.of(operands[2][0]) if compares else None
    if projects:
        divisor = coordinate[len(image.extent)]
        coordinate = [x / divisor for x in coordinate[: len(image.extent)]]
        reference = reference / divisor if reference else None
    # An unknown choice of level only widens the bounds, but an undefined one spreads.
    levels = taint_of(x for bit in _LEVEL_OPERANDS for value in options.get(bit, []) for x in value)
    taint = tidy(levels * (levels > UNKNOWN))
    if is_implicit:
        taint = worse(taint, quad_taint(site))
    lookup = lookup_of(image, coordinate, offset_in(options), reference)
    read = partial(linear if image.is_linear else nearest, image, lookup)
    if image.image.levels == 1:
        texel = read(0)
    else:
        level = levels_at(image, lod_of(image, lookup, coordinate, options))
        texel = between_levels(image, level, read, compares)
    return with_residency(site, [each.tainted(taint) for each in texel])


for _opcodes, _flags in {
    (Op.ImageSampleImplicitLod, Op.ImageSparseSampleImplicitLod): (True, False, False),
    (Op.ImageSampleExplicitLod, Op.ImageSparseSampleExplicitLod): (False, False, False),
    (Op.ImageSampleDrefImplicitLod, Op.ImageSparseSampleDrefImplicitLod): (True, False, True),
    (Op.ImageSampleDrefExplicitLod, Op.ImageSparseSampleDrefExplicitLod): (False, False, True),
    (Op.ImageSampleProjImplicitLod,): (True, True, False),
    (Op.ImageSampleProjExplicitLod,): (False, True, False),
    (Op.ImageSampleProjDrefImplicitLod,): (True, True, True),
    (Op.ImageSampleProjDrefExplicitLod,): (False, True, True),
}.items():
    instruction(*_opcodes)(partial(_sample, *_flags))


def _gather(
    compares: bool, site: Site, operand: Value, coordinate: Value, last: Value, *rest: Value
) -> Value:
    """One component of each of the four texels that linear filtering would blend."""
    image, result = image_in(site, operand), []
    if not compares:
        site.checked_index(last[0], 4)
    reference, component = (Real.of(last[0]), 0) if compares else (None, site.constant(last))
    for offset, corner in _footprint(options_of(site, 3, rest)):
        lookup = lookup_of(image, [Real.of(x) for x in coordinate], offset, reference)
        result.append(nearest(image, lookup, 0, corner)[component])
    return with_residency(site, result)


instruction(Op.ImageGather, Op.ImageSparseGather)(partial(_gather, False))
instruction(Op.ImageDrefGather, Op.ImageSparseDrefGather)(partial(_gather, True))


@instruction(Op.ImageQueryLod)
def query_lod(site: Site, operand: Value, coordinate: Value) -> Value:
    """The level that would be read, and the level of detail.

    Drivers differ in whether they round the one and clamp the other, so the bounds allow each.
    """
    image, taint = image_in(site, operand), quad_taint(site)
    if image.image.levels == 1:
        return site.type.zeros(worse(taint, unknown_where(EVERYWHERE)))
    layer = [Real.of(coordinate[0])] * image.is_arrayed  # The instruction is given none.
    lookup = lookup_of(image, [*map(Real.of, coordinate), *layer], [], None)
    lod = lod_of(image, lookup, coordinate, {})
    clamped = lod.map(lambda x: np.clip(x, 0, image.image.levels - 1))
    taint = worse(taint, taint_of(coordinate))
    return [
        convert_float(_spanning(each, clamped).as_lanes(taint), site.type.dtype)
        for each in (levels_at(image, lod), lod)
    ]


def _spanning(own: Interval, other: Interval) -> Interval:
    return Interval(own.data, np.minimum(own.low, other.low), np.maximum(own.high, other.high))


def _footprint(options: Options) -> list[tuple[Value, tuple[int, ...]]]:
    for offsets in options.get(ImageOperands.ConstOffsets, []):
        return [(offsets[at : at + 2], (0, 0)) for at in range(0, 8, 2)]
    return [(offset_in(options), corner) for corner in _GATHERED]
