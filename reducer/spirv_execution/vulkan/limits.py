"""How much of each of a device's limits a module uses."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from spirv_execution.interface.constants import constant_value, constant_values
from spirv_execution.interface.locations import channels_of, location_after
from spirv_execution.interface.plan import (
    CONTROL,
    EVALUATION,
    FRAGMENT,
    GEOMETRY,
    MESH,
    REGION,
    VERTEX,
    WITH_WORKGROUPS,
    WRITABLE_KINDS,
    Plan,
    UnsupportedError,
)
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.reflection import Interface, Varying, workgroup_size_constants
from spirv_execution.interface.shapes import members_of
from spirv_execution.vulkan.layouts import shared_size
from spirv_execution.vulkan.protocol import Device
from spirv_execution.vulkan.runtime_rules import image_operands
from spirv_ir import Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import BuiltIn, Decoration, ExecutionMode, ImageOperands, StorageClass
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import CONSTANTS

Uses = Iterator[tuple[str, int]]
"""Pairs of a limit's name and an amount. A name that starts with "min" is a lower bound."""

_DESCRIPTOR_LIMITS = {
    "UniformBuffers": ("UNIFORM_BUFFER",),
    "StorageBuffers": ("STORAGE_BUFFER",),
    "Samplers": ("SAMPLER", "COMBINED_IMAGE_SAMPLER"),
    "SampledImages": ("SAMPLED_IMAGE", "COMBINED_IMAGE_SAMPLER", "UNIFORM_TEXEL_BUFFER"),
    "StorageImages": ("STORAGE_IMAGE", "STORAGE_TEXEL_BUFFER"),
}
_BUILT_IN_ARRAYS: dict[tuple[int, ...] | None, str] = {
    (BuiltIn.ClipDistance,): "maxClipDistances",
    (BuiltIn.CullDistance,): "maxCullDistances",
    (BuiltIn.SampleMask,): "maxSampleMaskWords",
}
_COMPONENT_LIMITS = {
    **{stage: stage.title() for stage in (VERTEX, GEOMETRY, MESH, FRAGMENT)},
    CONTROL: "TessellationControlPerVertex",
    EVALUATION: "TessellationEvaluation",
}
_MODE_LIMITS: dict[tuple[str, int], str] = {
    (CONTROL, ExecutionMode.OutputVertices): "maxTessellationPatchSize",
    (GEOMETRY, ExecutionMode.OutputVertices): "maxGeometryOutputVertices",
    (GEOMETRY, ExecutionMode.Invocations): "maxGeometryShaderInvocations",
    (MESH, ExecutionMode.OutputVertices): "maxMeshOutputVertices",
    (MESH, ExecutionMode.OutputPrimitivesEXT): "maxMeshOutputPrimitives",
}
_OFFSETS = (ImageOperands.ConstOffset, ImageOperands.Offset, ImageOperands.ConstOffsets)


def limits_used(planned: Planned) -> Uses:
    yield from _resources(planned.plan)
    yield from limits_of_module(planned.module, planned.interface)
    if planned.plan.stage == VERTEX:
        yield "maxVertexInputBindings", len(planned.plan.attributes)
    if planned.vertex and (linked := planned.plan.linked):
        yield from limits_used(planned.vertex)
        yield from _resources(linked._replace(resources=linked.resources + planned.plan.resources))
    elif planned.plan.stage == FRAGMENT:  # Our vertex shader writes all its inputs.
        yield "maxVertexOutputComponents", 4 * _locations(planned.interface.inputs)


def limits_of_module(module: Module, interface: Interface) -> Uses:
    """Those that do not depend on what it is bound to."""
    if interface.stage in WITH_WORKGROUPS:
        yield from _workgroups(module, interface)
    yield from _graphics(module, interface)
    yield from _texel_offsets(module)


def descriptor_limits(counts: Counter[str]) -> Iterator[tuple[str, int]]:
    """How the name of each limit on descriptors ends, and how many of these count for it."""
    for name, kinds in _DESCRIPTOR_LIMITS.items():
        yield name, sum(counts[kind] for kind in kinds)


def require_limits(uses: Iterable[tuple[str, int]], device: Device) -> None:
    for name, amount in uses:
        limit = device.limits.get(name, amount)
        if amount < limit if name.startswith("min") else amount > limit:
            raise UnsupportedError(f"it needs a {name} of {amount}, and the device's is {limit}")


