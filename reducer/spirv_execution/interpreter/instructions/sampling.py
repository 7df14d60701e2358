"""Sampling. Each image has one level, and each sampler takes the nearest texel and repeats."""

from functools import partial

import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.instructions.fragments import quad_taint
from spirv_execution.interpreter.instructions.images import (
    BoundImage,
    Options,
    offset_in,
    options_of,
)
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    UNKNOWN,
    Array,
    Lanes,
    Value,
    signed,
    taint_of,
    tidy,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.precision import Real
from spirv_ir import Op
from spirv_ir.enums import ImageOperands

_SNAP = 1 / 32
"""In texels: a sampler need keep only four bits of a coordinate's fraction."""
_GATHERED = ((0, 1), (1, 1), (1, 0), (0, 0))
_LEVEL_OPERANDS = (ImageOperands.Bias, ImageOperands.Lod, ImageOperands.Grad, ImageOperands.MinLod)
_FACE_MARGIN = 2.0**-10  # how nearly two axes of a cube's direction may tie, relative to them


def _sample(
    is_implicit: bool, projects: bool, compares: bool, site: Site, *operands: Value
) -> Value:
    image, coordinate = BoundImage(site, operands[0]), [Real.of(x) for x in operands[1]]
    options = options_of(site, 2 + compares, operands[2 + compares :])
    reference = Real.of(operands[2][0]) if compares else None
    if projects:
        divisor = coordinate[len(image.extent)]
        coordinate = [x / divisor for x in coordinate[: len(image.extent)]]
        reference = reference / divisor if reference else None
    at, taint = _locate(image, coordinate, offset_in(options), (0, 0, 0), 0)
    # With one level, only an undefined choice of level matters.
    levels = taint_of(x for bit in _LEVEL_OPERANDS for value in options.get(bit, []) for x in value)
    taint = worse(taint, tidy(levels * (levels > UNKNOWN)))
    if is_implicit:
        taint = worse(taint, quad_taint(site))
    texel = image.texel(at, taint, site.type)
    return [_depth_test(image, reference, texel[0])] if reference else texel


for _opcode, _flags in {
    Op.ImageSampleImplicitLod: (True, False, False),
    Op.ImageSampleExplicitLod: (False, False, False),
    Op.ImageSampleDrefImplicitLod: (True, False, True),
    Op.ImageSampleDrefExplicitLod: (False, False, True),
    Op.ImageSampleProjImplicitLod: (True, True, False),
    Op.ImageSampleProjExplicitLod: (False, True, False),
    Op.ImageSampleProjDrefImplicitLod: (True, True, True),
    Op.ImageSampleProjDrefExplicitLod: (False, True, True),
}.items():
    instruction(_opcode)(partial(_sample, *_flags))


@instruction(Op.ImageGather, Op.ImageDrefGather)
def gather(site: Site, operand: Value, coordinate: Value, last: Value, *rest: Value) -> Value:
    """One component of each of the four texels that linear filtering would blend."""
    image, result = BoundImage(site, operand), []
    if site.instruction.opcode == Op.ImageGather:
        site.checked_index(last[0], 4)
    for offset, corner in _footprint(options_of(site, 3, rest)):
        at, taint = _locate(image, [Real.of(x) for x in coordinate], offset, corner, 0.5)
        texel = image.texel(at, taint, site.type)
        if site.instruction.opcode == Op.ImageGather:
            result.append(texel[site.constant(last)])
        else:
            result.append(_depth_test(image, Real.of(last[0]), texel[0]))
    return result


@instruction(Op.ImageQueryLod)
def query_lod(site: Site, operand: Value, coordinate: Value) -> Value:
    """The level of detail may be approximated, so it is never compared."""
    return site.type.zeros(worse(quad_taint(site), unknown_where(EVERYWHERE)))


def _footprint(options: Options) -> list[tuple[Value, tuple[int, ...]]]:
    for offsets in options.get(ImageOperands.ConstOffsets, []):
        return [(offsets[at : at + 2], (0, 0)) for at in range(0, 8, 2)]
    return [(offset_in(options), corner) for corner in _GATHERED]


def _locate(
    image: BoundImage, coordinate: list[Real], offset: Value, corner: tuple[int, ...], shift: float
) -> tuple[Array, Array]:
    """The offset of the texel at a coordinate less `shift` texels, and its taint."""
    used = 3 if image.is_cube else len(image.extent)
    taint = taint_of([*coordinate[: used + image.is_arrayed], *offset])
    position, layer, is_unknown = coordinate[:used], np.zeros(1, np.intp), ~EVERYWHERE
    if image.is_cube:
        position, layer, is_unknown = _cube_face(*position)
    indices = []
    for axis, (x, length) in enumerate(zip(position, image.extent, strict=True)):
        texels = x.data.astype(np.float32) * length - np.float32(shift)
        margin = x.error * length + np.abs(texels) * 2.0**-22 + _SNAP
        is_unknown = is_unknown | (np.floor(texels - margin) != np.floor(texels + margin))
        index = np.floor(texels).astype(np.intp) + corner[axis]
        index = index + signed(offset[axis].data) if offset else index
        if image.is_cube:  # Gathering would cross to another face.
            is_unknown = is_unknown | (index < 0) | (index >= length)
        indices.append(index % length)
    if image.is_arrayed:
        faces = 6 if image.is_cube else 1
        chosen, last = coordinate[used], image.image.layers // faces - 1
        low, high = (
            np.clip(x, 0, last) for x in (np.ceil(chosen.low - 0.5), np.floor(chosen.high + 0.5))
        )
        is_unknown = is_unknown | (low != high)
        layer = layer + faces * np.clip(np.nan_to_num(np.rint(chosen.data)), 0, last).astype(
            np.intp
        )
    indices += [layer] if image.image.layers > 1 else []
    return image.offset_of(indices), worse(taint, unknown_where(is_unknown))


def _cube_face(x: Real, y: Real, z: Real) -> tuple[list[Real], Array, Array]:
    """The position on the face that a direction points at, the face, and where that is unknown."""
    sizes = np.stack(np.broadcast_arrays(*(np.abs(c.data) for c in (x, y, z))))
    axis, (_, second, largest) = sizes.argmax(axis=0), np.sort(sizes, axis=0)
    error = x.error + y.error + z.error
    sign = np.where(np.choose(axis, (x.data, y.data, z.data)) < 0, -1, 1).astype(x.data.dtype)
    across = np.choose(axis, (-sign * z.data, x.data, sign * x.data))
    down = np.choose(axis, (-y.data, sign * z.data, -y.data))
    major = x.result(largest, error, CLEAN)
    position = [0.5 * (x.result(c, error, CLEAN) / major) + 0.5 for c in (across, down)]
    return position, 2 * axis + (sign < 0), ~(largest - second > error + _FACE_MARGIN * largest)


def _depth_test(image: BoundImage, reference: Real, depth: Lanes) -> Lanes:
    if not (image.image.is_depth and image.compares):
        raise UnsupportedError("it compares depths in an image that it gets in an unusual way")
    passes = reference.compare(np.less, Real.of(depth))
    return Lanes(passes.data.astype(depth.data.dtype), passes.taint)
