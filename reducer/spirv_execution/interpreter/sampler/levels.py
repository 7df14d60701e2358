"""The level of detail, and choosing or blending levels by it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spirv_execution.interpreter.lanes import (
    CLEAN,
    NOWHERE,
    Array,
    Lanes,
    Value,
    pick,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.memory.bound_images import BoundImage, Options
from spirv_execution.interpreter.memory.texels import convert_float
from spirv_execution.interpreter.sampler.cubes import in_basis
from spirv_execution.interpreter.sampler.filters import BLEND_ERROR, Lookup
from spirv_ir.enums import ImageOperands

_STEPS = 16
"""Into how many parts every device divides a level, by the least `mipmapPrecisionBits`."""
_BIAS_OF_EVERY_DEVICE = 2
_IN_QUAD = (0, 1, 2, 3)  # each changes a lane's number into that of one in its quad


class Interval(NamedTuple):
    """A nominal value with bounds, which are infinite where it is unknown."""

    data: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, x: Lanes) -> "Interval":
        data = np.nan_to_num(x.data.astype(np.float64))
        error = np.where((x.taint == 0) & np.isfinite(x.error), x.error, np.inf)
        return cls(data, data - error, data + error)

    def map(self, rising: Callable[[Array], Array]) -> "Interval":
        return Interval(*map(rising, self))

    def as_lanes(self, taint: Array = CLEAN) -> Lanes:
        error = np.maximum(self.high - self.data, self.data - self.low)
        return Lanes(self.data.astype(np.float32), taint, error.astype(np.float32))


def lod_of(image: BoundImage, lookup: Lookup, coordinate: Value, options: Options) -> Interval:
    """The level of detail, before it is held to the image's levels."""
    if ImageOperands.Lod in options:
        lod = Interval.of(options[ImageOperands.Lod][0][0])
    elif ImageOperands.Grad in options:
        lod = _from_gradients(image, lookup, coordinate, options[ImageOperands.Grad])
    else:
        lod = _implicit(image, lookup, coordinate)
    for (bias,) in options.get(ImageOperands.Bias, []):
        data, low, high = Interval.of(bias)
        low, high = np.minimum(low, _BIAS_OF_EVERY_DEVICE), np.maximum(high, -_BIAS_OF_EVERY_DEVICE)
        lod = Interval(lod.data + data, lod.low + low, lod.high + high)
    for (least,) in options.get(ImageOperands.MinLod, []):
        lod = Interval(*map(np.maximum, lod, Interval.of(least)))
    low = np.floor(np.where(np.isnan(lod.low), -np.inf, lod.low) * _STEPS) / _STEPS
    high = np.ceil(np.where(np.isnan(lod.high), np.inf, lod.high) * _STEPS) / _STEPS
    return Interval(np.nan_to_num(lod.data), low, high)


def levels_at(image: BoundImage, lod: Interval) -> Interval:
    """The level that is read, with a fraction if two are blended."""
    level = lod.map(lambda x: np.clip(x, 0, image.image.levels - 1))
    if image.is_linear:
        return level
    data, low, high = level  # Halves may be rounded either way.
    return Interval(np.ceil(data - 0.5), np.ceil(low - 0.5), np.floor(high + 0.5))


def between_levels(
    image: BoundImage, level: Interval, read: Callable[[int], Value], compares: bool
) -> Value:
    """Combine what `read` gives for each level that an active lane may use."""
    active = np.flatnonzero(image.site.machine.batch.active)
    first, last = int(pick(level.low, active).min()), int(np.ceil(pick(level.high, active).max()))
    if first == last:
        return read(first)
    level = level.map(lambda x: np.clip(x - first, 0, last - first))
    if compares:  # Comparisons may be weighed in any way.
        level = Interval(level.data, np.floor(level.low), np.ceil(level.high))
    values = [read(number) for number in range(first, last + 1)]
    return [_combined(image, level, scalars) for scalars in zip(*values, strict=True)]


