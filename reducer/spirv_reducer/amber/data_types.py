"""The types of a buffer's elements, and where Amber puts their scalars."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_SCALARS = {
    **{f"int{bits}": ("SINT", bits) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": ("UINT", bits) for bits in (8, 16, 32, 64)},
    "float16": ("SFLOAT", 16),
    "float": ("SFLOAT", 32),
    "double": ("SFLOAT", 64),
}
_KINDS = {"SINT": "i", "SNORM": "i", "UINT": "u", "UNORM": "u", "SFLOAT": "f"}
_NAMED = re.compile(r"(?:(?:vec|mat([234])x)([234])<(\w+)>|(\w+))(\[\])?", re.ASCII)
_FORMAT = re.compile(rf"([RGBAD](8|16|32|64)(?:[RGBA]\2){{0,3}})_({'|'.join(_KINDS)})")
_PACKED = re.compile(r"(?:[RGBAEXD]\d\d?){1,4}_[A-Z]{4,7}_PACK(8|16|32)", re.ASCII)


class DataType(NamedTuple):
    dtype: np.dtype[Any]
    """That of each scalar. A packed texel is one scalar."""
    places: tuple[int, ...]
    """Where each scalar lies in an element, counted in scalars."""
    stride: int
    """The scalars that an element has room for."""
    channels: str
    """The channel of a colour that EXPECT compares each scalar with."""
    format: str
    """Vulkan's name for it as a texel. A matrix has none."""

    @property
    def size(self) -> int:
        return self.stride * self.dtype.itemsize

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def is_packed(self) -> bool:
        return "PACK" in self.format

    @property
    def scale(self) -> int:
        """The stored value that stands for 1."""
        is_normalised = "NORM" in self.format and not self.is_packed
        return int(np.iinfo(self.dtype).max) if is_normalised else 1

    @property
    def components(self) -> list[int]:
        """For each scalar of a texel, the component of a shader's vector that it holds."""
        return [max(0, "RGBA".find(name)) for name in re.findall(r"([A-Z])\d", self.format)]

    def offsets(self, count: int, start: int = 0) -> Array:
        """The byte offsets of so many scalars, from the element at the offset `start` on."""
        elements, places = np.divmod(np.arange(count), len(self.places))
        scalars = elements * self.stride + np.array(self.places)[places]
        return np.asarray(start + scalars * self.dtype.itemsize)

    def laid_out(self, values: Array) -> bytes:
        """Whole elements with these values, and zeros between them."""
        elements = np.zeros((len(values) // len(self.places), self.stride), self.dtype)
        elements[:, self.places] = values.reshape(-1, len(self.places))
        return elements.tobytes()


def data_type(name: str, is_std140: bool = False) -> DataType | None:
    """The type with a name such as `vec3<float>[]` or `B8G8R8A8_UNORM`, if it is supported."""
    if packed := _PACKED.fullmatch(name):
        return DataType(_dtype("UINT", int(packed[1])), (0,), 1, "R", name)
    if texel := _FORMAT.fullmatch(name):
        channels, numeric, bits = re.sub(r"\d", "", texel[1]), texel[3], int(texel[2])
        if (numeric, bits) == ("SFLOAT", 8) or ("NORM" in numeric and bits > 16):
            return None
        count = len(channels)
        stride = 4 if count == 3 else count
        return DataType(_dtype(numeric, bits), tuple(range(count)), stride, channels, name)
    found = _NAMED.fullmatch(name)
    if not found or (scalar := found[3] or found[4]) not in _SCALARS:
        return None
    (numeric, bits), columns, rows = _SCALARS[scalar], int(found[1] or 1), int(found[2] or 1)
    # Amber pads to four scalars of any width, where std140 itself pads to 16 bytes.
    is_padded = rows == 3 or (is_std140 and (columns > 1 or bool(found[5])))
    height = 4 if is_padded else rows
    return DataType(
        _dtype(numeric, bits),
        tuple(column * height + row for column in range(columns) for row in range(rows)),
        columns * height,
        # Amber names a vector's scalars after their column, so all are red.
        "".join(rows * channel for channel in "RGBA"[:columns]),
        "".join(f"{c}{bits}" for c in "RGBA"[:rows]) + f"_{numeric}" if columns == 1 else "",
    )


def _dtype(numeric: str, bits: int) -> np.dtype[Any]:
    return np.dtype(f"<{_KINDS[numeric]}{bits // 8}")
