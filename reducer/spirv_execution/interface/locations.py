"""Where the scalars of a graphics shader's inputs and outputs lie, by location and channel."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spirv_execution.interface.formats import format_of
from spirv_execution.interface.plan import (
    COLOUR,
    POSITION,
    VERTEX,
    VERTICES,
    Image,
    Target,
    UnsupportedError,
    location_name,
)
from spirv_execution.interface.reflection import Interface, Varying
from spirv_execution.interface.shapes import Repeat, Scalar, Shape, Struct, leaves, scalar_count
from spirv_ir import Op

_MAX_SCALARS = 1024
_MAX_TARGETS = 32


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
    if sum(scalar_count(varying.shape) for varying in varyings) > _MAX_SCALARS:
        raise UnsupportedError(f"its inputs or outputs hold over {_MAX_SCALARS} scalars")
    found = defaultdict(list)
    for each in varyings:
        for channel in _channels(each.variable, (), each.shape, each.location or 0, each.component):
            found[channel.location].append(channel)
    return dict(sorted(found.items()))


def width_of(channels: Sequence[Channel]) -> int:
    """How many scalars one vertex has at a location, counting any gaps."""
    return max(channel.number for channel in channels) + 1


def per_vertex_shape(channels: Sequence[Channel]) -> Repeat:
    """A flat array with the scalars of one location, for one vertex after another."""
    scalar = channels[0].scalar
    return Repeat(Op.TypeArray, scalar, VERTICES * width_of(channels), scalar.size)


def attribute_shapes(interface: Interface) -> dict[int, Repeat]:
    """What each vertex attribute holds, by its location."""
    inputs = channels_of(interface.inputs if interface.stage == VERTEX else ())
    return {location: per_vertex_shape(channels) for location, channels in inputs.items()}


def vertex_outputs(interface: Interface) -> dict[str, list[Channel]]:
    """The scalars of a vertex shader's position and of each output location, by output name."""
    if interface.stage != VERTEX:
        return {}
    named = {location_name(at): found for at, found in channels_of(interface.outputs).items()}
    if interface.position is None:
        return named
    variable, *path = interface.position
    return {POSITION: [Channel(variable, (*path, n), 0, n, Scalar("f")) for n in range(4)]} | named


def targets_for(outputs: Sequence[Varying], size: Sequence[int]) -> tuple[Target, ...]:
    targets = []
    for location, channels in channels_of(outputs).items():
        if location >= _MAX_TARGETS:
            raise UnsupportedError(f"it has an output at location {location}")
        scalar = channels[0].scalar
        name = COLOUR if scalar.is_float else format_of(Scalar("i" if scalar.is_signed else "I"), 4)
        numbers = frozenset(channel.number for channel in channels)
        targets.append(Target(location, Image(name, "2D", (size[0], size[1], 1)), numbers))
    return tuple(targets)


def location_after(channel: Channel) -> int:
    """The location that follows a vector's last scalar. Over two doubles take two locations."""
    return channel.location + (2 if channel.scalar.size * channel.number >= 16 else 1)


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
