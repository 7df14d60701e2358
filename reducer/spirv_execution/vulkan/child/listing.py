"""Asking the devices what they offer."""

from collections.abc import Iterator

import vulkan as vk

from spirv_execution.vulkan.child.device import (
    NEWEST_MINOR_VERSION,
    FeatureChain,
    Handle,
    constant,
    describe,
    physical_devices,
    properties_of,
)
from spirv_execution.vulkan.protocol import SIZE_IS_REQUIRABLE, Device, Feature
from spirv_execution.vulkan.registry import FEATURE_STRUCTS

_INDEPENDENCE = ("32_BIT_ONLY", "ALL", "NONE")
_SUBGROUP_LIMITS = ("minSubgroupSize", "maxSubgroupSize", "maxComputeWorkgroupSubgroups")


def list_devices(icd_file: str | None) -> list[Device]:
    return [_device(*each, icd_file) for each in enumerate(physical_devices(icd_file))]


def _device(number: int, physical: Handle, icd_file: str | None) -> Device:
    properties = vk.vkGetPhysicalDeviceProperties(physical)
    minor = min(vk.VK_VERSION_MINOR(properties.apiVersion), NEWEST_MINOR_VERSION)
    device = Device(number, *describe(physical), icd_file, minor)
    if minor == 0:
        return device  # It offers nothing, so every module is refused for want of Vulkan 1.1.
    offers = {f"VK_VERSION_1_{each}" for each in range(minor + 1)}
    offers |= {e.extensionName for e in vk.vkEnumerateDeviceExtensionProperties(physical, None)}
    features = _features(physical, offers)
    subgroups = properties_of(physical, vk.VkPhysicalDeviceSubgroupProperties())
    offers.update(features, _subgroup_properties(subgroups))
    if minor >= 2 or "VK_KHR_shader_float_controls" in offers:
        offers.update(_float_controls(physical))
    limits = dict(_limits(properties.limits))
    if "subgroupSizeControl" in features:
        control = properties_of(physical, vk.VkPhysicalDeviceSubgroupSizeControlProperties())
        limits |= {name: getattr(control, name) for name in _SUBGROUP_LIMITS}
        if control.requiredSubgroupSizeStages & vk.VK_SHADER_STAGE_COMPUTE_BIT:
            offers.add(SIZE_IS_REQUIRABLE)
    return device._replace(
        subgroup_size=subgroups.subgroupSize,
        offers=frozenset(offers),
        features=features,
        limits=limits,
    )


def _features(physical: Handle, offers: set[str]) -> dict[str, Feature]:
    """A version's struct may not be chained with the older ones that it took in, so it wins."""
    places: dict[str, Feature] = {}
    for struct in FEATURE_STRUCTS.values():
        names = struct["features"]
        source = next((each for each in struct["from"] if each in offers), None)
        if source and places.keys().isdisjoint(names):
            places |= {
                n: Feature(struct["type"], len(names), i, source) for i, n in enumerate(names)
            }
    chain = FeatureChain(places.values())
    vk.vkGetPhysicalDeviceFeatures2(
        physical, vk.ffi.cast("VkPhysicalDeviceFeatures2 *", chain.head)
    )
    return {name: place for name, place in places.items() if chain.booleans(place)[place.position]}


def _subgroup_properties(subgroups: Handle) -> Iterator[str]:
    for name in dir(vk):
        if name.startswith("VK_SUBGROUP_FEATURE_") and subgroups.supportedOperations & getattr(
            vk, name
        ):
            yield name
    for stage in ("COMPUTE", "VERTEX", "FRAGMENT"):
        if subgroups.supportedStages & constant(f"SHADER_STAGE_{stage}_BIT"):
            yield f"subgroupSupportedStages {stage}"
    if subgroups.quadOperationsInAllStages:
        yield "subgroupQuadOperationsInAllStages"


def _float_controls(physical: Handle) -> Iterator[str]:
    controls = properties_of(physical, vk.VkPhysicalDeviceFloatControlsProperties())
    for name in dir(controls):
        if name.endswith("Independence"):
            yield f"{name} {_INDEPENDENCE[getattr(controls, name)]}"
        elif name.startswith("shader") and getattr(controls, name):
            yield name


def _limits(limits: Handle) -> Iterator[tuple[str, int]]:
    for name in dir(limits):
        if isinstance(value := getattr(limits, name), int):
            yield name, value
    for axis, length in enumerate(limits.maxComputeWorkGroupSize):
        yield f"maxComputeWorkGroupSize[{axis}]", length
