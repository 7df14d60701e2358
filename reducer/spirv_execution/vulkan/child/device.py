"""Finding devices, and opening one with what a plan needs."""

from collections import Counter
from typing import Any

import vulkan as vk

from spirv_execution.interface.plan import COMPUTE, Feature, Needs, Plan, UnsupportedError
from spirv_execution.vulkan.protocol import CANNOT_TELL, ChildError, Device

Handle = Any  # The bindings return untyped cffi objects.

_NEWEST_MINOR_VERSION = 3
# No capability announces that a module relies on these, so they are on wherever they exist.
_UNANNOUNCED = (
    (2, Feature("scalarBlockLayout", "ScalarBlockLayoutFeatures")),
    (2, Feature("uniformBufferStandardLayout", "UniformBufferStandardLayoutFeatures")),
    (2, Feature("shaderSubgroupExtendedTypes", "ShaderSubgroupExtendedTypesFeatures")),
    (2, Feature("shaderSharedInt64Atomics", "ShaderAtomicInt64Features")),
    (3, Feature("shaderZeroInitializeWorkgroupMemory", "ZeroInitializeWorkgroupMemoryFeatures")),
    (3, Feature("maintenance4", "Maintenance4Features")),
)
_DESCRIPTOR_LIMITS = {
    "UniformBuffers": ("UNIFORM_BUFFER",),
    "StorageBuffers": ("STORAGE_BUFFER",),
    "Samplers": ("SAMPLER", "COMBINED_IMAGE_SAMPLER"),
    "SampledImages": ("SAMPLED_IMAGE", "COMBINED_IMAGE_SAMPLER", "UNIFORM_TEXEL_BUFFER"),
    "StorageImages": ("STORAGE_IMAGE", "STORAGE_TEXEL_BUFFER"),
}


def constant(name: str) -> int:
    return int(getattr(vk, f"VK_{name}"))


def find_devices() -> dict[Device, Handle]:
    application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, _NEWEST_MINOR_VERSION, 0))
    try:
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        found = list(vk.vkEnumeratePhysicalDevices(instance))
    except (vk.VkErrorIncompatibleDriver, vk.VkErrorInitializationFailed):
        return {}
    return {_describe(number, physical): physical for number, physical in enumerate(found)}


class Gpu:
    """An open device with one queue."""

    def __init__(self, wanted: Device, plan: Plan) -> None:
        self.physical = find_devices().get(wanted)
        if self.physical is None:
            raise ChildError(CANNOT_TELL, f"the device has gone: {wanted}")
        properties = vk.vkGetPhysicalDeviceProperties(self.physical)
        minor = vk.VK_VERSION_MINOR(properties.apiVersion)
        if minor < plan.needs.minor_version:
            raise UnsupportedError(f"it needs Vulkan 1.{plan.needs.minor_version}, not 1.{minor}")
        _require_limits(properties.limits, plan)
        self._require_subgroup_operations(plan.needs)
        extensions = self._extensions(plan.needs, minor)
        features = self._features(plan.needs, minor)
        self.family = self._family("COMPUTE" if plan.stage == COMPUTE else "GRAPHICS")
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=self.family, pQueuePriorities=[1.0])
        info = vk.VkDeviceCreateInfo(
            pNext=features[0], pQueueCreateInfos=[queue], ppEnabledExtensionNames=extensions
        )
        self.device = vk.vkCreateDevice(self.physical, info, None)

    def create(self, kind: str, **fields: Any) -> Handle:
        """Call `vkCreate<kind>` with a `Vk<kind>CreateInfo` that has these fields."""
        info = getattr(vk, f"Vk{kind}CreateInfo")(**fields)
        return getattr(vk, f"vkCreate{kind}")(self.device, info, None)

    def require_buffer_format(self, name: str, use: str) -> None:
        offered = vk.vkGetPhysicalDeviceFormatProperties(self.physical, constant(f"FORMAT_{name}"))
        if not offered.bufferFeatures & constant(f"FORMAT_FEATURE_{use}_BIT"):
            raise UnsupportedError(f"the device has no {use} of format {name}")

    def _family(self, work: str) -> int:
        for index, family in enumerate(vk.vkGetPhysicalDeviceQueueFamilyProperties(self.physical)):
            if family.queueFlags & constant(f"QUEUE_{work}_BIT"):
                return index
        raise UnsupportedError(f"the device has no {work.lower()} queue")

    def _require_subgroup_operations(self, needs: Needs) -> None:
        subgroups = _properties(self.physical, vk.VkPhysicalDeviceSubgroupProperties())
        for name in needs.subgroup_operations:
            if not subgroups.supportedOperations & constant(f"SUBGROUP_FEATURE_{name}_BIT"):
                raise UnsupportedError(f"the device lacks the subgroup operations {name}")

    def _extensions(self, needs: Needs, minor: int) -> list[str]:
        listed = vk.vkEnumerateDeviceExtensionProperties(self.physical, None)
        offered = {extension.extensionName for extension in listed}
        # The Vulkan specification requires this one of any application that is offered it.
        enabled = list(offered & {"VK_KHR_portability_subset"})
        for name, core_in in needs.extensions:
            if name in offered:
                enabled.append(name)
            elif core_in is None or minor < core_in:
                raise UnsupportedError(f"the device lacks the extension {name}")
        return enabled

    def _features(self, needs: Needs, minor: int) -> list[Handle]:
        """A chain of structs in which just the features to use are on."""
        wanted = [*needs.features, *(each for since, each in _UNANNOUNCED if since <= minor)]
        offered, enabled = _feature_chain(wanted), _feature_chain(wanted)
        vk.vkGetPhysicalDeviceFeatures2(self.physical, vk.ffi.addressof(offered[""]))
        for feature in wanted:
            source, target = (
                chain[feature.group] if feature.group else chain[""].features
                for chain in (offered, enabled)
            )
            if feature in needs.features and not getattr(source, feature.name):
                raise UnsupportedError(f"the device lacks the feature {feature.name}")
            setattr(target, feature.name, getattr(source, feature.name))
        return list(enabled.values())


