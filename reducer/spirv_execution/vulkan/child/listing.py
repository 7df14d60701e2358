"""Asking the devices what they offer."""

from collections.abc import Iterator

import vulkan as vk

from spirv_execution.pipelines.objects import STAGE_BITS
from spirv_execution.vulkan.child.device import (
    NEWEST_MINOR_VERSION,
    FeatureChain,
    Handle,
    describe,
    instance,
    physical_devices,
    properties_of,
)
from spirv_execution.vulkan.matrices import matrix_offers
from spirv_execution.vulkan.protocol import SIZE_IS_REQUIRABLE, Application, Device, Feature
from spirv_execution.vulkan.registry import FEATURE_STRUCTS

_INDEPENDENCE = ("32_BIT_ONLY", "ALL", "NONE")
_COMPONENTS = {
    **dict(enumerate(("float16", "float32", "float64"))),
    **dict(enumerate((f"{sign}int{8 << n}" for sign in "su" for n in range(4)), 3)),
    1000141000: "BFloat16KHR",
    1000491002: "Float8E4M3EXT",
    1000491003: "Float8E5M2EXT",
}
"""By `VkComponentTypeKHR`."""
_FURTHER_LIMITS = {
    "meshShader": "MeshShaderPropertiesEXT",
    "rayTracingPipeline": "RayTracingPipelinePropertiesKHR",
    "runtimeDescriptorArray": "DescriptorIndexingProperties",
}
"""By a feature that shows that the device has them."""
_SUBGROUP_LIMITS = ("minSubgroupSize", "maxSubgroupSize", "maxComputeWorkgroupSubgroups")


def list_devices(icd_file: str | None) -> list[Device]:
    found = physical_devices(icd_file, Application())
    return [_device(*each, icd_file) for each in enumerate(found)]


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
    if "cooperativeMatrix" in features:
        offers.update(_matrices(physical, icd_file))
    limits = dict(_limits(properties.limits))
    if "subgroupSizeControl" in features:
        control = properties_of(physical, vk.VkPhysicalDeviceSubgroupSizeControlProperties())
        limits |= {name: getattr(control, name) for name in _SUBGROUP_LIMITS}
        if control.requiredSubgroupSizeStages & vk.VK_SHADER_STAGE_COMPUTE_BIT:
            offers.add(SIZE_IS_REQUIRABLE)
    for feature, name in _FURTHER_LIMITS.items():
        if feature in features:
            limits |= _limits(properties_of(physical, getattr(vk, f"VkPhysicalDevice{name}")()))
    memory = vk.vkGetPhysicalDeviceMemoryProperties(physical)
    return device._replace(
        has_memory=memory.memoryTypeCount > 0,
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
    yield from _stages("subgroupSupportedStages", subgroups.supportedStages)
    if subgroups.quadOperationsInAllStages:
        yield "subgroupQuadOperationsInAllStages"


def _stages(name: str, mask: int) -> Iterator[str]:
    return (f"{name} {stage}" for stage, bit in STAGE_BITS.items() if mask & bit)


def _matrices(physical: Handle, icd_file: str | None) -> Iterator[str]:
    own = properties_of(physical, vk.VkPhysicalDeviceCooperativeMatrixPropertiesKHR())
    yield from _stages("cooperativeMatrixSupportedStages", own.cooperativeMatrixSupportedStages)
    # The bindings' own wrapper leaves the type of each struct unset.
    name = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"
    address = vk.lib.vkGetInstanceProcAddr(instance(icd_file, Application()), name.encode())
    query, count = vk.ffi.cast(f"PFN_{name}", address), vk.ffi.new("uint32_t *")
    query(physical, count, vk.ffi.NULL)
    kind = {"sType": vk.VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR}
    listed = vk.ffi.new("VkCooperativeMatrixPropertiesKHR[]", [kind] * count[0])
    query(physical, count, listed)
    for each in listed:
        numbers = (each.AType, each.BType, each.CType, each.ResultType)
        types = [_COMPONENTS.get(number, str(number)) for number in numbers]
        sizes = each.MSize, each.NSize, each.KSize
        yield from matrix_offers(each.scope, *sizes, types, bool(each.saturatingAccumulation))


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
        elif name.endswith("WorkGroupSize"):
            yield from ((f"{name}[{axis}]", length) for axis, length in enumerate(value))
