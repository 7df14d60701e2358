"""Where the scalars of a graphics shader's inputs and outputs lie, by location and channel."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spirv_execution.interface.formats import format_of
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import (
    COLOUR,
    DEPTHS,
    DEVICE_STAGES,
    PRIMITIVE_VERTICES,
    VERTEX,
    VERTICES,
    WITH_ATTRIBUTES,
    Image,
    Plan,
    Target,
    UnsupportedError,
    location_name,
)
from spirv_execution.interface.reflection import Interface, Varying
from spirv_execution.interface.shapes import Repeat, Scalar, Shape, Struct, leaves, scalar_count
from spirv_ir import Op
from spirv_ir.enums import BuiltIn, ExecutionMode
from spirv_ir.grammar import ENUMS

_MAX_SCALARS = 1024
_MAX_TARGETS = 32
# With these, a driver may write the triangle's own depth in place of the shader's.
_KEEPING_DEPTH = {
    ExecutionMode.EarlyFragmentTests,
    ExecutionMode.EarlyAndLateFragmentTestsAMD,
    ExecutionMode.DepthLess,
    ExecutionMode.DepthUnchanged,
}


class Channel(NamedTuple):
    """One scalar of an input or output variable."""

    variable: int
    path: tuple[int, ...]
    """The indices that lead from the variable to the scalar."""
    location: int
    number: int
    """Its place among the scalars of the location. A vector of doubles has just one location."""
    scalar: Scalar


def channels_of(varyings: Sequence[Varying]) -> dict[int, list[Channel]]:
    """The scalars of each location in use, in order. Several variables may share a location."""
    _require_small(varying.shape for varying in varyings)
    found = defaultdict(list)
    for each in varyings:
        for channel in _channels(each.variable, (), each.shape, each.location or 0, each.component):
            found[channel.location].append(channel)
    return dict(sorted(found.items()))


def width_of(channels: Sequence[Channel]) -> int:
    """How many scalars one vertex has at a location, counting any gaps."""
    return max(channel.number for channel in channels) + 1


def invocations_of(plan: Plan) -> int:
    """How many vertices or pixels a graphics shader runs on."""
    return VERTICES if plan.stage == VERTEX else math.prod(plan.size)


def per_invocation_shape(channels: Sequence[Channel], invocations: int) -> Repeat:
    """A flat array with the scalars of one location, for one vertex or pixel after another."""
    scalar = channels[0].scalar
    return Repeat(Op.TypeArray, scalar, invocations * width_of(channels), scalar.size)


def attribute_shapes(interface: Interface) -> dict[int, Repeat]:
    """What each vertex attribute holds, by its location."""
    inputs = channels_of(interface.inputs if interface.stage in WITH_ATTRIBUTES else ())
    vertices = VERTICES if interface.stage == VERTEX else PRIMITIVE_VERTICES
    return {
        location: per_invocation_shape(channels, vertices) for location, channels in inputs.items()
    }


def built_in_name(kind: int) -> str:
    """That of a built-in's output, such as "point size"."""
    return " ".join(re.findall("[A-Z][a-z]+", ENUMS["BuiltIn"][kind].name)).lower()


def built_in_channels(interface: Interface, kind: int) -> list[Channel]:
    """The scalars of a built-in output, or none if the entry point lacks it."""
    if (output := interface.built_in_outputs.get(kind)) is None:
        return []
    _require_small([output.shape])
    scalars = enumerate(leaves(output.shape, output.path))
    return [Channel(output.variable, leaf.path, 0, n, leaf.scalar) for n, leaf in scalars]


def variable_outputs(interface: Interface) -> dict[str, list[Channel]]:
    """The scalars of each output that no attachment holds, by its name."""
    if interface.stage not in DEVICE_STAGES:
        return {}  # What the other stages hand on is known only after a run.
    kinds = (kind for kind in interface.built_in_outputs if kind != BuiltIn.FragDepth)
    located = channels_of(interface.outputs if interface.stage == VERTEX else ())
    named = {built_in_name(kind): built_in_channels(interface, kind) for kind in kinds}
    return named | {location_name(at): found for at, found in located.items()}


def depth_for(interface: Interface, inputs: Inputs) -> Image | None:
    """The depth attachment of a fragment shader, if that would show the depth that it writes."""
    modes = interface.modes.keys()
    replaces = ExecutionMode.DepthReplacing in modes and modes.isdisjoint(_KEEPING_DEPTH)
    is_shown = replaces and BuiltIn.FragDepth in interface.built_in_outputs
    return _attachment(DEPTHS, inputs) if is_shown else None


def targets_for(outputs: Sequence[Varying], inputs: Inputs) -> tuple[Target, ...]:
    floats = COLOUR if inputs.attachments == "unorm8" else format_of(Scalar("f"), 4)
    targets = []
    for location, channels in channels_of(outputs).items():
        if location >= _MAX_TARGETS:
            raise UnsupportedError(f"it has an output at location {location}")
        scalar = channels[0].scalar
        name = floats if scalar.is_float else format_of(Scalar("i" if scalar.is_signed else "I"), 4)
        numbers = frozenset(channel.number for channel in channels)
        targets.append(Target(location, _attachment(name, inputs), numbers))
    return tuple(targets)


def location_after(channel: Channel) -> int:
    """The location that follows a vector's last scalar. Over two doubles take two locations."""
    return channel.location + (2 if channel.scalar.size * channel.number >= 16 else 1)


def _attachment(name: str, inputs: Inputs) -> Image:
    width, height = inputs.size
    return Image(name, "2D", (width, height, 1))


def _require_small(shapes: Iterable[Shape]) -> None:
    if sum(map(scalar_count, shapes)) > _MAX_SCALARS:
        raise UnsupportedError(f"its inputs or outputs hold over {_MAX_SCALARS} scalars")


def _channels(
    variable: int, path: tuple[int, ...], shape: Shape, location: int, component: int
) -> Iterator[Channel]:
    if isinstance(shape, Struct):
        parts = [(member.shape, member.location, member.component) for member in shape.members]
    elif isinstance(shape, Repeat) and shape.opcode != Op.TypeVector:
        parts = [(shape.element, None, component)] * shape.length
    else:
        for number, leaf in enumerate(leaves(shape, path)):
            first = component // 2 if leaf.scalar.size == 8 else component
            yield Channel(variable, leaf.path, location, first + number, leaf.scalar)
        return
    for index, (part, own_location, own_component) in enumerate(parts):
        location = location if own_location is None else own_location
        for channel in _channels(variable, (*path, index), part, location, own_component):
            yield channel
            location = location_after(channel)
