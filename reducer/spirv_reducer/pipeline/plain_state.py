"""Making a pipeline's state plain, and deleting what no stage uses."""

from collections.abc import Callable

import attrs

from spirv_execution.interface import plan
from spirv_execution.interface.locations import channels_of
from spirv_execution.pipelines import objects, states
from spirv_execution.pipelines.deriving import topology_for
from spirv_execution.pipelines.libraries import dynamic_states, merged, pipelines_of
from spirv_execution.pipelines.objects import STAGE_BITS, Object, State, edited, stages_in
from spirv_execution.pipelines.pipeline import Pipeline
from spirv_execution.pipelines.rules import references_of
from spirv_execution.pipelines.stages import Stage, reflected

_KEPT_MEMBERS = ("rasterizerDiscardEnable", "rasterizationSamples")
"""Other state must agree with these."""
_HINTS = 0x1 | 0x2  # DISABLE_OPTIMIZATION and ALLOW_DERIVATIVES
_REPLACEABLE = range(1000267000, 1000267012), range(1000377000, 1000377005)
"""The first two sets of extended dynamic state, for which the plain state has values."""


def without_libraries(pipeline: Pipeline, _: set[None]) -> Pipeline:
    if pipeline.root.kind is not objects.GRAPHICS:
        return pipeline
    return attrs.evolve(pipeline, root=Object(objects.GRAPHICS, merged(pipeline.root)))


def without_application(pipeline: Pipeline, _: set[None]) -> Pipeline:
    return attrs.evolve(pipeline, application=None)


def with_plain_stages(pipeline: Pipeline, names: set[str]) -> Pipeline:
    """Without specialisation, and without what they ask of subgroups and of robustness."""

    def edit(old: Object, state: State) -> None:
        for stage in stages_in(state) if old.kind.tag in objects.PIPELINE_TAGS else ():
            if Stage.of_state(stage).name in names:
                stage["flags"] = 0
                stage.pop("specializationInfo", None)
                stage.pop("pNext", None)

    return attrs.evolve(pipeline, root=edited(pipeline.root, edit))


def with_plain_parts(pipeline: Pipeline, parts: set[str]) -> Pipeline:
    """Libraries must agree with each other, so a pipeline that has any stays as it is."""
    if len(pipelines_of(pipeline.root)) > 1:
        return pipeline
    state = dict(pipeline.root.state)
    for part, make_plain in PARTS.items():
        if part in parts and state.get(part):
            make_plain(state, part, pipeline.stages)
    return attrs.evolve(pipeline, root=Object(pipeline.root.kind, state))


def _plain(state: State, part: str, _: list[Stage]) -> None:
    old = state[part]
    state[part] = states.PLAIN[part] | {key: old[key] for key in _KEPT_MEMBERS if key in old}
    if "attachments" in old:
        state[part]["attachments"] = [states.PLAIN_BLENDING] * len(old["attachments"])


def _flags(state: State, part: str, _: list[Stage]) -> None:
    state[part] &= ~_HINTS


def _topology(state: State, part: str, stages: list[Stage]) -> None:
    if stages:
        state[part] = states.input_assembly(topology_for(stages))


def _dynamic_state(state: State, part: str, stages: list[Stage]) -> None:
    old = dynamic_states(state)
    kept = [each for each in old if each == states.DYNAMIC_VERTEX_INPUT]
    others = [each for each in old if each > states.LAST_CORE_DYNAMIC_STATE and each not in kept]
    if "viewportState" not in state or not all(any(n in r for r in _REPLACEABLE) for n in others):
        return
    state[part] = {"flags": 0, "dynamicState": [states.VIEWPORT, states.SCISSOR, *kept]}
    state["viewportState"] = states.PLAIN["viewportState"]
    if "rasterizationState" in state:  # What was dynamic may have been recorded as anything.
        state["rasterizationState"] = state["rasterizationState"] | {"lineWidth": 1.0}


def _vertex_input(state: State, part: str, stages: list[Stage]) -> None:
    for vertex in (each for each in stages if each.name == plan.VERTEX):
        used = channels_of(reflected(vertex).interface.inputs)
        attributes = [each for each in state[part]["attributes"] if each["location"] in used]
        numbers = {each["binding"] for each in attributes}
        bindings = [each for each in state[part]["bindings"] if each["binding"] in numbers]
        state[part] = {"flags": 0, "attributes": attributes, "bindings": bindings}


def _render_pass(state: State, part: str, _: list[Stage]) -> None:
    """Only the pipeline's own subpass stays. One with extensions may refer to more."""
    old = state[part].state
    subpass = objects.with_references(old["subpasses"][state["subpass"]], lambda each: each)
    if "pNext" in old or "pNext" in subpass or subpass.get("viewMask"):
        return
    subpass.pop("preserveAttachments", None)
    references = [each for each in references_of(subpass) if each["attachment"] != states.UNUSED]
    used = sorted({each["attachment"] for each in references})
    for each in references:
        each |= {"attachment": used.index(each["attachment"]), "layout": states.GENERAL_LAYOUT}
        each.pop("pNext", None)
    described = (old["attachments"][each] for each in used)
    attachments = [states.attachment(each["format"], each["samples"]) for each in described]
    new = {"flags": 0, "attachments": attachments, "subpasses": [subpass]}
    state |= {part: Object(state[part].kind, new), "subpass": 0}


PARTS: dict[str, Callable[[State, str, list[Stage]], None]] = {
    "flags": _flags,
    "dynamicState": _dynamic_state,
    "vertexInputState": _vertex_input,
    "inputAssemblyState": _topology,
    "renderPass": _render_pass,
    **dict.fromkeys(
        (f"{each}State" for each in ("rasterization", "multisample", "depthStencil", "colorBlend")),
        _plain,
    ),
}


def without_unused_bindings(pipeline: Pipeline, _: set[None]) -> Pipeline:
    """Push constants and trailing sets too. Layouts that were equal stay so."""
    own = [(stage, reflected(stage)) for stage in pipeline.stages]
    slots = {each.slot for _, stage in own for each in stage.descriptors}
    pushing = sum({STAGE_BITS[stage.name] for stage, each in own if each.push_constants})
    count = max((number + 1 for number, _ in slots), default=0)

    def edit(old: Object, state: State) -> None:
        if old.kind is objects.PIPELINE_LAYOUT:
            state["setLayouts"] = [
                each and _with_bindings(each, {binding for n, binding in slots if n == number})
                for number, each in enumerate(state.get("setLayouts", [])[:count])
            ]
            ranges = state.get("pushConstantRanges", ())
            state["pushConstantRanges"] = [each for each in ranges if each["stageFlags"] & pushing]

    return attrs.evolve(pipeline, root=edited(pipeline.root, edit))


def _with_bindings(layout: Object, numbers: set[int]) -> Object:
    """The lists under `pNext` have an element for each binding."""
    is_kept = [each["binding"] in numbers for each in layout.state.get("bindings", ())]

    def filtered(state: State) -> State:
        lists = {key: own for key, own in state.items() if isinstance(own, list) and key != "pNext"}
        return state | {
            key: [each for each, keep in zip(own, is_kept, strict=False) if keep]
            for key, own in lists.items()
        }

    state = filtered(layout.state)
    if "pNext" in state:
        state["pNext"] = list(map(filtered, state["pNext"]))
    return Object(layout.kind, state)
