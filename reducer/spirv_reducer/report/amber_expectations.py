"""The lines with which an Amber test checks its outputs."""

import math
import struct
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from spirv_execution.interface.comparison import CHANNEL_TOLERANCE, HALF_TOLERANCE, TOLERANCE
from spirv_execution.interface.outputs import Output
from spirv_execution.interface.plan import COLOUR, Contents, Image, Plan, UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import Scalar, leaves, scalar_count
from spirv_execution.vulkan.runtime_rules import modes_of
from spirv_ir.enums import ExecutionMode

HISTOGRAM_TOLERANCE = 0.005
MOST_STATED = 256
"""The most EXPECT lines for one output."""
DEPTH = "depth"

Unknown = Mapping[str, Collection[int]]
"""By output, the numbers of the scalars that have no one right value."""
_Stated = Iterator[tuple[range, str]]
"""The bytes of an output that an EXPECT line is about, and that line after its first word."""

_FLOAT_TYPES = {"f": "float", "d": "double"}


def named(*parts: str) -> str:
    return "_".join(parts).replace(" ", "_")


def number_text(scalar: Scalar, data: bytes) -> str:
    """Amber knows a float by its decimal point."""
    (value,) = struct.unpack(f"<{scalar.code}", data)
    return f"{value:#.{17 if scalar.size == 8 else 9}g}" if scalar.is_float else str(value)


def writes_depth(planned: Planned) -> bool:
    modes = modes_of(planned.module, planned.interface)
    return any(mode.operands[1] == ExecutionMode.DepthReplacing for mode in modes)


def all_red(plan: Plan) -> str:
    width, height = plan.size
    return f"EXPECT variant_location_0 IDX 0 0 SIZE {width} {height} EQ_RGBA 255 0 0 255"


def same_outputs(reference: Planned, variant: Planned) -> Iterator[str]:
    """Compare two runs. Amber tolerates rounding only in an output that is all floats."""
    for name, image in _images(reference.plan).items():
        if name not in _images(variant.plan) or reference.shapes[name] != variant.shapes[name]:
            continue
        _require_channels(reference.plan, name, 4)
        first, second = named("reference", name), named("variant", name)
        scalars = {leaf.scalar for leaf in leaves(reference.shapes[name])}
        if image and image.format == COLOUR:
            yield f"EXPECT {first} EQ_HISTOGRAM_EMD_BUFFER {second} TOLERANCE {HISTOGRAM_TOLERANCE}"
        elif scalars == {Scalar("f")}:
            if not image:
                yield from (*_view(first, "float"), *_view(second, "float"))
                first, second = named(first, "float"), named(second, "float")
            yield _close(first, second, scalar_count(reference.shapes[name]))
        else:
            if any(scalar.is_float for scalar in scalars):
                yield "# This compares floats exactly, so legal rounding can make it fail."
            yield f"EXPECT {first} EQ_BUFFER {second}"
    if writes_depth(reference) and writes_depth(variant):
        pixels = math.prod(reference.plan.size)
        yield _close(named("reference", DEPTH), named("variant", DEPTH), pixels)


def stated(
    planned: Planned, expected: Sequence[Output], actual: Contents, unknown: Unknown
) -> Iterator[str]:
    """State the values of each output. Of too many, keep the wrong ones and a spread of others."""
    images = _images(planned.plan)
    for output in (each for each in expected if each.name in images):
        name, image = named("variant", output.name), images[output.name]
        skipped = set(unknown.get(output.name, ()))
        if output.size:
            channels = _require_channels(planned.plan, output.name, 3)
            lines = list(_rectangles(name, output, output.size[0], channels, skipped))
        elif image:
            _require_channels(planned.plan, output.name, 4)
            lines = list(_texels(name, output, image, skipped))
        else:
            lines = list(_scalars(name, output, skipped))
        seen, step = actual.get(output.name, output.data), math.ceil(len(lines) / MOST_STATED)
        order = sorted(
            range(len(lines)),
            key=lambda n: (all(seen[at] == output.data[at] for at in lines[n][0]), n % step),
        )
        kept = [lines[number][1] for number in sorted(order[:MOST_STATED])]
        for kind in _FLOAT_TYPES.values():
            if any(line.startswith(f"{named(name, kind)} ") for line in kept):
                yield from _view(name, kind)
        yield from (f"EXPECT {line}" for line in kept)


