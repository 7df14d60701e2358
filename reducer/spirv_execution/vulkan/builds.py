"""Deciding how a device is to build a whole pipeline, or why it may not be given it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from spirv_execution.interface.plan import COMPUTE, UnsupportedError
from spirv_execution.interface.planning import reading_module
from spirv_execution.pipelines import objects
from spirv_execution.pipelines.create_infos import calls_for
from spirv_execution.pipelines.objects import STAGE_BITS, State, objects_in
from spirv_execution.pipelines.pipeline import Pipeline
from spirv_execution.pipelines.stages import Stage, reflected
from spirv_execution.pipelines.states import DESCRIPTOR_TYPES
from spirv_execution.pipelines.structs import Call
from spirv_execution.vulkan.enabling import ROBUST, enabled_for
from spirv_execution.vulkan.limits import (
    Uses,
    descriptor_limits,
    limits_of_module,
    require_limits,
)
from spirv_execution.vulkan.needs import Need, choose, need_to_store, needs_of_module
from spirv_execution.vulkan.protocol import Application, Build, Device
from spirv_execution.vulkan.state_needs import needs_of_state, structs_in

_RECORDED = (*ROBUST, "nullDescriptor")
"""The features that change a driver's code, which are on if the application had them on."""
_ONLY_IF_NEEDED = (
    *("CaptureReplay", "PointSize", "protectedMemory", "primitiveFragmentShadingRateMeshShader"),
    *("robustImageAccess", "robustBufferAccess", "nullDescriptor", "HostCommands"),
)
"""Parts of the names of features that bring rules or costs of their own."""
_KINDS = {number: name.removesuffix("_DYNAMIC") for name, number in DESCRIPTOR_TYPES.items()}
_UPDATE_AFTER_BIND_POOL = 2
_LIMITS_OF_MEMBERS = {
    "setLayoutCount": "maxBoundDescriptorSets",
    "colorAttachmentCount": "maxColorAttachments",
    "viewportCount": "maxViewports",
    "vertexBindingDescriptionCount": "maxVertexInputBindings",
    "vertexAttributeDescriptionCount": "maxVertexInputAttributes",
    "stride": "maxVertexInputBindingStride",
    "patchControlPoints": "maxTessellationPatchSize",
    "maxPipelineRayRecursionDepth": "maxRayRecursionDepth",
    "maxPipelineRayHitAttributeSize": "maxRayHitAttributeSize",
    "requiredSubgroupSize": "maxSubgroupSize",
}


def build_for(pipeline: Pipeline, device: Device) -> Build:
    """Raises `UnsupportedError`, with the name of what shrink or the device lacks."""
    calls = calls_for(pipeline.root)
    wanted, limits = needs_of_build(pipeline, calls, device)
    with reading_module():
        require_limits(limits, device)
        _require_samples(calls, device)
        application, features = _application(pipeline.application)
    wanted += features
    # An application may have used any feature of what it needs, and a recording does not say.
    extensions, _ = enabled_for(wanted, device)
    wanted += (
        name
        for name, feature in device.features.items()
        if feature.source in extensions or feature.source.startswith("VK_VERSION_")
        if not any(part in name for part in _ONLY_IF_NEEDED)
    )
    queue = "GRAPHICS" if pipeline.root.kind is objects.GRAPHICS else COMPUTE
    return Build(device, tuple(calls), *enabled_for(wanted, device), queue, application)


def needs_of_build(
    pipeline: Pipeline, calls: Sequence[Call], device: Device
) -> tuple[list[str], list[tuple[str, int]]]:
    """The names from `Device.offers` that it cannot do without, and its uses of limits."""
    stages = pipeline.stages
    with reading_module():
        needs = [need for call in calls for need in needs_of_state(call.info)]
        needs += (need for stage in stages for need in _needs_of_stage(stage))
        names = [choose(need, device) for need in dict.fromkeys(needs)]
        return names, list(_limits(pipeline, stages, calls))


def _needs_of_stage(stage: Stage) -> Iterator[Need]:
    own = reflected(stage)
    yield from needs_of_module(own.module, own.interface)
    if any(each.may_be_written for each in own.descriptors):
        yield from need_to_store(stage.name)


def _application(recorded: State | None) -> tuple[Application, list[str]]:
    if recorded is None:
        return Application(), []
    about, core = recorded["applicationInfo"], recorded["physicalDeviceFeatures"]
    features = [
        name for own in (core, *core.get("pNext", ())) for name in _RECORDED if own.get(name)
    ]
    name, engine = (str(about.get(each, "")) for each in ("applicationName", "engineName"))
    versions = (int(about.get(f"{each}Version", 0)) % 2**32 for each in ("application", "engine"))
    return Application(name, engine, *versions), features


def _limits(pipeline: Pipeline, stages: list[Stage], calls: Sequence[Call]) -> Uses:
    for stage in stages:
        yield from limits_of_module(*reflected(stage)[:2])
    for _, values in (struct for call in calls for struct in structs_in(call.info)):
        yield from (
            (name, values[key]) for key, name in _LIMITS_OF_MEMBERS.items() if key in values
        )
        if "requiredSubgroupSize" in values:
            yield "minSubgroupSize", values["requiredSubgroupSize"]
    for layout in objects_in(pipeline.root):
        if layout.kind is objects.PIPELINE_LAYOUT:
            yield from _limits_of_layout(layout.state)


def _limits_of_layout(layout: State) -> Uses:
    for pushed in layout.get("pushConstantRanges", ()):
        yield "maxPushConstantsSize", pushed["offset"] + pushed["size"]
    sets = [each.state for each in layout.get("setLayouts", ()) if each]
    for infix, counted in (
        ("", [each for each in sets if not each["flags"] & _UPDATE_AFTER_BIND_POOL]),
        ("UpdateAfterBind", sets),
    ):
        bindings = [binding for each in counted for binding in each.get("bindings", ())]
        for mask in (*STAGE_BITS.values(), -1):
            counts = Counter[str]()
            for each in (each for each in bindings if each["stageFlags"] & mask):
                counts[_KINDS.get(each["descriptorType"], "")] += each["descriptorCount"]
            prefix = "maxDescriptorSet" if mask < 0 else "maxPerStageDescriptor"
            yield from ((f"{prefix}{infix}{name}", n) for name, n in descriptor_limits(counts))


def _require_samples(calls: list[Call], device: Device) -> None:
    offered = device.limits["framebufferColorSampleCounts"]
    offered |= device.limits["framebufferNoAttachmentsSampleCounts"]
    for _, values in (struct for call in calls for struct in structs_in(call.info)):
        if (count := values.get("samples") or values.get("rasterizationSamples") or 1) & ~offered:
            raise UnsupportedError(f"it needs {count} samples, which the device lacks")
