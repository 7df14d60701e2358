"""Device memory, and the buffers in it."""

import vulkan as vk

from spirv_execution.interface.addresses import REGION_ALIGNMENT
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.vulkan.child.device import Gpu, Handle, constant

_USAGE_ADDRESS, _ALLOCATE_ADDRESS = 0x20000, 2  # The bindings give no values to these bits.
_HOST = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT


class Buffer:
    """A buffer that the host can read and write."""

    def __init__(self, gpu: Gpu, data: bytes, *uses: str, has_address: bool = False) -> None:
        bits = usage("BUFFER", *uses) | _USAGE_ADDRESS * has_address
        self.handle = gpu.create("Buffer", size=len(data), usage=bits)
        needs = vk.vkGetBufferMemoryRequirements(gpu.device, self.handle)
        memory = allocate(gpu, needs, _HOST, has_address)
        vk.vkBindBufferMemory(gpu.device, self.handle, memory, 0)
        self._mapped = vk.vkMapMemory(gpu.device, memory, 0, len(data), 0)
        self._mapped[:] = data
        self._span = slice(0, len(data))
        self._addresses: dict[int, bytes] = {}

    def put_address(self, offset: int, address: bytes) -> None:
        start = self._span.start + offset
        self._mapped[start : start + len(address)] = self._addresses[offset] = address

    def read(self) -> bytes:
        """An address that is still in its place reads as zeros, as in the plan."""
        data = bytearray(self._mapped[self._span])
        for offset, address in self._addresses.items():
            if data.startswith(address, offset):
                data[offset : offset + len(address)] = bytes(len(address))
        return bytes(data)


class Region(Buffer):
    """A buffer with an address, of which the interpreter assumes two things.

    It is aligned, and all its bytes share the high half of their address and have a low half
    other than 0. Twice the room always holds such a stretch.
    """

    def __init__(self, gpu: Gpu, data: bytes) -> None:
        room = len(data) + 2 * REGION_ALIGNMENT
        super().__init__(gpu, bytes(2 * room), "STORAGE_BUFFER", has_address=True)
        info = vk.VkBufferDeviceAddressInfo(buffer=self.handle)
        base = vk.lib.vkGetBufferDeviceAddress(gpu.device, vk.ffi.addressof(info))
        start = base if base >> 32 == (base + room) >> 32 else (base + room) >> 32 << 32
        start += REGION_ALIGNMENT - start % REGION_ALIGNMENT
        self.address: bytes = start.to_bytes(8, "little")
        self._span = slice(start - base, start - base + len(data))
        self._mapped[self._span] = data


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


def allocate(gpu: Gpu, needs: Handle, flags: int, has_address: bool = False) -> Handle:
    offered = vk.vkGetPhysicalDeviceMemoryProperties(gpu.physical)
    suitable = [
        i
        for i in range(offered.memoryTypeCount)
        if needs.memoryTypeBits >> i & 1 and offered.memoryTypes[i].propertyFlags & flags == flags
    ]
    if not suitable:
        raise UnsupportedError("the device has no memory, so it can only build pipelines")
    addressed = vk.VkMemoryAllocateFlagsInfo(flags=_ALLOCATE_ADDRESS)
    info = vk.VkMemoryAllocateInfo(
        pNext=addressed if has_address else None,
        allocationSize=needs.size,
        memoryTypeIndex=suitable[0],
    )
    return gpu.own(vk.vkAllocateMemory(gpu.device, info, None), vk.vkFreeMemory)
