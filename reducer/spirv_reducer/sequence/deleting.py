"""Deleting whole steps, as a problem for the search. Items are the steps' numbers."""

from collections.abc import Iterable

from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.sequence.candidates import Candidates, Steps
from spirv_transformations.replay import ReplayError


class StepProblem:
    def __init__(self, problem: ReductionProblem, candidates: Candidates, steps: Steps) -> None:
        self.best = tuple(steps)
        self._steps = steps
        self._problem = problem
        self._candidates = candidates
        self.with_one_retry = problem.with_one_retry
        self._numbers = {id(step): number for number, step in steps.items()}

    @property
    def best_steps(self) -> Steps:
        return {number: self._steps[number] for number in self.best}

    def adopt_first(
        self, candidates: Iterable[tuple[int, ...]], ahead: Iterable[tuple[int, ...]] = ()
    ) -> int | None:
        found = self._problem.first_interesting(map(self.build, candidates), map(self.build, ahead))
        if found is None:
            return None
        position, variant = found
        self.best = self.items_of(variant)
        return position

    def doubt(self, items: tuple[int, ...], repeats: int) -> None:
        if variant := self.build(items):
            self._problem.doubt([variant] * repeats)

    def build(self, items: Iterable[int]) -> Variant | None:
        try:
            return self._candidates.build([self._steps[number] for number in items])
        except ReplayError:
            self._problem.errors += 1
            return None

    def items_of(self, variant: Variant) -> tuple[int, ...]:
        return tuple(self._numbers[id(step)] for step in variant.steps or ())
