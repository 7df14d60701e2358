"""Deriving a pipeline from its stages: the missing ones, the layout and the fixed state."""

from collections.abc import Iterator, Sequence

from spirv_execution.interface import plan
from spirv_execution.interface.formats import format_of
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.locations import channels_of, depth_for, targets_for, width_of
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import reading_module
from spirv_execution.interface.shapes import Scalar, shape_of, size_of
from spirv_execution.interface.slots import SAMPLING
from spirv_execution.pipelines import objects, partners, states
from spirv_execution.pipelines.objects import GRAPHICS_STAGES, STAGE_BITS, Object, State
from spirv_execution.pipelines.stages import Stage, reflected
from spirv_execution.pipelines.structs import format_number
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import ExecutionMode, StorageClass

_UNSIZED_DESCRIPTORS = 4
_MOST_SETS = 64
_SAMPLES = 4  # the one count above 1 that every device has
_TOPOLOGIES = {
    ExecutionMode.InputPoints: states.POINTS,
    ExecutionMode.InputLines: states.LINES,
    ExecutionMode.InputLinesAdjacency: states.LINES_ADJACENCY,
    ExecutionMode.InputTrianglesAdjacency: states.TRIANGLES_ADJACENCY,
}
_PLACES_IN_GROUPS = {
    plan.CLOSEST_HIT: ("closestHitShader", states.TRIANGLES_GROUP),
    plan.ANY_HIT: ("anyHitShader", states.TRIANGLES_GROUP),
    plan.INTERSECTION: ("intersectionShader", states.PROCEDURAL_GROUP),
}
_COMMON = {"flags": 0, "basePipelineHandle": None, "basePipelineIndex": -1}


def derived(stages: Sequence[Stage]) -> Object:
    """Raises `UnsupportedError` if the stages cannot be those of one pipeline."""
    names = [each.name for each in stages]
    with reading_module():
        if names == [plan.COMPUTE]:
            state = {"stage": stages[0].state(), "layout": _layout(stages)}
            return Object(objects.COMPUTE, _COMMON | state)
        if set(names).isdisjoint((*GRAPHICS_STAGES, plan.COMPUTE)):
            return _ray_tracing(
                [*[partners.ray_generation()] * (plan.RAYGEN not in names), *stages]
            )
        has_mesh = not {plan.TASK, plan.MESH}.isdisjoint(names)
        allowed = GRAPHICS_STAGES[4:] if has_mesh else GRAPHICS_STAGES
        if len(set(names).intersection(allowed)) < len(names):
            listed = ", ".join(each.words for each in stages)
            raise UnsupportedError(f"no pipeline can have these stages together: {listed}")
        return _graphics(_completed({each.name: each for each in stages}))


def topology_for(stages: Sequence[Stage]) -> int:
    by_name = {each.name: each for each in stages}
    if plan.CONTROL in by_name:
        return states.PATCHES
    modes = reflected(by_name[plan.GEOMETRY]).interface.modes if plan.GEOMETRY in by_name else {}
    return next((own for mode, own in _TOPOLOGIES.items() if mode in modes), states.TRIANGLES)


def _completed(stages: dict[str, Stage]) -> dict[str, Stage]:
    """With the missing stages, and all in the order in which they run."""

    def in_order() -> list[Stage]:
        return [stages[name] for name in GRAPHICS_STAGES if name in stages]

    task, fragment = stages.get(plan.TASK), stages.get(plan.FRAGMENT)
    if fragment is None and in_order()[-1].name not in (plan.CONTROL, plan.TASK):
        stages[plan.FRAGMENT] = partners.fragment_after(in_order()[-1])
    is_alone = fragment and len(stages) == 1 and reflected(fragment)
    wants_mesh = is_alone and any(
        partners.is_per_primitive(is_alone, each) for each in is_alone.interface.inputs
    )
    if plan.MESH not in stages and (task or wants_mesh):
        stages[plan.MESH] = partners.mesh_between(task, fragment)
    elif plan.MESH in stages and not task:
        if reflected(stages[plan.MESH]).variables(StorageClass.TaskPayloadWorkgroupEXT):
            stages[plan.TASK] = partners.task_before(stages[plan.MESH])
    elif plan.CONTROL in stages and plan.EVALUATION not in stages:
        following = stages.get(plan.GEOMETRY) or fragment
        stages[plan.EVALUATION] = partners.evaluation_after(stages[plan.CONTROL], following)
    elif plan.EVALUATION in stages and plan.CONTROL not in stages:
        stages[plan.CONTROL] = partners.control_before(stages[plan.EVALUATION])
    if stages.keys().isdisjoint((plan.VERTEX, plan.MESH)):
        stages[plan.VERTEX] = partners.vertex_before(in_order()[0])
    return {each.name: each for each in in_order()}


