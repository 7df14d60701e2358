"""Building and running compute and graphics pipelines."""

import math
import struct

import vulkan as vk

from spirv_execution.interface.plan import (
    VERTEX,
    VERTICES,
    Attribute,
    Image,
    Plan,
    UnsupportedError,
)
from spirv_execution.vulkan.child.buffers import Buffer
from spirv_execution.vulkan.child.device import Gpu, Handle, constant
from spirv_execution.vulkan.child.textures import GENERAL, Texture, require_image_format
from spirv_execution.vulkan.protocol import Job

# The strip that Amber draws for a rectangle, so that an exported test interpolates alike.
# Only its first triangle reaches the image: see `Plan.viewport`.
_CORNERS = Attribute(0, "R32G32_SFLOAT", struct.pack("<8f", -1, 1, -1, -1, 1, 1, 1, -1))
_ALL_CHANNELS = 0b1111
_REQUIRE_FULL_SUBGROUPS = 2  # The bindings lack this flag.


class Compute:
    point = vk.VK_PIPELINE_BIND_POINT_COMPUTE

    def __init__(self, gpu: Gpu, job: Job) -> None:
        self.targets: dict[str, Texture] = {}
        self._gpu = gpu
        self._job = job
        self._plan = job.plan

    def allocate(self, bound: dict[str, Texture]) -> None:
        """A dispatch needs nothing beside its descriptors."""

    def compile(self, layout: Handle) -> Handle:
        plan, subgroups = self._plan, self._job.subgroups
        size = vk.VkPipelineShaderStageRequiredSubgroupSizeCreateInfo(
            requiredSubgroupSize=subgroups.size
        )
        flags = _REQUIRE_FULL_SUBGROUPS if subgroups.is_full else 0
        control = {"pNext": size if subgroups.size else None, "flags": flags}
        constants = _specialization(plan)
        stage = _stage(self._gpu, plan.stage, plan.code, plan.entry_point, constants, **control)
        info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        return vk.vkCreateComputePipelines(self._gpu.device, vk.VK_NULL_HANDLE, 1, [info], None)[0]

    def run(self, commands: Handle) -> None:
        vk.vkCmdDispatch(commands, *self._plan.workgroups)


