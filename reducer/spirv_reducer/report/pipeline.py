"""A pipeline's state as text."""

import json

from spirv_execution.pipelines.objects import MODULE, Object, with_references
from spirv_execution.pipelines.pipeline import Pipeline

_PLAIN: tuple[object, ...] = (0, None, [], {}, "")


def state_text(pipeline: Pipeline) -> str:
    """Fossilize's JSON, with each object in place of its handle, and without what is zero."""

    def shown(each: Object) -> object:
        return None if each.kind is MODULE else with_references(each.state, shown)

    state = {**(pipeline.application or {}), **with_references(pipeline.root.state, shown)}
    state.pop("basePipelineIndex", None)
    return "\n".join(f"{key}: {json.dumps(own)}" for key, own in _without_zeros(state).items())


def _without_zeros(state: dict[str, object]) -> dict[str, object]:
    def trimmed(value: object) -> object:
        if isinstance(value, list):
            return list(map(trimmed, value))
        return _without_zeros(value) if isinstance(value, dict) else value

    return {key: own for key, value in state.items() if (own := trimmed(value)) not in _PLAIN}
