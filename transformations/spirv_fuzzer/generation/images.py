"""Storage images, of which each invocation has one texel, and textures, which all may read."""

from typing import NamedTuple

from spirv_fuzzer.generation import features, guards
from spirv_fuzzer.generation.context import Context, once
from spirv_fuzzer.generation.values import FLOAT, INT, UINT, Type, Value, vector
from spirv_ir import Op
from spirv_ir.enums import (
    Capability,
    Dim,
    ExecutionModel,
    ImageFormat,
    ImageOperands,
    Scope,
    StorageClass,
)

_SIDE, _LAYERS, _DEPTH = 16, 2, 4  # what an image has unless the inputs say otherwise
_ATOMICS = (Op.AtomicIAdd, Op.AtomicXor, Op.AtomicExchange, Op.AtomicUMax, Op.AtomicSMin)


class _Shape(NamedTuple):
    dim: int
    sides: tuple[int, ...]
    is_arrayed: bool = False


class _Image(NamedTuple):
    pointer: int
    type_id: int
    shape: _Shape
    scalar: Type
    bits: int = 32  # in a channel
    channels: int = 4

    @property
    def texel(self) -> Type:
        return vector(self.scalar, 4)


_FLAT = _Shape(Dim.Dim2D, (_SIDE, _SIDE))
_ARRAY = _Shape(Dim.Dim2D, (_SIDE, _SIDE, _LAYERS), True)
_VOLUME = _Shape(Dim.Dim3D, (_SIDE, _SIDE, _DEPTH))
_BUFFER = _Shape(Dim.Buffer, (_SIDE * _SIDE,))
# Every device stores these. Each has its scalar, the bits of a channel, and its channels.
_FORMATS: dict[int, tuple[Type, int, int]] = {
    ImageFormat.R32ui: (UINT, 32, 1),
    ImageFormat.R32i: (INT, 32, 1),
    ImageFormat.Rgba32ui: (UINT, 32, 4),
    ImageFormat.Rgba32i: (INT, 32, 4),
    ImageFormat.Rgba16ui: (UINT, 16, 4),
    ImageFormat.Rgba16i: (INT, 16, 4),
    ImageFormat.Rgba8ui: (UINT, 8, 4),
    ImageFormat.Rgba8i: (INT, 8, 4),
    ImageFormat.Rgba32f: (FLOAT, 32, 4),
    ImageFormat.Rgba16f: (FLOAT, 16, 4),
}


def read(context: Context, depth: int) -> Value | None:
    image, emit = _storage_image(context, context.choices.between(0, 1)), context.code.emit
    if image.scalar == FLOAT:
        return None
    if image.channels == 1 and context.choices.chance(0.4):
        return _atomic(context, image, depth)
    texel = emit(Op.ImageRead, image.texel, _loaded(context, image), _own_texel(context, image))
    return emit(Op.CompositeExtract, image.scalar, texel, 0) if image.channels == 1 else texel


def write(context: Context, size: int) -> None:
    image = _storage_image(context, context.choices.between(0, 1))
    value = context.expression(image.texel, 1)
    if image.scalar != FLOAT and image.bits < 32:
        least = -(1 << image.bits - 1) * image.scalar.signed
        value = guards.within(context, value, least, least + (1 << image.bits) - 1)
    operands = _loaded(context, image), _own_texel(context, image).id, value.id
    context.code.add(Op.ImageWrite, *operands)


def _atomic(context: Context, image: _Image, depth: int) -> Value | None:
    opcode, zero = context.choices.from_subset(_ATOMICS), context.constant(UINT, 0)
    if not context.choices.allows(opcode, Op.ImageTexelPointer, "Image"):
        return None
    value = context.expression(image.scalar, depth)
    type_id = context.declarations.pointer_id(StorageClass.Image, image.scalar)
    operands = image.pointer, _own_texel(context, image).id, zero.id
    pointer = context.code.define(Op.ImageTexelPointer, type_id, *operands)
    scope = context.constant(UINT, Scope.Device)
    return context.code.emit(opcode, image.scalar, pointer, scope, zero, value)


def _own_texel(context: Context, image: _Image) -> Value:
    emit, sides = context.code.emit, image.shape.sides
    index = emit(Op.Bitcast, INT, context.function.index)
    if len(sides) == 1:
        return index
    parts = [
        emit(Op.BitwiseAnd, INT, index, context.constant(INT, _SIDE - 1)),
        emit(Op.SDiv, INT, index, context.constant(INT, _SIDE)),
    ]
    parts += [_within(context, 0, side - 1) for side in sides[2:]]
    return _joined(context, parts)


@once
def _storage_image(context: Context, number: int) -> _Image:
    choices, declarations = context.choices, context.declarations
    shapes = [_FLAT, _FLAT, _ARRAY, _VOLUME, *[_BUFFER] * choices.allows("ImageBuffer")]
    shape = choices.one_of(shapes)
    format_ = choices.one_of([*_FORMATS, ImageFormat.R32ui, ImageFormat.R32i])
    if shape == _BUFFER:
        declarations.require(Capability.ImageBuffer)
    scalar, bits, channels = _FORMATS[format_]
    type_id = _type_id(context, scalar, shape, 2, format_)
    pointer = declarations.variable(
        StorageClass.UniformConstant, type_id, *declarations.next_binding()
    )
    return _Image(pointer, type_id, shape, scalar, bits, channels)


def sample_integers(context: Context, depth: int) -> Value | None:
    return sample(context, context.choices.one_of((INT, UINT)))


