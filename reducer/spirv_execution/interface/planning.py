"""Making the plan for a module."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import attrs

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
    Resource,
    UnsupportedError,
)
from spirv_execution.interface.reflection import Interface, capabilities_of, interface_of
from spirv_execution.interface.shapes import Shape, scalar_count, size_of
from spirv_execution.interface.vertex_shader import vertex_shader_for
from spirv_ir import FormatError, Module, from_binary, to_binary
from spirv_ir.binary import MAGIC
from spirv_ir.literals import string_value

MAX_SCALARS = 1 << 21
MAX_BYTES = 64 << 20

# One check plans the same bytes several times, and parsing is most of a plan's cost.
_parsed = lru_cache(maxsize=2)(from_binary)


@attrs.frozen
class Planned:
    module: Module
    """Other plans may share it, so it must not be edited."""
    interface: Interface
    plan: Plan
    shapes: dict[str, Shape]
    """What each buffer, image, attachment, attribute and vertex output holds, by its name."""


def plan_for(data: bytes, feed: Feed) -> Planned:
    """Raises `UnsupportedError` for a module that no plan can be made for."""
    with reading_module():
        module = _parsed(data)
        interface = interface_of(module)
        _require_small(interface, feed)
        resources, shapes = _resources(interface, feed)
        plan = Plan(
            interface.stage,
            data if data.startswith(MAGIC.to_bytes(4, "little")) else to_binary(module),
            string_value(interface.entry_point.operands[2]),
            resources,
            feed.push_constants(interface.push_constants) if interface.push_constants else b"",
            not interface.obstacle,
            feed.inputs.workgroups,
            feed.inputs.size,
        )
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
    return Planned(module, interface, plan, shapes)


@contextmanager
def reading_module() -> Iterator[None]:
    """Turn a failed lookup into an `UnsupportedError`, since a module need not be valid."""
    try:
        yield
    except FormatError as error:
        raise UnsupportedError(str(error)) from error
    except (LookupError, ValueError, TypeError, ZeroDivisionError, RecursionError) as error:
        raise UnsupportedError(f"it is malformed ({error})") from error


def _attributes(interface: Interface, feed: Feed) -> Iterator[tuple[Attribute, Shape]]:
    for location, channels in channels_of(interface.inputs).items():
        if (width := width_of(channels)) > 4:
            raise UnsupportedError(f"its input at location {location} has over 4 components")
        shape = per_vertex_shape(channels)
        name = format_of(channels[0].scalar, width)
        yield Attribute(location, name, feed.attribute(location, shape)), shape


def _require_small(interface: Interface, feed: Feed) -> None:
    held = [shape for binding in interface.bindings for shape in feed.shapes(binding)]
    shapes = [shape for shape in (*held, interface.push_constants) if shape]
    if sum(map(scalar_count, shapes)) > MAX_SCALARS or sum(map(size_of, shapes)) > MAX_BYTES:
        limits = f"{MAX_SCALARS:,} scalars or {MAX_BYTES >> 20} MiB"
        raise UnsupportedError(f"its buffers and images hold over {limits}")


def _resources(interface: Interface, feed: Feed) -> tuple[tuple[Resource, ...], dict[str, Shape]]:
    resources = []
    named: dict[str, Shape] = {}
    for binding in interface.bindings:
        shapes = list(feed.shapes(binding))
        resource = Resource(
            binding.set,
            binding.binding,
            binding.kind,
            tuple(feed.contents(binding, n, s) if s else b"" for n, s in enumerate(shapes)),
            binding.image,
            binding.use.compares,
        )
        resources.append(resource)
        named |= {resource.name(n): shape for n, shape in enumerate(shapes) if shape}
    return tuple(resources), named
