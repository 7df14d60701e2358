"""Choosing the inputs that a shader is run on."""

from collections.abc import Iterator

import attrs

from spirv_execution.interface.feed import RUNTIME_LENGTH, Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import WRITABLE_KINDS
from spirv_execution.interface.planning import plan_for
from spirv_execution.interface.reflection import Interface
from spirv_execution.interface.shapes import runtime_array, scalar_count
from spirv_execution.interpreter import DEFAULT_BUDGET, Definedness
from spirv_execution.vulkan.protocol import Device
from spirv_reducer.references.interpreter import SUBGROUP_SIZE, Interpreter
from spirv_reducer.references.tally import tally_of

_SEEDS = range(1, 5)
_LONG_ARRAY = 16 * RUNTIME_LENGTH
_SHARE_OF_BUDGET = 5
"""All the other inputs together get the budget divided by this."""


def interpreter_for(
    start: bytes,
    feed: Feed,
    device: Device | None = None,
    budget: int | None = None,
    runs_unverified: bool = False,
) -> Interpreter:
    """An interpreter on the user's inputs, or else on some for which `start` is safe to run.

    Facts always hold. Inputs on which no output can be compared come last, since they still tell
    whose fault a crash is.
    """
    subgroup_size = device.subgroup_size if device else SUBGROUP_SIZE
    budget = budget or DEFAULT_BUDGET
    given = Interpreter(start, feed, subgroup_size, budget, runs_unverified)
    if feed.path or not (problem := _problem(given)):
        return given
    budget, last_resort = budget // _SHARE_OF_BUDGET, None
    for inputs, description in _alternatives(plan_for(start, feed).interface):
        own = Feed(feed.uniforms, inputs)
        other = Interpreter(start, own, subgroup_size, max(1, budget // 4), runs_unverified)
        other.replaced_inputs = (
            f"The default inputs were replaced by {description}, because they make the module "
            f"{problem}: {given.start.hazard or given.start.reason}."
        )
        if other.start.is_safe:
            if not other.start.outputs or tally_of(other.start).compared:
                return other
            last_resort = last_resort or other
        budget -= other.start.operations
    return last_resort or given


def _problem(given: Interpreter) -> str | None:
    """What is wrong with the start that other inputs might put right."""
    start = given.start
    if start.status is Definedness.UNDEFINED:
        return "undefined"
    if start.is_safe or given.runs_unverified:
        return None
    return "too long to verify" if start.is_over_budget else "unsafe" if start.rule else None


def _alternatives(interface: Interface) -> Iterator[tuple[Inputs, str]]:
    """The most varied come first, since equal values hide many faults."""
    for seed in _SEEDS:
        yield Inputs(seed=seed), f"the pattern of seed {seed}"
    writable = {(b.set, b.binding) for b in interface.bindings if b.kind in WRITABLE_KINDS}
    for fill in (1, 0):
        filled = Feed({}, Inputs(fill=fill)).spelled_out(interface)
        uniforms = {s: values for s, values in filled.buffers.items() if s[:2] not in writable}
        if uniforms or filled.push_constants:
            inputs = Inputs(buffers=uniforms, push_constants=filled.push_constants)
            yield inputs, f"{fill} in every uniform and push constant"
    for fill in (2, 1, 0):
        yield Inputs(fill=fill), f"{fill} in every scalar"
    lengths = {
        (b.set, b.binding, element): scalar_count(b.block) + _LONG_ARRAY * scalar_count(a.element)
        for b in interface.bindings
        if b.block and (a := runtime_array(b.block))
        for element in range(b.length or 1)
    }
    if lengths:
        inputs = Inputs(buffers={slot: (1,) * count for slot, count in lengths.items()})
        description = f"1 in every scalar, and runtime arrays of {_LONG_ARRAY:,} elements"
        yield attrs.evolve(inputs, fill=1), description
