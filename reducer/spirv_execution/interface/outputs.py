"""What a run gave: showing it, and comparing it with what is expected."""

import io
from typing import NamedTuple

import attrs

from spirv_execution.interface import plan
from spirv_execution.interface.comparison import (
    channel_error,
    picture_error,
    scalar_error,
    uses_relaxed_precision,
)
from spirv_execution.interface.formats import rounded_fields
from spirv_execution.interface.locations import variable_outputs
from spirv_execution.interface.plan import COLOUR, DEPTH, VERTEX, Contents, Image
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import Leaf, Shape, leaves, values_in


class DifferingValue(NamedTuple):
    number: int
    """Its place among the output's scalars."""
    leaf: Leaf
    error: float


@attrs.frozen
class Output:
    """A buffer, an image, or an output variable of a graphics shader, after a run."""

    name: str
    data: bytes = attrs.field(repr=False)
    shape: Shape
    size: tuple[int, int] | None = None
    """The width and height, if it is a picture."""
    tolerance: float | None = None
    """The error that a float may have. None stands for the default of the float's width."""
    rounded_fields: tuple[int, ...] = ()
    """For an image whose channels are rounded floats, the bits of each channel in a scalar."""
    is_relaxed: bool = False
    """Whether its floats may have been computed at half precision, whatever their width."""

    def text(self) -> str:
        """The scalars in the order of their declaration."""
        return " ".join(values_in(self.shape, self.data))

    def png(self) -> bytes | None:
        if self.size is None:
            return None
        from PIL import Image as Picture  # Few runs need it.

        Picture.frombytes("RGBA", self.size, self.data).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    def difference_from(self, expected: bytes) -> str | None:
        """How this differs from what is expected, if by more than is tolerated."""
        return self._measure(expected)[1]

    def error_from(self, expected: bytes) -> float:
        """How far the worst value is from what is expected: 0 if all are tolerated, at most 1."""
        return self._measure(expected)[0]

    def differing_values(self, expected: bytes) -> list[DifferingValue]:
        """Padding is left out, since a store of a whole struct may write anything there."""
        wrong = []
        for number, leaf in enumerate(leaves(self.shape)):
            ours, theirs = self.data[leaf.span], expected[leaf.span]
            if ours == theirs:
                continue
            if self.rounded_fields:
                error = channel_error(leaf.scalar, ours, theirs, self.rounded_fields)
            else:
                error = scalar_error(leaf.scalar, ours, theirs, self.tolerance, self.is_relaxed)
            if error:
                wrong.append(DifferingValue(number, leaf, error))
        return wrong

    def _measure(self, expected: bytes) -> tuple[float, str | None]:
        if self.data == expected or len(self.data) != len(expected):
            return 0, None
        if self.size:
            error, pixels = picture_error(self.data, expected)
            return error, f"{pixels} of {len(self.data) // 4} pixels differ" if error else None
        if not (wrong := self.differing_values(expected)):
            return 0, None
        number, leaf, _ = wrong[0]
        text = f"value {number} is {leaf.text_in(self.data)}, not {leaf.text_in(expected)}"
        more = f", and {len(wrong) - 1} more differ" if len(wrong) > 1 else ""
        return max(value.error for value in wrong), text + more


def outputs_in(
    planned: Planned, contents: Contents, tolerance: float | None = None
) -> list[Output]:
    """The outputs among `contents`.

    A vertex shader's buffers and images are none, since a driver may run it twice for a vertex.
    """
    found: dict[str, tuple[bytes, Image | None]] = {
        t.name: (_masked(contents[t.name], t.image, t.channels), t.image)
        for t in planned.plan.targets
        if t.name in contents
    }
    for name in (DEPTH, *variable_outputs(planned.interface)):
        if name in contents:
            found[name] = contents[name], None
    for resource in planned.plan.resources if planned.plan.stage != VERTEX else ():
        names = map(resource.name, range(len(resource.contents)))
        found |= {name: (contents[name], resource.image) for name in names if name in contents}
    is_relaxed = uses_relaxed_precision(planned.module)
    return [
        Output(
            name,
            data,
            planned.shapes[name],
            _picture_size(image),
            tolerance,
            rounded_fields(image) if image else (),
            is_relaxed,
        )
        for name, (data, image) in found.items()
    ]


def compare(outputs: list[Output], expected: Contents) -> tuple[str | None, str]:
    """The signature of a wrong output, if there is one, and a line for each that is wrong."""
    wrong = [
        (output, difference)
        for output in outputs
        if output.name in expected and (difference := output.difference_from(expected[output.name]))
    ]
    if not wrong:
        return None, ""
    signature = plan.WRONG_IMAGE if any(output.size for output, _ in wrong) else plan.WRONG_RESULT
    return signature, "\n".join(f"{output.name}: {difference}" for output, difference in wrong)


def largest_error(outputs: list[Output], expected: Contents) -> float:
    errors = (each.error_from(expected[each.name]) for each in outputs if each.name in expected)
    return max(errors, default=0)


def _picture_size(image: Image | None) -> tuple[int, int] | None:
    return image.extent[:2] if image and (image.format, image.view) == (COLOUR, "2D") else None


def _masked(data: bytes, image: Image, channels: frozenset[int]) -> bytes:
    """Put the background back in the channels that the shader has no output for."""
    pixel, pixels = image.background, bytearray(data)
    for at, byte in enumerate(pixel):
        if 4 * at // len(pixel) not in channels:
            pixels[at :: len(pixel)] = bytes([byte]) * (len(data) // len(pixel))
    return bytes(pixels)
