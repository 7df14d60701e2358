"""Filtering within one level of an image."""

from itertools import product
from typing import NamedTuple

import numpy as np

from spirv_execution.interface.plan import SUBTEXEL_BITS, UnsupportedError
from spirv_execution.interpreter.lanes import (
    CLEAN,
    NOWHERE,
    Array,
    Lanes,
    Value,
    signed,
    taint_of,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.memory.bound_images import BoundImage
from spirv_execution.interpreter.memory.texels import convert_float
from spirv_execution.interpreter.precision import Real
from spirv_execution.interpreter.sampler.cubes import across_edge, is_at_corner, on_face

BLEND_ERROR = 2.0**-8
"""What one blend of two texels may add, relative to the larger. Some drivers blend in 8 bits."""

_NEAREST_SNAP = 1 / 32
"""In texels: a sampler need keep only four bits of a coordinate's fraction."""
_MOST_EXACT_TEXELS = 1 << 20  # Beyond it, a single has no room for those four bits.
_LINEAR_SNAP = 2.0**-SUBTEXEL_BITS

_MOST_LAYERS = 2.0**24


class Lookup(NamedTuple):
    """Where a sampler reads, in any level."""

    position: list[Real]
    """From 0 to 1 along each axis of the image, or of a cube's face."""
    offset: Value
    face: Array
    is_tied: Array
    """Where a driver may choose another face of a cube."""
    layer: Array
    """For a cube, that of its first face."""
    taint: Array
    reference: Real | None
    """What depths are compared with."""


def lookup_of(
    image: BoundImage, coordinate: list[Real], offset: Value, reference: Real | None
) -> Lookup:
    used = 3 if image.is_cube else len(image.extent)
    taint = taint_of([*coordinate[: used + image.is_arrayed], *offset])
    layer = face = np.zeros(1, np.intp)
    position, is_tied = coordinate[:used], NOWHERE
    if image.is_cube:
        face, position, is_tied = on_face(position)
    if image.is_arrayed:
        faces = 6 if image.is_cube else 1
        chosen, last = coordinate[used], image.image.layers // faces - 1
        ends = (np.ceil(chosen.low - 0.5), np.floor(chosen.high + 0.5), np.rint(chosen.data))
        low, high, nominal = (np.clip(each, 0, last) for each in ends)
        # Drivers make an integer of the layer before they clamp it, and that can overflow.
        is_huge = ~(np.abs(chosen.data.astype(np.float64)) < _MOST_LAYERS)
        taint = worse(taint, unknown_where((low != high) | is_huge))
        layer = faces * np.nan_to_num(nominal).astype(np.intp)
    return Lookup(position, offset, face, is_tied, layer, taint, reference)


def nearest(
    image: BoundImage, lookup: Lookup, level: int, corner: tuple[int, ...] | None = None
) -> Value:
    """The nearest texel or, for a gather, this `corner` of the four that are nearest."""
    is_unknown, indices = lookup.is_tied, []
    for axis, length in enumerate(image.extent_at(level)):
        texels, margin = _in_texels(lookup.position[axis], length, 0.5 if corner else 0)
        margin = margin + _NEAREST_SNAP
        if not (corner or image.is_cube):
            margin = np.where(_is_on_grid(lookup.position[axis], length, texels), 0, margin)
        if length > 1 or image.is_cube:
            is_unknown = is_unknown | (np.floor(texels - margin) != np.floor(texels + margin))
        else:
            is_unknown = is_unknown | ~np.isfinite(margin)
        index = _index(lookup, axis, texels) + (corner[axis] if corner else 0)
        if image.is_cube:  # Gathering would cross to another face.
            is_unknown = is_unknown | (index < 0) | (index >= length)
        indices.append(index % length)
    at = image.offset_of([*indices, lookup.layer + lookup.face], level)
    texel = image.texel(at, worse(lookup.taint, unknown_where(is_unknown)))
    return [_depth_test(image, lookup.reference, texel[0])] if lookup.reference else texel


def linear(image: BoundImage, lookup: Lookup, level: int) -> Value:
    """A blend of the nearest texels, with bounds that hold wherever the coordinate may lie.

    A blend is linear along each axis between the centres of texels. So its extremes are at the ends
    of the coordinate's interval, or at a centre within it.
    """
    is_unknown, taps, weights = NOWHERE, [], []
    if image.is_cube:
        is_unknown = is_at_corner(lookup.position)
    for axis, length in enumerate(image.extent_at(level)):
        texels, margin = _in_texels(lookup.position[axis], length, 0.5)
        # Seen from this face, an error moves a point on the next one along both axes.
        margin = margin * (1 + 2 * lookup.is_tied) + _LINEAR_SNAP
        is_wide = ~(margin < 0.5)
        is_unknown, margin = is_unknown | is_wide, np.where(is_wide, 0, margin)
        first = np.floor(texels - margin)
        middle = np.nan_to_num(texels - first)
        points = np.stack(
            [middle, middle - margin, middle + margin, np.minimum(middle + margin, 1)]
        )
        count = 3 if (points[2] >= 1).any() else 2
        taps.append([_index(lookup, axis, first) + n for n in range(count)])
        distances = points[:, None] - np.arange(count)[:, None]
        weights.append(np.maximum(1 - np.abs(distances), 0).astype(np.float32))
    texels_read = [_tap(image, lookup, list(indices), level) for indices in product(*taps)]
    image.site.machine.spend(len(texels_read))
    taint = worse(lookup.taint, unknown_where(is_unknown))
    if lookup.reference:
        return [_blended_tests(image, lookup.reference, texels_read, weights).tainted(taint)]
    stored = (_blend(image, each, weights) for each in zip(*texels_read, strict=True))
    return [each.tainted(taint) for each in image.completed(list(stored), CLEAN)]


def _in_texels(x: Real, length: int, shift: float) -> tuple[Array, Array]:
    """A coordinate less `shift` texels, and its error."""
    texels = x.data.astype(np.float32) * length - np.float32(shift)
    return texels, x.error * length + np.abs(texels) * 2.0**-22


def _is_on_grid(x: Real, length: int, texels: Array) -> Array:
    """Where a coordinate is just that of a texel's first edge, which no rounding can move."""
    is_scaled_exactly = length.bit_count() == 1
    is_whole = (texels == np.floor(texels)) & (np.abs(texels) <= _MOST_EXACT_TEXELS)
    return np.asarray(is_whole & (x.error == 0) & is_scaled_exactly)


def _index(lookup: Lookup, axis: int, texels: Array) -> Array:
    index = np.floor(texels).astype(np.intp)
    return index + signed(lookup.offset[axis].data) if lookup.offset else index


def _tap(image: BoundImage, lookup: Lookup, indices: list[Array], level: int) -> Value:
    """The stored channels of one of the texels that are blended."""
    extent = image.extent_at(level)
    if not image.is_cube:
        wrapped = [index % length for index, length in zip(indices, extent, strict=True)]
        return image.channels(image.offset_of([*wrapped, lookup.layer], level), CLEAN)

    def read(i: Array, j: Array) -> Value:
        face, i, j = across_edge(lookup.face, i, j, extent[0])
        return image.channels(image.offset_of([i, j, lookup.layer + face], level), CLEAN)

    i, j = (np.clip(index, -1, extent[0]) for index in indices)
    inner_i, inner_j = (np.clip(index, 0, extent[0] - 1) for index in indices)
    if not (is_corner := (i != inner_i) & (j != inner_j)).any():
        return read(i, j)
    # No texel lies beyond a corner. A driver makes one up from the three that meet there.
    choices = ((inner_i, j), (i, inner_j), (inner_i, inner_j))
    three = (read(np.where(is_corner, a, i), np.where(is_corner, b, j)) for a, b in choices)
    return [_any_mean(each) for each in zip(*three, strict=True)]


def _any_mean(scalars: tuple[Lanes, ...]) -> Lanes:
    data = np.mean([each.data for each in scalars], axis=0)
    return Lanes(data, CLEAN, np.max([abs(x.data - data) + x.error for x in scalars], axis=0))


def _weighted(values: Array, weights: list[Array]) -> Array:
    """The sums of `values`, by tap and lane, with each combination of the axes' rows of weights."""
    values = values.reshape(*(each.shape[1] for each in weights), -1)
    for each in weights:  # The axis of its taps is the first, and that of its rows comes last.
        values = np.einsum("k...l,pkl->...pl", values, each)
    return values.reshape(-1, values.shape[-1])


def _stacked(arrays: list[Array]) -> Array:
    return np.stack(np.broadcast_arrays(*arrays)).astype(np.float32)


def _blend(image: BoundImage, scalars: tuple[Lanes, ...], weights: list[Array]) -> Lanes:
    values = _stacked([each.data for each in scalars])
    (data,) = _weighted(values, [each[:1] for each in weights])
    spread = np.abs(_weighted(values, [each[1:] for each in weights]) - data).max(axis=0)
    errors = _stacked([each.error for each in scalars])
    (inherited,) = _weighted(errors, [each.max(axis=0, keepdims=True) for each in weights])
    largest = 1 if image.format.is_normalised else np.abs(values).max(axis=0)
    error = spread + inherited + np.float32(len(weights) * BLEND_ERROR) * largest
    return convert_float(Lanes(data, CLEAN, error), image.wanted.dtype)


def _blended_tests(
    image: BoundImage, reference: Real, texels: list[Value], weights: list[Array]
) -> Lanes:
    """A driver may weigh the comparisons in any way, so only those that all agree say much."""
    tests = [_depth_test(image, reference, texel[0]) for texel in texels]
    values = _stacked([each.data for each in tests])
    (data,) = _weighted(values, [each[:1] for each in weights])
    # The first two taps of an axis count even without weight, and the third if it is reached.
    counted = [(each.max(axis=0) > 0) | (np.arange(each.shape[1]) < 2)[:, None] for each in weights]
    rows = [each[None].astype(np.float32) for each in counted]
    may_pass, may_fail = (
        _weighted(_stacked([(x.data == outcome) | (x.taint != 0) for x in tests]), rows)[0] > 0
        for outcome in (1, 0)
    )
    error = np.maximum(may_pass - data, data - ~may_fail) + np.float32(len(weights) * BLEND_ERROR)
    return convert_float(Lanes(data, reference.taint, error), image.wanted.dtype)


def _depth_test(image: BoundImage, reference: Real, depth: Lanes) -> Lanes:
    if not (image.image.is_depth and image.compares):
        raise UnsupportedError("it compares depths in an image that it gets in an unusual way")
    passes = reference.compare(np.less, Real.of(depth))
    return Lanes(passes.data.astype(depth.data.dtype), passes.taint)
