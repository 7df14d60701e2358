"""Making variants of pipelines whose parts still fit together."""

from spirv_execution.pipelines.pipeline import Pipeline, pipeline_of
from spirv_execution.pipelines.rules import complaints_about
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem


class Candidates:
    def __init__(self, problem: ReductionProblem) -> None:
        self.problem = problem
        self._allowed = {each.text for each in complaints_about(self.best.root)}

    @property
    def best(self) -> Pipeline:
        return pipeline_of(self.problem.best.binary)

    def variant(self, pipeline: Pipeline, may_escape: bool) -> Variant | None:
        """None if it breaks a rule that the start keeps, or is no gain and may not escape."""
        best, variant = self.problem.best, Variant(pipeline.to_bytes())
        if variant.binary == best.binary:
            return None
        if any(each.text not in self._allowed for each in complaints_about(pipeline.root)):
            return None
        if variant.size < best.size:
            return variant
        return Variant(variant.binary, escapes_from=best.candidate) if may_escape else None
