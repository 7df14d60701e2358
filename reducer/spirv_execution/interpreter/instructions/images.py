"""Reading and writing texels by their integer coordinates, and asking about images."""

import attrs
import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.instructions.pointers import pointer_in
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    CLEAN,
    Array,
    Lanes,
    Value,
    signed,
    taint_of,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.resources import Handle
from spirv_execution.interpreter.memory.texels import format_of
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.types import Type
from spirv_ir import Op
from spirv_ir.enums import ImageOperands
from spirv_ir.grammar import ENUMS

_AXES = {"1D": 1, "BUFFER": 1, "2D": 2, "CUBE": 2, "3D": 3}
_OFFSETS_OF_EVERY_DEVICE = np.arange(-8, 8)
_MULTISAMPLED_GREY = 0.5  # Multisampled images are cleared to this, since none can be uploaded.

Options = dict[int, list[Value]]
"""The image operands of an instruction, by their bits."""


class BoundImage:
    """An image operand, with the texels behind it."""

    def __init__(self, site: Site, operand: Value) -> None:
        handle, self.layout, _, _ = pointer_in(site, operand)
        if not (isinstance(handle, Handle) and handle.texels and handle.resource.image):
            raise TypeError("an operand is not an image")
        self.site = site
        self.memory = handle.texels
        self.compares = handle.resource.compares
        self.image = image = handle.resource.image
        self.format = format_of(image)
        self.is_cube, self.is_arrayed = image.view.startswith("CUBE"), image.view.endswith("ARRAY")
        self.extent = image.extent[: _AXES[image.view.removesuffix("_ARRAY")]]
        self.lengths = (*self.extent, image.layers) if image.layers > 1 else self.extent
        """That of each integer coordinate. A cube's faces count as layers."""

    def offset_of(self, indices: list[Array]) -> Array:
        texel = np.ravel_multi_index(tuple(indices[::-1]), self.lengths[::-1])
        return np.asarray(texel * self.format.channels * self.format.dtype.itemsize)

    def locate(self, coordinate: Value, options: Options) -> tuple[Array, Array]:
        """The offset of a texel that must be in bounds, and the taint of its address."""
        scalars = coordinate[: len(self.lengths)]
        for axis, shift in enumerate(offset_in(options)):
            moved = Lanes(scalars[axis].data + shift.data, worse(scalars[axis].taint, shift.taint))
            scalars[axis] = moved
        checked = list(zip(scalars, self.lengths, strict=True))
        for bit, count in ((ImageOperands.Lod, 1), (ImageOperands.Sample, self.image.samples)):
            checked += [(value[0], count) for value in options.get(bit, [])]
        indices = [self.site.checked_index(*pair) for pair in checked]
        return self.offset_of(indices[: len(scalars)]), taint_of(index for index, _ in checked)

    def texel(self, at: Array, taint: Array, wanted: Type) -> Value:
        """The four components of a texel. Missing ones are 0, 0 and 1."""
        dtype, components = self.format.dtype, []
        for channel in range(self.format.channels):
            stored = self.memory.read_with_error(
                self.site, at + channel * dtype.itemsize, dtype, taint, self.layout
            )
            components.append(self.format.decode(stored, wanted))
        if self.image.samples > 1:
            components = [self._cleared(wanted)] * len(components)
        missing = (0, 0, 0, 1)[len(components) :]
        return components + [Lanes(np.array([n], wanted.dtype), taint) for n in missing]

    def _cleared(self, wanted: Type) -> Lanes:
        if self.image.format != "R8G8B8A8_UNORM":
            raise UnsupportedError(f"it reads a multisampled image of format {self.image.format}")
        grey = self.format.encode(Lanes(np.array([_MULTISAMPLED_GREY], np.float32)))
        return self.format.decode(grey, wanted)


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


@instruction(Op.ImageFetch, Op.ImageRead)
def read(site: Site, operand: Value, coordinate: Value, *rest: Value) -> Value:
    image = BoundImage(site, operand)
    at, taint = image.locate(coordinate, options_of(site, 2, rest))
    return image.texel(at, taint, site.type)[: site.type.count]


@instruction(Op.ImageWrite)
def write(site: Site, operand: Value, coordinate: Value, texel: Value, *rest: Value) -> Value:
    image = BoundImage(site, operand)
    if image.image.samples > 1:
        raise UnsupportedError("it writes to a multisampled image")
    at, taint = image.locate(coordinate, options_of(site, 3, rest))
    site.machine.batch.lose_track(taint)
    for channel in range(image.format.channels):
        offset = at + channel * image.format.dtype.itemsize
        image.memory.write(site, offset, image.format.encode(texel[channel]), image.layout)
    return []


@instruction(Op.ImageTexelPointer)
def texel_pointer(site: Site, operand: Value, coordinate: Value, sample: Value) -> Value:
    image, held = BoundImage(site, operand), site.machine.types.pointee(site.instruction.result_id)
    if image.image.samples > 1 or image.format.channels > 1:
        raise UnsupportedError(f"it uses atomics on an image of format {image.image.format}")
    at, taint = image.locate(coordinate, {ImageOperands.Sample: [sample]})
    return [Pointer(image.memory, attrs.evolve(image.layout, type=held), at, taint)]


@instruction(Op.ImageQuerySize, Op.ImageQuerySizeLod)
def query_size(site: Site, operand: Value, *level: Value) -> Value:
    image, taint = BoundImage(site, operand), CLEAN
    for (lod,) in level:
        taint = site.undefined(Rule.DOMAIN, lod.data != 0, lod.taint)
    layers = [image.image.layers // (6 if image.is_cube else 1)] if image.is_arrayed else []
    return [Lanes(np.array([n], site.type.dtype), taint) for n in (*image.extent, *layers)]


@instruction(Op.ImageQueryLevels)
def query_levels(site: Site, operand: Value) -> Value:
    return [Lanes(np.ones(1, site.type.dtype))]


@instruction(Op.ImageQuerySamples)
def query_samples(site: Site, operand: Value) -> Value:
    return [Lanes(np.array([BoundImage(site, operand).image.samples], site.type.dtype))]
