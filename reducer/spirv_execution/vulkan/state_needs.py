"""What a pipeline's create infos need of a device."""

from collections.abc import Callable, Iterator
from typing import Any

from spirv_execution.pipelines.structs import Struct, described, enum_type, parts_of
from spirv_execution.vulkan import registry
from spirv_execution.vulkan.needs import Need

Needs = Iterator[Need]

_FIRST_OF_SECOND_SOURCE = 15
_LISTS = {0: "", 1: "", 3: "", 6: "", 8: "", 10: "Patch"}
_LINE_MODES = {1: "Rectangular", 2: "Bresenham", 3: "Smooth"}
_UPDATED_AFTER_BINDING = {
    **dict.fromkeys((0, 1, 2), "SampledImage"),
    **dict(enumerate(("StorageImage", "UniformTexelBuffer", "StorageTexelBuffer"), 3)),
    **{6: "UniformBuffer", 7: "StorageBuffer"},
    **{1000138000: "InlineUniformBlock", 1000150000: "AccelerationStructure"},
}
_BINDING_FLAGS = {2: "UpdateUnusedWhilePending", 4: "PartiallyBound", 8: "VariableDescriptorCount"}
_BY_MEMBER: dict[str, tuple[Callable[[Any], object], str]] = {
    "anisotropyEnable": (bool, "samplerAnisotropy"),
    "depthClampEnable": (bool, "depthClamp"),
    "polygonMode": (bool, "fillModeNonSolid"),
    "depthBiasClamp": (bool, "depthBiasClamp"),
    "lineWidth": (lambda width: width > 1, "wideLines"),
    "sampleShadingEnable": (bool, "sampleRateShading"),
    "alphaToOneEnable": (bool, "alphaToOne"),
    "depthBoundsTestEnable": (bool, "depthBounds"),
    "logicOpEnable": (bool, "logicOp"),
    "viewportCount": (lambda count: count > 1, "multiViewport"),
    "viewMask": (bool, "multiview"),
    "pViewMasks": (any, "multiview"),
    "provokingVertexMode": (bool, "provokingVertexLast"),
    "rasterizationStream": (bool, "geometryStreams"),
    "requiredSubgroupSize": (bool, "subgroupSizeControl"),
    "divisor": (lambda divisor: divisor == 0, "vertexAttributeInstanceRateZeroDivisor"),
    "reductionMode": (bool, "samplerFilterMinmax"),
    "pLibraryInterface": (bool, "rayTracingPipeline"),
    **dict.fromkeys(
        (f"{side}{part}BlendFactor" for side in ("src", "dst") for part in ("Color", "Alpha")),
        (lambda factor: factor >= _FIRST_OF_SECOND_SOURCE, "dualSrcBlend"),
    ),
}
_BY_STRUCT = {
    "VkPipelineRenderingCreateInfo": "dynamicRendering",
    "VkGraphicsPipelineLibraryCreateInfoEXT": "graphicsPipelineLibrary",
    "VkRayTracingPipelineCreateInfoKHR": "rayTracingPipeline",
    "VkPipelineRobustnessCreateInfo": "pipelineRobustness",
    "VkPipelineVertexInputDivisorStateCreateInfo": "vertexAttributeInstanceRateDivisor",
    "VkMemoryBarrier2": "synchronization2",
}
_BY_NAME = {
    "VK_SHADER_STAGE_MESH_BIT_NV": "meshShader",
    "VK_SHADER_STAGE_TASK_BIT_NV": "taskShader",
    "VK_SHADER_STAGE_GEOMETRY_BIT": "geometryShader",
    "VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT": "tessellationShader",
    "VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR": "accelerationStructure",
    "VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK": "inlineUniformBlock",
    "VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT": "computeFullSubgroups",
}


def structs_in(info: Struct) -> Iterator[Struct]:
    """Itself, and all that it holds, points to or has under `pNext`."""
    yield info
    for value in info.members.values():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, Struct):
                yield from structs_in(each)


def needs_of_state(info: Struct) -> Needs:
    for struct in structs_in(info):
        name, values = struct
        if (own := described(name)).structure_type:
            yield Need(name, _preferred(own.providers))
        if name in _BY_STRUCT:
            yield Need(name, (_BY_STRUCT[name],))
        for member in own.members or ():
            if (value := values.get(member.name)) is None:
                continue
            test, feature = _BY_MEMBER.get(member.name, (lambda _: False, ""))
            if test(value):
                yield Need(f"its {member.name}", (feature,))
            for each in value if isinstance(value, list) else [value]:
                yield from _of_enum(member.type, each)
        yield from _of_several_members(struct)


def _of_enum(type_name: str, value: int) -> Needs:
    if (enum := enum_type(type_name)) is None:
        return
    for name, *providers in (enum.values[part] for part in parts_of(enum, value)):
        if providers:
            yield Need(name, _preferred(providers))
        # A layout may name a stage that the device lacks.
        if name in _BY_NAME and type_name != "VkShaderStageFlags":
            yield Need(name, (_BY_NAME[name],))
        if type_name == "VkDynamicState" and (feature := _feature_of_dynamic_state(name)):
            yield Need(name, (feature,))


def _preferred(providers: list[str]) -> tuple[str, ...]:
    kinds = ("VK_VERSION_", "VK_KHR_", "VK_EXT_", "")
    ranks = {each: next(n for n, k in enumerate(kinds) if each.startswith(k)) for each in providers}
    return tuple(sorted(providers, key=ranks.__getitem__))


def _feature_of_dynamic_state(name: str) -> str | None:
    words = name.removeprefix("VK_DYNAMIC_STATE_").split("_")[:-1]
    wanted = {f"extendeddynamicstate{number}{''.join(words).lower()}" for number in (2, 3)}
    features = (each for own in registry.FEATURE_STRUCTS.values() for each in own["features"])
    return next((each for each in features if each.lower() in wanted), None)


def _of_several_members(struct: Struct) -> Needs:
    name, values = struct
    if name == "VkPipelineColorBlendStateCreateInfo":
        if any(each != values["pAttachments"][0] for each in values.get("pAttachments", ())):
            yield Need("blending that differs between attachments", ("independentBlend",))
    elif values.get("primitiveRestartEnable") and values.get("topology", 0) in _LISTS:
        feature = f"primitiveTopology{_LISTS[values.get('topology', 0)]}ListRestart"
        yield Need("the restart of a list", (feature,))
    elif mode := _LINE_MODES.get(values.get("lineRasterizationMode", 0)):
        feature = f"stippled{mode}" if values.get("stippledLineEnable") else mode.lower()
        yield Need("its way of drawing lines", (f"{feature}Lines",))
    elif name == "VkGraphicsPipelineCreateInfo":
        if values.get("pStages") and not values.get("renderPass"):
            yield Need("a pipeline without a render pass", ("dynamicRendering",))
    elif name == "VkDescriptorSetLayoutCreateInfo":
        for chained in values.get("pNext", ()):
            pairs = zip(
                values.get("pBindings", ()), chained.members.get("pBindingFlags", ()), strict=False
            )
            for binding, flags in pairs:
                kind = _UPDATED_AFTER_BINDING.get(binding.members.get("descriptorType", 0))
                features = _BINDING_FLAGS | ({1: f"{kind}UpdateAfterBind"} if kind else {})
                for feature in (each for bit, each in features.items() if flags & bit):
                    yield Need("a binding's flags", (f"descriptorBinding{feature}",))
