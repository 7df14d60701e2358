"""The calls that create a job's pipeline. The child makes them, and `reproduce.c` prints them."""

import struct
from functools import cache
from typing import Any, NamedTuple

from spirv_execution.interface.plan import (
    COMPUTE,
    REGION,
    VERTEX,
    VERTICES,
    Attribute,
    Image,
    Plan,
    Resource,
)
from spirv_execution.pipelines.structs import Call, Created, Struct, described, enum_type
from spirv_execution.vulkan.protocol import Job, SubgroupControl

# The strip that Amber draws for a rectangle, so that an exported test interpolates alike.
# Only its first triangle reaches the image: see `Plan.viewport`.
_CORNERS = Attribute(0, "R32G32_SFLOAT", struct.pack("<8f", -1, 1, -1, -1, 1, 1, 1, -1))
_ALL_CHANNELS = 0b1111
_REQUIRE_FULL_SUBGROUPS = 2
_UNUSED = 0xFFFFFFFF
_IMAGE_USES = {"STORAGE_IMAGE": "STORAGE", "INPUT_ATTACHMENT": "INPUT_ATTACHMENT"}


class JobCalls(NamedTuple):
    setting_up: list[Call]
    """The layout of each set, that of the pipeline, and any render pass."""
    compiling: list[Call]
    """The modules, and then the pipeline."""

    @property
    def all(self) -> list[Call]:
        return self.setting_up + self.compiling


def calls_of(job: Job) -> JobCalls:
    plan, calls = job.plan, list[Call]()

    def create(kind: str, plural: str = "", **members: Any) -> Created:
        calls.append(Call(f"vkCreate{kind}{plural}", _struct(f"{kind}CreateInfo", **members)))
        return Created(len(calls) - 1)

    def stage(name: str, code: bytes, entry_point: str, **members: Any) -> Struct:
        return _struct(
            "PipelineShaderStageCreateInfo",
            stage=_stage_bit(name),
            module=create("ShaderModule", codeSize=len(code), pCode=code),
            pName=entry_point.encode(errors="surrogateescape"),
            **members,
        )

    sets = [create("DescriptorSetLayout", pBindings=each) for each in _bindings(plan)]
    size = len(push_constants(plan))
    pushed = [_struct("PushConstantRange", stageFlags=pushing_stages(plan), size=size)] * bool(size)
    layout = create("PipelineLayout", pSetLayouts=sets, pPushConstantRanges=pushed)
    render_pass = None if plan.stage == COMPUTE else create("RenderPass", **_render_pass(plan))
    first = len(calls)
    stages = [stage(VERTEX, plan.vertex_code, "main")] if plan.vertex_code else []
    for each in plan.stages:
        members = _specialization(each) | _subgroup_control(job.subgroups)
        stages.append(stage(each.stage, each.code, each.entry_point, **members))
    if plan.stage == COMPUTE:
        create("ComputePipeline", "s", stage=stages[0], layout=layout)
    else:
        states = {f"p{name}State": [state] for name, state in _states(plan).items()}
        create(
            "GraphicsPipeline", "s", pStages=stages, layout=layout, renderPass=render_pass, **states
        )
    return JobCalls(calls[:first], calls[first:])


def sampler(resource: Resource) -> Call:
    """What is left out is 0, so coordinates repeat."""
    mode = "LINEAR" if resource.filtering.is_linear else "NEAREST"
    info = _struct(
        "SamplerCreateInfo",
        magFilter=_enum("VkFilter", f"FILTER_{mode}"),
        minFilter=_enum("VkFilter", f"FILTER_{mode}"),
        mipmapMode=_enum("VkSamplerMipmapMode", f"SAMPLER_MIPMAP_MODE_{mode}"),
        maxLod=resource.filtering.max_lod,
        compareEnable=resource.compares,
        compareOp=_enum("VkCompareOp", "COMPARE_OP_LESS"),
    )
    return Call("vkCreateSampler", info)


def bound_resources(plan: Plan) -> list[Resource]:
    """Those of all stages that have descriptors."""
    return [each for own in plan.stages for each in own.resources if each.kind != REGION]


def push_constants(plan: Plan) -> bytes:
    own = plan.push_constants
    return own + plan.linked.push_constants[len(own) :] if plan.linked else own


def pushing_stages(plan: Plan) -> int:
    return sum(_stage_bit(each.stage) for each in plan.stages if each.push_constants)


def attributes(plan: Plan) -> tuple[Attribute, ...]:
    """Each has a vertex buffer of its own, and they are bound in this order."""
    first = plan.stages[0]
    return {COMPUTE: (), VERTEX: first.attributes}.get(first.stage, (_CORNERS,))


def attachment_use(image: Image) -> str:
    return "DEPTH_STENCIL_ATTACHMENT" if image.is_depth else "COLOR_ATTACHMENT"


def image_use(resource: Resource) -> str:
    return _IMAGE_USES.get(resource.kind, "SAMPLED")


def is_blended(resource: Resource) -> bool:
    """Whether its format must allow linear filtering."""
    image = resource.image
    if not (image and image_use(resource) == "SAMPLED" and resource.filtering.is_linear):
        return False
    return not ("INT" in image.format or image.samples > 1 or image.is_only_compared)


def _struct(name: str, /, **members: Any) -> Struct:
    """With the count of each list."""
    for member in described(f"Vk{name}").members or ():
        if member.counter and members.get(member.name):
            members.setdefault(member.counter, len(members[member.name]))
    return Struct(f"Vk{name}", members)


