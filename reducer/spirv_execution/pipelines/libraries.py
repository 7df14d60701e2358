"""Seeing a pipeline and its libraries as one."""

from spirv_execution.pipelines.objects import (
    GRAPHICS,
    PIPELINE_TAGS,
    Object,
    State,
    chained,
    objects_in,
    stages_in,
)
from spirv_execution.pipelines.states import (
    FLAGS_2,
    LIBRARIES,
    LIBRARY_FLAG,
    LIBRARY_PARTS,
    RENDERING,
)

_LINK_TIME_FLAGS = 0x400 | 0x800000  # LINK_TIME_OPTIMIZATION, and RETAIN_ the information for it


def pipelines_of(root: Object) -> list[Object]:
    """Its libraries, and then itself."""
    return [each for each in objects_in(root) if each.kind.tag in PIPELINE_TAGS]


def is_library(state: State) -> bool:
    return bool((chained(state, FLAGS_2) or state)["flags"] & LIBRARY_FLAG)


def dynamic_states(state: State) -> list[int]:
    return list(state.get("dynamicState", {}).get("dynamicState", ()))


def merged(root: Object) -> State:
    """The state that a graphics pipeline would have without libraries."""
    assert root.kind is GRAPHICS
    parts = [each.state for each in pipelines_of(root)]
    if len(parts) == 1:
        return root.state
    state: State = {}
    chain: dict[int, State] = {}
    for part in parts:
        state |= {key: value for key, value in part.items() if value or key not in state}
        for each in part.get("pNext", ()):
            # Each library has recorded only what it needs of the rendering.
            earlier = chain.get(RENDERING, {}) if each["sType"] == RENDERING else {}
            chain[each["sType"]] = each | {key: value for key, value in earlier.items() if value}
    state["stages"] = [stage for part in parts for stage in stages_in(part)]
    dynamic = sorted({each for part in parts for each in dynamic_states(part)})
    state["dynamicState"] = {"flags": 0, "dynamicState": dynamic}
    state["flags"] = (chained(root.state, FLAGS_2) or root.state)["flags"] & ~_LINK_TIME_FLAGS
    if FLAGS_2 in chain:
        chain[FLAGS_2], state["flags"] = {"sType": FLAGS_2, "flags": state["flags"]}, 0
    state["pNext"] = [
        each for kind, each in chain.items() if kind not in (LIBRARIES, LIBRARY_PARTS)
    ]
    return state
