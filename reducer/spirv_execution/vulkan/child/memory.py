"""Choosing among a device's types of memory, and allocating from one."""

import vulkan as vk

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.vulkan.child.device import Gpu, Handle

_ALLOCATE_ADDRESS = 2  # The bindings give no value to this bit.
_LOCAL, _VISIBLE = vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT
_MAPPABLE = _VISIBLE | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT


def has_own_memory(gpu: Gpu) -> bool:
    """Whether applications would keep their buffers where the host does not write them."""
    properties = vk.vkGetPhysicalDeviceProperties(gpu.physical)
    is_discrete = properties.deviceType == vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
    return is_discrete or any(flags & (_LOCAL | _VISIBLE) == _LOCAL for flags in _types(gpu))


def host_memory(gpu: Gpu, needs: Handle, has_address: bool = False) -> Handle:
    """Memory that can be mapped, and needs no flushing."""
    suitable = [n for n, flags in _allowed(gpu, needs) if flags & _MAPPABLE == _MAPPABLE]
    return _allocate(gpu, needs, suitable, has_address)


def device_memory(gpu: Gpu, needs: Handle, has_address: bool = False) -> Handle:
    """Device-local memory. What the host can map comes last, since there may be little of it."""
    ranked = sorted(_allowed(gpu, needs), key=lambda each: (~each[1] & _LOCAL, each[1] & _VISIBLE))
    return _allocate(gpu, needs, [n for n, _ in ranked], has_address)


def _types(gpu: Gpu) -> list[int]:
    offered = vk.vkGetPhysicalDeviceMemoryProperties(gpu.physical)
    return [offered.memoryTypes[n].propertyFlags for n in range(offered.memoryTypeCount)]


def _allowed(gpu: Gpu, needs: Handle) -> list[tuple[int, int]]:
    """The index and the flags of each type that can hold a buffer or an image."""
    return [(n, flags) for n, flags in enumerate(_types(gpu)) if needs.memoryTypeBits >> n & 1]


def _allocate(gpu: Gpu, needs: Handle, suitable: list[int], has_address: bool) -> Handle:
    if not suitable:
        raise UnsupportedError("the device has no memory, so it can only build pipelines")
    addressed = vk.VkMemoryAllocateFlagsInfo(flags=_ALLOCATE_ADDRESS)
    info = vk.VkMemoryAllocateInfo(
        pNext=addressed if has_address else None,
        allocationSize=needs.size,
        memoryTypeIndex=suitable[0],
    )
    return gpu.own(vk.vkAllocateMemory(gpu.device, info, None), vk.vkFreeMemory)
