"""Reading and writing texels by their integer coordinates, and asking about images."""

from typing import NamedTuple

import attrs
import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.instructions.fragments import pixels_of
from spirv_execution.interpreter.instructions.pointers import pointer_in
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    NOWHERE,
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
from spirv_execution.interpreter.memory.bound_images import BoundImage, Options
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.resources import Handle
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op
from spirv_ir.enums import ImageOperands
from spirv_ir.grammar import ENUMS

_OFFSETS_OF_EVERY_DEVICE = np.arange(-8, 8)
_READS = (Op.ImageRead, Op.ImageFetch, Op.ImageSparseRead, Op.ImageSparseFetch)
_ZERO = Lanes(np.zeros(1, np.uint32))


class _Address(NamedTuple):
    offset: Array
    """It is in bounds in every lane."""
    taint: Array
    is_outside: Array
    """Where robust access lets the coordinates be outside the image."""
    is_missing: Array
    """Where it lets the level or the sample be one that the image lacks."""


def image_in(site: Site, operand: Value) -> BoundImage:
    return BoundImage(site, pointer_in(site, operand))


def with_residency(site: Site, texel: Value) -> Value:
    """The result of an instruction that reads `texel`. A sparse one has an opaque code first."""
    if site.type.opcode != Op.TypeStruct:
        return texel[: site.type.count]
    return site.type.parts[0].zeros(unknown_where(EVERYWHERE)) + texel[: site.type.count - 1]


def options_of(site: Site, fixed: int, values: tuple[Value, ...]) -> Options:
    """The image operands that follow the `fixed` ones."""
    operands, options, rest = site.instruction.operands, {}, list(values)
    mask = operands[fixed] if len(operands) > fixed else 0
    for bit in (1 << n for n in range(mask.bit_length()) if mask >> n & 1):
        count = len(ENUMS["ImageOperands"][bit].operands)
        options[bit], rest = rest[:count], rest[count:]
    if ImageOperands.Offsets in options:
        raise UnsupportedError("it uses the image operand Offsets")
    return options


def offset_in(options: Options) -> Value:
    """A constant offset is held to the device's limits beforehand, but a variable one is not."""
    for variable in options.get(ImageOperands.Offset, []):
        beyond = (~np.isin(signed(x.data), _OFFSETS_OF_EVERY_DEVICE) for x in variable)
        return [x.tainted(unknown_where(mask)) for x, mask in zip(variable, beyond, strict=True)]
    return options.get(ImageOperands.ConstOffset, [[]])[0]


@instruction(Op.SampledImage, Op.Image)
def image_of(site: Site, image: Value, *sampler: Value) -> Value:
    """Samplers differ only in whether they compare, so a sampled image takes just that."""
    if not sampler:
        return image
    pointer, other = pointer_in(site, image), pointer_in(site, sampler[0])
    assert isinstance(pointer.memory, Handle)
    assert isinstance(other.memory, Handle)
    handle = pointer.memory.with_sampler(other.memory)
    return [pointer._replace(memory=handle, taint=worse(pointer.taint, other.taint))]


@instruction(Op.ImageFetch, Op.ImageRead, Op.ImageSparseFetch, Op.ImageSparseRead)
def read(site: Site, operand: Value, coordinate: Value, *rest: Value) -> Value:
    image, batch = image_in(site, operand), site.machine.batch
    taint = CLEAN
    if image.image.input_index is not None:
        coordinate, taint = _own_pixel(image)
    address = _locate(image, coordinate, options_of(site, 2, rest))
    with batch.without(address.is_outside | address.is_missing):
        texel = image.texel(address.offset, worse(address.taint, taint))
    if address.is_outside.any() or address.is_missing.any():
        texel = [_robustly_read(image, address, n, each) for n, each in enumerate(texel)]
    return with_residency(site, texel)


@instruction(Op.ImageSparseTexelsResident)
def is_resident(site: Site, code: Value) -> Value:
    """No image is sparse, so all texels are resident."""
    return [Lanes(EVERYWHERE, tidy(code[0].taint * (code[0].taint > UNKNOWN)))]


@instruction(Op.ImageWrite)
def write(site: Site, operand: Value, coordinate: Value, texel: Value, *rest: Value) -> Value:
    image, batch = image_in(site, operand), site.machine.batch
    if image.image.samples > 1:
        raise UnsupportedError("it writes to a multisampled image")
    at, taint, is_outside, is_missing = _locate(image, coordinate, options_of(site, 3, rest))
    batch.lose_track(taint)
    if (is_stray := (is_outside | is_missing) & batch.active).any():
        name = image.memory.name
        batch.stray_writers[name] = batch.stray_writers.get(name, NOWHERE) | is_stray
    with batch.without(is_stray):
        for number, channel in enumerate(image.format.encode_texel(texel)):
            if batch.active_count:
                image.memory.write(site, at + number * channel.data.itemsize, channel, image.layout)
    return []