@cache
def _enum(type_name: str, name: str) -> int:
    enum = enum_type(type_name)
    assert enum, type_name
    return next(number for number, names in enum.values.items() if names[0] == f"VK_{name}")


def _stage_bit(stage: str) -> int:
    return _enum("VkShaderStageFlagBits", f"SHADER_STAGE_{stage}_BIT")


def _bindings(plan: Plan) -> list[list[Struct]]:
    """Those of each set."""
    sets: list[list[Struct]] = []
    for own in plan.stages:
        for each in (each for each in own.resources if each.kind != REGION):
            sets += ([] for _ in range(len(sets), each.set + 1))
            binding = _struct(
                "DescriptorSetLayoutBinding",
                binding=each.binding,
                descriptorType=_enum("VkDescriptorType", f"DESCRIPTOR_TYPE_{each.kind}"),
                descriptorCount=len(each.contents),
                stageFlags=_stage_bit(own.stage),
            )
            sets[each.set].append(binding)
    return sets


def _specialization(plan: Plan) -> dict[str, Any]:
    entries, data = [], b""
    for number, value in plan.specialization:
        entry = {"constantID": number, "offset": len(data), "size": len(value)}
        entries.append(_struct("SpecializationMapEntry", **entry))
        data += value.ljust(8, b"\0")
    info = _struct("SpecializationInfo", pMapEntries=entries, pData=data)
    return {"pSpecializationInfo": [info] * bool(entries)}


def _subgroup_control(control: SubgroupControl) -> dict[str, Any]:
    name = "PipelineShaderStageRequiredSubgroupSizeCreateInfo"
    size = [_struct(name, requiredSubgroupSize=control.size)] * bool(control.size)
    return {"pNext": size, "flags": _REQUIRE_FULL_SUBGROUPS * control.is_full}


def _render_pass(plan: Plan) -> dict[str, Any]:
    attachments, general = list[Struct](), _enum("VkImageLayout", "IMAGE_LAYOUT_GENERAL")

    def attach(image: Image) -> Struct:
        own = {"format": _enum("VkFormat", f"FORMAT_{image.format}"), "samples": image.samples}
        # It is loaded and stored, as those operations are 0.
        layouts = {"initialLayout": general, "finalLayout": general}
        attachments.append(_struct("AttachmentDescription", **own, **layouts))
        return _struct("AttachmentReference", attachment=len(attachments) - 1, layout=general)

    # The framebuffer has its images in this order.
    colours = {target.location: attach(target.image) for target in plan.targets}
    depth = [attach(plan.depth)] if plan.depth else []
    inputs = {index: attach(image) for index, _, image in plan.subpass_inputs}
    subpass = _struct(
        "SubpassDescription",
        pInputAttachments=_with_gaps(inputs),
        pColorAttachments=_with_gaps(colours),
        pDepthStencilAttachment=depth,
    )
    return {"pAttachments": attachments, "pSubpasses": [subpass]}


def _with_gaps(references: dict[int, Struct]) -> list[Struct]:
    unused = _struct("AttachmentReference", attachment=_UNUSED)
    return [references.get(index, unused) for index in range(max(references, default=-1) + 1)]


def _states(plan: Plan) -> dict[str, Struct]:
    """A fragment shader covers the image. A vertex shader runs, and draws nothing."""
    topology = "POINT_LIST" if plan.point_size else "TRIANGLE_STRIP"
    front = f"FRONT_FACE_{'' if plan.is_front_facing else 'COUNTER_'}CLOCKWISE"
    viewport = dict(zip(("x", "y", "width", "height"), plan.viewport, strict=True))
    extent = _struct("Extent2D", width=plan.size[0], height=plan.size[1])
    blending = _struct("PipelineColorBlendAttachmentState", colorWriteMask=_ALL_CHANNELS)
    locations = max((target.location + 1 for target in plan.targets), default=0)
    states: dict[str, dict[str, Any]] = {
        "VertexInput": _vertex_input(plan),
        "InputAssembly": {
            "topology": _enum("VkPrimitiveTopology", f"PRIMITIVE_TOPOLOGY_{topology}")
        },
        "Viewport": {
            "pViewports": [_struct("Viewport", **viewport, maxDepth=1)],
            "pScissors": [_struct("Rect2D", extent=extent)],
        },
        "Rasterization": {
            "rasterizerDiscardEnable": plan.stage == VERTEX,
            "frontFace": _enum("VkFrontFace", front),
            "lineWidth": 1,
        },
        "Multisample": {"rasterizationSamples": 1},
        "ColorBlend": {"pAttachments": [blending] * locations},
    }
    if plan.depth:
        states["DepthStencil"] = {
            "depthTestEnable": True,
            "depthWriteEnable": True,
            "depthCompareOp": _enum("VkCompareOp", "COMPARE_OP_ALWAYS"),
        }
    return {name: _struct(f"Pipeline{name}StateCreateInfo", **own) for name, own in states.items()}


def _vertex_input(plan: Plan) -> dict[str, Any]:
    bindings, own = [], []
    for number, (location, name, data) in enumerate(attributes(plan)):
        stride, form = len(data) // VERTICES, _enum("VkFormat", f"FORMAT_{name}")
        bindings.append(_struct("VertexInputBindingDescription", binding=number, stride=stride))
        place = {"location": location, "binding": number}
        own.append(_struct("VertexInputAttributeDescription", **place, format=form))
    return {"pVertexBindingDescriptions": bindings, "pVertexAttributeDescriptions": own}
