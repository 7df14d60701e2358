"""Choosing the formats and sizes of images, and knowing what their texels hold."""

import re

from spirv_execution.interface.image_uses import ImageUse
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import COLOUR, DEPTHS, Image, UnsupportedError
from spirv_execution.interface.shapes import Repeat, Scalar, shape_of
from spirv_ir import Instruction, Module, Op
from spirv_ir.enums import Dim, ImageFormat, ImageOperands
from spirv_ir.grammar import ENUMS

_SIDE = 16
_LEVELS = _SIDE.bit_length()
_ARRAY_LAYERS = 2
_SAMPLES = 4  # the one count above 1 that every device has
_VIEWS: dict[int, tuple[str, tuple[int, int, int]]] = {
    Dim.Dim1D: ("1D", (_SIDE, 1, 1)),
    Dim.Dim2D: ("2D", (_SIDE, _SIDE, 1)),
    Dim.Dim3D: ("3D", (_SIDE, _SIDE, 4)),
    Dim.Cube: ("CUBE", (_SIDE, _SIDE, 1)),
    Dim.Buffer: ("BUFFER", (_SIDE * _SIDE, 1, 1)),
}
_PACKED = {
    "R11fG11fB10f": "B10G11R11_UFLOAT_PACK32",
    "Rgb10A2": "A2B10G10R10_UNORM_PACK32",
    "Rgb10a2ui": "A2B10G10R10_UINT_PACK32",
}
_NUMERIC = {"": "UNORM", "Snorm": "SNORM", "f": "SFLOAT", "i": "SINT", "ui": "UINT"}
_CODES = {"SFLOAT": " efd", "SINT": "bhiq", "SNORM": "bh", "UINT": "BHIQ", "UNORM": "BH"}


def image_for(module: Module, type_id: int, use: ImageUse, inputs: Inputs) -> Image:
    """An image to bind to an OpTypeImage."""
    declaration = module.expect(type_id, Op.TypeImage)
    sampled_type, dim, depth, arrayed, multisampled, sampled, declared = declaration.operands[:7]
    scalar = shape_of(module, sampled_type)
    if dim not in (*_VIEWS, Dim.SubpassData) or not isinstance(scalar, Scalar):
        raise UnsupportedError(f"it uses a {ENUMS['Dim'][dim].name} image")
    if use.extends and not scalar.is_float:
        is_signed = use.extends == ImageOperands.SignExtend
        scalar = Scalar(scalar.code.lower() if is_signed else scalar.code.upper())
    if declared != ImageFormat.Unknown:
        name = _declared_format(ENUMS["ImageFormat"][declared].name)
    elif not scalar.is_float or use.channels < 4:
        channels = 2 if use.channels == 3 else use.channels  # Few devices store three.
        name = format_of(scalar, 1 if scalar.size == 8 else channels)
    else:
        # The type need not say that an image holds depths, and HLSL's never does.
        is_depth = (depth == 1 or use.compares) and sampled == 1 and not multisampled
        name = DEPTHS if is_depth else COLOUR
    samples = _SAMPLES if multisampled else 1
    if dim == Dim.SubpassData:
        if use.input_index is None:
            raise UnsupportedError("it has a subpass input without an InputAttachmentIndex")
        width, height = inputs.size
        return Image(name, "2D", (width, height, 1), samples=samples, input_index=use.input_index)
    view, extent = _VIEWS[dim]
    layers = (6 if dim == Dim.Cube else 1) * (_ARRAY_LAYERS if arrayed else 1)
    view += "_ARRAY" if arrayed else ""
    has_levels = inputs.mipmaps and sampled == 1 and not multisampled and dim != Dim.Buffer
    is_only_compared = inputs.filter == "linear" and use.compares and not use.samples_plainly
    levels = _LEVELS if has_levels else 1
    return Image(name, view, extent, layers, samples, levels, is_only_compared=is_only_compared)


def resized(image: Image, size: tuple[int, ...]) -> Image:
    """The image with the sides that are given, as far as it has them. A cube stays square."""
    if not size or image.input_index is not None:
        return image
    sides = {"1D": 1, "BU": 1, "3D": 3}.get(image.view[:2], 2)
    size = size[:1] * 2 if image.view.startswith("CUBE") else size[:sides]
    width, height, depth = (*size, *image.extent[len(size) :])
    levels = min(image.levels, max(width, height, depth).bit_length())
    return image._replace(extent=(width, height, depth), levels=levels)


def kind_of(image_type: Instruction, is_combined: bool) -> str:
    """The kind of descriptor for an OpTypeImage, alone or combined with a sampler."""
    stores = image_type.operands[5] == 2
    if image_type.operands[1] == Dim.Buffer:
        return "STORAGE_TEXEL_BUFFER" if stores else "UNIFORM_TEXEL_BUFFER"
    if image_type.operands[1] == Dim.SubpassData:
        return "INPUT_ATTACHMENT"
    if is_combined:
        return "COMBINED_IMAGE_SAMPLER"
    return "STORAGE_IMAGE" if stores else "SAMPLED_IMAGE"


def format_of(scalar: Scalar, channels: int) -> str:
    numeric = "SFLOAT" if scalar.is_float else "SINT" if scalar.is_signed else "UINT"
    return _format_name("RGBA"[:channels], 8 * scalar.size, numeric)


def texels_of(image: Image) -> Repeat:
    """An image's contents, as a flat array of channels. A packed texel is one word."""
    channels, numeric, *packed = image.format.split("_")
    widths = [32] if packed else [int(bits) for bits in re.findall(r"\d+", channels)]
    scalar = Scalar("I" if packed else _CODES[numeric][(8, 16, 32, 64).index(widths[0])])
    length = len(widths) * image.level_starts[-1]
    return Repeat(Op.TypeArray, scalar, length, scalar.size)


def field_widths(image: Image) -> tuple[int, ...]:
    """The bits of each channel in one scalar of `texels_of`, the lowest first."""
    channels, _, *packed = image.format.split("_")
    widths = tuple(int(bits) for bits in re.findall(r"\d+", channels))
    return widths[::-1] if packed else widths[:1]


def rounded_fields(image: Image) -> tuple[int, ...]:
    """The same, if floats are rounded to them."""
    return field_widths(image) if image.format.split("_")[1] in ("UNORM", "SNORM", "UFLOAT") else ()


def _declared_format(name: str) -> str:
    if name in _PACKED:
        return _PACKED[name]
    channels, bits, suffix = re.split(r"(\d+)", name)
    return _format_name(channels.upper(), int(bits), _NUMERIC[suffix])


def _format_name(channels: str, bits: int, numeric: str) -> str:
    return "".join(f"{channel}{bits}" for channel in channels) + f"_{numeric}"
