"""Making the plan for a module."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import attrs

from spirv_execution.interface.addresses import ADDRESS_SIZE, PUSH_CONSTANTS
from spirv_execution.interface.clashes import moved, moves_for
from spirv_execution.interface.contraction import without_contraction
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.input_file import parse_inputs
from spirv_execution.interface.inputs import Inputs, VertexShader
from spirv_execution.interface.linking import linked
from spirv_execution.interface.plan import (
    FRAGMENT,
    Plan,
    Resource,
    UnsupportedError,
)
from spirv_execution.interface.reflection import Interface, interface_of
from spirv_execution.interface.regions import Link, links_of
from spirv_execution.interface.shapes import Shape, scalar_count, size_of
from spirv_execution.interface.specialisation import settings_for, specialised
from spirv_execution.interface.stages import for_stage
from spirv_ir import FormatError, Module, to_binary
from spirv_ir.binary import MAGIC, shared_module
from spirv_ir.literals import string_value

if TYPE_CHECKING:  # Planning does not load NumPy.
    from numpy.typing import NDArray

MAX_SCALARS = 1 << 21
MAX_BYTES = 64 << 20

# One check plans the same bytes several times, and parsing is most of a plan's cost.
_specialised = lru_cache(maxsize=2)(specialised)


@attrs.frozen
class Planned:
    module: Module
    """It is specialised, unlike the plan's code. Other plans may share it, so do not edit it."""
    interface: Interface
    plan: Plan
    shapes: dict[str, Shape]
    """What each buffer, image, attachment, attribute and vertex output holds, by its name."""
    inputs: Inputs
    vertex: "Planned | None" = None
    """The vertex shader of a fragment shader's inputs, as the interpreter runs it."""
    input_errors: "Mapping[str, NDArray[Any]]" = attrs.field(factory=dict, eq=False, repr=False)
    """For a buffer or an image that an earlier run has left inexact: the error of each byte's
    scalar, which is infinite if that has no one right value."""


def plan_for(data: bytes, feed: Feed, like: Iterable[Resource] = ()) -> Planned:
    """Raises `UnsupportedError` for a module that no plan can be made for.

    Bindings that clash are moved, in the plan's code and module. For a tool's output, `like` has
    the resources of its input, so that the same ones move.
    """
    with reading_module():
        if moves := moves_for(shared_module(data), feed.inputs.entry_point, like):
            data = moved(data, moves)
        module = given = shared_module(data)
        if settings := settings_for(given, feed.inputs.specialization):
            module = _specialised(data, settings)
        interface = interface_of(module, feed.inputs)
        _require_small(interface, feed)
        resources, shapes = _resources(interface, feed)
        plan = Plan(
            interface.stage,
            data if data.startswith(MAGIC.to_bytes(4, "little")) else to_binary(given),
            string_value(interface.entry_point.operands[2]),
            resources,
            feed.push_constants(interface.push_constants) if interface.push_constants else b"",
            not interface.obstacle,
            feed.inputs.workgroups,
            feed.inputs.size,
            specialization=settings,
            is_front_facing=feed.inputs.front_facing,
        )
        plan = _with_addresses(plan, links_of(module, interface.used))
        plan, own_shapes = for_stage(plan, module, interface, feed)
        vertex = None
        if feed.inputs.vertex_shader and plan.stage == FRAGMENT:
            vertex = _vertex_shader(feed.inputs.vertex_shader)
            plan = linked(plan, interface, vertex.plan, vertex.interface)
    return Planned(module, interface, plan, shapes | own_shapes, feed.inputs, vertex)


@lru_cache(maxsize=2)
def _vertex_shader(given: VertexShader) -> Planned:
    """Its floats may not be rearranged, since only the fragment shader's are put to that test."""
    return plan_for(without_contraction(given.module), Feed({}, parse_inputs(given.inputs)))


@contextmanager
def reading_module() -> Iterator[None]:
    """Turn a failed lookup into an `UnsupportedError`, since a module need not be valid."""
    try:
        yield
    except FormatError as error:
        raise UnsupportedError(str(error)) from error
    except (LookupError, ValueError, TypeError, ZeroDivisionError, RecursionError) as error:
        raise UnsupportedError(f"it is malformed ({error})") from error


def _require_small(interface: Interface, feed: Feed) -> None:
    held = [shape for binding in interface.bindings for shape in feed.shapes(binding)]
    shapes = [shape for shape in (*held, interface.push_constants) if shape]
    if sum(map(scalar_count, shapes)) > MAX_SCALARS or sum(map(size_of, shapes)) > MAX_BYTES:
        limits = f"{MAX_SCALARS:,} scalars or {MAX_BYTES >> 20} MiB"
        raise UnsupportedError(f"its buffers and images hold over {limits}")


def _with_addresses(plan: Plan, links: list[Link]) -> Plan:
    """The plan with the place of each address. It holds zeros there, whatever was fed."""
    if not links:
        return plan
    held = {r.name(n): bytearray(d) for r in plan.resources for n, d in enumerate(r.contents)}
    held[PUSH_CONSTANTS] = bytearray(plan.push_constants)
    names = {(r.set, r.binding): list(map(r.name, range(len(r.contents)))) for r in plan.resources}
    addresses = []
    for link in links:
        for name in names[link.holder] if link.holder else [PUSH_CONSTANTS]:
            for offset in link.offsets(len(held[name])):
                held[name][offset : offset + ADDRESS_SIZE] = bytes(ADDRESS_SIZE)
                addresses += [] if link.region is None else [(name, offset, link.region)]
    resources = tuple(
        each._replace(contents=tuple(bytes(held[name]) for name in names[each.set, each.binding]))
        for each in plan.resources
    )
    pushed = bytes(held[PUSH_CONSTANTS])
    return plan._replace(resources=resources, push_constants=pushed, addresses=tuple(addresses))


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
