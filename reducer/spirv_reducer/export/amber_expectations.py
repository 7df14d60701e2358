"""The lines with which an Amber test states what its outputs must hold."""

import math
import struct
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from spirv_execution.interface.comparison import CHANNEL_TOLERANCE
from spirv_execution.interface.outputs import Output
from spirv_execution.interface.plan import Image, Plan
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import Leaf, leaves
from spirv_ir.enums import ExecutionMode
from spirv_reducer.export.amber_syntax import named, number_text

MOST_STATED = 256
"""The most EXPECT lines for one output."""
DEPTH = "depth"

_Stated = Iterator[tuple[range, str]]
"""The scalars that an EXPECT line is about, and that line after its first word."""

_ROUND_UP = 1.01  # A tolerance is written with three digits.
_FLOAT_TYPES = {"f": "float", "d": "double"}


class Known(NamedTuple):
    """What an output must hold."""

    output: Output
    errors: Sequence[float | None]
    """For each scalar, how far it may be from its value, or None if it has no one right value."""
    wrong: int | None = None
    """The number of a scalar that the bug makes wrong, which the test must not leave out."""


def writes_depth(planned: Planned) -> bool:
    return ExecutionMode.DepthReplacing in planned.interface.modes


def all_red(plan: Plan) -> str:
    width, height = plan.size
    return f"EXPECT variant_location_0 IDX 0 0 SIZE {width} {height} EQ_RGBA 255 0 0 255"


def stated(planned: Planned, expected: Sequence[Known]) -> Iterator[str]:
    """State the values of each output. Of too many, keep the wrong one and a spread of others."""
    images = output_images(planned.plan)
    for known in (each for each in expected if each.output.name in images):
        output = known.output
        name, image = named("variant", output.name), images[output.name]
        channels = defined_channels(planned.plan, output.name)
        if channels < (3 if output.size else 4):
            yield f"# Amber compares whole pixels, and {output.name} has too few channels."
            continue
        if output.size:
            lines = list(_rectangles(name, known, output.size[0], channels))
        elif image:
            lines = list(_texels(name, known, image))
        else:
            lines = list(_scalars(name, known))
        step = math.ceil(len(lines) / MOST_STATED)
        ranks = [(known.wrong not in about, n % step, n) for n, (about, _) in enumerate(lines)]
        kept = [lines[n][1] for n in sorted(rank[-1] for rank in sorted(ranks)[:MOST_STATED])]
        if len(kept) < len(lines):
            yield f"# These are {len(kept)} of the {len(lines)} known parts of {output.name}."
        for kind in _FLOAT_TYPES.values():
            if any(line.startswith(f"{named(name, kind)} ") for line in kept):
                yield from _view(name, kind)
        yield from (f"EXPECT {line}" for line in kept)


def output_images(plan: Plan) -> dict[str, Image | None]:
    """Each output's name, and its image if it is one."""
    found: dict[str, Image | None] = {target.name: target.image for target in plan.targets}
    for each in (resource for resource in plan.resources if resource.is_output):
        found |= dict.fromkeys(map(each.name, range(len(each.contents))), each.image)
    return found


def defined_channels(plan: Plan, name: str) -> int:
    """How many channels of a colour attachment are defined, from red on."""
    channels = next((t.channels for t in plan.targets if t.name == name), range(4))
    return next(number for number in range(5) if number not in channels)


def _view(name: str, kind: str) -> list[str]:
    """Buffers are declared as words. COPY takes bytes, so a copy can read them as floats."""
    view = named(name, kind)
    return [f"BUFFER {view} DATA_TYPE {kind} SIZE 1 FILL 0.0", f"COPY {name} TO {view}"]


def _comparison(known: Known, first: int, scalars: Sequence[Leaf]) -> str | None:
    """None if a value is not known, or is an infinity or a NaN, which no tolerance suits."""
    errors = [error for error in known.errors[first : first + len(scalars)] if error is not None]
    text = " ".join(number_text(leaf.scalar, known.output.data[leaf.span]) for leaf in scalars)
    if len(errors) < len(scalars) or "inf" in text or "nan" in text:
        return None
    if scalars[0].scalar.is_float:
        return f"TOLERANCE {_ROUND_UP * max(errors):#.3g} EQ {text}"
    return None if any(errors) else f"EQ {text}"


def _scalars(name: str, known: Known) -> _Stated:
    """A line for each float of 32 or 64 bits, and for each word that holds only integers."""
    integers: dict[int, int] = {}  # The number of the scalar that each byte is in.
    for number, leaf in enumerate(leaves(known.output.shape)):
        comparison = _comparison(known, number, [leaf])
        if comparison and (kind := _FLOAT_TYPES.get(leaf.scalar.code)):
            yield range(number, number + 1), f"{named(name, kind)} IDX {leaf.offset} {comparison}"
        elif comparison and not leaf.scalar.is_float:
            integers |= dict.fromkeys(range(leaf.offset, leaf.span.stop), number)
            for word in range(leaf.offset - leaf.offset % 4, leaf.span.stop, 4):
                if all(word + byte in integers for byte in range(4)):
                    (value,) = struct.unpack_from("<i", known.output.data, word)
                    yield range(integers[word], number + 1), f"{name} IDX {word} EQ {value}"


def _texels(name: str, known: Known, image: Image) -> _Stated:
    if known.output.rounded_fields or "PACK" in image.format:
        return  # Amber would compare a rounded channel exactly.
    scalars = list(leaves(known.output.shape))
    channels = len(scalars) // (math.prod(image.extent) * image.layers)
    for first in range(0, len(scalars), channels):
        if comparison := _comparison(known, first, scalars[first : first + channels]):
            yield range(first, first + channels), f"{name} IDX {scalars[first].offset} {comparison}"


def _rectangles(name: str, known: Known, width: int, channels: int) -> _Stated:
    """A line for each run of one colour, in each band of equal rows."""
    is_sure = [error is not None and error <= CHANNEL_TOLERANCE for error in known.errors]
    pixels = [
        known.output.data[at : at + channels] if all(is_sure[at : at + channels]) else None
        for at in range(0, len(is_sure), 4)
    ]
    comparator, y = "EQ_" + "RGBA"[:channels], 0
    for row, rows in groupby(pixels[at : at + width] for at in range(0, len(pixels), width)):
        height, x = len(list(rows)), 0
        for colour, run in groupby(row):
            length = len(list(run))
            if colour is not None:
                area = f"{name} IDX {x} {y} SIZE {length} {height}"
                values = f"{' '.join(map(str, colour))} TOLERANCE {CHANNEL_TOLERANCE / 250}"
                # This takes in the rest of the band, which only makes more lines be kept.
                start, last_row = 4 * (y * width + x), 4 * (height - 1) * width
                yield range(start, start + last_row + 4 * length), f"{area} {comparator} {values}"
            x += length
        y += height
