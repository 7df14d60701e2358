"""Making the plan for a module."""

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.formats import texels_of
from spirv_execution.interface.needs import capabilities_of, needs_of
from spirv_execution.interface.plan import (
    FRAGMENT,
    VERTEX,
    WRITABLE_KINDS,
    Feature,
    Plan,
    Resource,
    UnsupportedError,
)
from spirv_execution.interface.reflection import Interface, interface_of
from spirv_execution.interface.shapes import Shape, scalar_count, size_of
from spirv_execution.interface.varyings import attributes_for, targets_for, vertex_shader_for
from spirv_ir import FormatError, Module, from_binary, to_binary
from spirv_ir.binary import MAGIC
from spirv_ir.literals import string_value

MAX_SCALARS = 1 << 21
MAX_BYTES = 64 << 20

_STORES = {VERTEX: "vertexPipelineStoresAndAtomics", FRAGMENT: "fragmentStoresAndAtomics"}


@attrs.frozen
class Planned:
    module: Module
    interface: Interface
    plan: Plan
    shapes: dict[str, Shape]
    """What each buffer, image and attachment holds, by its name."""


def plan_for(data: bytes, feed: Feed) -> Planned:
    """Raises `UnsupportedError` for a module that no plan can be made for."""
    try:
        module = from_binary(data)
        interface = interface_of(module)
        _require_small(interface, feed)
        capabilities = capabilities_of(module)
        resources, shapes = _resources(interface, feed)
        stores = interface.stage in _STORES and any(r.kind in WRITABLE_KINDS for r in resources)
        plan = Plan(
            interface.stage,
            data if data.startswith(MAGIC.to_bytes(4, "little")) else to_binary(module),
            string_value(interface.entry_point.operands[2]),
            needs_of(module, *([Feature(_STORES[interface.stage])] if stores else [])),
            resources,
            feed.push_constants(interface.push_constants) if interface.push_constants else b"",
            # Nothing tells what a buffer's addresses should point to.
            "PhysicalStorageBufferAddresses" not in capabilities,
            feed.inputs.workgroups,
            feed.inputs.size,
        )
        if interface.stage == VERTEX:
            plan = plan._replace(attributes=attributes_for(interface.inputs))
        elif interface.stage == FRAGMENT:
            plan = plan._replace(
                targets=targets_for(interface.outputs, feed.inputs.size),
                vertex_code=vertex_shader_for(interface.inputs, capabilities),
            )
    except FormatError as error:
        raise UnsupportedError(str(error)) from error
    except (LookupError, ValueError, ZeroDivisionError, RecursionError) as error:
        # Modules need not have been validated, so any lookup in one may fail.
        raise UnsupportedError(f"its interface is malformed ({error})") from error
    shapes |= {target.name: texels_of(target.image) for target in plan.targets}
    return Planned(module, interface, plan, shapes)


def _require_small(interface: Interface, feed: Feed) -> None:
    held = [shape for binding in interface.bindings for shape in feed.shapes(binding)]
    shapes = [shape for shape in (*held, interface.push_constants) if shape]
    if sum(map(scalar_count, shapes)) > MAX_SCALARS or sum(map(size_of, shapes)) > MAX_BYTES:
        limits = f"{MAX_SCALARS:,} scalars or {MAX_BYTES >> 20} MiB"
        raise UnsupportedError(f"its buffers and images hold over {limits}")


def _resources(interface: Interface, feed: Feed) -> tuple[tuple[Resource, ...], dict[str, Shape]]:
    # A sampler of its own may meet any image of its own.
    lone_depth = any(
        b.kind == "SAMPLED_IMAGE" and b.image and b.image.is_depth for b in interface.bindings
    )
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
            binding.image.is_depth if binding.image else lone_depth,
        )
        resources.append(resource)
        named |= {resource.name(n): shape for n, shape in enumerate(shapes) if shape}
    return tuple(resources), named
