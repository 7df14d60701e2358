"""Running a start on several sets of inputs, with one process for each driver."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_reducer.case.variant import Candidate
from spirv_reducer.process.trial import Trial
from spirv_reducer.references.interpreter import for_device
from spirv_reducer.references.references import References
from spirv_reducer.references.tool_output import interpret_like, output_budget, plan_like


@contextmanager
def running_ahead(
    sets: Sequence[References], trial: Trial, tool_output: bytes | None
) -> Iterator[None]:
    """Within it, the drivers already have the results that diagnosing these will ask for."""
    executors = [each for own in sets[:1] for each in (own.executor, own.second) if each]
    plans: list[Planned] = []
    for references in sets if executors else ():
        with suppress(UnsupportedError):
            plans += _plans(references, tool_output)
    with ExitStack() as stack:
        for executor in executors:
            stack.enter_context(executor.running_ahead(trial, plans))
        yield


def _plans(references: References, tool_output: bytes | None) -> Iterator[Planned]:
    interpreter, start = references.interpreter, Candidate(references.start)
    yield (given := interpreter.safe_plan(start))
    if tool_output:
        planned, budget = plan_like(tool_output, given), references.options.budget
        budget = output_budget(interpreter.start, budget)
        actual = interpret_like(planned, interpreter.start, interpreter.conditions, budget)
        yield for_device(planned, actual, interpreter.runs_unverified)
    elif references.original and not (references.second or references.seen_of_original):
        yield interpreter.safe_plan(Candidate(references.original))