class Graphics:
    """A fragment shader covers the image. A vertex shader runs, and draws nothing."""

    point = vk.VK_PIPELINE_BIND_POINT_GRAPHICS

    def __init__(self, gpu: Gpu, plan: Plan) -> None:
        self._gpu = gpu
        self._plan = plan
        first = plan.stages[0]
        self._attributes = first.attributes if first.stage == VERTEX else (_CORNERS,)
        for attribute in self._attributes:
            gpu.require_buffer_format(attribute.format, "VERTEX_BUFFER")
        self._area = vk.VkRect2D(extent=vk.VkExtent2D(*plan.size))
        self._locations = max((target.location + 1 for target in plan.targets), default=0)
        _require_input_attachments(gpu, plan)
        self._pass = self._render_pass()
        self.targets: dict[str, Texture] = {}

    def allocate(self, bound: dict[str, Texture]) -> None:
        """Make what only a run needs. The images that are `bound` include the subpass inputs."""
        gpu, plan = self._gpu, self._plan
        self._vertices = [Buffer(gpu, a.data, "VERTEX_BUFFER").handle for a in self._attributes]
        for name, image in plan.attachments.items():
            data = image.background * math.prod(plan.size)
            self.targets[name] = Texture(gpu, image, data, _attachment_use(image))
        textures = [*self.targets.values(), *(bound[name] for _, name, _ in plan.subpass_inputs)]
        self._framebuffer = gpu.create(
            "Framebuffer",
            renderPass=self._pass,
            pAttachments=[texture.view for texture in textures],
            width=plan.size[0],
            height=plan.size[1],
            layers=1,
        )

    def compile(self, layout: Handle) -> Handle:
        gpu, plan = self._gpu, self._plan
        stages = [_stage(gpu, VERTEX, plan.vertex_code, "main")] if plan.vertex_code else []
        constants = [_specialization(each) for each in plan.stages]
        for each, own in zip(plan.stages, constants, strict=True):
            stages.append(_stage(gpu, each.stage, each.code, each.entry_point, own))
        bindings, attributes = [], []
        for number, (location, name, data) in enumerate(self._attributes):
            bindings.append(vk.VkVertexInputBindingDescription(number, len(data) // VERTICES))
            form = constant(f"FORMAT_{name}")
            attributes.append(vk.VkVertexInputAttributeDescription(location, number, form))
        blending = vk.VkPipelineColorBlendAttachmentState(colorWriteMask=_ALL_CHANNELS)
        topology = "POINT_LIST" if plan.point_size else "TRIANGLE_STRIP"
        states = {
            "pVertexInputState": vk.VkPipelineVertexInputStateCreateInfo(
                pVertexBindingDescriptions=bindings,
                pVertexAttributeDescriptions=attributes,
            ),
            "pInputAssemblyState": vk.VkPipelineInputAssemblyStateCreateInfo(
                topology=constant(f"PRIMITIVE_TOPOLOGY_{topology}")
            ),
            "pViewportState": vk.VkPipelineViewportStateCreateInfo(
                pViewports=[vk.VkViewport(*plan.viewport, 0, 1)], pScissors=[self._area]
            ),
            "pRasterizationState": vk.VkPipelineRasterizationStateCreateInfo(
                rasterizerDiscardEnable=plan.stage == VERTEX,
                frontFace=constant(
                    f"FRONT_FACE_{'' if plan.is_front_facing else 'COUNTER_'}CLOCKWISE"
                ),
                lineWidth=1,
            ),
            "pMultisampleState": vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
            "pColorBlendState": vk.VkPipelineColorBlendStateCreateInfo(
                pAttachments=[blending] * self._locations
            ),
        }
        if plan.depth:
            states["pDepthStencilState"] = vk.VkPipelineDepthStencilStateCreateInfo(
                depthTestEnable=True, depthWriteEnable=True, depthCompareOp=vk.VK_COMPARE_OP_ALWAYS
            )
        info = vk.VkGraphicsPipelineCreateInfo(
            pStages=stages, layout=layout, renderPass=self._pass, **states
        )
        return vk.vkCreateGraphicsPipelines(gpu.device, vk.VK_NULL_HANDLE, 1, [info], None)[0]

    def run(self, commands: Handle) -> None:
        info = vk.VkRenderPassBeginInfo(
            renderPass=self._pass, framebuffer=self._framebuffer, renderArea=self._area
        )
        vk.vkCmdBeginRenderPass(commands, info, vk.VK_SUBPASS_CONTENTS_INLINE)
        if count := len(self._vertices):
            vk.vkCmdBindVertexBuffers(commands, 0, count, self._vertices, [0] * count)
        vk.vkCmdDraw(commands, 1 if self._plan.point_size else VERTICES, 1, 0, 0)
        vk.vkCmdEndRenderPass(commands)

    def _render_pass(self) -> Handle:
        plan, attachments = self._plan, list[Handle]()

        def attach(image: Image) -> Handle:
            require_image_format(self._gpu, image, _attachment_use(image))
            attachments.append(
                vk.VkAttachmentDescription(
                    format=constant(f"FORMAT_{image.format}"),
                    samples=image.samples,
                    loadOp=vk.VK_ATTACHMENT_LOAD_OP_LOAD,
                    storeOp=vk.VK_ATTACHMENT_STORE_OP_STORE,
                    initialLayout=GENERAL,
                    finalLayout=GENERAL,
                )
            )
            return vk.VkAttachmentReference(len(attachments) - 1, GENERAL)

        # The framebuffer has its images in this order.
        colours = {target.location: attach(target.image) for target in plan.targets}
        depth = attach(plan.depth) if plan.depth else None
        inputs = {index: attach(image) for index, _, image in plan.subpass_inputs}
        subpass = vk.VkSubpassDescription(
            pInputAttachments=_with_gaps(inputs),
            pColorAttachments=_with_gaps(colours),
            pDepthStencilAttachment=depth,
        )
        return self._gpu.create("RenderPass", pAttachments=attachments, pSubpasses=[subpass])


def _with_gaps(references: dict[int, Handle]) -> list[Handle]:
    unused = vk.VkAttachmentReference(vk.VK_ATTACHMENT_UNUSED)
    return [references.get(index, unused) for index in range(max(references, default=-1) + 1)]


def _attachment_use(image: Image) -> str:
    return "DEPTH_STENCIL_ATTACHMENT" if image.is_depth else "COLOR_ATTACHMENT"


def _require_input_attachments(gpu: Gpu, plan: Plan) -> None:
    properties = vk.vkGetPhysicalDeviceProperties(gpu.physical)
    for index, _, _ in plan.subpass_inputs:
        if index >= properties.limits.maxPerStageDescriptorInputAttachments:
            raise UnsupportedError(f"the device has no input attachment {index}")


def _specialization(plan: Plan) -> Handle:
    entries, data = [], b""
    for number, value in plan.specialization:
        entries.append(vk.VkSpecializationMapEntry(number, len(data), len(value)))
        data += value.ljust(8, b"\0")
    if not entries:
        return None
    return vk.VkSpecializationInfo(
        pMapEntries=entries, dataSize=len(data), pData=vk.ffi.from_buffer(data)
    )


def _stage(
    gpu: Gpu, stage: str, code: bytes, entry_point: str, constants: Handle = None, **fields: object
) -> Handle:
    return vk.VkPipelineShaderStageCreateInfo(
        stage=constant(f"SHADER_STAGE_{stage}_BIT"),
        module=gpu.create("ShaderModule", codeSize=len(code), pCode=code),
        pName=entry_point.encode(errors="surrogateescape"),
        pSpecializationInfo=constants,
        **fields,
    )
