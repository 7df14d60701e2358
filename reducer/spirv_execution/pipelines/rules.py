"""Vulkan's rules on how the parts of a pipeline must fit together.

A driver may crash on a pipeline that breaks one, and that is no bug. Each module's own rules are
the validator's.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from spirv_execution.interface import plan
from spirv_execution.interface.locations import channels_of
from spirv_execution.interface.plan import UnsupportedError, slot_name
from spirv_execution.interface.planning import reading_module
from spirv_execution.interface.reflection import Varying, has_decoration, is_arrayed
from spirv_execution.interface.shapes import Struct, members_of
from spirv_execution.interface.specialisation import constants_of, scalar_of
from spirv_execution.pipelines import objects, states
from spirv_execution.pipelines.libraries import dynamic_states, is_library, merged, pipelines_of
from spirv_execution.pipelines.objects import (
    GRAPHICS_STAGES,
    STAGE_BITS,
    Object,
    State,
    chained,
    stages_in,
)
from spirv_execution.pipelines.stages import Reflected, Stage, reflected
from spirv_execution.pipelines.states import DESCRIPTOR_TYPES, UNUSED
from spirv_ir import Op
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import BuiltIn, Decoration, ExecutionMode, StorageClass

_ALSO_SERVED_BY = {
    "SAMPLER": ("COMBINED_IMAGE_SAMPLER",),
    "SAMPLED_IMAGE": ("COMBINED_IMAGE_SAMPLER",),
    "UNIFORM_BUFFER": ("UNIFORM_BUFFER_DYNAMIC", "INLINE_UNIFORM_BLOCK"),
    "STORAGE_BUFFER": ("STORAGE_BUFFER_DYNAMIC",),
}


class Complaint(NamedTuple):
    text: str
    """It names no id, so that it stays the same while the modules are reduced."""
    is_common: bool = False
    """Whether applications break this rule, and drivers are known to bear with it."""


Complaints = Iterator[Complaint]


def complaints_about(root: Object) -> list[Complaint]:
    found: list[Complaint] = []
    try:
        with reading_module():
            found += _of_pipeline(root)
    except (UnsupportedError, AttributeError) as error:  # An earlier complaint may be its cause.
        found.append(Complaint(str(error)))
    return list(dict.fromkeys(found))


def invalidity(root: Object) -> str | None:
    """The first rule that it breaks, of those whose breach could crash a correct driver."""
    return next((each.text for each in complaints_about(root) if not each.is_common), None)


def _of_pipeline(root: Object) -> Complaints:
    for each in pipelines_of(root):
        for stage in map(Stage.of_state, stages_in(each.state)):
            yield from _of_layout(stage, each.state["layout"])
            yield from _of_specialization(stage)
        if each.kind is objects.RAY_TRACING:
            yield from _of_groups(each.state)
    if root.kind is objects.RAY_TRACING and not is_library(root.state):
        bits = (stage["stage"] for each in pipelines_of(root) for stage in stages_in(each.state))
        if STAGE_BITS[plan.RAYGEN] not in bits:
            yield Complaint("it has no ray generation shader")
    if root.kind is objects.GRAPHICS:
        state = merged(root)
        found = {each.name: each for each in map(Stage.of_state, stages_in(state))}
        stages = [found[name] for name in GRAPHICS_STAGES if name in found]
        if len(stages) != len(stages_in(state)):
            yield Complaint("it has a stage twice, or one of another kind of pipeline")
        for pair in pairwise(stages):
            yield from _of_neighbours(*pair)
        yield from _of_subpass(state, found.get(plan.FRAGMENT))
        yield from _of_vertices(state, found)
        if not is_library(root.state):
            yield from _of_completeness(state, found)


def _of_layout(stage: Stage, layout: Object | None) -> Complaints:
    if layout is None:
        yield Complaint("it has a stage, and no layout")
        return
    own, bit, sets = reflected(stage), STAGE_BITS[stage.name], layout.state.get("setLayouts", [])
    for (number, binding), kind, length, *_ in own.descriptors:
        offered = sets[number].state.get("bindings", ()) if sets[number:] and sets[number] else ()
        found = next((each for each in offered if each["binding"] == binding), None)
        kinds = [
            DESCRIPTOR_TYPES[each] for each in (kind, "MUTABLE", *_ALSO_SERVED_BY.get(kind, ()))
        ]
        uses = f"its {stage.words} uses {slot_name(number, binding)}"
        if found is None or not found["stageFlags"] & bit:
            yield Complaint(f"{uses}, which the layout does not give it")
        elif found["descriptorType"] not in kinds:
            yield Complaint(f"{uses} as another kind of descriptor than the layout has")
        elif found["descriptorCount"] < length:
            yield Complaint(f"{uses} as more descriptors than the layout has")
    ranges = layout.state.get("pushConstantRanges", ())
    if own.push_constants and not any(each["stageFlags"] & bit for each in ranges):
        yield Complaint(f"its {stage.words} uses push constants, and the layout gives it none")


def _of_specialization(stage: Stage) -> Complaints:
    module = reflected(stage).module
    constants = constants_of(module)
    for number, value in stage.specialization:
        if any(scalar_of(module, each).size != len(value) for each in constants.get(number, ())):
            problem = f"the specialisation constant {number} of its {stage.words}"
            yield Complaint(f"{problem} is given the wrong size", is_common=bool(value))


def _of_groups(state: State) -> Complaints:
    stages = stages_in(state)
    for group in state.get("groups", ()):
        if any(UNUSED != group[member] >= len(stages) for member in states.GROUP_MEMBERS):
            yield Complaint("one of its groups names a stage that it lacks")
    if not (stages or state.get("libraryInfo", {}).get("libraries")):
        yield Complaint("it is a pipeline of nothing")


def _of_neighbours(first: Stage, second: Stage) -> Complaints:
    writer, reader = reflected(first), reflected(second)
    written = {
        place: own for each in writer.interface.outputs for place, own in _places(writer, each)
    }
    for each in reader.interface.inputs:
        is_idle = each.variable not in reader.interface.used
        for place, (scalar, block) in _places(reader, each):
            reads = f"its {second.words} has an input at location {place[0]}"
            if place not in written:
                yield Complaint(f"{reads} that the {first.words} lacks", is_idle)
            elif written[place][0].lower() != scalar.lower():
                yield Complaint(f"{reads} of another type than the {first.words}'s", is_idle)
            elif written[place] != (scalar, block):
                yield Complaint(f"{reads} whose type differs from the {first.words}'s", True)
    blocks = (
        _built_in_block(writer, StorageClass.Output),
        _built_in_block(reader, StorageClass.Input),
    )
    if second.name != plan.FRAGMENT and all(blocks) and blocks[0] != blocks[1]:
        yield Complaint(f"the built-in blocks of its {first.words} and the next differ", True)


def _places(
    stage: Reflected, varying: Varying
) -> Iterator[tuple[tuple[int, ...], tuple[str, int]]]:
    """Each scalar's place, its type, and how many members the struct that it is in has."""
    is_patch = has_decoration(stage.module, stage.module[varying.variable], Decoration.Patch)
    members = len(varying.shape.members) if isinstance(varying.shape, Struct) else 0
    for channels in channels_of([varying]).values():
        for each in channels:
            yield (each.location, each.number, is_patch), (each.scalar.code, members)


