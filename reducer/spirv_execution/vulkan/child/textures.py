"""Images and samplers, and the commands that fill them and read them back."""

import vulkan as vk

from spirv_execution.interface.plan import SUBTEXEL_BITS, Image, Resource, UnsupportedError
from spirv_execution.vulkan.child.buffers import TRANSFERS, HostBuffer, usage
from spirv_execution.vulkan.child.device import Gpu, Handle, constant
from spirv_execution.vulkan.child.memory import device_memory
from spirv_execution.vulkan.child.objects import Objects
from spirv_execution.vulkan.job_calls import image_use, is_blended, sampler

GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL


class Texture:
    """An image that stays in the general layout, with a buffer to carry its contents."""

    def __init__(self, gpu: Gpu, image: Image, data: bytes, use: str) -> None:
        self._image = image
        self._texel_size = len(data) // image.level_starts[-1]
        self._staging = HostBuffer(gpu, data, *TRANSFERS)
        self._aspect = constant(f"IMAGE_ASPECT_{'DEPTH' if image.is_depth else 'COLOR'}_BIT")
        self._whole = vk.VkImageSubresourceRange(self._aspect, 0, image.levels, 0, image.layers)
        self._handle = _create_image(gpu, image, use)
        memory = device_memory(gpu, vk.vkGetImageMemoryRequirements(gpu.device, self._handle))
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
            source, regions = self._staging.handle, self._regions()
            vk.vkCmdCopyBufferToImage(
                commands, source, self._handle, GENERAL, len(regions), regions
            )

    def download(self, commands: Handle) -> None:
        target, regions = self._staging.handle, self._regions()
        vk.vkCmdCopyImageToBuffer(commands, self._handle, GENERAL, target, len(regions), regions)

    def read(self) -> bytes:
        return bytes(self._staging.mapped)

    def _regions(self) -> list[Handle]:
        image = self._image
        return [
            vk.VkBufferImageCopy(
                bufferOffset=image.level_starts[level] * self._texel_size,
                imageSubresource=vk.VkImageSubresourceLayers(self._aspect, level, 0, image.layers),
                imageExtent=vk.VkExtent3D(*extent),
            )
            for level, extent in enumerate(image.extents)
        ]


def image_descriptor(gpu: Gpu, resource: Resource, element: int) -> tuple[Handle, Texture | None]:
    """The descriptor of an image, a sampler or both, and the image that was made for it."""
    info, texture = vk.VkDescriptorImageInfo(imageLayout=GENERAL), None
    if resource.image:
        if is_blended(resource):
            require_image_format(gpu, resource.image, "SAMPLED_IMAGE_FILTER_LINEAR")
        texture = Texture(gpu, resource.image, resource.contents[element], image_use(resource))
        info.imageView = texture.view
    if resource.kind.endswith("SAMPLER"):
        if resource.filtering.is_linear:
            _require_subtexel_bits(gpu)
        info.sampler = Objects(gpu).create([sampler(resource)])
    return info, texture


def require_image_format(gpu: Gpu, image: Image, feature: str) -> None:
    form = constant(f"FORMAT_{image.format}")
    offered = vk.vkGetPhysicalDeviceFormatProperties(gpu.physical, form).optimalTilingFeatures
    if not offered & constant(f"FORMAT_FEATURE_{feature}_BIT"):
        raise UnsupportedError(f"the device lacks {feature} for images of format {image.format}")


def _require_subtexel_bits(gpu: Gpu) -> None:
    properties = vk.vkGetPhysicalDeviceProperties(gpu.physical)
    if (bits := properties.limits.subTexelPrecisionBits) < SUBTEXEL_BITS:
        wanted = f"linear filtering needs a subTexelPrecisionBits of {SUBTEXEL_BITS}"
        raise UnsupportedError(f"{wanted}, and the device's is {bits}")


def _create_image(gpu: Gpu, image: Image, use: str) -> Handle:
    is_cube = image.view.startswith("CUBE")
    info = vk.VkImageCreateInfo(
        flags=vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT if is_cube else 0,
        imageType=constant(f"IMAGE_TYPE_{'2D' if is_cube else image.view[:2]}"),
        format=constant(f"FORMAT_{image.format}"),
        extent=vk.VkExtent3D(*image.extent),
        mipLevels=image.levels,
        arrayLayers=image.layers,
        samples=image.samples,
        usage=usage("IMAGE", use, *TRANSFERS),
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
