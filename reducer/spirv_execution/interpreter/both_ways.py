"""Bounds for the pixels that branch on a value which correct drivers may differ on.

One run leaves such a pixel open. Where pixels do not affect each other, a run for each choice of
ways shows all that it can be, and often that is nearly one colour.
"""

import attrs
import numpy as np

from spirv_execution.interface.plan import FRAGMENT
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import Repeat, Scalar
from spirv_execution.interpreter.choices import Choices
from spirv_execution.interpreter.execution import Definedness, Execution
from spirv_execution.interpreter.expected import Expected
from spirv_execution.interpreter.lanes import Array
from spirv_execution.interpreter.running import DEFAULT_BUDGET, interpret


def narrowed(planned: Planned, execution: Execution, budget: int = DEFAULT_BUDGET) -> Execution:
    """The outcome of a run, with bounds for more of its values if all its ways are defined.

    Such a value's nominal one is the middle of its bounds. `budget` is for all the runs together.
    """
    plan, coverage = planned.plan, execution.coverage
    is_open = coverage is not None and not coverage.is_certain
    is_isolated = plan.stage == FRAGMENT and not any(each.is_output for each in plan.resources)
    if execution.status is not Definedness.DEFINED or not (is_open and is_isolated):
        return execution
    joined: Execution | None = None
    waiting = [Choices()]
    while waiting:
        choices = waiting.pop()
        way = interpret(planned, budget=budget, choices=choices)
        budget -= way.operations
        # A way that breaks a rule may be one that no driver can take.
        if way.status is not Definedness.DEFINED or way.uses_subgroups or not choices.most_made:
            return execution
        later = range(max(choices.flipped, default=-1) + 1, choices.most_made)
        waiting += [Choices((*choices.flipped, number)) for number in later]
        joined = _joined(joined, way) if joined else way
    assert joined
    return joined


def _joined(first: Execution, second: Execution) -> Execution:
    assert first.coverage
    assert second.coverage
    ours, theirs = first.coverage.written, second.coverage.written
    outputs = [
        _either(a, b, ours[a.name] == theirs[a.name])
        for a, b in zip(first.outputs, second.outputs, strict=True)
    ]
    return attrs.evolve(first, outputs=outputs)


def _either(a: Expected, b: Expected, is_written_alike: Array) -> Expected:
    """What an output of a fragment shader holds after one of two runs. It is a flat array."""
    shape = a.output.shape
    assert isinstance(shape, Repeat)
    assert isinstance(shape.element, Scalar)
    x, y = (np.frombuffer(each.output.data, shape.element.code) for each in (a, b))
    compared, errors = a.compared & b.compared & is_written_alike, np.maximum(a.errors, b.errors)
    if shape.element.is_float:
        with np.errstate(all="ignore"):
            low = np.minimum(x - a.errors, y - b.errors)
            high = np.maximum(x + a.errors, y + b.errors)
            middle = np.where(compared & (x != y), (low + high) / 2, x).astype(x.dtype)
            errors = np.maximum(high - middle, middle - low)
    else:
        middle, compared = x, compared & (x == y)
    compared &= np.isfinite(errors)
    output = attrs.evolve(a.output, data=middle.tobytes())
    return Expected(output, np.where(compared, errors, 0), compared)
