"""The input file that `{inputs}` names."""

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import PUSHED, Inputs, Source, attribute_slot
from spirv_execution.interface.planning import Planned


def inputs_for(planned: Planned) -> Inputs:
    """Inputs that give the plan's module the plan's very bytes, and leave none to a pattern.

    The plan's own inputs will not do: they lack facts, and a tool's output has its input's bytes.
    """
    plan, given = planned.plan, planned.inputs
    dumps = {PUSHED: plan.push_constants}
    dumps |= {attribute_slot(each.location): each.data for each in plan.attributes}
    for resource in plan.resources:
        dumps |= {(resource.set, resource.binding, n): d for n, d in enumerate(resource.contents)}
    sources = {slot: Source(data=d, size=given.source(slot).size) for slot, d in dumps.items()}
    dumped = attrs.evolve(given, buffers={}, push_constants=(), attributes={}, sources=sources)
    return Feed({}, dumped).spelled_out(planned.interface)
