"""What a run gave: showing it, and comparing it with the original's."""

import struct
import zlib
from collections.abc import Iterator

import attrs

from spirv_execution.interface.plan import (
    COLOUR,
    VERTEX,
    WRONG_IMAGE,
    WRONG_RESULT,
    Contents,
    Image,
)
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import Shape, leaves, values_in

CHANNEL_TOLERANCE = 2
"""By how much, of 255, a channel may differ before its pixel does."""
PIXEL_TOLERANCE = 0.001
"""The share of pixels that may differ."""


@attrs.frozen
class Output:
    """A buffer or an image after a run."""

    name: str
    data: bytes = attrs.field(repr=False)
    _shape: Shape
    size: tuple[int, int] | None = None
    """The width and height, if it is a picture."""

    def text(self) -> str:
        """The scalars in the order of their declaration."""
        return " ".join(values_in(self._shape, self.data))

    def png(self) -> bytes | None:
        if self.size is None:
            return None
        row = 4 * self.size[0]
        rows = b"".join(b"\0" + self.data[at : at + row] for at in range(0, len(self.data), row))
        chunks = (
            b"IHDR" + struct.pack(">2I5B", *self.size, 8, 6, 0, 0, 0),
            b"IDAT" + zlib.compress(rows),
            b"IEND",
        )
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
            for chunk in chunks
        )

    def difference_from(self, expected: bytes) -> str | None:
        """How this differs from the original's, if by more than is tolerated."""
        if self.data == expected or len(self.data) != len(expected):
            return None
        if self.size is None:
            return self._different_values(expected)
        channels = enumerate(zip(self.data, expected, strict=True))
        pixels = len({at // 4 for at, (a, b) in channels if abs(a - b) > CHANNEL_TOLERANCE})
        total = len(self.data) // 4
        return f"{pixels} of {total} pixels differ" if pixels > PIXEL_TOLERANCE * total else None

    def _different_values(self, expected: bytes) -> str | None:
        """Padding is left out, since a store of a whole struct may write anything there."""
        wrong = [
            (index, leaf)
            for index, leaf in enumerate(leaves(self._shape))
            if self.data[leaf.span] != expected[leaf.span]
        ]
        if not wrong:
            return None
        index, leaf = wrong[0]
        first = f"value {index} is {leaf.text_in(self.data)}, not {leaf.text_in(expected)}"
        return first if len(wrong) == 1 else f"{first}, and {len(wrong) - 1} more differ"


def outputs_in(planned: Planned, contents: Contents) -> list[Output]:
    """A vertex shader has none: how often it runs for each vertex is the driver's choice."""
    return [] if planned.plan.stage == VERTEX else list(_outputs(planned, contents))


def compare(outputs: list[Output], original: Contents) -> tuple[str | None, str]:
    """The signature of a wrong output, if there is one, and a line for each that is wrong."""
    wrong = [
        (output, difference)
        for output in outputs
        if output.name in original and (difference := output.difference_from(original[output.name]))
    ]
    if not wrong:
        return None, ""
    signature = WRONG_IMAGE if any(output.size for output, _ in wrong) else WRONG_RESULT
    return signature, "\n".join(f"{output.name}: {difference}" for output, difference in wrong)


def _outputs(planned: Planned, contents: Contents) -> Iterator[Output]:
    def output(name: str, data: bytes, image: Image | None) -> Output:
        is_picture = image is not None and (image.format, image.view) == (COLOUR, "2D")
        size = image.extent[:2] if image and is_picture else None
        return Output(name, data, planned.shapes[name], size)

    for target in planned.plan.targets:
        if target.name in contents:
            data = _defined(contents[target.name], target.image, target.channels)
            yield output(target.name, data, target.image)
    for resource in planned.plan.resources:
        for name in map(resource.name, range(len(resource.contents))):
            if name in contents:
                yield output(name, contents[name], resource.image)


def _defined(data: bytes, image: Image, channels: frozenset[int]) -> bytes:
    """Put the background back in the channels that the shader has no output for."""
    pixel, pixels = image.background, bytearray(data)
    for at, byte in enumerate(pixel):
        if 4 * at // len(pixel) not in channels:
            pixels[at :: len(pixel)] = bytes([byte]) * (len(data) // len(pixel))
    return bytes(pixels)
