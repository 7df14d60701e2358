"""The extensions and features with which a device is opened."""

from collections.abc import Iterable

from spirv_execution.vulkan import registry
from spirv_execution.vulkan.protocol import PORTABILITY_SUBSET, Device, Feature

ROBUST = ("robustBufferAccess", "robustBufferAccess2", "robustImageAccess", "robustImageAccess2")
# `Device.validator_flags` lets any module rely on these, so they are on wherever they exist.
_RELAXING = ("scalarBlockLayout", "uniformBufferStandardLayout", "maintenance4")
# The features that go with another name, if the device has them.
_COMPANIONS = {
    "workgroupMemoryExplicitLayout": ("workgroupMemoryExplicitLayoutScalarBlockLayout",),
    "VK_EXT_shader_viewport_index_layer": ("shaderOutputViewportIndex", "shaderOutputLayer"),
}


def enabled_for(
    names: Iterable[str], device: Device
) -> tuple[tuple[str, ...], tuple[Feature, ...]]:
    """What gives these names from `Device.offers`. Those that the device lacks are left out."""
    # Any application that is offered the portability subset must enable it.
    wanted = [*_RELAXING, PORTABILITY_SUBSET, *names]
    wanted += [feature for name in wanted for feature in _COMPANIONS.get(name, ())]
    features = [device.features[name] for name in dict.fromkeys(wanted) if name in device.features]
    # Of the other names, only those of extensions have to be enabled.
    sources = [*wanted, *(feature.source for feature in features)]
    extensions = [name for name in sources if name in device.offers and is_extension(name)]
    for name in extensions[:]:
        extensions += registry.dependencies_of(name, device.minor_version)
    return tuple(dict.fromkeys(extensions)), tuple(features)


def is_extension(name: str) -> bool:
    """Extensions alone have names such as VK_KHR_shader_clock, in mixed case."""
    return name.startswith("VK_") and not name.isupper()
