"""Device memory, and the buffers in it."""

import vulkan as vk

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.vulkan.child.device import Gpu, Handle, constant

_HOST = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT


class Buffer:
    """A buffer that the host can read and write."""

    def __init__(self, gpu: Gpu, data: bytes, *uses: str) -> None:
        self.handle = gpu.create("Buffer", size=len(data), usage=usage("BUFFER", *uses))
        memory = allocate(gpu, vk.vkGetBufferMemoryRequirements(gpu.device, self.handle), _HOST)
        vk.vkBindBufferMemory(gpu.device, self.handle, memory, 0)
        self._mapped = vk.vkMapMemory(gpu.device, memory, 0, len(data), 0)
        self._mapped[:] = data

    def read(self) -> bytes:
        return bytes(self._mapped)


def wait_for_writes(commands: Handle) -> None:
    """Make all that has been written visible to later commands and to the host."""
    any_access = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT
    barrier = vk.VkMemoryBarrier(
        srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT,
        dstAccessMask=any_access | vk.VK_ACCESS_HOST_READ_BIT,
    )
    before = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
    after = before | vk.VK_PIPELINE_STAGE_HOST_BIT
    vk.vkCmdPipelineBarrier(commands, before, after, 0, 1, [barrier], 0, None, 0, None)


def usage(kind: str, *uses: str) -> int:
    return sum(constant(f"{kind}_USAGE_{use}_BIT") for use in uses)


def allocate(gpu: Gpu, needs: Handle, flags: int) -> Handle:
    offered = vk.vkGetPhysicalDeviceMemoryProperties(gpu.physical)
    suitable = [
        i
        for i in range(offered.memoryTypeCount)
        if needs.memoryTypeBits >> i & 1 and offered.memoryTypes[i].propertyFlags & flags == flags
    ]
    if not suitable:
        raise UnsupportedError("the device has no memory, so it can only build pipelines")
    info = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=suitable[0])
    return gpu.own(vk.vkAllocateMemory(gpu.device, info, None), vk.vkFreeMemory)
