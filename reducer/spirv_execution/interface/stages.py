"""The part of a plan that only a vertex or a fragment shader has."""

from collections.abc import Iterator

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.formats import format_of, texels_of
from spirv_execution.interface.locations import (
    channels_of,
    per_vertex_shape,
    targets_for,
    vertex_outputs,
    width_of,
)
from spirv_execution.interface.plan import (
    FRAGMENT,
    VERTEX,
    Attribute,
    Plan,
    UnsupportedError,
)
from spirv_execution.interface.reflection import Interface, capabilities_of
from spirv_execution.interface.shapes import Shape
from spirv_execution.interface.vertex_shader import vertex_shader_for
from spirv_ir import Module


def for_stage(
    plan: Plan, module: Module, interface: Interface, feed: Feed
) -> tuple[Plan, dict[str, Shape]]:
    """The plan with its attributes or attachments, and their shapes."""
    shapes: dict[str, Shape] = {}
    if interface.stage == VERTEX:
        attributes = dict(_attributes(interface, feed))
        plan = plan._replace(attributes=tuple(attributes))
        shapes |= {attribute.name: shape for attribute, shape in attributes.items()}
        shapes |= {name: per_vertex_shape(c) for name, c in vertex_outputs(interface).items()}
    elif interface.stage == FRAGMENT:
        plan = plan._replace(
            targets=targets_for(interface.outputs, feed.inputs.size),
            vertex_code=vertex_shader_for(interface.inputs, capabilities_of(module)),
        )
    shapes |= {target.name: texels_of(target.image) for target in plan.targets}
    return plan, shapes


def _attributes(interface: Interface, feed: Feed) -> Iterator[tuple[Attribute, Shape]]:
    for location, channels in channels_of(interface.inputs).items():
        if (width := width_of(channels)) > 4:
            raise UnsupportedError(f"its input at location {location} has over 4 components")
        shape = per_vertex_shape(channels)
        name = format_of(channels[0].scalar, width)
        yield Attribute(location, name, feed.attribute(location, shape)), shape
