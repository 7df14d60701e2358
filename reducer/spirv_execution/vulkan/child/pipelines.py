"""Running compute and graphics pipelines."""

import math

import vulkan as vk

from spirv_execution.interface.plan import VERTICES, Plan, UnsupportedError
from spirv_execution.vulkan.child.buffers import Buffer
from spirv_execution.vulkan.child.device import Gpu, Handle
from spirv_execution.vulkan.child.objects import Objects
from spirv_execution.vulkan.child.textures import Texture, require_image_format
from spirv_execution.vulkan.job_calls import attachment_use, attributes


class Compute:
    point = vk.VK_PIPELINE_BIND_POINT_COMPUTE

    def __init__(self, plan: Plan) -> None:
        self.targets: dict[str, Texture] = {}
        self._plan = plan

    def allocate(self, objects: Objects, bound: dict[str, Texture]) -> None:
        """A dispatch needs nothing beside its descriptors."""

    def run(self, commands: Handle) -> None:
        vk.vkCmdDispatch(commands, *self._plan.workgroups)


class Graphics:
    """A fragment shader covers the image. A vertex shader runs, and draws nothing."""

    point = vk.VK_PIPELINE_BIND_POINT_GRAPHICS

    def __init__(self, gpu: Gpu, plan: Plan) -> None:
        self._gpu = gpu
        self._plan = plan
        for attribute in attributes(plan):
            gpu.require_buffer_format(attribute.format, "VERTEX_BUFFER")
        _require_input_attachments(gpu, plan)
        for image in (*plan.attachments.values(), *(image for *_, image in plan.subpass_inputs)):
            require_image_format(gpu, image, attachment_use(image))
        self.targets: dict[str, Texture] = {}

    def allocate(self, objects: Objects, bound: dict[str, Texture]) -> None:
        """Make what only a run needs. The images that are `bound` include the subpass inputs."""
        gpu, plan = self._gpu, self._plan
        (self._pass,) = objects.of_kind("RenderPass")
        self._vertices = [Buffer(gpu, a.data, "VERTEX_BUFFER").handle for a in attributes(plan)]
        for name, image in plan.attachments.items():
            data = image.background * math.prod(plan.size)
            self.targets[name] = Texture(gpu, image, data, attachment_use(image))
        textures = [*self.targets.values(), *(bound[name] for _, name, _ in plan.subpass_inputs)]
        self._framebuffer = gpu.create(
            "Framebuffer",
            renderPass=self._pass,
            pAttachments=[texture.view for texture in textures],
            width=plan.size[0],
            height=plan.size[1],
            layers=1,
        )

    def run(self, commands: Handle) -> None:
        area = vk.VkRect2D(extent=vk.VkExtent2D(*self._plan.size))
        info = vk.VkRenderPassBeginInfo(
            renderPass=self._pass, framebuffer=self._framebuffer, renderArea=area
        )
        vk.vkCmdBeginRenderPass(commands, info, vk.VK_SUBPASS_CONTENTS_INLINE)
        if count := len(self._vertices):
            vk.vkCmdBindVertexBuffers(commands, 0, count, self._vertices, [0] * count)
        vk.vkCmdDraw(commands, 1 if self._plan.point_size else VERTICES, 1, 0, 0)
        vk.vkCmdEndRenderPass(commands)


def _require_input_attachments(gpu: Gpu, plan: Plan) -> None:
    properties = vk.vkGetPhysicalDeviceProperties(gpu.physical)
    for index, _, _ in plan.subpass_inputs:
        if index >= properties.limits.maxPerStageDescriptorInputAttachments:
            raise UnsupportedError(f"the device has no input attachment {index}")
