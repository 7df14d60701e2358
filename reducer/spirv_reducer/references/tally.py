"""How much evidence a run without a difference is. Importing this loads NumPy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spirv_execution.interface.outputs import Output
from spirv_execution.interface.places import places
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter import Conditions, Execution, Expected
from spirv_execution.interpreter.lanes import Array
from spirv_execution.interpreter.tracing.uncompared import why_open, why_unwritten
from spirv_reducer.references.differences import Actual
from spirv_reducer.references.interpreter import execution_of
from spirv_reducer.wording import counted


class Tally(NamedTuple):
    written: int
    """How many output values the shader wrote."""
    compared: int
    """How many of those were compared."""
    code_share: float | None
    """The share of the instructions that ran, if that is known."""
    opened: int = 0
    """How many values have one right answer in a tool's input, and none in its output."""
    runs: int = 1
    """On how many sets of inputs."""

    def __str__(self) -> str:
        text = f"{counted(self.compared, 'value')} of the {self.written:,} that the shader wrote"
        text += f" on {self.runs} sets of inputs" * (self.runs > 1)
        if self.code_share is None:
            return text
        return f"{text}; {int(100 * self.code_share)}% of its code ran"


def tally_of(expected: Execution, actual: Actual | None = None) -> Tally:
    """The tally of comparing a defined run with another, or with any that shows all outputs."""
    assert expected.coverage
    others = expected.outputs if actual is None else actual
    found: dict[str, Output | Expected] = {
        each.name: each for each in (others.outputs if isinstance(others, Execution) else others)
    }
    written = compared = opened = 0
    for each in expected.outputs:
        is_written = expected.coverage.written[each.name]
        is_held, is_known = _held_in(found.get(each.name), each.output)
        written += int(is_written.sum())
        compared += int((is_written & each.compared & is_known).sum())
        if isinstance(actual, Execution):
            opened += int(((is_written | is_held) & each.compared & ~is_known).sum())
    return Tally(written, compared, expected.coverage.share, opened)


def summed(tallies: list[Tally], least_share: float) -> Tally:
    """The tally of runs on several sets of inputs, which are known to run this share of code."""
    share = max(least_share, *(each.code_share or 0 for each in tallies))
    written, compared = (
        sum(each.written for each in tallies),
        sum(each.compared for each in tallies),
    )
    return Tally(written, compared, share, runs=len(tallies))


def tally_between(planned: Planned, execution: Execution, *runs: list[Output]) -> Tally:
    """The tally of comparing runs on drivers, of a module that need not be defined."""
    shown = set.intersection(*({each.name for each in outputs} for outputs in runs))
    coverage = execution.coverage
    written = coverage.written if coverage else dict(_changed(planned, runs[0]))
    counts = {each.name: int(written[each.name].sum()) for each in runs[0] if each.name in written}
    compared = sum(count for name, count in counts.items() if name in shown)
    return Tally(sum(counts.values()), compared, coverage.share if coverage else None)


def why_none_compared(execution: Execution, conditions: Conditions) -> str:
    """The cause, with the first instruction to blame. It may interpret the module again."""
    if (coverage := execution.coverage) is None:
        return "the shader changed no output"
    if not any(coverage.written[name].any() for name in _output_names(execution)):
        return why_unwritten(coverage)
    if not execution.outputs or tally_of(execution).compared:
        return "the device cannot show the outputs that the shader wrote"
    traced = execution_of(coverage.planned, conditions, execution.operations, trace=True)
    assert traced.trace
    return why_open(coverage, traced.trace)


def _output_names(execution: Execution) -> set[str]:
    assert execution.coverage
    return execution.coverage.written.keys() - {each.name for each in execution.coverage.built_ins}


def _held_in(other: Output | Expected | None, like: Output) -> tuple[Array, Array]:
    """For each scalar of `like`: whether the other run has it, and has it to compare."""
    is_held, is_known = np.zeros((2, len(like.data)), np.bool_)
    if isinstance(other, Expected) and len(other.output.data) == len(like.data):
        theirs = places(other.output.shape)[0]
        is_held[theirs], is_known[theirs] = True, other.compared
    elif isinstance(other, Output) and len(other.data) == len(like.data):
        is_held[:] = is_known[:] = True
    offsets = places(like.shape)[0]
    return is_held[offsets], is_known[offsets]


def _changed(planned: Planned, outputs: list[Output]) -> Iterator[tuple[str, Array]]:
    """For each output, the scalars that no longer hold what they were given."""
    plan = planned.plan
    given = {r.name(n): data for r in plan.resources for n, data in enumerate(r.contents)}
    given |= {name: image.background for name, image in plan.attachments.items()}
    for output in outputs:
        before = np.resize(np.frombuffer(given.get(output.name, b"\0"), np.uint8), len(output.data))
        offsets = places(output.shape)[0]
        starts = np.sort(offsets)
        changes = np.logical_or.reduceat(before != np.frombuffer(output.data, np.uint8), starts)
        yield output.name, changes[np.searchsorted(starts, offsets)]
