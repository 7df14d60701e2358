"""Vulkan's numbers for the state that we read or write, and plain state in Fossilize's form."""

from spirv_execution.pipelines.objects import State

POINTS, LINES, TRIANGLES, LINES_ADJACENCY, TRIANGLES_ADJACENCY, PATCHES = 0, 1, 3, 6, 8, 10
GENERAL_GROUP, TRIANGLES_GROUP, PROCEDURAL_GROUP = range(3)
GROUP_MEMBERS = ("generalShader", "closestHitShader", "anyHitShader", "intersectionShader")
UNUSED = 0xFFFFFFFF
"""For an attachment, or a shader of a group."""
LIBRARY_FLAG = 0x800
VIEWPORT, SCISSOR = 0, 1
DYNAMIC_TOPOLOGY, DYNAMIC_DISCARD, DYNAMIC_VERTEX_INPUT = 1000267002, 1000377001, 1000352000
LAST_CORE_DYNAMIC_STATE = 8
"""Up to here, dynamic state takes the place of numbers only, and never of a struct."""
LIBRARIES, LIBRARY_PARTS, RENDERING = 1000290000, 1000320002, 1000044002
FLAGS_2, BINDING_FLAGS, MUTABLE_TYPES = 1000470005, 1000161000, 1000351002
"""The types of some structs."""
DESCRIPTOR_TYPES = {
    "SAMPLER": 0,
    "COMBINED_IMAGE_SAMPLER": 1,
    "SAMPLED_IMAGE": 2,
    "STORAGE_IMAGE": 3,
    "UNIFORM_TEXEL_BUFFER": 4,
    "STORAGE_TEXEL_BUFFER": 5,
    "UNIFORM_BUFFER": 6,
    "STORAGE_BUFFER": 7,
    "UNIFORM_BUFFER_DYNAMIC": 8,
    "STORAGE_BUFFER_DYNAMIC": 9,
    "INPUT_ATTACHMENT": 10,
    "INLINE_UNIFORM_BLOCK": 1000138000,
    "ACCELERATION_STRUCTURE": 1000150000,
    "MUTABLE": 1000351000,
}
GENERAL_LAYOUT = 1


def _zeros(names: str) -> State:
    return dict.fromkeys(names.split(), 0)


_STENCIL = _zeros("compareOp writeMask reference compareMask passOp failOp depthFailOp")
PLAIN_BLENDING = {"colorWriteMask": 15} | _zeros(
    "blendEnable srcColorBlendFactor dstColorBlendFactor colorBlendOp "
    "srcAlphaBlendFactor dstAlphaBlendFactor alphaBlendOp"
)
PLAIN: dict[str, State] = {
    "rasterizationState": {"lineWidth": 1.0}
    | _zeros(
        "flags depthClampEnable rasterizerDiscardEnable polygonMode cullMode frontFace "
        "depthBiasEnable depthBiasConstantFactor depthBiasClamp depthBiasSlopeFactor"
    ),
    "multisampleState": {"rasterizationSamples": 1}
    | _zeros("flags sampleShadingEnable minSampleShading alphaToOneEnable alphaToCoverageEnable"),
    "depthStencilState": {"front": _STENCIL, "back": _STENCIL}
    | _zeros(
        "flags depthTestEnable depthWriteEnable depthCompareOp stencilTestEnable "
        "depthBoundsTestEnable minDepthBounds maxDepthBounds"
    ),
    "colorBlendState": {"blendConstants": [0.0] * 4} | _zeros("flags logicOp logicOpEnable"),
    "viewportState": {"flags": 0, "viewportCount": 1, "scissorCount": 1},
    "dynamicState": {"flags": 0, "dynamicState": [VIEWPORT, SCISSOR]},
}
"""Each part of a graphics pipeline with nothing turned on."""


def input_assembly(topology: int) -> State:
    return {"flags": 0, "topology": topology, "primitiveRestartEnable": 0}


def attachment(format_number: int, samples: int = 1) -> State:
    """One that is loaded and stored, which suits every use."""
    layouts = {"initialLayout": GENERAL_LAYOUT, "finalLayout": GENERAL_LAYOUT}
    operations = _zeros("flags loadOp storeOp stencilLoadOp stencilStoreOp")
    return {"format": format_number, "samples": samples} | layouts | operations
