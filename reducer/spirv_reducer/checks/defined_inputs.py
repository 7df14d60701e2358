"""Finding inputs on which a shader is defined, when the default ones do not suit it."""

from collections.abc import Iterator

import attrs

from spirv_execution.interface.feed import RUNTIME_LENGTH, Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import WRITABLE_KINDS
from spirv_execution.interface.planning import plan_for
from spirv_execution.interface.reflection import Interface
from spirv_execution.interface.shapes import runtime_array, scalar_count
from spirv_execution.interpreter import DEFAULT_BUDGET, Status
from spirv_reducer.checks.reference import Reference, compares_something

_SEEDS = range(1, 5)
_LONG_ARRAY = 16 * RUNTIME_LENGTH
_BUDGET = 2 * DEFAULT_BUDGET
"""For all the attempts together."""


def defined_reference(start: bytes, feed: Feed, subgroup_size: int) -> tuple[Reference, str] | None:
    """A reference on which `start` is defined, and what its inputs are. Facts still hold.

    Inputs on which no output can be compared come last. They still tell whose fault a crash is.
    """
    budget, last_resort = _BUDGET, None
    for inputs, description in _alternatives(plan_for(start, feed).interface):
        reference = Reference(start, Feed(feed.uniforms, inputs), subgroup_size, budget // 4)
        if reference.start.status is Status.DEFINED:
            if compares_something(reference.start):
                return reference, description
            last_resort = last_resort or (reference, description)
        budget -= reference.start.steps
    return last_resort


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
