"""The values that a program expects, within bounds that no correct driver leaves.

A program runs a module once, so it cannot try NoContraction when a float is only a little off.
Where floats may be rearranged, its bounds are therefore those beyond which shrink blames at once.
"""

import attrs
import numpy as np

from spirv_execution.interface.contraction import without_contraction
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter import Conditions, Definedness, Execution, Expected
from spirv_reducer.references.differences import allowed_errors


def bounds_of(
    planned: Planned, execution: Execution, conditions: Conditions, tolerance: float | None
) -> list[Expected]:
    """Each has the `errors` that the program allows. Raises `UnsupportedError`."""
    if execution.status is not Definedness.DEFINED:
        raise UnsupportedError(f"its right outputs are not known: {execution.reason}")
    if not may_be_rearranged(planned):
        return [_widened(each, tolerance or 0, is_far=False) for each in execution.outputs]
    lenient = conditions.interpret(planned, is_lenient=True)
    if lenient.status is not Definedness.DEFINED:
        return []
    others = {each.name: _widened(each, 0, is_far=True) for each in lenient.outputs}
    found = []
    for each in (_widened(own, tolerance or 0, is_far=True) for own in execution.outputs):
        other = others[each.name]
        errors = np.maximum(each.errors, other.errors + each.distances(other))
        compared = each.compared & other.compared & np.isfinite(errors)
        signed_zeros = np.logical_and(each.signed_zeros, other.signed_zeros)
        found.append(Expected(each.output, errors, compared, signed_zeros=signed_zeros))
    return found


def may_be_rearranged(planned: Planned) -> bool:
    return any(without_contraction(each.code) != each.code for each in planned.plan.stages)


def _widened(expected: Expected, tolerance: float, is_far: bool) -> Expected:
    """With the errors that `difference_from` allows, or with those beyond which it `is_far`."""
    errors = allowed_errors(expected, tolerance)[is_far]
    return attrs.evolve(expected, errors=errors, compared=expected.compared & np.isfinite(errors))
