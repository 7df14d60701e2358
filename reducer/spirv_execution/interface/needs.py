"""What a module's capabilities and extensions ask of a Vulkan device."""

from spirv_execution.interface.plan import Extension, Feature, Needs
from spirv_ir import Module, Section
from spirv_ir.analysis.declarations import implied_capabilities
from spirv_ir.grammar import ENUMS
from spirv_ir.literals import string_value

_VULKAN_FOR_SPIRV = {4: 2, 5: 2, 6: 3}
_DESCRIPTOR_INDEXING = Extension("VK_EXT_descriptor_indexing", 2)
_INDEXED = ("UniformBuffer", "StorageBuffer", "SampledImage", "StorageImage")
_TEXEL_BUFFERS = ("UniformTexelBuffer", "StorageTexelBuffer")


def _group(name: str, extension: Extension | None, **features: str) -> dict[str, Feature]:
    return {key: Feature(feature, name, extension) for key, feature in features.items()}


def _prefixed(*capabilities: str) -> dict[str, str]:
    return {capability: f"shader{capability}" for capability in capabilities}


_FEATURES = {
    **_group(
        "",
        None,
        **_prefixed("Float64", "Int64", "Int16", "ClipDistance", "CullDistance"),
        **_prefixed("ImageGatherExtended", "StorageImageMultisample"),
        **_prefixed("StorageImageReadWithoutFormat", "StorageImageWriteWithoutFormat"),
        **_prefixed(*(f"{kind}ArrayDynamicIndexing" for kind in _INDEXED)),
        Geometry="geometryShader",
        Tessellation="tessellationShader",
        ImageCubeArray="imageCubeArray",
        SampledCubeArray="imageCubeArray",
        ImageMSArray="shaderStorageImageMultisample",
        SampleRateShading="sampleRateShading",
        InterpolationFunction="sampleRateShading",
        SparseResidency="shaderResourceResidency",
        MinLod="shaderResourceMinLod",
        MultiViewport="multiViewport",
    ),
    **_group(
        "16BitStorageFeatures",
        Extension("VK_KHR_16bit_storage", 1),
        StorageBuffer16BitAccess="storageBuffer16BitAccess",
        UniformAndStorageBuffer16BitAccess="uniformAndStorageBuffer16BitAccess",
        StoragePushConstant16="storagePushConstant16",
        StorageInputOutput16="storageInputOutput16",
    ),
    **_group(
        "8BitStorageFeatures",
        Extension("VK_KHR_8bit_storage", 2),
        StorageBuffer8BitAccess="storageBuffer8BitAccess",
        UniformAndStorageBuffer8BitAccess="uniformAndStorageBuffer8BitAccess",
        StoragePushConstant8="storagePushConstant8",
    ),
    **_group(
        "ShaderFloat16Int8Features",
        Extension("VK_KHR_shader_float16_int8", 2),
        **_prefixed("Float16", "Int8"),
    ),
    **_group(
        "VariablePointersFeatures",
        Extension("VK_KHR_variable_pointers", 1),
        VariablePointers="variablePointers",
        VariablePointersStorageBuffer="variablePointersStorageBuffer",
    ),
    **_group(
        "VulkanMemoryModelFeatures",
        Extension("VK_KHR_vulkan_memory_model", 2),
        VulkanMemoryModel="vulkanMemoryModel",
        VulkanMemoryModelDeviceScope="vulkanMemoryModelDeviceScope",
    ),
    **_group(
        "DescriptorIndexingFeatures",
        _DESCRIPTOR_INDEXING,
        **_prefixed(*(f"{kind}ArrayNonUniformIndexing" for kind in _INDEXED + _TEXEL_BUFFERS)),
        **_prefixed(*(f"{kind}ArrayDynamicIndexing" for kind in _TEXEL_BUFFERS)),
        RuntimeDescriptorArray="runtimeDescriptorArray",
    ),
    **_group(
        "BufferDeviceAddressFeatures",
        Extension("VK_KHR_buffer_device_address", 2),
        PhysicalStorageBufferAddresses="bufferDeviceAddress",
    ),
    **_group(
        "ShaderAtomicInt64Features",
        Extension("VK_KHR_shader_atomic_int64", 2),
        Int64Atomics="shaderBufferInt64Atomics",
    ),
    **_group(
        "ShaderAtomicFloatFeaturesEXT",
        Extension("VK_EXT_shader_atomic_float"),
        AtomicFloat32AddEXT="shaderBufferFloat32AtomicAdd",
        AtomicFloat64AddEXT="shaderBufferFloat64AtomicAdd",
    ),
    **_group(
        "ShaderImageAtomicInt64FeaturesEXT",
        Extension("VK_EXT_shader_image_atomic_int64"),
        Int64ImageEXT="shaderImageInt64Atomics",
    ),
    **_group(
        "ShaderDemoteToHelperInvocationFeatures",
        Extension("VK_EXT_shader_demote_to_helper_invocation", 3),
        **_prefixed("DemoteToHelperInvocation"),
    ),
    **_group(
        "ShaderIntegerDotProductFeatures",
        Extension("VK_KHR_shader_integer_dot_product", 3),
        DotProduct="shaderIntegerDotProduct",
    ),
    **_group(
        "ShaderClockFeaturesKHR",
        Extension("VK_KHR_shader_clock"),
        ShaderClockKHR="shaderSubgroupClock",
    ),
    **_group(
        "FragmentShaderInterlockFeaturesEXT",
        Extension("VK_EXT_fragment_shader_interlock"),
        FragmentShaderSampleInterlockEXT="fragmentShaderSampleInterlock",
        FragmentShaderPixelInterlockEXT="fragmentShaderPixelInterlock",
    ),
    **_group("ShaderDrawParametersFeatures", None, **_prefixed("DrawParameters")),
    **_group("MultiviewFeatures", None, MultiView="multiview"),
    **_group(
        "ShaderTerminateInvocationFeatures",
        Extension("VK_KHR_shader_terminate_invocation", 3),
        SPV_KHR_terminate_invocation="shaderTerminateInvocation",
    ),
}
_EXTENSIONS = {
    "SPV_KHR_storage_buffer_storage_class": Extension("VK_KHR_storage_buffer_storage_class", 1),
    "SPV_KHR_float_controls": Extension("VK_KHR_shader_float_controls", 2),
    "SPV_KHR_non_semantic_info": Extension("VK_KHR_shader_non_semantic_info", 3),
    "SPV_KHR_shader_ballot": Extension("VK_EXT_shader_subgroup_ballot"),
    "SPV_KHR_subgroup_vote": Extension("VK_EXT_shader_subgroup_vote"),
    "SPV_EXT_descriptor_indexing": _DESCRIPTOR_INDEXING,
    "SPV_EXT_shader_stencil_export": Extension("VK_EXT_shader_stencil_export"),
    "SPV_EXT_shader_viewport_index_layer": Extension("VK_EXT_shader_viewport_index_layer"),
    "SPV_GOOGLE_decorate_string": Extension("VK_GOOGLE_decorate_string"),
    "SPV_GOOGLE_hlsl_functionality1": Extension("VK_GOOGLE_hlsl_functionality1"),
}
_SUBGROUP_OPERATIONS = {
    "GroupNonUniform": "BASIC",
    "GroupNonUniformVote": "VOTE",
    "GroupNonUniformArithmetic": "ARITHMETIC",
    "GroupNonUniformBallot": "BALLOT",
    "GroupNonUniformShuffle": "SHUFFLE",
    "GroupNonUniformShuffleRelative": "SHUFFLE_RELATIVE",
    "GroupNonUniformClustered": "CLUSTERED",
    "GroupNonUniformQuad": "QUAD",
}


def needs_of(module: Module, *more: Feature) -> Needs:
    """Capabilities and extensions that the tables lack ask for nothing."""
    declared = capabilities_of(module)
    declared += [string_value(i.operands[-1]) for i in module.section(Section.EXTENSIONS)]
    features = [*more, *(_FEATURES[name] for name in declared if name in _FEATURES)]
    extensions = [_EXTENSIONS[name] for name in declared if name in _EXTENSIONS]
    extensions += [feature.extension for feature in features if feature.extension]
    return Needs(
        _VULKAN_FOR_SPIRV.get(module.version[1], 1),
        tuple(dict.fromkeys(features)),
        tuple(dict.fromkeys(extensions)),
        tuple(_SUBGROUP_OPERATIONS[name] for name in declared if name in _SUBGROUP_OPERATIONS),
    )


def capabilities_of(module: Module) -> list[str]:
    """The names of the capabilities that a module declares or implies."""
    declared = (implied_capabilities(i.operands[-1]) for i in module.section(Section.CAPABILITIES))
    entries = map(ENUMS["Capability"].get, sorted(set[int]().union(*declared)))
    return [entry.name for entry in entries if entry]
