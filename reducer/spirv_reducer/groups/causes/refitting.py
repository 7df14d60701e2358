"""Giving an edited module the values that the module had, so that no other value seems a cure."""

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.input_file import inputs_json, parse_inputs
from spirv_execution.interface.inputs import Value, Values
from spirv_execution.interface.planning import plan_for
from spirv_execution.interface.shapes import Scalar, Shape, leaves
from spirv_reducer.case.variant import Candidate


def refitted(module: bytes, result: Candidate) -> bytes:
    """The result's inputs, for a module with other integers or with a buffer for push constants."""
    if not result.inputs:
        return b""
    feed = Feed({}, inputs := parse_inputs(result.inputs))
    before, now = (plan_for(each, feed).interface for each in (result.module, module))
    earlier = {(each.set, each.binding) for each in before.bindings}
    buffers, pushed = dict(inputs.buffers), inputs.push_constants
    for binding in (each for each in now.bindings if each.block):
        if (binding.set, binding.binding) not in earlier and pushed and not now.push_constants:
            buffers[binding.set, binding.binding, 0], pushed = pushed, ()
        for element, shape in enumerate(feed.shapes(binding)):
            if shape and (slot := (binding.set, binding.binding, element)) in buffers:
                buffers[slot] = _fitted(buffers[slot], shape)
    pushed = _fitted(pushed, now.push_constants) if now.push_constants else pushed
    fitted = attrs.evolve(inputs, buffers=buffers, push_constants=pushed)
    return result.inputs if fitted == inputs else inputs_json(fitted)


def _fitted(values: Values, shape: Shape) -> Values:
    return tuple(_wrapped(v, leaf.scalar) for v, leaf in zip(values, leaves(shape), strict=False))


def _wrapped(value: Value, scalar: Scalar) -> Value:
    """An integer that does not fit its scalar would be passed over."""
    if not isinstance(value, int) or scalar.is_float:
        return value
    count = 1 << 8 * scalar.size
    least = -count // 2 if scalar.code.islower() else 0
    return (value - least) % count + least
