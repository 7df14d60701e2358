"""The order in which a recording is worked on."""

from enum import StrEnum

from spirv_reducer.referee import Referee
from spirv_reducer.search.bisection import bisect
from spirv_reducer.search.ddmin import ddmin
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.sequence.deleting import StepProblem
from spirv_reducer.sequence.guide import StepGuide


class Strategy(StrEnum):
    BISECT = "bisect"
    DDMIN = "ddmin"


def reduce_sequence(
    referee: Referee, candidates: Candidates, strategy: Strategy, whole_steps: bool
) -> None:
    problem = StepProblem(referee, candidates, referee.best)
    referee.begin(strategy.value)
    if strategy is Strategy.DDMIN:
        ddmin(problem)
        return
    bisect(problem, StepGuide(candidates.replayer, problem.steps))
