"""The values in which a run departs from what is expected. Importing this loads NumPy."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import attrs
import numpy as np

from spirv_execution.interface.comparison import CHANNEL_TOLERANCE, GROSS
from spirv_execution.interface.outputs import Output, compare, largest_error
from spirv_execution.interface.places import places
from spirv_execution.interface.plan import WRONG_IMAGE, WRONG_RESULT
from spirv_execution.interpreter import Execution, Expected
from spirv_execution.interpreter.expected import exactly as exactly
from spirv_execution.interpreter.lanes import Array
from spirv_reducer.references.wrong_output import MOST_VALUES, WrongOutput

_FLOAT_CODES = (b"e", b"f", b"d")
# A float is far outside its bounds if it is off by more than both of these.
_FAR_TIMES_ERROR = 8
_FAR_SHARE_OF_SIZE = 0.02

Actual = Iterable[Output] | Execution


@attrs.frozen
class Difference:
    outputs: list[WrongOutput]
    text: str
    """A line for each wrong output."""
    error: float
    """How wrong the worst value is, above 0 and at most 1.

    A float's error is relative to the two values and to what was summed. A wrong integer's is 1.
    """
    numbers: dict[str, Array] = attrs.field(eq=False, repr=False)
    """For each output, the indices of all its wrong values."""
    is_far: bool = False
    """Whether some value is far outside its bounds."""
    is_slight: bool = False
    """Whether only floats are wrong, and by a few times their allowed error at most."""

    def shares_a_value_with(self, other: "Difference") -> bool:
        names = self.numbers.keys() & other.numbers.keys()
        return any(np.isin(self.numbers[name], other.numbers[name]).any() for name in names)

    @property
    def signature(self) -> str:
        return WRONG_IMAGE if any(each.expected.size for each in self.outputs) else WRONG_RESULT


class _Departure(NamedTuple):
    """How one output departs from what is expected, scalar by scalar."""

    expected: Expected
    actual: Expected
    is_wrong: Array
    is_far: Array
    """Far outside the bounds, which an infinity or a NaN in place of a number is too."""
    is_slight: Array
    errors: Array


def difference_from(
    expected: Execution, actual: Actual, tolerance: float | None = None
) -> Difference | None:
    """Returns what no correct run could give, and is not within `tolerance` either.

    If some values are far outside their bounds, those that are barely outside are left out. Where
    `actual` is an `Execution`, a value that it does not compare counts only if it is far outside.
    """
    found = _by_name(actual)
    pairs = ((a, a.aligned(found[a.name])) for a in expected.outputs if a.name in found)
    departures = [
        _departure(a, b, tolerance or 0) for a, b in pairs if b and b.output.data != a.output.data
    ]
    is_any_far = any(each.is_far.any() for each in departures)
    outputs, lines, error = [], [], 0.0
    for each in departures:
        listed = each.is_far if is_any_far else each.is_wrong
        if wrong := list(islice(each.expected.describe(listed, each.actual), MOST_VALUES)):
            values = [(value.number, value.expected, value.actual) for value in wrong]
            outputs.append(WrongOutput(each.expected.output, _output(found[wrong[0].name]), values))
            number, right, given = values[0]
            lines.append(f"{wrong[0].name}: value {number} is {given}, not {right}")
            error = max(error, float(each.errors[listed].max()))
    if not outputs:
        return None
    return Difference(
        outputs,
        "\n".join(lines),
        error,
        {each.expected.name: np.flatnonzero(each.is_wrong) for each in departures},
        is_any_far,
        all(each.is_slight[each.is_wrong].all() for each in departures),
    )


def difference_between(expected: list[Output], actual: list[Output]) -> Difference | None:
    """Where two runs on drivers disagree by more than the tolerance of their outputs."""
    contents = {each.name: each.data for each in expected}
    signature, text = compare(actual, contents)
    if signature is None:
        return None
    differing = [e for e in actual if e.name in contents and e.difference_from(contents[e.name])]
    outputs = [WrongOutput.between(attrs.evolve(e, data=contents[e.name]), e) for e in differing]
    numbers = {
        each.name: np.array([value.number for value in each.differing_values(contents[each.name])])
        for each in differing
    }
    return Difference(outputs, text, largest_error(actual, contents), numbers)


def allowed_errors(expected: Expected, tolerance: float) -> tuple[Array, Array]:
    """For each scalar, the error beyond which it is wrong, and that beyond which it is far off."""
    is_float = _is_float(expected)
    with np.errstate(all="ignore"):
        tolerated = is_float * tolerance * np.maximum(1, expected.sizes())
        allowed = np.maximum(expected.errors, tolerated)
        far = np.maximum(_FAR_TIMES_ERROR * expected.errors, _FAR_SHARE_OF_SIZE * _summed(expected))
    far = np.where(is_float, np.maximum(far, allowed), allowed)
    return allowed, far + CHANNEL_TOLERANCE * bool(expected.output.rounded_fields)


def _is_float(expected: Expected) -> Array:
    return np.isin(places(expected.output.shape)[1], _FLOAT_CODES)


def _summed(expected: Expected) -> Array:
    return np.asarray(np.maximum(expected.sizes(), np.nan_to_num(expected.magnitudes)))


def _departure(expected: Expected, actual: Expected, tolerance: float) -> _Departure:
    distances, (allowed, far) = expected.distances(actual), allowed_errors(expected, tolerance)
    with np.errstate(all="ignore"):
        relative = distances / np.maximum(_summed(expected), actual.sizes())
    errors = np.where(_is_float(expected), relative, GROSS)
    if bits := expected.output.rounded_fields:
        errors = distances / (2 ** bits[0] - 1)
    is_far = expected.compared & (distances > far)
    is_wrong = is_far | attrs.evolve(expected, errors=allowed).outside(actual, distances)
    is_slight = ~is_far & (distances <= _FAR_TIMES_ERROR * expected.errors)
    errors = np.clip(errors, np.finfo(np.float64).tiny, GROSS)
    return _Departure(expected, actual, is_wrong, is_far, is_slight, errors)


def _by_name(run: Actual) -> dict[str, Output | Expected]:
    outputs: Iterable[Output | Expected] = run.outputs if isinstance(run, Execution) else run
    return {each.name: each for each in outputs}


def _output(either: Output | Expected) -> Output:
    return either if isinstance(either, Output) else either.output
