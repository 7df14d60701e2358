"""The order in which a recording is worked on. docs/search.md explains it."""

from enum import StrEnum

from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.search.batches import BatchSearch
from spirv_reducer.search.bisection import bisect
from spirv_reducer.search.ddmin import ddmin
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.sequence.deleting import StepProblem
from spirv_reducer.sequence.editor import StepEditor
from spirv_reducer.sequence.guide import StepGuide
from spirv_reducer.sequence.polishing import polish


class Strategy(StrEnum):
    BISECT = "bisect"
    DDMIN = "ddmin"


def reduce_sequence(
    problem: ReductionProblem, candidates: Candidates, strategy: Strategy, whole_steps: bool
) -> None:
    """Make the problem's best as small as it gets. The baseline, ddmin, never edits a step."""
    recording = problem.best.steps or ()
    candidates.replayer.forbid_new_hazards(recording)
    deletions = StepProblem(problem, candidates, dict(enumerate(recording)))
    problem.begin(strategy.value)
    if strategy is Strategy.DDMIN:
        ddmin(deletions)
        return
    needed = bisect(deletions, StepGuide(candidates.replayer, recording))
    if whole_steps:
        problem.begin("polish")
        polish(deletions)
    else:
        _edit_steps(StepEditor(problem, candidates, deletions.best_steps, needed))


def _edit_steps(editor: StepEditor) -> None:
    if any(step.carries_instructions for step in editor.steps.values()):
        from spirv_reducer.sequence.bodies import shrink_bodies  # few results need its passes

        editor.problem.begin("bodies")
        shrink_bodies(editor)
    search = BatchSearch(editor.problem, editor, "simplify")
    while True:
        while search.run():
            pass
        editor.problem.begin("polish")
        polish(deletions := StepProblem(editor.problem, editor.candidates, editor.steps))
        if len(deletions.best) == len(editor.steps):
            return
        editor.restart(deletions.best_steps)