def _built_in_block(stage: Reflected, storage: int) -> list[tuple[int, ...]]:
    module = stage.module
    for variable in stage.variables(storage):
        held = module[pointee_type(module, variable.type_id)]
        held = (
            module[held.operands[0]]
            if is_arrayed(module, stage.interface.stage, variable)
            else held
        )
        if held.opcode == Op.TypeStruct and has_decoration(module, variable, Decoration.BuiltIn):
            return [each[Decoration.BuiltIn] for each in members_of(module, held.result_id)]
    return []


def _of_subpass(state: State, fragment: Stage | None) -> Complaints:
    if (render_pass := state.get("renderPass")) is None:
        return
    subpasses, attachments = (
        render_pass.state["subpasses"],
        render_pass.state.get("attachments", ()),
    )
    if state["subpass"] >= len(subpasses):
        yield Complaint("its render pass lacks its subpass")
        return
    for subpass in subpasses:
        if any(UNUSED != each["attachment"] >= len(attachments) for each in references_of(subpass)):
            yield Complaint("its render pass refers to an attachment that it lacks")
    inputs = subpasses[state["subpass"]].get("inputAttachments", [])
    for index in reflected(fragment).input_attachments() if fragment else ():
        if index >= len(inputs) or inputs[index]["attachment"] == UNUSED:
            yield Complaint(f"its subpass lacks the input attachment {index}")


def references_of(subpass: State) -> list[State]:
    """All its references to attachments."""
    lists = (subpass.get(f"{each}Attachments", ()) for each in ("input", "color", "resolve"))
    depth = subpass.get("depthStencilAttachment")
    return [each for own in lists for each in own] + ([depth] if depth else [])