@instruction(Op.ImageTexelPointer)
def texel_pointer(site: Site, operand: Value, coordinate: Value, sample: Value) -> Value:
    image, held = image_in(site, operand), site.machine.types.pointee(site.instruction.result_id)
    if image.image.samples > 1 or image.format.channels > 1 or image.format.fields:
        raise UnsupportedError(f"it uses atomics on an image of format {image.image.format}")
    at, taint, is_outside, is_missing = _locate(image, coordinate, {ImageOperands.Sample: [sample]})
    if site.machine.batch.first_active(is_outside | is_missing) is not None:
        raise UnsupportedError("it uses atomics outside an image")
    return [Pointer(image.memory, attrs.evolve(image.layout, type=held), at, taint)]


@instruction(Op.ImageQuerySize, Op.ImageQuerySizeLod)
def query_size(site: Site, operand: Value, lod: Value | None = None) -> Value:
    image, level = image_in(site, operand), lod[0] if lod else _ZERO
    is_missing = level.data >= image.image.levels
    taint = site.undefined(Rule.DOMAIN, is_missing, level.taint)
    sizes = [np.maximum(n >> np.where(is_missing, 0, level.data), 1) for n in image.extent]
    layers = [image.image.layers // (6 if image.is_cube else 1)] if image.is_arrayed else []
    return [Lanes(np.atleast_1d(n).astype(site.type.dtype), taint) for n in (*sizes, *layers)]


@instruction(Op.ImageQueryLevels)
def query_levels(site: Site, operand: Value) -> Value:
    return [Lanes(np.array([image_in(site, operand).image.levels], site.type.dtype))]


@instruction(Op.ImageQuerySamples)
def query_samples(site: Site, operand: Value) -> Value:
    return [Lanes(np.array([image_in(site, operand).image.samples], site.type.dtype))]


def _own_pixel(image: BoundImage) -> tuple[Value, Array]:
    """Where a subpass input is read. A helper beyond the image's edge may read anything."""
    width, height = image.extent
    x, y = pixels_of(image.site.machine.batch.invocations, width)
    is_beyond = (x >= width) | (y >= height)
    return [Lanes((n * ~is_beyond).astype(np.uint32)) for n in (x, y)], unknown_where(is_beyond)


def _locate(image: BoundImage, coordinate: Value, options: Options) -> _Address:
    """Without robust access, the texel must exist."""
    site, scalars = image.site, coordinate[: len(image.lengths_at(0))]
    for axis, shift in enumerate(offset_in(options)):
        scalars[axis] = Lanes(scalars[axis].data + shift.data, taint_of([scalars[axis], shift]))
    (lod,), (sample,) = (
        options.get(bit, [[_ZERO]])[0] for bit in (ImageOperands.Lod, ImageOperands.Sample)
    )
    levels, lacks_level = _index(site, lod, image.image.levels)
    _, lacks_sample = _index(site, sample, image.image.samples)
    offset, is_outside = np.zeros(1, np.intp), NOWHERE
    for level in np.unique(levels).tolist():
        is_here, indices = levels == level, []
        for scalar, length in zip(scalars, image.lengths_at(level), strict=True):
            if image.image.levels > 1:
                scalar = Lanes(scalar.data * is_here, taint_of([scalar, lod]))
            index, is_beyond = _index(site, scalar, length)
            indices.append(index)
            is_outside = is_outside | is_beyond
        offset = np.where(is_here, image.offset_of(indices, level), offset)
    taint = taint_of([*scalars, lod, sample])
    return _Address(offset, taint, is_outside, lacks_level | lacks_sample)


def _index(site: Site, index: Lanes, length: int) -> tuple[Array, Array]:
    """An index that is in bounds, and where robust access let it be outside them."""
    if index is _ZERO:
        return index.data, NOWHERE
    inputs, is_read = site.machine.planned.inputs, site.instruction.opcode in _READS
    if not (inputs.robust or (inputs.robust_image_reads and is_read)):
        return site.checked_index(index, length), NOWHERE
    site.machine.batch.require_defined(index.taint, "an address", site.position)
    is_outside = index.data >= length
    return np.where(is_outside, 0, index.data).astype(np.intp), is_outside


def _robustly_read(image: BoundImage, address: _Address, component: int, inside: Lanes) -> Lanes:
    """Outside an image, a read gives zeros and an alpha of 0 or 1, or what was written there.

    In a missing level or sample, it may give anything.
    """
    has_written = image.site.machine.batch.stray_writers.get(image.memory.name, NOWHERE)
    is_open = address.is_missing | has_written | (component == 3)
    is_open = is_open | (not image.site.machine.planned.inputs.robust)
    outside = Lanes(np.zeros(1, inside.data.dtype), worse(address.taint, unknown_where(is_open)))
    return outside.merged(address.is_outside | address.is_missing, inside)