def _images(plan: Plan) -> dict[str, Image | None]:
    """Each output's name, and its image if it is one."""
    found: dict[str, Image | None] = {target.name: target.image for target in plan.targets}
    for each in (resource for resource in plan.resources if resource.is_output):
        found |= dict.fromkeys(map(each.name, range(len(each.contents))), each.image)
    return found


def _require_channels(plan: Plan, name: str, least: int) -> int:
    """How many channels of a colour attachment are defined, from red on."""
    channels = next((t.channels for t in plan.targets if t.name == name), frozenset(range(4)))
    if not channels.issuperset(range(least)):
        cause = f"the output at {name} has under {least} channels"
        raise UnsupportedError(f"Amber compares whole pixels, and {cause}")
    return len(channels)


def _view(name: str, kind: str) -> list[str]:
    """Buffers are declared as words. COPY takes bytes, so a copy can read them as floats."""
    view = named(name, kind)
    return [f"BUFFER {view} DATA_TYPE {kind} SIZE 1 FILL 0.0", f"COPY {name} TO {view}"]


def _close(first: str, second: str, count: int) -> str:
    """The limit is the root mean square error when just one value is off by the tolerance."""
    return f"EXPECT {first} RMSE_BUFFER {second} TOLERANCE {TOLERANCE / math.sqrt(count):.9f}"


def _comparison(output: Output, scalar: Scalar, values: list[bytes]) -> str | None:
    """None for infinities and NaNs, which Amber cannot compare with a tolerance."""
    text = " ".join(number_text(scalar, value) for value in values)
    if not scalar.is_float:
        return f"EQ {text}"
    if "n" in text:
        return None
    default = HALF_TOLERANCE if scalar.size == 2 else TOLERANCE
    tolerance = default if output.tolerance is None else output.tolerance
    return f"TOLERANCE {tolerance * max(1, *(abs(float(v)) for v in text.split())):#.3g} EQ {text}"


def _scalars(name: str, output: Output, skipped: set[int]) -> _Stated:
    """A line for each float of 32 or 64 bits, and for each word that holds only integers."""
    integers: set[int] = set()
    for number, leaf in enumerate(leaves(output.shape)):
        span = range(leaf.offset, leaf.span.stop)
        if number not in skipped and not leaf.scalar.is_float:
            integers.update(span)
            for word in range(span.start - span.start % 4, span.stop, 4):
                if integers.issuperset(bytes_of_word := range(word, word + 4)):
                    (value,) = struct.unpack_from("<i", output.data, word)
                    yield bytes_of_word, f"{name} IDX {word} EQ {value}"
        elif number not in skipped and (kind := _FLOAT_TYPES.get(leaf.scalar.code)):
            comparison = _comparison(output, leaf.scalar, [output.data[leaf.span]])
            if comparison:
                yield span, f"{named(name, kind)} IDX {leaf.offset} {comparison}"


def _texels(name: str, output: Output, image: Image, skipped: set[int]) -> _Stated:
    if output.rounded_fields or "PACK" in image.format:
        return  # Amber would compare a rounded channel exactly.
    scalars = list(leaves(output.shape))
    channels = len(scalars) // (math.prod(image.extent) * image.layers)
    for first in range(0, len(scalars), channels):
        texel = scalars[first : first + channels]
        comparison = _comparison(output, texel[0].scalar, [output.data[s.span] for s in texel])
        if comparison and skipped.isdisjoint(range(first, first + channels)):
            span = range(texel[0].offset, texel[-1].span.stop)
            yield span, f"{name} IDX {span.start} {comparison}"


def _rectangles(name: str, output: Output, width: int, channels: int, skipped: set[int]) -> _Stated:
    """A line for each run of one colour, in each band of equal rows."""
    pixels = [
        output.data[at : at + channels] if skipped.isdisjoint(range(at, at + channels)) else None
        for at in range(0, len(output.data), 4)
    ]
    comparator, y = "EQ_" + "RGBA"[:channels], 0
    for row, rows in groupby(pixels[at : at + width] for at in range(0, len(pixels), width)):
        height, x = len(list(rows)), 0
        for colour, run in groupby(row):
            length = len(list(run))
            if colour is not None:
                area = f"{name} IDX {x} {y} SIZE {length} {height}"
                values = f"{' '.join(map(str, colour))} TOLERANCE {CHANNEL_TOLERANCE / 250}"
                start = 4 * (y * width + x)
                yield range(start, start + 4 * length), f"{area} {comparator} {values}"
            x += length
        y += height