def _graphics(by_name: dict[str, Stage]) -> Object:
    stages = list(by_name.values())
    render_pass = _render_pass(by_name.get(plan.FRAGMENT))
    (subpass,), attachments = render_pass.state["subpasses"], render_pass.state["attachments"]
    state = _COMMON | states.PLAIN | {"subpass": 0, "renderPass": render_pass}
    state |= {"stages": [each.state() for each in stages], "layout": _layout(stages)}
    blending = [states.PLAIN_BLENDING] * len(subpass["colorAttachments"])
    state["colorBlendState"] = states.PLAIN["colorBlendState"] | {"attachments": blending}
    if "depthStencilAttachment" in subpass:
        tests = {"depthTestEnable": 1, "depthWriteEnable": 1, "depthCompareOp": 1}
        state["depthStencilState"] = states.PLAIN["depthStencilState"] | tests
    samples = max((each["samples"] for each in attachments), default=1)
    state["multisampleState"] = states.PLAIN["multisampleState"] | {"rasterizationSamples": samples}
    if plan.VERTEX in by_name:
        state["vertexInputState"] = _vertex_input(by_name[plan.VERTEX])
        state["inputAssemblyState"] = states.input_assembly(topology_for(stages))
    if plan.CONTROL in by_name:
        state["tessellationState"] = {"flags": 0, "patchControlPoints": partners.PATCH_SIZE}
    return Object(objects.GRAPHICS, state)


def _ray_tracing(stages: list[Stage]) -> Object:
    groups = []
    for number, stage in enumerate(stages):
        member, kind = _PLACES_IN_GROUPS.get(stage.name, ("generalShader", states.GENERAL_GROUP))
        unused = dict.fromkeys(states.GROUP_MEMBERS, states.UNUSED)
        groups.append(unused | {member: number, "type": kind})
    state = {"stages": [each.state() for each in stages], "groups": groups}
    limits = {"layout": _layout(stages), "maxPipelineRayRecursionDepth": 1}
    return Object(objects.RAY_TRACING, _COMMON | state | limits)


def _layout(stages: Sequence[Stage]) -> Object:
    bindings = dict(_bindings(stages))
    if (count := max((each[0] + 1 for each in bindings), default=0)) > _MOST_SETS:
        raise UnsupportedError(f"it uses the descriptor set {count - 1}")
    sets = (
        {"flags": 0, "bindings": [own for slot, own in bindings.items() if slot[0] == number]}
        for number in range(count)
    )
    size = mask = 0
    for stage in stages:
        module, _, _, pushed = reflected(stage)
        if pushed:
            size = max(size, size_of(shape_of(module, pointee_type(module, pushed.type_id))))
            mask |= STAGE_BITS[stage.name]
    ranges = [{"stageFlags": mask, "offset": 0, "size": -(-size // 4) * 4}] * bool(size)
    layouts = [Object(objects.SET_LAYOUT, each) for each in sets]
    state = {"flags": 0, "setLayouts": layouts, "pushConstantRanges": ranges}
    return Object(objects.PIPELINE_LAYOUT, state)


def _bindings(stages: Sequence[Stage]) -> Iterator[tuple[tuple[int, int], State]]:
    uses = [(stage, each) for stage in stages for each in reflected(stage).descriptors]
    for slot in sorted({each.slot for _, each in uses}):
        own = [(stage, each) for stage, each in uses if each.slot == slot]
        kinds = {each.kind for _, each in own}
        if len(kinds) > 1 and not kinds <= SAMPLING:
            name = plan.slot_name(*slot)
            raise UnsupportedError(f"{name} is declared as different kinds of resource")
        kind = min(kinds) if len(kinds) == 1 else "COMBINED_IMAGE_SAMPLER"
        state = {
            "binding": slot[1],
            "descriptorType": states.DESCRIPTOR_TYPES[kind],
            "descriptorCount": max(each.length or _UNSIZED_DESCRIPTORS for _, each in own),
            "stageFlags": sum({STAGE_BITS[stage.name] for stage, _ in own}),
        }
        yield slot, state


def _vertex_input(vertex: Stage) -> State:
    """Each attribute has a buffer of its own."""
    attributes, bindings = [], list[State]()
    for location, channels in channels_of(reflected(vertex).interface.inputs).items():
        scalar, width, number = channels[0].scalar, width_of(channels), len(bindings)
        place = {"location": location, "binding": number, "offset": 0}
        attributes.append(place | {"format": format_number(format_of(scalar, width))})
        bindings.append({"binding": number, "stride": scalar.size * width, "inputRate": 0})
    return {"flags": 0, "attributes": attributes, "bindings": bindings}


def _render_pass(fragment: Stage | None) -> Object:
    subpass: State = {"flags": 0, "pipelineBindPoint": 0, "colorAttachments": []}
    attachments: list[State] = []
    if fragment:
        own = reflected(fragment)
        images = own.input_attachments()
        samples = _SAMPLES if any(each.operands[4] for each in images.values()) else 1

        def attach(name: str | None) -> State:
            if name:
                attachments.append(states.attachment(format_number(name), samples))
            number = len(attachments) - 1 if name else states.UNUSED
            return {"attachment": number, "layout": states.GENERAL_LAYOUT}

        colours = {t.location: t.image.format for t in targets_for(own.interface.outputs, Inputs())}
        read = {n: _format_for(shape_of(own.module, i.operands[0])) for n, i in images.items()}
        for key, names in (("colorAttachments", colours), ("inputAttachments", read)):
            subpass[key] = [attach(names.get(n)) for n in range(max(names, default=-1) + 1)]
        if depth := depth_for(own.interface, Inputs()):
            subpass["depthStencilAttachment"] = attach(depth.format)
    state = {"flags": 0, "attachments": attachments, "subpasses": [subpass]}
    return Object(objects.RENDER_PASS, state)


def _format_for(sampled: object) -> str:
    assert isinstance(sampled, Scalar)
    return plan.COLOUR if sampled.is_float else format_of(sampled, 4)
