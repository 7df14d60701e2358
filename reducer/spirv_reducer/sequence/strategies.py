"""The order in which a recording is worked on. docs/internals/search.md explains it."""

from collections.abc import Collection
from enum import StrEnum

import attrs

from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.search import guesses
from spirv_reducer.search.batches import BatchSearch
from spirv_reducer.search.bisection import bisect
from spirv_reducer.search.ddmin import ddmin, delete_large_chunks
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.sequence.deleting import StepProblem
from spirv_reducer.sequence.editor import StepEditor
from spirv_reducer.sequence.guide import StepGuide
from spirv_reducer.sequence.polishing import first_deletions, polish


class Strategy(StrEnum):
    BISECT = "bisect"
    DDMIN = "ddmin"


def reduce_sequence(
    problem: ReductionProblem,
    candidates: Candidates,
    strategy: Strategy,
    whole_steps: bool,
    likely_kinds: Collection[str] = (),
) -> None:
    """Make the problem's best as small as it gets. The baseline, ddmin, never edits a step."""
    start = problem.best
    candidates.replayer.forbid_new_hazards(start.steps or ())
    if strategy is Strategy.DDMIN:
        problem.begin(strategy.value)
        ddmin(_deletions(problem, candidates))
        return
    search = _Search(problem, candidates, whole_steps, likely_kinds)
    needed = search.by_bisection()
    if search.is_trapped():
        search.by_chunks()
    if search.is_trapped() and needed:
        search.without(start, max(needed))
    if search.is_trapped():
        attrs.evolve(search, problem=problem.attempt_from(start)).by_chunks()


@attrs.frozen
class _Search:
    """Ways to reduce the problem's best. Each ends where no step can go."""

    problem: ReductionProblem
    candidates: Candidates
    whole_steps: bool
    likely_kinds: Collection[str]

    def is_trapped(self) -> bool:
        """Whether many steps are left, which may only have been lucky for an erratic bug."""
        if len(self.problem.best.steps or ()) <= guesses.MANY_STEPS:
            return False
        self.problem.look_for_a_miss()
        return self.problem.is_erratic

    def by_bisection(self) -> set[int]:
        """Returns the steps that were found needed, by their indices at the start."""
        self.problem.begin("bisect")
        deletions = _deletions(self.problem, self.candidates)
        steps = self.problem.best.steps or ()
        guide = StepGuide(self.candidates.replayer, steps, self.problem.mentions, self.likely_kinds)
        needed = bisect(deletions, guide)
        if needed is None:
            self.problem.look_for_a_miss()
            self.by_chunks()
        else:
            self._finish(deletions, needed)
        return needed or set()

    def by_chunks(self) -> None:
        self.problem.begin("chunks")
        delete_large_chunks(deletions := _deletions(self.problem, self.candidates))
        self._finish(deletions, set())

    def without(self, start: Variant, needed: int) -> None:
        """Search anew if the start has another trigger, which does not need this step."""
        attempt = self.problem.attempt_from(start)
        attempt.begin("bisect")
        deletions = _deletions(attempt, self.candidates)
        if deletions.adopt_first([tuple(n for n in deletions.best if n != needed)]) is not None:
            attrs.evolve(self, problem=attempt).by_bisection()

    def _finish(self, deletions: StepProblem, needed: set[int]) -> None:
        if self.whole_steps:
            self.problem.begin("polish")
            polish(deletions)
        else:
            _try_without_last(deletions, needed)
            _edit_steps(StepEditor(self.problem, self.candidates, deletions.best_steps, needed))


def _deletions(problem: ReductionProblem, candidates: Candidates) -> StepProblem:
    return StepProblem(problem, candidates, dict(enumerate(problem.best.steps or ())))


def _try_without_last(deletions: StepProblem, needed: set[int]) -> None:
    """Tries to delete the last needed step, since one that supports it may be a trigger too."""
    supports = (step for number, step in deletions.best_steps.items() if number not in needed)
    if len(needed) > 1 and not all(step.supporting for step in supports):
        deletions.adopt_first([tuple(number for number in deletions.best if number != max(needed))])


def _edit_steps(editor: StepEditor) -> None:
    if any(step.carries_instructions for step in editor.steps.values()):
        from spirv_reducer.sequence.bodies import shrink_bodies  # few results need its passes

        editor.problem.begin("bodies")
        shrink_bodies(editor)
    problem, search = editor.problem, BatchSearch(editor.problem, editor, "simplify")

    def deletions() -> StepProblem:
        return StepProblem(problem, editor.candidates, editor.steps)

    while True:
        problem.next_pass = lambda: first_deletions(deletions())
        while search.run():
            pass
        problem.next_pass = tuple
        problem.begin("polish")
        polish(polished := deletions(), until_gain=True)
        if len(polished.best) == len(editor.steps):
            return
        editor.restart(polished.best_steps)
