"""The objects that a pipeline is created from, as a tree.

An object's state is its create info in the form of Fossilize's JSON, except that a handle is the
object itself, or None. So an object that no edit leaves a reference to is gone.
"""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import attrs

from spirv_execution.interface import plan

State = dict[str, Any]


class Tag(IntEnum):
    """The kinds of entry in an archive."""

    APPLICATION = 0
    SAMPLER = 1
    SET_LAYOUT = 2
    PIPELINE_LAYOUT = 3
    MODULE = 4
    RENDER_PASS = 5
    GRAPHICS = 6
    COMPUTE = 7
    RAY_TRACING = 9

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ") + " pipeline" * (self in PIPELINE_TAGS)


PIPELINE_TAGS = (Tag.GRAPHICS, Tag.COMPUTE, Tag.RAY_TRACING)


class Kind(NamedTuple):
    tag: Tag
    section: str
    """The key under which a payload holds it."""
    struct: str
    function: str


def _kind(tag: Tag, section: str, name: str, suffix: str = "") -> Kind:
    function = f"vkCreate{name}{'s' * (tag in PIPELINE_TAGS)}{suffix}"
    return Kind(tag, section, f"Vk{name}CreateInfo{suffix}", function)


SAMPLER = _kind(Tag.SAMPLER, "samplers", "Sampler")
SET_LAYOUT = _kind(Tag.SET_LAYOUT, "setLayouts", "DescriptorSetLayout")
PIPELINE_LAYOUT = _kind(Tag.PIPELINE_LAYOUT, "pipelineLayouts", "PipelineLayout")
MODULE = _kind(Tag.MODULE, "shaderModules", "ShaderModule")
RENDER_PASS = _kind(Tag.RENDER_PASS, "renderPasses", "RenderPass")
RENDER_PASS_2 = _kind(Tag.RENDER_PASS, "renderPasses2", "RenderPass", "2")
GRAPHICS = _kind(Tag.GRAPHICS, "graphicsPipelines", "GraphicsPipeline")
COMPUTE = _kind(Tag.COMPUTE, "computePipelines", "ComputePipeline")
RAY_TRACING = _kind(Tag.RAY_TRACING, "raytracingPipelines", "RayTracingPipeline", "KHR")
KINDS = (
    *(SAMPLER, SET_LAYOUT, PIPELINE_LAYOUT, MODULE, RENDER_PASS, RENDER_PASS_2),
    *(GRAPHICS, COMPUTE, RAY_TRACING),
)

STAGE_BITS = {
    name: 1 << number
    for number, name in enumerate(
        (
            *(plan.VERTEX, plan.CONTROL, plan.EVALUATION, plan.GEOMETRY, plan.FRAGMENT),
            *(plan.COMPUTE, plan.TASK, plan.MESH, plan.RAYGEN, plan.ANY_HIT, plan.CLOSEST_HIT),
            *(plan.MISS, plan.INTERSECTION, plan.CALLABLE),
        )
    )
}
"""Each stage's `VkShaderStageFlagBits`."""
_SUFFIXES = "vert tesc tese geom frag comp task mesh rgen rahit rchit rmiss rint rcall"
SUFFIXES = dict(zip(STAGE_BITS, _SUFFIXES.split(), strict=True))
"""The suffix that glslang gives to each stage's files."""
GRAPHICS_STAGES = (
    *(plan.VERTEX, plan.CONTROL, plan.EVALUATION, plan.GEOMETRY),
    *(plan.TASK, plan.MESH, plan.FRAGMENT),
)
"""In the order in which they run."""


@attrs.frozen(eq=False)
class Object:
    kind: Kind
    state: State
    """It is shared, so edit a copy. A module's has its bytes as `code`."""


def objects_in(root: Object) -> list[Object]:
    """Each object once, after all that it refers to."""
    found: dict[Object, None] = {}

    def visit(each: Object) -> None:
        if each not in found:
            for other in references_in(each.state):
                visit(other)
            found[each] = None

    visit(root)
    return list(found)


def references_in(value: Any) -> Iterator[Object]:
    if isinstance(value, Object):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from references_in(part)


def with_references(value: Any, replace: Callable[[Object], Any]) -> Any:
    """A copy of some state, with something else in place of each object."""
    if isinstance(value, dict):
        return {key: with_references(part, replace) for key, part in value.items()}
    if isinstance(value, list):
        return [with_references(part, replace) for part in value]
    return replace(value) if isinstance(value, Object) else value


def edited(root: Object, edit: Callable[[Object, State], None]) -> Object:
    """A new tree. `edit` gets each old object, and a copy of its state to change."""
    copies: dict[Object, Object] = {}
    for each in objects_in(root):
        edit(each, state := with_references(each.state, copies.__getitem__))
        copies[each] = Object(each.kind, state)
    return copies[root]


def stages_in(state: State) -> list[State]:
    """The stages that a pipeline has itself, and not through libraries."""
    return [state["stage"]] if "stage" in state else state.get("stages", [])


def chained(state: State, structure_type: int) -> State | None:
    """The struct of this type under `pNext`."""
    return next((each for each in state.get("pNext", ()) if each["sType"] == structure_type), None)
