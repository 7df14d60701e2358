"""The part of a plan that is fixed-function state: samplers, attributes and attachments."""

from collections.abc import Iterator

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.formats import format_of, texels_of
from spirv_execution.interface.image_uses import samples_integers
from spirv_execution.interface.locations import (
    attribute_shapes,
    channels_of,
    depth_for,
    invocations_of,
    per_invocation_shape,
    targets_for,
    variable_outputs,
    width_of,
)
from spirv_execution.interface.plan import (
    FRAGMENT,
    WITH_ATTRIBUTES,
    Attribute,
    Filtering,
    Plan,
    UnsupportedError,
)
from spirv_execution.interface.reflection import Interface, built_ins, capabilities_of
from spirv_execution.interface.shapes import Shape
from spirv_execution.interface.vertex_shader import vertex_shader_for
from spirv_ir import Module
from spirv_ir.enums import BuiltIn

_NO_LOD_CLAMP = 1000
_LARGEST_POINT = 63  # Every device with large points draws this size.


def for_stage(
    plan: Plan, module: Module, interface: Interface, feed: Feed
) -> tuple[Plan, dict[str, Shape]]:
    """The plan with its filtering and its attributes or attachments, and their shapes."""
    inputs, shapes = feed.inputs, dict[str, Shape]()
    # Any sampler may meet any image, so they all filter alike.
    is_linear = inputs.filter == "linear" and not samples_integers(module)
    filtering = Filtering(is_linear, _NO_LOD_CLAMP if inputs.mipmaps else 0)
    plan = plan._replace(resources=tuple(r._replace(filtering=filtering) for r in plan.resources))
    if interface.stage in WITH_ATTRIBUTES:
        attributes = dict(_attributes(interface, feed))
        plan = plan._replace(attributes=tuple(attributes))
        shapes |= {attribute.name: shape for attribute, shape in attributes.items()}
    elif interface.stage == FRAGMENT:
        _require_distinct_subpass_inputs(plan)
        point_size = _point_size(module, interface, inputs.size)
        plan = plan._replace(
            targets=targets_for(interface.outputs, inputs),
            depth=depth_for(interface, inputs),
            point_size=point_size,
            vertex_code=vertex_shader_for(
                interface.inputs, capabilities_of(module), inputs, point_size
            ),
        )
    for name, channels in variable_outputs(interface).items():
        shapes[name] = per_invocation_shape(channels, invocations_of(plan))
    return plan, shapes | {name: texels_of(image) for name, image in plan.attachments.items()}


def _point_size(module: Module, interface: Interface, size: tuple[int, ...]) -> int:
    """Only a point gives PointCoord a value, so one is drawn if it can cover the image."""
    listed = interface.entry_point.operands[3:]
    is_wanted = any(each.result_id in listed for each in built_ins(module, BuiltIn.PointCoord))
    return max(size) if is_wanted and max(size) <= _LARGEST_POINT else 0


def _require_distinct_subpass_inputs(plan: Plan) -> None:
    indices = [index for index, _, _ in plan.subpass_inputs]
    if len(set(indices)) < len(indices):
        raise UnsupportedError("two of its subpass inputs have the same InputAttachmentIndex")


def _attributes(interface: Interface, feed: Feed) -> Iterator[tuple[Attribute, Shape]]:
    shapes = attribute_shapes(interface)
    for location, channels in channels_of(interface.inputs).items():
        if (width := width_of(channels)) > 4:
            raise UnsupportedError(f"its input at location {location} has over 4 components")
        shape = shapes[location]
        name = format_of(channels[0].scalar, width)
        yield Attribute(location, name, feed.attribute(location, shape)), shape
