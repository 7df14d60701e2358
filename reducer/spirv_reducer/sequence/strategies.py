"""The order in which a recording is worked on."""

from enum import StrEnum

from spirv_reducer.referee import Referee
from spirv_reducer.search.bisection import bisect
from spirv_reducer.search.ddmin import ddmin
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.sequence.deleting import StepProblem
from spirv_reducer.sequence.guide import StepGuide
from spirv_reducer.sequence.polishing import polish
from spirv_reducer.sequence.simplifying import Simplifier


class Strategy(StrEnum):
    BISECT = "bisect"
    DDMIN = "ddmin"


def reduce_sequence(
    referee: Referee, candidates: Candidates, strategy: Strategy, whole_steps: bool
) -> None:
    recording = referee.best.steps or ()
    problem = StepProblem(referee, candidates, dict(enumerate(recording)))
    referee.begin(strategy.value)
    if strategy is Strategy.DDMIN:
        ddmin(problem)
        return
    needed = bisect(problem, StepGuide(candidates.replayer, recording))
    steps, simplifier = problem.best_steps, Simplifier(referee, candidates)
    if not whole_steps and any(step.kind == "add_function" for step in steps.values()):
        from spirv_reducer.sequence.bodies import shrink_bodies

        referee.begin("bodies")
        steps = shrink_bodies(referee, candidates, steps, needed)
    while True:
        if not whole_steps:
            referee.begin("simplify")
            steps = simplifier.simplify(steps, needed)
        referee.begin("polish")
        polished = polish(referee, candidates, steps)
        if whole_steps or polished == steps:
            return
        steps = polished
