"""What every device offers of its limits ("Required Limits"), which a program need not check."""

_LEAST = {
    **{"maxBoundDescriptorSets": 4, "maxPushConstantsSize": 128, "maxUniformBufferRange": 16384},
    **{"maxPerStageDescriptorUniformBuffers": 12, "maxDescriptorSetUniformBuffers": 12},
    **{"maxPerStageDescriptorStorageBuffers": 4, "maxDescriptorSetStorageBuffers": 24},
    **{"maxPerStageDescriptorSamplers": 16, "maxDescriptorSetSamplers": 16},
    **{"maxPerStageDescriptorSampledImages": 16, "maxDescriptorSetSampledImages": 16},
    **{"maxPerStageDescriptorStorageImages": 4, "maxDescriptorSetStorageImages": 4},
    **{"maxPerStageResources": 44, "maxFragmentCombinedOutputResources": 4},
    **{"maxComputeWorkGroupSize[0]": 128, "maxComputeWorkGroupSize[1]": 128},
    **{"maxComputeWorkGroupSize[2]": 64, "maxComputeWorkGroupInvocations": 128},
    **{"maxComputeSharedMemorySize": 16384, "maxViewports": 1},
    **{"maxVertexInputAttributes": 16, "maxVertexInputBindings": 16},
    **{"maxVertexInputBindingStride": 2048, "maxVertexOutputComponents": 64},
    **{"maxFragmentInputComponents": 64, "maxFragmentOutputAttachments": 4},
    **{"maxColorAttachments": 4, "maxPerStageDescriptorInputAttachments": 4},
    **{"minTexelOffset": -8, "maxTexelOffset": 7},
}


def is_guaranteed(name: str, amount: int) -> bool:
    """A limit that counts update-after-bind descriptors too is at least the one that does not."""
    least = _LEAST.get(name.replace("UpdateAfterBind", ""))
    if name.startswith("min"):
        return least is not None and amount >= least
    return amount <= (least or 0)
