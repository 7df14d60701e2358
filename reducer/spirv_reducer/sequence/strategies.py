"""The order in which a recording is worked on. docs/search.md explains it."""

from enum import StrEnum

from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.search.bisection import bisect
from spirv_reducer.search.ddmin import ddmin
from spirv_reducer.sequence.candidates import Candidates, Steps
from spirv_reducer.sequence.deleting import StepProblem
from spirv_reducer.sequence.guide import StepGuide
from spirv_reducer.sequence.polishing import polish
from spirv_reducer.sequence.simplifying import Simplifier


class Strategy(StrEnum):
    BISECT = "bisect"
    DDMIN = "ddmin"


def reduce_sequence(
    referee: ReductionProblem, candidates: Candidates, strategy: Strategy, whole_steps: bool
) -> None:
    """Make the referee's best as small as it gets. The baseline, ddmin, never edits a step."""
    recording = referee.best.steps or ()
    problem = StepProblem(referee, candidates, dict(enumerate(recording)))
    referee.begin(strategy.value)
    if strategy is Strategy.DDMIN:
        ddmin(problem)
        return
    needed = bisect(problem, StepGuide(candidates.replayer, recording))
    if whole_steps:
        referee.begin("polish")
        polish(problem)
    else:
        _go_below_steps(referee, candidates, problem.best_steps, needed)


def _go_below_steps(
    referee: ReductionProblem, candidates: Candidates, steps: Steps, needed: set[int]
) -> None:
    if any(step.kind == "add_function" for step in steps.values()):
        from spirv_reducer.sequence.bodies import shrink_bodies  # few results need its passes

        referee.begin("bodies")
        steps = shrink_bodies(referee, candidates, steps, needed)
    simplifier = Simplifier(referee, candidates, needed)
    while True:
        referee.begin("simplify")
        steps = simplifier.simplify(steps)
        referee.begin("polish")
        polish(problem := StepProblem(referee, candidates, steps))
        if len(problem.best) == len(steps):
            return
        steps = problem.best_steps
