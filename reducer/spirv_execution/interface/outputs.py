"""What a run gave: showing it, and comparing it with the original's."""

import io

import attrs

from spirv_execution.interface import plan
from spirv_execution.interface.plan import COLOUR, VERTEX, Contents, Image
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
        from PIL import Image as Picture  # Few runs need it.

        Picture.frombytes("RGBA", self.size, self.data).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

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
    if planned.plan.stage == VERTEX:
        return []
    found: dict[str, tuple[bytes, Image | None]] = {
        t.name: (_masked(contents[t.name], t.image, t.channels), t.image)
        for t in planned.plan.targets
        if t.name in contents
    }
    for resource in planned.plan.resources:
        names = map(resource.name, range(len(resource.contents)))
        found |= {name: (contents[name], resource.image) for name in names if name in contents}
    return [
        Output(name, data, planned.shapes[name], _picture_size(image))
        for name, (data, image) in found.items()
    ]


def compare(outputs: list[Output], original: Contents) -> tuple[str | None, str]:
    """The signature of a wrong output, if there is one, and a line for each that is wrong."""
    wrong = [
        (output, difference)
        for output in outputs
        if output.name in original and (difference := output.difference_from(original[output.name]))
    ]
    if not wrong:
        return None, ""
    signature = plan.WRONG_IMAGE if any(output.size for output, _ in wrong) else plan.WRONG_RESULT
    return signature, "\n".join(f"{output.name}: {difference}" for output, difference in wrong)


def _picture_size(image: Image | None) -> tuple[int, int] | None:
    return image.extent[:2] if image and (image.format, image.view) == (COLOUR, "2D") else None


def _masked(data: bytes, image: Image, channels: frozenset[int]) -> bytes:
    """Put the background back in the channels that the shader has no output for."""
    pixel, pixels = image.background, bytearray(data)
    for at, byte in enumerate(pixel):
        if 4 * at // len(pixel) not in channels:
            pixels[at :: len(pixel)] = bytes([byte]) * (len(data) // len(pixel))
    return bytes(pixels)
