"""Deleting the stages that a pipeline can do without."""

import attrs

from spirv_execution.interface import plan
from spirv_execution.pipelines import objects, states
from spirv_execution.pipelines.deriving import topology_for
from spirv_execution.pipelines.libraries import pipelines_of
from spirv_execution.pipelines.objects import Object, State, edited, stages_in
from spirv_execution.pipelines.pipeline import Pipeline
from spirv_execution.pipelines.stages import Stage

Group = tuple[Stage, ...]


def without_stages(pipeline: Pipeline, names: set[str]) -> Pipeline:
    """The tessellation control stage stands for both of them."""
    names = names | ({plan.EVALUATION} if plan.CONTROL in names else set())
    left = [each for each in pipeline.stages if each.name not in names]

    def edit(old: Object, state: State) -> None:
        if old.kind is not objects.GRAPHICS:
            return
        if "stages" in state:
            state["stages"] = [s for s in state["stages"] if Stage.of_state(s).name not in names]
        if plan.CONTROL in names:
            state.pop("tessellationState", None)
        if "inputAssemblyState" in state and names & {plan.CONTROL, plan.GEOMETRY}:
            state["inputAssemblyState"] = states.input_assembly(topology_for(left))

    return attrs.evolve(pipeline, root=edited(pipeline.root, edit))


def groups_of(pipeline: Pipeline) -> list[Group]:
    own = (each.state for each in pipelines_of(pipeline.root))
    found = (_stages_of(group, state) for state in own for group in state.get("groups", ()))
    return list(dict.fromkeys(found))


def without_groups(pipeline: Pipeline, groups: set[Group]) -> Pipeline:
    """The stages that no group is left for go too, and so do libraries that are left empty."""

    def edit(old: Object, state: State) -> None:
        if old.kind is not objects.RAY_TRACING:
            return
        kept = [each for each in state.get("groups", ()) if _stages_of(each, state) not in groups]
        used = sorted({number for each in kept for number in _numbers_in(each)})
        numbers = {before: now for now, before in enumerate(used)}
        state["stages"] = [state["stages"][each] for each in used]
        state["groups"] = [
            each | {key: numbers.get(each[key], states.UNUSED) for key in states.GROUP_MEMBERS}
            for each in kept
        ]
        if linked := state.get("libraryInfo"):
            linked["libraries"] = [
                each
                for each in linked["libraries"]
                if any(stages_in(own.state) for own in pipelines_of(each))
            ]

    return attrs.evolve(pipeline, root=edited(pipeline.root, edit))


def _stages_of(group: State, pipeline: State) -> Group:
    return tuple(Stage.of_state(pipeline["stages"][each]) for each in _numbers_in(group))


def _numbers_in(group: State) -> list[int]:
    return [group[key] for key in states.GROUP_MEMBERS if group[key] != states.UNUSED]
