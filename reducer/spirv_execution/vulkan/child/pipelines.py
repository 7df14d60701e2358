"""Building and running compute and graphics pipelines."""

import math
import struct

import vulkan as vk

from spirv_execution.interface.plan import VERTEX, VERTICES, Attribute, Plan
from spirv_execution.vulkan.child.buffers import Buffer
from spirv_execution.vulkan.child.device import Gpu, Handle, constant
from spirv_execution.vulkan.child.textures import GENERAL, Texture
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

    def allocate(self) -> None:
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
        self._attributes = plan.attributes if plan.stage == VERTEX else (_CORNERS,)
        for attribute in self._attributes:
            gpu.require_buffer_format(attribute.format, "VERTEX_BUFFER")
        self._area = vk.VkRect2D(extent=vk.VkExtent2D(*plan.size))
        self._locations = max((target.location + 1 for target in plan.targets), default=0)
        self._pass = self._render_pass()
        self.targets: dict[str, Texture] = {}

    def allocate(self) -> None:
        """Make the vertex buffers and the framebuffer, which only a run needs."""
        gpu, plan = self._gpu, self._plan
        self._vertices = [Buffer(gpu, a.data, "VERTEX_BUFFER").handle for a in self._attributes]
        for target in plan.targets:
            data = target.image.background * math.prod(plan.size)
            self.targets[target.name] = Texture(gpu, target.image, data, "COLOR_ATTACHMENT")
        self._framebuffer = gpu.create(
            "Framebuffer",
            renderPass=self._pass,
            pAttachments=[texture.view for texture in self.targets.values()],
            width=plan.size[0],
            height=plan.size[1],
            layers=1,
        )

    def compile(self, layout: Handle) -> Handle:
        gpu, plan = self._gpu, self._plan
        stages = [_stage(gpu, VERTEX, plan.vertex_code, "main")] if plan.vertex_code else []
        constants = _specialization(plan)
        stages.append(_stage(gpu, plan.stage, plan.code, plan.entry_point, constants))
        bindings, attributes = [], []
        for number, (location, name, data) in enumerate(self._attributes):
            bindings.append(vk.VkVertexInputBindingDescription(number, len(data) // VERTICES))
            form = constant(f"FORMAT_{name}")
            attributes.append(vk.VkVertexInputAttributeDescription(location, number, form))
        blending = vk.VkPipelineColorBlendAttachmentState(colorWriteMask=_ALL_CHANNELS)
        states = {
            "pVertexInputState": vk.VkPipelineVertexInputStateCreateInfo(
                pVertexBindingDescriptions=bindings,
                pVertexAttributeDescriptions=attributes,
            ),
            "pInputAssemblyState": vk.VkPipelineInputAssemblyStateCreateInfo(
                topology=vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP
            ),
            "pViewportState": vk.VkPipelineViewportStateCreateInfo(
                pViewports=[vk.VkViewport(*plan.viewport, 0, 1)], pScissors=[self._area]
            ),
            "pRasterizationState": vk.VkPipelineRasterizationStateCreateInfo(
                rasterizerDiscardEnable=plan.stage == VERTEX, lineWidth=1
            ),
            "pMultisampleState": vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
            "pColorBlendState": vk.VkPipelineColorBlendStateCreateInfo(
                pAttachments=[blending] * self._locations
            ),
        }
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
        vk.vkCmdDraw(commands, VERTICES, 1, 0, 0)
        vk.vkCmdEndRenderPass(commands)

    def _render_pass(self) -> Handle:
        attachments = []
        references = [vk.VkAttachmentReference(vk.VK_ATTACHMENT_UNUSED)] * self._locations
        for index, target in enumerate(self._plan.targets):
            references[target.location] = vk.VkAttachmentReference(index, GENERAL)
            attachments.append(
                vk.VkAttachmentDescription(
                    format=constant(f"FORMAT_{target.image.format}"),
                    samples=1,
                    loadOp=vk.VK_ATTACHMENT_LOAD_OP_LOAD,
                    storeOp=vk.VK_ATTACHMENT_STORE_OP_STORE,
                    initialLayout=GENERAL,
                    finalLayout=GENERAL,
                )
            )
        subpass = vk.VkSubpassDescription(pColorAttachments=references)
        return self._gpu.create("RenderPass", pAttachments=attachments, pSubpasses=[subpass])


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
