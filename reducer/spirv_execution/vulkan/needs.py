"""What a device must offer before a module may be given to it."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from spirv_execution.interface.plan import (
    FRAGMENT,
    WITH_ATTRIBUTES,
    WRITABLE_KINDS,
    UnsupportedError,
)
from spirv_execution.interface.planning import Planned, reading_module
from spirv_execution.interface.reflection import Interface, capabilities_of
from spirv_execution.interface.shapes import runtime_array
from spirv_execution.vulkan import registry
from spirv_execution.vulkan.layouts import layout_feature
from spirv_execution.vulkan.protocol import Device
from spirv_execution.vulkan.runtime_rules import runtime_needs
from spirv_ir import Module, Section
from spirv_ir.grammar import ENUMS
from spirv_ir.literals import string_value
from spirv_ir.opaque import opaque_instructions

_STORES = {
    **dict.fromkeys(WITH_ATTRIBUTES, "vertexPipelineStoresAndAtomics"),
    FRAGMENT: "fragmentStoresAndAtomics",
}
_VULKAN_FOR_SPIRV = {0: 1, 1: 1, 2: 1, 3: 1, 4: 2, 5: 2, 6: 3}
_FIRST_OF_EXTENSIONS = 4096  # SPIR-V keeps lower numbers for its core.


class Need(NamedTuple):
    cause: str
    """What the module has, such as "the capability Int64"."""
    any_of: tuple[str, ...]
    """Names from `Device.offers`, in order of preference."""


def needs_of(planned: Planned) -> list[Need]:
    """Raises `UnsupportedError` for a module that no Vulkan device may be given."""
    if planned.plan.is_only_interpreted:
        raise UnsupportedError(f"a device only compiles {planned.plan.why_only_interpreted}")
    found = needs_of_module(planned.module, planned.interface)
    found += needs_of(planned.vertex) if planned.vertex else ()
    with reading_module():
        return list(dict.fromkeys([*found, *_of_resources(planned)]))


def needs_of_module(module: Module, interface: Interface) -> list[Need]:
    """Those that do not depend on what it is bound to."""
    if unknown := opaque_instructions(module):
        cause = f"it has an instruction that is newer than shrink (opcode {unknown[0].opcode})"
        raise UnsupportedError(f"{cause}, so what it needs is unknown")
    with reading_module():
        rules = runtime_needs(module, interface)
        return [*_declared(module), *(Need(rule[0], rule[1:]) for rule in rules)]


def need_to_store(stage: str) -> Iterator[Need]:
    if stage in _STORES:
        yield Need(f"storage in a {stage.lower()} shader", (_STORES[stage],))


def choose(need: Need, device: Device) -> str:
    """The first name that meets a need. Raises `UnsupportedError` if the device offers none."""
    for name in need.any_of:
        if name in device.offers:
            return name
    lacking = " or ".join(name.replace("VK_VERSION_1_", "Vulkan 1.") for name in need.any_of)
    raise UnsupportedError(f"{need.cause} needs {lacking}, which the device lacks")


def lacks_capability(device: Device, name: str) -> bool:
    """False for a name that is none of Vulkan's capabilities."""
    return name in _capabilities() and device.offers.isdisjoint(_capabilities()[name])


def _declared(module: Module) -> Iterator[Need]:
    major, minor = module.version
    if major != 1 or minor not in _VULKAN_FOR_SPIRV:
        raise UnsupportedError(f"Vulkan does not allow SPIR-V {major}.{minor}")
    yield Need(f"SPIR-V 1.{minor}", (f"VK_VERSION_1_{_VULKAN_FOR_SPIRV[minor]}",))
    for declaration in module.section(Section.CAPABILITIES):
        entry = ENUMS["Capability"].get(number := declaration.operands[-1])
        if entry is None or entry.name not in _capabilities():
            # Vulkan may have taken up an extension since the registry was made.
            if entry is None or number >= _FIRST_OF_EXTENSIONS:
                raise _unknown(f"the capability {entry.name if entry else number}")
            raise UnsupportedError(f"Vulkan does not allow the capability {entry.name}")
    for name in capabilities_of(module):
        if name in _capabilities():
            yield Need(f"the capability {name}", _capabilities()[name])
        if name in ("StorageImageReadWithoutFormat", "StorageImageWriteWithoutFormat"):
            # Vulkan 1.3 allows these for some formats, but only the feature covers those we bind.
            yield Need(f"the capability {name}", (f"shader{name}",))
    for declaration in module.section(Section.EXTENSIONS):
        if (name := string_value(declaration.operands[-1])) not in registry.EXTENSIONS:
            raise _unknown(f"the extension {name[:80]!r}")
        yield Need(f"the extension {name}", tuple(registry.EXTENSIONS[name]))


def _unknown(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"{what} is not in shrink's Vulkan registry ({registry.VERSION}), "
        "so what it needs of a device is unknown"
    )


def _of_resources(planned: Planned) -> Iterator[Need]:
    stage, bindings = planned.plan.stage, planned.interface.bindings
    if any(binding.kind in WRITABLE_KINDS for binding in bindings):
        yield from need_to_store(stage)
    for binding in bindings:
        is_uniform = binding.kind == "UNIFORM_BUFFER"
        if binding.block and (feature := layout_feature(binding.block, is_uniform)):
            yield Need(f"the layout of binding {binding.binding}", feature)
        if binding.block and is_uniform and runtime_array(binding.block):
            yield Need("a runtime array of uniforms", ("shaderUniformBufferUnsizedArray",))
    pushed = planned.interface.push_constants
    if pushed and (feature := layout_feature(pushed, is_uniform=False)):
        yield Need("the layout of the push constants", feature)


@cache
def _capabilities() -> dict[str, tuple[str, ...]]:
    """The registry's table by the grammar's names, since the two may choose different aliases."""
    known = ENUMS["Capability"]
    table: dict[str, tuple[str, ...]] = {}
    for alias, alternatives in registry.CAPABILITIES.items():
        if alias in known.numbers:
            name = known[known.numbers[alias]].name
            table[name] = (*table.get(name, ()), *alternatives)
    return table
