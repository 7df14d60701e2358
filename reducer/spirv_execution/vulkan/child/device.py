"""Finding a device, and opening it with what a job asks for."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache
from typing import Any

import vulkan as vk

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.vulkan.protocol import (
    CANNOT_TELL,
    Application,
    Build,
    ChildError,
    Feature,
    Job,
)

Handle = Any  # The bindings return untyped cffi objects.

NEWEST_MINOR_VERSION = 3
_HEADER_SIZE = vk.ffi.sizeof("VkBaseOutStructure")


def constant(name: str) -> int:
    return int(getattr(vk, f"VK_{name}"))


@cache
def physical_devices(icd_file: str | None, application: Application) -> list[Handle]:
    """The devices of the driver with this manifest, or else of all that are installed."""
    try:
        return list(vk.vkEnumeratePhysicalDevices(instance(icd_file, application)))
    except (vk.VkErrorIncompatibleDriver, vk.VkErrorInitializationFailed):
        return []


@cache
def instance(icd_file: str | None, application: Application) -> Handle:
    if icd_file:  # The loader reads the first name, and before 1.3.207 the second.
        os.environ["VK_DRIVER_FILES"] = os.environ["VK_ICD_FILENAMES"] = icd_file
    name, engine = (each.encode(errors="surrogateescape") or None for each in application[:2])
    about = vk.VkApplicationInfo(
        pApplicationName=name,
        applicationVersion=application.version,
        pEngineName=engine,
        engineVersion=application.engine_version,
        apiVersion=vk.VK_MAKE_VERSION(1, NEWEST_MINOR_VERSION, 0),
    )
    # Without this extension, the loader hides drivers on top of other APIs, such as MoltenVK.
    offered = {each.extensionName for each in vk.vkEnumerateInstanceExtensionProperties(None)}
    portability = list(offered & {"VK_KHR_portability_enumeration"})
    info = vk.VkInstanceCreateInfo(
        flags=vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if portability else 0,
        pApplicationInfo=about,
        ppEnabledExtensionNames=portability,
    )
    return vk.vkCreateInstance(info, None)


def describe(physical: Handle) -> tuple[str, str]:
    """The names of a device and its driver. Result folders hold them, so keep their form."""
    properties = vk.vkGetPhysicalDeviceProperties(physical)
    driver = f"driver version {properties.driverVersion:#x}"
    if vk.VK_VERSION_MINOR(properties.apiVersion) >= 2:
        named = vk.StrWrap(properties_of(physical, vk.VkPhysicalDeviceDriverProperties()))
        driver = f"{named.driverName} {named.driverInfo}, {driver}"
    return properties.deviceName, driver


def properties_of(physical: Handle, struct: Handle) -> Handle:
    head = vk.VkPhysicalDeviceProperties2(pNext=struct)
    vk.vkGetPhysicalDeviceProperties2(physical, vk.ffi.addressof(head))
    return struct


class FeatureChain:
    """Linked structs of features, all off, starting with `VkPhysicalDeviceFeatures2`.

    Each is a header and then booleans, so even those newer than the bindings can be made.
    """

    def __init__(self, features: Iterable[Feature]) -> None:
        core = vk.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2
        sizes = {feature.structure_type: feature.size for feature in features}
        sizes.pop(core, None)
        sizes[core] = vk.ffi.sizeof("VkPhysicalDeviceFeatures") // 4
        # One word more leaves room for the padding at the end of a struct.
        self._memory = {
            k: vk.ffi.new("char[]", _HEADER_SIZE + 4 * (n + 1)) for k, n in sizes.items()
        }
        self.head = vk.ffi.NULL
        for kind, memory in self._memory.items():
            link = vk.ffi.cast("VkBaseOutStructure *", memory)
            link.sType, link.pNext, self.head = kind, self.head, link

    def booleans(self, feature: Feature) -> Handle:
        return vk.ffi.cast("VkBool32 *", self._memory[feature.structure_type] + _HEADER_SIZE)


class Gpu:
    """An open device with one queue. Closing `cleanup` destroys all that was made on it."""

    def __init__(self, job: Job | Build, cleanup: ExitStack) -> None:
        wanted = job.device
        found = physical_devices(wanted.icd_file, job.application)[wanted.number :]
        if not found or describe(found[0]) != (wanted.name, wanted.driver):
            raise ChildError(CANNOT_TELL, f"the device has gone: {wanted}")
        self.physical = found[0]
        self.family = self._family(job.queue)
        chain = FeatureChain(job.features)
        for feature in job.features:
            chain.booleans(feature)[feature.position] = vk.VK_TRUE
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=self.family, pQueuePriorities=[1.0])
        info = vk.VkDeviceCreateInfo(
            pNext=chain.head, pQueueCreateInfos=[queue], ppEnabledExtensionNames=job.extensions
        )
        self.device = vk.vkCreateDevice(self.physical, info, None)
        self._cleanup = cleanup
        cleanup.callback(vk.vkDestroyDevice, self.device, None)

    def create(self, kind: str, **fields: Any) -> Handle:
        """Call `vkCreate<kind>` with a `Vk<kind>CreateInfo` that has these fields."""
        info = getattr(vk, f"Vk{kind}CreateInfo")(**fields)
        handle = getattr(vk, f"vkCreate{kind}")(self.device, info, None)
        return self.own(handle, getattr(vk, f"vkDestroy{kind}"))

    def own(self, handle: Handle, destroy: Any) -> Handle:
        self._cleanup.callback(destroy, self.device, handle, None)
        return handle

    def require_buffer_format(self, name: str, use: str) -> None:
        offered = vk.vkGetPhysicalDeviceFormatProperties(self.physical, constant(f"FORMAT_{name}"))
        if not offered.bufferFeatures & constant(f"FORMAT_FEATURE_{use}_BIT"):
            raise UnsupportedError(f"the device has no {use} of format {name}")

    def _family(self, work: str) -> int:
        for index, family in enumerate(vk.vkGetPhysicalDeviceQueueFamilyProperties(self.physical)):
            if family.queueFlags & constant(f"QUEUE_{work}_BIT"):
                return index
        raise UnsupportedError(f"the device has no {work.lower()} queue")
