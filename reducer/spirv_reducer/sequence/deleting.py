"""Deleting whole steps, as a problem for the search. Items are indices into a list of steps."""

from collections.abc import Iterable

from spirv_reducer.referee import Referee
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.variant import Variant
from spirv_transformations.replay import ReplayError


class StepProblem:
    def __init__(self, referee: Referee, candidates: Candidates, start: Variant) -> None:
        self.steps = start.steps or ()
        self.best = tuple(range(len(self.steps)))
        self.variant = start
        self._referee = referee
        self._candidates = candidates
        self._indices = {id(step): index for index, step in enumerate(self.steps)}

    def adopt_first(self, candidates: Iterable[tuple[int, ...]]) -> int | None:
        found = self._referee.first_interesting(map(self.build, candidates))
        if found is None:
            return None
        position, self.variant = found
        self.best = self.items_of(self.variant)
        return position

    def build(self, items: Iterable[int]) -> Variant | None:
        try:
            return self._candidates.build([self.steps[index] for index in items])
        except ReplayError:
            self._referee.errors += 1
            return None

    def items_of(self, variant: Variant) -> tuple[int, ...]:
        return tuple(self._indices[id(step)] for step in variant.steps or ())