def _combined(image: BoundImage, level: Interval, scalars: tuple[Lanes, ...]) -> Lanes:
    taint, dtype = CLEAN, scalars[0].data.dtype
    for number, each in enumerate(scalars):
        if each.taint is not CLEAN:
            taint = worse(
                taint, each.taint * ((level.low < number + 1) & (level.high > number - 1))
            )
    if dtype.kind != "f":
        data = np.choose(level.data.astype(np.intp), [each.data for each in scalars])
        return Lanes(data, worse(taint, unknown_where(level.low != level.high)))

    def blend(at: Array, arrays: list[Array]) -> Array:
        weights = (np.maximum(1 - np.abs(at - number), 0) for number in range(len(arrays)))
        terms = (np.where(w > 0, w * x, 0) for w, x in zip(weights, arrays, strict=True))
        return np.asarray(sum(terms))

    values, errors = [x.data for x in scalars], [x.error for x in scalars]
    data = blend(level.data, values)
    error = np.zeros_like(data)
    for number in range(len(scalars)):  # The extremes are at the ends, or at a whole level.
        at = np.clip(number, level.low, level.high)
        error = np.maximum(error, np.abs(blend(at, values) - data) + blend(at, errors))
    if image.is_linear:
        largest = np.abs(np.broadcast_arrays(*values)).max(axis=0)
        error = error + BLEND_ERROR * (1 if image.format.is_normalised else largest)
    return convert_float(Lanes(data.astype(np.float32), taint, error.astype(np.float32)), dtype)


def _implicit(image: BoundImage, lookup: Lookup, coordinate: Value) -> Interval:
    """A driver may take the differences, and the place on a cube, from anywhere in the quad."""
    lanes = np.arange(image.site.machine.batch.size)
    used = coordinate[: 3 if image.is_cube else len(image.extent)]

    def differences(axis: int, step: int) -> Value:
        ends = [
            (x.from_lanes(lanes ^ step | axis), x.from_lanes((lanes ^ step) & ~axis)) for x in used
        ]
        return [_difference(after, before) for after, before in ends]

    # Each lane takes its own row and column with those of the others.
    found = [
        _from_gradients(image, lookup, used, [differences(1, row), differences(2, column)])
        for row in (0, 2)
        for column in (0, 1)
    ]
    low, high = np.min([x.low for x in found], axis=0), np.max([x.high for x in found], axis=0)
    if not image.is_cube:
        return Interval(found[0].data, low, high)
    is_split = NOWHERE
    for other in (lanes ^ step for step in _IN_QUAD):
        low, high = np.minimum(low, pick(low, other)), np.maximum(high, pick(high, other))
        is_split = is_split | (pick(lookup.face, other) != lookup.face)
    return Interval(
        found[0].data, np.where(is_split, -np.inf, low), np.where(is_split, np.inf, high)
    )


def _difference(after: Lanes, before: Lanes) -> Lanes:
    data = after.data.astype(np.float64) - before.data
    # A sampler may scale the coordinates, and so round them, before it subtracts.
    rounding = 2.0**-22 * (np.abs(after.data) + np.abs(before.data))
    return Lanes(data, worse(after.taint, before.taint), after.error + before.error + rounding)


def _from_gradients(
    image: BoundImage, lookup: Lookup, coordinate: Value, gradients: list[Value]
) -> Interval:
    """A gradient's length may be anything from its largest component to √2 times their sum."""
    lengths = []
    for gradient in gradients:
        parts = _on_face(lookup, coordinate, gradient) if image.is_cube else gradient
        pairs = zip(map(Interval.of, parts), image.extent, strict=True)
        scaled = [(abs(x.data) * n, (x.high - x.data) * n) for x, n in pairs]
        sizes, errors = (np.stack(np.broadcast_arrays(*each)) for each in zip(*scaled, strict=True))
        least, most = np.maximum(sizes - errors, 0).max(axis=0), (sizes + errors).sum(axis=0)
        lengths.append(Interval(np.linalg.norm(sizes, axis=0), least, np.sqrt(2) * most))
    data, low, high = Interval(*map(np.maximum, *lengths)).map(np.log2)
    return Interval(data, low - 1 / _STEPS, high + 1 / _STEPS)


def _on_face(lookup: Lookup, direction: Value, gradient: Value) -> Value:
    """The gradient of the position on a cube's face.

    Drivers approximate what the major axis adds to it, so that may be as at any place on the face.
    """
    *_, major = in_basis(lookup.face, [x.data.astype(np.float64) for x in direction[:3]])
    *along, outwards = in_basis(lookup.face, [x.data.astype(np.float64) for x in gradient])
    slack, doubt = (
        sum(x.high - x.data for x in map(Interval.of, v[:3])) for v in (gradient, direction)
    )
    least, parts = np.maximum(major - doubt, 0), []
    for own, position in zip(along, lookup.position, strict=True):
        place = 2 * position.data - 1
        data = (own - place * outwards) / (2 * major)
        error = (slack + (1 + abs(place)) * abs(outwards) / 2 + abs(data) * doubt) / least
        parts.append(Lanes(data, unknown_where(lookup.is_tied), error))
    return parts
