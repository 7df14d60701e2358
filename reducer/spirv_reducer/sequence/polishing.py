"""Deleting single steps, each with those that rest on it, until none can go."""

from collections.abc import Iterator

from spirv_reducer.referee import Referee
from spirv_reducer.sequence.candidates import Candidates, Steps
from spirv_reducer.sequence.deleting import StepProblem


def polish(referee: Referee, candidates: Candidates, steps: Steps) -> Steps:
    """`steps` are the referee's best.

    No check is spent on a deletion that takes along a step whose own deletion was refused.
    """
    problem = StepProblem(referee, candidates, steps)
    resume = None
    while True:
        best, tried = problem.best, []

        def deletions() -> Iterator[tuple[int, ...]]:
            refused: set[int] = set()
            order = sorted(best, key=lambda number: (resume is not None and number > resume, -number))
            for number in order:
                variant = problem.build(other for other in best if other != number)
                if variant and variant.size < referee.best.size:
                    left = problem.items_of(variant)
                    if refused.issubset(left):
                        tried.append(number)
                        yield left
                    refused.add(number)

        adopted = problem.adopt_first(deletions())
        if adopted is None:
            return problem.best_steps
        resume = tried[adopted]
