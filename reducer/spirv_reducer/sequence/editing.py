"""Edits of the best sequence so far, turned into candidates."""

from collections.abc import Collection, Mapping

import attrs

from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.sequence.candidates import Candidates, Steps
from spirv_reducer.sequence.repair.repairer import Mender
from spirv_transformations import Transformation
from spirv_transformations.replay import ReplayError


@attrs.frozen
class Attempt:
    steps: Steps
    variant: Variant
    instructions_saved: int


class Editor:
    def __init__(
        self,
        referee: ReductionProblem,
        candidates: Candidates,
        steps: Steps,
        needed: Collection[int],
    ) -> None:
        """`steps` are the referee's best. `needed` are those that are known to matter."""
        self.steps = steps
        self.needed = needed
        self.mender = Mender(candidates.replayer, steps)
        self._referee = referee
        self._candidates = candidates

    def attempt(self, edits: Mapping[int, Transformation | None]) -> Attempt | None:
        """What comes of replacing or deleting steps, if it would be a gain."""
        try:
            steps = self.mender.mend(edits, self.needed)
            if not steps:
                return None
            variant = self._candidates.build(list(steps.values()))
        except ReplayError:
            self._referee.errors += 1
            return None
        best = self._referee.best
        all_apply = len(variant.steps or ()) == len(steps)
        saved = best.instructions - variant.instructions
        is_gain = all_apply and saved >= 0 and variant.size < best.size
        return Attempt(steps, variant, saved) if is_gain else None
