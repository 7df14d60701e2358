"""Deletes or simplifies steps, and repairs those that depended on them."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from weakref import WeakKeyDictionary

import attrs

from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.search import guesses
from spirv_reducer.sequence.candidates import Candidates, Steps
from spirv_reducer.sequence.repair.repairer import StepRepairer
from spirv_transformations import Transformation
from spirv_transformations.replay import ReplayError

_EVEN_ODDS = 0.5


@attrs.frozen
class StepEdit:
    number: int
    form: int
    """Which of the step's simpler forms replaces it, counting from 1. 0 deletes the step."""
    risk: float = attrs.field(default=0.0, eq=False)


class StepEditor:
    def __init__(
        self, problem: ReductionProblem, candidates: Candidates, steps: Steps, needed: set[int]
    ) -> None:
        """Starts from the `steps` of the problem's best, of which the `needed` ones matter."""
        self.problem = problem
        self.candidates = candidates
        self._needed = needed
        self._steps_of = WeakKeyDictionary[Variant, Steps]()
        self.restart(steps)

    def restart(self, steps: Steps | None = None) -> None:
        """Go on from the problem's best. Give its steps, unless this editor built it."""
        self.steps = self._steps_of.setdefault(self.problem.best, steps or {})
        self._repairer = StepRepairer(self.candidates.replayer, self.steps)
        self._probability = cache(self._guess_probability)

    def edited(self, forms: Mapping[int, Transformation | None]) -> Variant | None:
        """The variant after replacing or deleting steps, if that is a gain."""
        try:
            steps = self._repairer.repair(forms, self._needed)
            if not steps:
                return None
            variant, best = self.candidates.build(list(steps.values())), self.problem.best
        except ReplayError:
            self.problem.errors += 1
            return None
        self._steps_of[variant] = steps
        is_gain = variant.instructions <= best.instructions and variant.size < best.size
        return variant if is_gain and len(variant.steps or ()) == len(steps) else None

    def edits(self, refused: Collection[StepEdit]) -> dict[str, list[StepEdit]]:
        """Lists the edits, with deletions grouped by kind, since those tend to fare alike."""
        groups = defaultdict(list)
        for edit in self._possible_edits():
            if edit not in refused and (probability := self._probability(edit)):
                group = "" if edit.form else self.steps[edit.number].kind
                groups[group].append(attrs.evolve(edit, risk=-math.log(probability)))
        return {name: sorted(edits, key=lambda e: e.risk) for name, edits in groups.items()}

    def build(self, edits: Sequence[StepEdit], refused: Collection[StepEdit]) -> Variant | None:
        sites = self._repairer.sites
        forms = {e.number: (None, *sites[e.number].simpler_forms)[e.form] for e in edits}
        return self.edited(forms) if len(forms) == len(edits) else None

    def adopt(self, edits: Sequence[StepEdit], refused: Collection[StepEdit]) -> list[StepEdit]:
        self.restart()
        return list(refused)

    def applies(self, edit: StepEdit) -> bool:
        return edit in self._possible_edits()

    def _possible_edits(self) -> Iterator[StepEdit]:
        for number, step in reversed(self.steps.items()):
            forms = (None, *self._repairer.sites[number].simpler_forms)
            yield from (StepEdit(number, n) for n, form in enumerate(forms) if form != step)

    def _guess_probability(self, edit: StepEdit) -> float:
        """Guesses how likely the bug is to survive an edit. It is 0 for one not worth a check."""
        if not (variant := self.build([edit], ())):
            return 0.0
        before, after = self.steps, self._steps_of[variant]
        if not edit.form and edit.number not in self._needed:
            lost = before.keys() - after.keys() - self._repairer.declarations
            return guesses.SUPPORT_CAN_GO ** max(1, len(lost))
        # With nothing to repair it is a plain deletion, which the polish will try.
        changes_a_step = any(step is not before[number] for number, step in after.items())
        return _EVEN_ODDS if changes_a_step else 0.0
