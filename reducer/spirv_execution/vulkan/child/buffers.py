"""Buffers, and the commands that fill them and read them back."""

from weakref import WeakKeyDictionary

import vulkan as vk

from spirv_execution.interface.addresses import REGION_ALIGNMENT
from spirv_execution.vulkan.child.device import Gpu, Handle, constant
from spirv_execution.vulkan.child.memory import device_memory, has_own_memory, host_memory

TRANSFERS = ("TRANSFER_SRC", "TRANSFER_DST")

_USAGE_ADDRESS = 0x20000  # The bindings give no value to this bit.

_staged: "WeakKeyDictionary[Gpu, list[Buffer]]" = WeakKeyDictionary()
"""The buffers that `upload_buffers` has yet to fill."""


class HostBuffer:
    """A buffer that the host reads and writes through `mapped`."""

    def __init__(self, gpu: Gpu, data: bytes, *uses: str, has_address: bool = False) -> None:
        self.handle, needs = _create(gpu, len(data), uses, has_address)
        memory = host_memory(gpu, needs, has_address)
        vk.vkBindBufferMemory(gpu.device, self.handle, memory, 0)
        self.mapped = vk.vkMapMemory(gpu.device, memory, 0, len(data), 0)
        self.mapped[:] = data


class Buffer:
    """A buffer for a shader. It is in the device's own memory if there is any, as an
    application's would be, and a staging buffer then carries its contents.
    """

    def __init__(self, gpu: Gpu, data: bytes, *uses: str, has_address: bool = False) -> None:
        self._is_staged = has_own_memory(gpu)
        if self._is_staged:
            self._host = HostBuffer(gpu, data, *TRANSFERS)
            self.handle, needs = _create(gpu, len(data), (*uses, *TRANSFERS), has_address)
            memory = device_memory(gpu, needs, has_address)
            vk.vkBindBufferMemory(gpu.device, self.handle, memory, 0)
            _staged.setdefault(gpu, []).append(self)
        else:
            self._host = HostBuffer(gpu, data, *uses, has_address=has_address)
            self.handle = self._host.handle
        self._mapped = self._host.mapped
        self._span = slice(0, len(data))
        self._addresses: dict[int, bytes] = {}

    def upload(self, commands: Handle) -> None:
        self._copy(commands, self._host.handle, self.handle)

    def download(self, commands: Handle) -> None:
        self._copy(commands, self.handle, self._host.handle)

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

    def _copy(self, commands: Handle, source: Handle, target: Handle) -> None:
        if self._is_staged:
            whole = vk.VkBufferCopy(size=len(self._mapped))
            vk.vkCmdCopyBuffer(commands, source, target, 1, [whole])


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


def upload_buffers(gpu: Gpu, commands: Handle) -> None:
    """Fill every buffer that has been made in the device's own memory."""
    for buffer in _staged.pop(gpu, []):
        buffer.upload(commands)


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


def _create(gpu: Gpu, size: int, uses: tuple[str, ...], has_address: bool) -> tuple[Handle, Handle]:
    """A buffer without memory, and what it needs of that."""
    bits = usage("BUFFER", *uses) | _USAGE_ADDRESS * has_address
    handle = gpu.create("Buffer", size=size, usage=bits)
    return handle, vk.vkGetBufferMemoryRequirements(gpu.device, handle)
