"""Listing and making the edits of a pipeline that leave its modules as they are."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from spirv_execution.interface import plan
from spirv_execution.pipelines import objects
from spirv_execution.pipelines.pipeline import Pipeline
from spirv_reducer.case.variant import Variant
from spirv_reducer.pipeline import optional_stages, plain_state
from spirv_reducer.pipeline.candidates import Candidates

STAGES, STATE = "optional-stages", "state"
PASSES = {
    STAGES: "delete optional stages, and groups of ray-tracing shaders",
    STATE: "make the state plain, and delete what the stages do not use",
}
_RISK_OF_STATE = 0.03


class StateEdit(NamedTuple):
    action: Callable[[Pipeline, set[Any]], Pipeline]
    """It gets the subjects of all its edits in a batch. Doing it again changes nothing."""
    subject: Hashable
    risk: float


class StateEditor:
    def __init__(self, candidates: Candidates, skip: Collection[str]) -> None:
        self._candidates, self._skip = candidates, skip

    def edits(self, refused: Collection[StateEdit]) -> dict[str, list[StateEdit]]:
        best = self._candidates.best
        groups = {STAGES: _of_stages(best), STATE: filter(self._changes, _of_state(best))}
        known = {each[:2] for each in refused}
        return {
            name: [each for each in edits if each[:2] not in known]
            for name, edits in groups.items()
            if name not in self._skip
        }

    def build(self, edits: Sequence[StateEdit], refused: Collection[StateEdit]) -> Variant | None:
        return self._candidates.variant(self._made(edits), may_escape=True)

    def adopt(self, edits: Sequence[StateEdit], refused: Collection[StateEdit]) -> list[StateEdit]:
        return list(refused)

    def applies(self, edit: StateEdit) -> bool:
        return True

    def _changes(self, edit: StateEdit) -> bool:
        return self._made([edit]).to_bytes() != self._candidates.problem.best.binary

    def _made(self, edits: Sequence[StateEdit]) -> Pipeline:
        pipeline = self._candidates.best
        for action in dict.fromkeys(each.action for each in edits):
            pipeline = action(pipeline, {each.subject for each in edits if each.action is action})
        return pipeline


def _of_stages(pipeline: Pipeline) -> Iterator[StateEdit]:
    """The bug is likely to lie in one of the stages."""
    if pipeline.root.kind is objects.RAY_TRACING:
        groups = optional_stages.groups_of(pipeline)
        yield from (StateEdit(optional_stages.without_groups, g, 1 / len(groups)) for g in groups)
    names = {each.name for each in pipeline.stages}
    for name in (plan.GEOMETRY, plan.CONTROL, plan.TASK, plan.FRAGMENT):
        if name in names:
            yield StateEdit(optional_stages.without_stages, name, 1 / len(names))


def _of_state(pipeline: Pipeline) -> Iterator[StateEdit]:
    yield StateEdit(plain_state.without_libraries, None, 10 * _RISK_OF_STATE)
    yield StateEdit(plain_state.without_application, None, _RISK_OF_STATE)
    for part in plain_state.PARTS:
        yield StateEdit(plain_state.with_plain_parts, part, _RISK_OF_STATE)
    for name in dict.fromkeys(each.name for each in pipeline.stages):
        yield StateEdit(plain_state.with_plain_stages, name, 3 * _RISK_OF_STATE)
    yield StateEdit(plain_state.without_unused_bindings, None, _RISK_OF_STATE)