def _feature_chain(features: list[Feature]) -> dict[str, Handle]:
    head = vk.VkPhysicalDeviceFeatures2()
    chain = {"": head}
    for feature in features:
        if feature.group not in chain:
            chain[feature.group] = link = getattr(vk, f"VkPhysicalDevice{feature.group}")()
            link.pNext, head.pNext = head.pNext, vk.ffi.addressof(link)
    return chain


def _properties(physical: Handle, struct: Handle) -> Handle:
    head = vk.VkPhysicalDeviceProperties2(pNext=struct)
    vk.vkGetPhysicalDeviceProperties2(physical, vk.ffi.addressof(head))
    return struct


def _describe(number: int, physical: Handle) -> Device:
    properties = vk.vkGetPhysicalDeviceProperties(physical)
    driver = f"driver version {properties.driverVersion:#x}"
    if vk.VK_VERSION_MINOR(properties.apiVersion) >= 2:
        named = vk.StrWrap(_properties(physical, vk.VkPhysicalDeviceDriverProperties()))
        driver = f"{named.driverName} {named.driverInfo}, {driver}"
    return Device(number, properties.deviceName, driver)


def _require_limits(limits: Handle, plan: Plan) -> None:
    """A driver may crash when its limits are exceeded, and that would be no bug."""
    counts = Counter[str]()
    for resource in plan.resources:
        counts[resource.kind] += len(resource.contents)
    uniforms = [data for r in plan.resources if r.kind == "UNIFORM_BUFFER" for data in r.contents]
    used = {
        "maxBoundDescriptorSets": max((r.set + 1 for r in plan.resources), default=0),
        "maxPushConstantsSize": len(plan.push_constants),
        "maxUniformBufferRange": max(map(len, uniforms), default=0),
        "maxColorAttachments": max((t.location + 1 for t in plan.targets), default=0),
        "maxVertexInputAttributes": max((a.location + 1 for a in plan.attributes), default=0),
    }
    for name, kinds in _DESCRIPTOR_LIMITS.items():
        used[f"maxPerStageDescriptor{name}"] = sum(counts[kind] for kind in kinds)
    for name, amount in used.items():
        if amount > (limit := getattr(limits, name)):
            raise UnsupportedError(f"it needs a {name} of {amount}, and the device's is {limit}")