def _resources(plan: Plan) -> Uses:
    counts = Counter[str]()
    for resource in (each for each in plan.resources if each.kind != REGION):
        counts[resource.kind] += len(resource.contents)
        yield "maxBoundDescriptorSets", resource.set + 1
        if resource.kind == "UNIFORM_BUFFER":
            yield "maxUniformBufferRange", max(map(len, resource.contents))
    yield "maxPushConstantsSize", len(plan.push_constants)
    for name, count in descriptor_limits(counts):
        yield f"maxPerStageDescriptor{name}", count
        yield f"maxDescriptorSet{name}", count
    yield "maxPerStageResources", counts.total() - counts["SAMPLER"] + len(plan.targets)
    if plan.stage == FRAGMENT:
        written = sum(counts[kind] for kind in WRITABLE_KINDS) + len(plan.targets)
        yield "maxFragmentCombinedOutputResources", written


def _workgroups(module: Module, interface: Interface) -> Uses:
    size, stage = workgroup_size(module, interface), interface.stage.title()
    for axis, length in enumerate(size[:3]):
        yield f"max{stage}WorkGroupSize[{axis}]", length
    yield f"max{stage}WorkGroupInvocations", math.prod(size)
    shared = [
        pointee_type(module, i.type_id)
        for i in module.section(Section.GLOBALS)
        if i.opcode == Op.Variable
        and i.operands[0] == StorageClass.Workgroup
        and i.result_id in interface.used
    ]
    yield f"max{stage}SharedMemorySize", shared_size(module, shared)


def workgroup_size(module: Module, interface: Interface) -> list[int]:
    """A constant decorated as WorkgroupSize overrides the execution mode."""
    modes = interface.modes
    sizes = [constant_values(module, i.result_id) for i in workgroup_size_constants(module)]
    if any(size != sizes[0] for size in sizes):  # Nothing says which a driver should take.
        raise UnsupportedError("two of its constants give different values to WorkgroupSize")
    if sizes:
        return sizes[0]
    if mode := modes.get(ExecutionMode.LocalSize):
        return list(mode.operands[2:])
    if mode := modes.get(ExecutionMode.LocalSizeId):
        return [constant_value(module, each) for each in mode.operands[2:]]
    return []


def _graphics(module: Module, interface: Interface) -> Uses:
    stage, inputs, outputs = (
        interface.stage,
        *map(_locations, (interface.inputs, interface.outputs)),
    )
    if prefix := _COMPONENT_LIMITS.get(stage):
        yield f"max{prefix}InputComponents", 4 * inputs
        yield f"max{prefix}OutputComponents", 4 * outputs
    if stage == VERTEX:
        yield "maxVertexInputAttributes", inputs
    if stage == FRAGMENT:
        yield "maxColorAttachments", outputs
        yield "maxFragmentOutputAttachments", outputs
    for number, mode in interface.modes.items():
        if name := _MODE_LIMITS.get((stage, number)):
            yield name, mode.operands[2]
    lengths = dict(_built_in_arrays(module, interface))
    yield from lengths.items()
    distances = lengths.get("maxClipDistances", 0) + lengths.get("maxCullDistances", 0)
    yield "maxCombinedClipAndCullDistances", distances


def _locations(varyings: tuple[Varying, ...]) -> int:
    channels = (channel for each in channels_of(varyings).values() for channel in each)
    return max(map(location_after, channels), default=0)


def _built_in_arrays(module: Module, interface: Interface) -> Uses:
    for variable in interface.entry_point.operands[3:]:
        declared = module[pointee_type(module, module[variable].type_id)]
        parts = [(decoration(module, variable, Decoration.BuiltIn), declared)]
        if declared.opcode == Op.TypeStruct:
            members = zip(members_of(module, declared.result_id), declared.operands, strict=True)
            parts = [(found.get(Decoration.BuiltIn), module[part]) for found, part in members]
        for built_in, part in parts:
            if built_in in _BUILT_IN_ARRAYS and part.opcode == Op.TypeArray:
                name, length = _BUILT_IN_ARRAYS[built_in], constant_value(module, part.operands[1])
                # glslang declares one clip and one cull distance whether or not they are used.
                if length > 1:
                    yield name, length


def _texel_offsets(module: Module) -> Uses:
    for function in module.functions:
        for instruction in function.walk():
            for kind, operand in image_operands(instruction).items():
                if kind in _OFFSETS and module[operand].opcode in CONSTANTS:
                    is_gather = "Gather" in op_name(instruction.opcode)
                    name = "TexelGatherOffset" if is_gather else "TexelOffset"
                    offsets = constant_values(module, operand, signed=True)
                    yield f"min{name}", min(offsets)
                    yield f"max{name}", max(offsets)
