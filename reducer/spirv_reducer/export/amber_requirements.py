"""The lines with which an Amber test asks for what its modules need."""

import re
from collections.abc import Iterator

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.reflection import capabilities_of
from spirv_execution.vulkan.enabling import is_extension
from spirv_execution.vulkan.needs import Need, needs_of
from spirv_execution.vulkan.registry import FEATURE_STRUCTS

# The structs whose features Amber can turn on, with its name for each.
_PREFIXES = {
    "Features": "",
    "16BitStorageFeatures": "Storage16BitFeatures.",
    "8BitStorageFeatures": "Storage8BitFeatures.",
    "ShaderFloat16Int8Features": "Float16Int8Features.",
    "VariablePointersFeatures": "VariablePointerFeatures.",
    **{
        name: f"{name}."
        for name in (
            "BufferDeviceAddressFeatures",
            "CooperativeMatrixFeaturesKHR",
            "ShaderLongVectorFeaturesEXT",
            "ShaderSubgroupExtendedTypesFeatures",
            "VulkanMemoryModelFeatures",
            "ZeroInitializeWorkgroupMemoryFeatures",
        )
    },
}
# Amber has no name for these features, but every device with the extension has them.
_BY_EXTENSION = ("scalarBlockLayout", "uniformBufferStandardLayout", "maintenance4")
_FLOAT_CONTROL = re.compile(r"shader(Denorm|RoundingMode|SignedZero)\w+")
_SUBGROUP_OPERATION = re.compile(r"VK_SUBGROUP_FEATURE_(\w+)_BIT")


def requirements(planned: Planned) -> Iterator[str]:
    """Raises `UnsupportedError` if Amber cannot ask for something."""
    if "PhysicalStorageBufferAddresses" in capabilities_of(planned.module):
        yield "# The shader reads buffer addresses: put real ones in its buffers before running it."
    elif planned.interface.obstacle:
        raise UnsupportedError(planned.interface.obstacle)
    for need in needs_of(planned):
        yield from _lines_for(need)


def _lines_for(need: Need) -> list[str]:
    if {"VK_VERSION_1_0", "VK_VERSION_1_1"} & set(need.any_of):
        return []
    for name in need.any_of:
        if lines := _asking_for(name):
            return lines
    if need.any_of[0].startswith("VK_VERSION_"):
        return [f"# Needs Vulkan 1.{need.any_of[0][-1]}."]
    raise UnsupportedError(f"Amber cannot ask for the feature {need.any_of[0]}")


def _asking_for(name: str) -> list[str]:
    if is_extension(name):
        return [f"DEVICE_EXTENSION {name}"]
    if _FLOAT_CONTROL.fullmatch(name):
        return [f"DEVICE_PROPERTY FloatControlsProperties.{name}"]
    if operation := _SUBGROUP_OPERATION.fullmatch(name):
        camel = re.sub("_(.)", lambda found: found[1].upper(), operation[1].lower())
        return [f"DEVICE_FEATURE SubgroupSupportedOperations.{camel}"]
    if name.startswith("subgroupSupportedStages "):
        return [f"DEVICE_FEATURE SubgroupSupportedStages.{name.split()[1].lower()}"]
    for struct, entry in FEATURE_STRUCTS.items():
        if name in entry["features"]:
            extensions = [f"DEVICE_EXTENSION {e}" for e in filter(is_extension, entry["from"])][:1]
            if (prefix := _PREFIXES.get(struct.removeprefix("VkPhysicalDevice"))) is not None:
                return [*extensions, f"DEVICE_FEATURE {prefix}{name}"]
            if extensions and name in _BY_EXTENSION:
                return [*extensions, f"# Needs the feature {name}, which Amber has no name for."]
    return []
