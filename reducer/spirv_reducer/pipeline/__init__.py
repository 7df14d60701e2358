"""Reducing a whole pipeline: its optional stages and its state, and all its modules together."""

from collections.abc import Collection

from spirv_execution.pipelines.pipeline import pipeline_of
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.interface import InterfaceRule
from spirv_reducer.module.schedule import run_crash_schedule
from spirv_reducer.pipeline.candidates import Candidates
from spirv_reducer.pipeline.stages import StagesEditor
from spirv_reducer.pipeline.state import StateEditor
from spirv_reducer.search.batches import BatchSearch


def reduce_pipeline(
    problem: ReductionProblem,
    skip: Collection[str] = (),
    keep_valid: bool = True,
    keeps_interface: bool = False,
) -> None:
    """With `keeps_interface`, the stages and the state stay too."""
    candidates = Candidates(problem)
    rule = InterfaceRule.SAME if keeps_interface else InterfaceRule.FITS
    search = BatchSearch(problem, StateEditor(candidates, skip))

    def reduce_state() -> None:
        while not keeps_interface and search.run():
            pass

    reduce_state()
    count = None
    # A stage can go once the next no longer reads it, and the one before then has less to write.
    while count != (count := len(pipeline_of(problem.best.binary).stages)):
        run_crash_schedule(problem, StagesEditor(candidates, rule), skip, keep_valid)
        reduce_state()