def _of_vertices(state: State, stages: dict[str, Stage]) -> Complaints:
    dynamic, vertex_input = dynamic_states(state), state.get("vertexInputState")
    if plan.VERTEX in stages and vertex_input and states.DYNAMIC_VERTEX_INPUT not in dynamic:
        own, attributes = reflected(stages[plan.VERTEX]).interface, vertex_input["attributes"]
        for location, channels in channels_of(own.inputs).items():
            if all(each["location"] != location for each in attributes):
                is_idle = all(each.variable not in own.used for each in channels)
                yield Complaint(f"it has no vertex attribute at location {location}", is_idle)
        if {a["binding"] for a in attributes} - {
            each["binding"] for each in vertex_input["bindings"]
        }:
            yield Complaint("one of its vertex attributes has no binding")
    topology = state.get("inputAssemblyState", {}).get("topology")
    if plan.VERTEX not in stages or topology is None:
        return
    if (topology == states.PATCHES) != (plan.CONTROL in stages):
        yield Complaint("its topology does not suit its stages")
    last = reflected(
        stages.get(plan.GEOMETRY) or stages.get(plan.EVALUATION) or stages[plan.VERTEX]
    )
    has_size = BuiltIn.PointSize in last.interface.built_in_outputs
    if topology == states.POINTS and last.interface.stage == plan.VERTEX and not has_size:
        yield Complaint("it draws points, and gives them no size", is_common=True)


def _of_completeness(state: State, stages: dict[str, Stage]) -> Complaints:
    if (plan.VERTEX in stages) == (plan.MESH in stages):
        yield Complaint("it needs a vertex shader or a mesh shader, and not both")
    if (plan.CONTROL in stages) != (plan.EVALUATION in stages):
        yield Complaint("it has only one of the two tessellation shaders")
    mesh = stages.get(plan.MESH) if plan.TASK not in stages else None
    if mesh and reflected(mesh).variables(StorageClass.TaskPayloadWorkgroupEXT):
        yield Complaint("its mesh shader has a payload, and no task shader", is_common=True)
    if plan.CONTROL in stages and plan.EVALUATION in stages:
        modes = [
            reflected(stages[each]).interface.modes for each in (plan.CONTROL, plan.EVALUATION)
        ]
        if not any(ExecutionMode.OutputVertices in each for each in modes):
            yield Complaint("its tessellation shaders do not give the size of a patch")
    dynamic = set(dynamic_states(state))
    if max(dynamic - {states.DYNAMIC_VERTEX_INPUT}, default=0) <= states.LAST_CORE_DYNAMIC_STATE:
        yield from (Complaint(f"it lacks its {name}") for name in _lacking(state, stages, dynamic))


def _lacking(state: State, stages: dict[str, Stage], dynamic: set[int]) -> Iterator[str]:
    """The state that a driver would read, and that is not there."""
    required = ["rasterizationState", *["inputAssemblyState"] * (plan.VERTEX in stages)]
    if plan.VERTEX in stages and states.DYNAMIC_VERTEX_INPUT not in dynamic:
        required.append("vertexInputState")
    if plan.CONTROL in stages and not state.get("tessellationState", {}).get("patchControlPoints"):
        yield "patchControlPoints"
    if not state.get("rasterizationState", {}).get("rasterizerDiscardEnable"):
        colours, has_depth = _attachments(state)
        required += ["viewportState", "multisampleState", *["depthStencilState"] * has_depth]
        if len(state.get("colorBlendState", {}).get("attachments", ())) < colours:
            yield "colorBlendState"
        for number, name in ((states.VIEWPORT, "viewports"), (states.SCISSOR, "scissors")):
            if number not in dynamic and not state.get("viewportState", {}).get(name):
                yield name
    yield from (each for each in required if each not in state)


def _attachments(state: State) -> tuple[int, bool]:
    """One more than the number of the last colour attachment in use, and whether it has depths."""
    if render_pass := state.get("renderPass"):
        subpass = render_pass.state["subpasses"][state["subpass"]]
        colours = [each["attachment"] != UNUSED for each in subpass.get("colorAttachments", ())]
        has_depth = subpass.get("depthStencilAttachment", {}).get("attachment", UNUSED) != UNUSED
    else:
        rendering = chained(state, states.RENDERING) or {}
        colours = rendering.get("colorAttachmentFormats", [])
        has_depth = any(rendering.get(f"{each}AttachmentFormat") for each in ("depth", "stencil"))
    return max((n for n, is_used in enumerate(colours, 1) if is_used), default=0), has_depth
