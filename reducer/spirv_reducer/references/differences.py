"""The values in which a run departs from what is expected. Importing this loads NumPy."""

from collections.abc import Iterable
from itertools import islice

import attrs
import numpy as np

from spirv_execution.interface.comparison import CHANNEL_TOLERANCE, GROSS, HALF_TOLERANCE
from spirv_execution.interface.outputs import Output, compare, largest_error
from spirv_execution.interface.plan import WRONG_IMAGE, WRONG_RESULT
from spirv_execution.interface.shapes import scalar_count
from spirv_execution.interpreter import Execution, Expected
from spirv_execution.interpreter.expected import places
from spirv_reducer.references.wrong_output import MOST_VALUES, WrongOutput

_FLOAT_CODES = (b"e", b"f", b"d")

Actual = Iterable[Output] | Execution


@attrs.frozen
class Difference:
    outputs: list[WrongOutput]
    text: str
    """A line for each wrong output."""
    error: float
    """How wrong the worst value is, up to 1. It is 0 for what may be mere imprecision."""

    @property
    def signature(self) -> str:
        return WRONG_IMAGE if any(each.expected.size for each in self.outputs) else WRONG_RESULT


def difference_from(
    expected: Execution, actual: Actual, tolerance: float | None = None
) -> Difference | None:
    """What no correct run could give, and is not within `tolerance` either.

    If some values are far outside their bounds, those that are barely outside are left out.
    """
    found = _by_name(actual)
    pairs = [(each, found[each.name]) for each in expected.outputs if each.name in found]
    tolerated = [(_widened(a, tolerance, 0) if tolerance else a, b) for a, b in pairs]
    if (slight := _difference(tolerated, 0)) is None:
        return None
    far = max(HALF_TOLERANCE, tolerance or 0)
    return (
        _difference([(_widened(a, far, CHANNEL_TOLERANCE), b) for a, b in pairs], GROSS) or slight
    )


def difference_between(expected: list[Output], actual: list[Output]) -> Difference | None:
    """Where two runs on drivers disagree by more than the tolerance of their outputs."""
    contents = {each.name: each.data for each in expected}
    signature, text = compare(actual, contents)
    if signature is None:
        return None
    outputs = [
        WrongOutput.between(attrs.evolve(each, data=contents[each.name]), each)
        for each in actual
        if each.name in contents and each.difference_from(contents[each.name])
    ]
    return Difference(outputs, text, largest_error(actual, contents))


def exactly(output: Output) -> Expected:
    """An expectation of these very values."""
    count = scalar_count(output.shape)
    return Expected(output, np.zeros(count), np.ones(count, np.bool_))


def _difference(pairs: list[tuple[Expected, Output | Expected]], error: float) -> Difference | None:
    outputs, lines = [], []
    for expected, actual in pairs:
        if wrong := list(islice(expected.mismatches(actual), MOST_VALUES)):
            values = [(each.number, each.expected, each.actual) for each in wrong]
            outputs.append(WrongOutput(expected.output, _output(actual), values))
            number, right, found = values[0]
            lines.append(f"{expected.name}: value {number} is {found}, not {right}")
    return Difference(outputs, "\n".join(lines), error) if outputs else None


def _widened(expected: Expected, tolerance: float, channel_steps: int) -> Expected:
    """With bounds that allow a float this relative error, and a picture's channel these steps."""
    if expected.output.size:
        return attrs.evolve(expected, errors=expected.errors + channel_steps)
    is_float = np.isin(places(expected.output.shape)[1], _FLOAT_CODES)
    sizes = np.abs(np.nan_to_num(np.array(expected.values(), np.float64), posinf=0, neginf=0))
    allowed = np.where(is_float, tolerance * np.maximum(1, sizes), 0)
    return attrs.evolve(expected, errors=np.maximum(expected.errors, allowed))


def _by_name(run: Actual) -> dict[str, Output | Expected]:
    outputs: Iterable[Output | Expected] = run.outputs if isinstance(run, Execution) else run
    return {each.name: each for each in outputs}


def _output(either: Output | Expected) -> Output:
    return either if isinstance(either, Output) else either.output
