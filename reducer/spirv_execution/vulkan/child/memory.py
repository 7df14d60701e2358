"""Buffers and images, and the commands that fill them and read them back."""

import vulkan as vk

from spirv_execution.interface.plan import Image, UnsupportedError
from spirv_execution.vulkan.child.device import Gpu, Handle, constant

GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL

_HOST = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_TRANSFERS = ("TRANSFER_SRC", "TRANSFER_DST")


class Buffer:
    """A buffer that the host can read and write."""

    def __init__(self, gpu: Gpu, data: bytes, *uses: str) -> None:
        self.handle = gpu.create("Buffer", size=len(data), usage=_usage("BUFFER", *uses))
        memory = _allocate(gpu, vk.vkGetBufferMemoryRequirements(gpu.device, self.handle), _HOST)
        vk.vkBindBufferMemory(gpu.device, self.handle, memory, 0)
        self._mapped = vk.vkMapMemory(gpu.device, memory, 0, len(data), 0)
        self._mapped[:] = data

    def read(self) -> bytes:
        return bytes(self._mapped)


class Texture:
    """An image that stays in the general layout, with a buffer to carry its contents."""

    def __init__(self, gpu: Gpu, image: Image, data: bytes, use: str) -> None:
        self._image = image
        self._staging = Buffer(gpu, data, *_TRANSFERS)
        self._aspect = constant(f"IMAGE_ASPECT_{'DEPTH' if image.is_depth else 'COLOR'}_BIT")
        self._whole = vk.VkImageSubresourceRange(self._aspect, 0, 1, 0, image.layers)
        self._handle = _create_image(gpu, image, use)
        memory = _allocate(gpu, vk.vkGetImageMemoryRequirements(gpu.device, self._handle), 0)
        vk.vkBindImageMemory(gpu.device, self._handle, memory, 0)
        self.view = gpu.create(
            "ImageView",
            image=self._handle,
            viewType=constant(f"IMAGE_VIEW_TYPE_{image.view}"),
            format=constant(f"FORMAT_{image.format}"),
            subresourceRange=self._whole,
        )

    def upload(self, commands: Handle) -> None:
        barrier = vk.VkImageMemoryBarrier(
            dstAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT,
            newLayout=GENERAL,
            srcQueueFamilyIndex=vk.VK_QUEUE_FAMILY_IGNORED,
            dstQueueFamilyIndex=vk.VK_QUEUE_FAMILY_IGNORED,
            image=self._handle,
            subresourceRange=self._whole,
        )
        stages = (vk.VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, vk.VK_PIPELINE_STAGE_TRANSFER_BIT)
        vk.vkCmdPipelineBarrier(commands, *stages, 0, 0, None, 0, None, 1, [barrier])
        if self._image.samples > 1:  # Nothing can be copied to a multisampled image.
            grey = vk.VkClearColorValue(float32=[0.5] * 4)
            vk.vkCmdClearColorImage(commands, self._handle, GENERAL, grey, 1, [self._whole])
        else:
            source = self._staging.handle
            vk.vkCmdCopyBufferToImage(commands, source, self._handle, GENERAL, 1, [self._region()])

    def download(self, commands: Handle) -> None:
        target = self._staging.handle
        vk.vkCmdCopyImageToBuffer(commands, self._handle, GENERAL, target, 1, [self._region()])

    def read(self) -> bytes:
        return self._staging.read()

    def _region(self) -> Handle:
        return vk.VkBufferImageCopy(
            imageSubresource=vk.VkImageSubresourceLayers(self._aspect, 0, 0, self._image.layers),
            imageExtent=vk.VkExtent3D(*self._image.extent),
        )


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


def _usage(kind: str, *uses: str) -> int:
    return sum(constant(f"{kind}_USAGE_{use}_BIT") for use in uses)


def _create_image(gpu: Gpu, image: Image, use: str) -> Handle:
    is_cube = image.view.startswith("CUBE")
    info = vk.VkImageCreateInfo(
        flags=vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT if is_cube else 0,
        imageType=constant(f"IMAGE_TYPE_{'2D' if is_cube else image.view[:2]}"),
        format=constant(f"FORMAT_{image.format}"),
        extent=vk.VkExtent3D(*image.extent),
        mipLevels=1,
        arrayLayers=image.layers,
        samples=image.samples,
        usage=_usage("IMAGE", use, *_TRANSFERS),
    )
    try:
        counts = vk.vkGetPhysicalDeviceImageFormatProperties(
            gpu.physical, info.format, info.imageType, info.tiling, info.usage, info.flags
        ).sampleCounts
    except vk.VkErrorFormatNotSupported:
        counts = 0
    if not counts & image.samples:
        wanted = f"{image.samples}-sample {image.view} {use} image of format {image.format}"
        raise UnsupportedError(f"the device has no {wanted}")
    return gpu.own(vk.vkCreateImage(gpu.device, info, None), vk.vkDestroyImage)


def _allocate(gpu: Gpu, needs: Handle, flags: int) -> Handle:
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