def sample(context: Context, scalar: Type) -> Value | None:
    """Four channels, or one channel of four texels. Floats are from 0 to 1."""
    image, choices = _texture(context, scalar), context.choices
    opcode = choices.from_subset(
        (Op.ImageFetch, Op.ImageSampleExplicitLod, Op.ImageSampleImplicitLod, Op.ImageGather)
    )
    if not choices.allows(opcode):
        return None
    if opcode == Op.ImageFetch:
        return _fetch(context, image)
    has_levels = choices.has(features.MIPMAPS)
    if opcode == Op.ImageGather and image.shape.dim == Dim.Dim2D:
        # A gather takes the four texels around a corner.
        operands = [_coordinates(context, image, 0).id, _small(context, 0, 3).id]
    elif opcode == Op.ImageSampleImplicitLod and _has_derivatives(context) and not has_levels:
        operands = [_coordinates(context, image, 0.5).id, *_offset(context, image, 0)]
    else:
        opcode = Op.ImageSampleExplicitLod
        level = context.constant(FLOAT, 0)
        if has_levels:
            level = _as_float(context, _within(context, 0, 2))
        mask, *offset = _offset(context, image, ImageOperands.Lod)
        operands = [_coordinates(context, image, 0.5).id, mask, level.id, *offset]
    return context.code.emit(opcode, image.texel, _combined(context, image), *operands)


def _has_derivatives(context: Context) -> bool:
    return context.stage == ExecutionModel.Fragment and context.function.is_converged


def _fetch(context: Context, image: _Image) -> Value:
    emit = context.code.emit
    plain = context.code.define(Op.Image, image.type_id, _combined(context, image))
    level, type_ = context.constant(INT, 0), vector(UINT, len(image.shape.sides))
    if context.choices.has(features.MIPMAPS):
        context.declarations.require(Capability.ImageQuery)
        levels = emit(Op.ImageQueryLevels, UINT, plain)
        level = emit(Op.Bitcast, INT, emit(Op.UMod, UINT, context.expression(UINT, 0), levels))
        sides = emit(Op.ImageQuerySizeLod, type_, plain, level)
        place = emit(Op.UMod, type_, context.expression(type_, 1), sides)
    else:
        place = _joined(context, [_within(context, 0, side - 1) for side in image.shape.sides])
    return emit(Op.ImageFetch, image.texel, plain, place, ImageOperands.Lod, level)


def _coordinates(context: Context, image: _Image, shift: float) -> Value:
    """Those of a texel's corner, or with a shift of one half its centre. They wrap around."""
    parts, emit = [], context.code.emit
    for axis, side in enumerate(image.shape.sides):
        part = _as_float(context, _within(context, -side, side - 1))
        if axis < 2 or not image.shape.is_arrayed:
            part = emit(Op.FAdd, FLOAT, part, context.constant(FLOAT, shift)) if shift else part
            part = emit(Op.FMul, FLOAT, part, context.constant(FLOAT, 1 / side))
        parts.append(part)
    return _joined(context, parts)


def _offset(context: Context, image: _Image, mask: int) -> list[int]:
    """The mask of image operands, and perhaps a constant offset."""
    if context.choices.chance(0.6):
        return [mask] if mask else []
    parts = [_small(context, -8, 7) for _ in range(len(image.shape.sides) - image.shape.is_arrayed)]
    offset = context.declarations.composite(vector(INT, len(parts)), parts)
    return [mask | ImageOperands.ConstOffset, offset.id]


@once
def _texture(context: Context, scalar: Type) -> _Image:
    declarations, shape = context.declarations, context.choices.one_of((_FLAT, _ARRAY, _VOLUME))
    type_id = _type_id(context, scalar, shape, 1, ImageFormat.Unknown)
    combined = declarations.find_or_define(Op.TypeSampledImage, 0, type_id)
    storage = StorageClass.UniformConstant
    pointer = declarations.variable(storage, combined, *declarations.next_binding())
    if context.choices.has(features.MIPMAPS):
        context.inputs["mipmaps"] = True
    elif scalar == FLOAT and context.choices.chance(0.3):
        context.inputs["filter"] = "linear"
    return _Image(pointer, type_id, shape, scalar)


def _type_id(context: Context, scalar: Type, shape: _Shape, sampled: int, format_: int) -> int:
    declarations = context.declarations
    operands = (
        declarations.type_id(scalar),
        shape.dim,
        0,
        int(shape.is_arrayed),
        0,
        sampled,
        format_,
    )
    return declarations.find_or_define(Op.TypeImage, 0, *operands)


def _loaded(context: Context, image: _Image) -> int:
    return context.code.define(Op.Load, image.type_id, image.pointer)


def _combined(context: Context, image: _Image) -> int:
    type_id = context.declarations.find_or_define(Op.TypeSampledImage, 0, image.type_id)
    return context.code.define(Op.Load, type_id, image.pointer)


def _small(context: Context, low: int, high: int) -> Value:
    return context.constant(INT, context.choices.between(low, high))


def _within(context: Context, low: int, high: int) -> Value:
    return guards.within(context, context.expression(INT, 0), low, high)


def _as_float(context: Context, value: Value) -> Value:
    return context.code.emit(Op.ConvertSToF, FLOAT, value)


def _joined(context: Context, parts: list[Value]) -> Value:
    return context.code.emit(Op.CompositeConstruct, vector(parts[0].type, len(parts)), *parts)
