"""Makes edits, then runs the module, repairs it, and deletes what has lost its purpose."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from spirv_execution.interface.input_file import inputs_json
from spirv_ir import Instruction, Module, Op, to_binary
from spirv_ir.analysis.declarations import calls_to
from spirv_reducer.case.measures import has_endless_loop
from spirv_reducer.case.variant import Candidate, Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.defined.draft import Analysis, DefinedDraft
from spirv_reducer.module.defined.loading import load_from_inputs
from spirv_reducer.module.defined.mentioned import mentioned_code
from spirv_reducer.module.defined.repairs import (
    initialise_new_reads,
    keep_input_values,
    keep_local_size,
)
from spirv_reducer.module.defined.run import NoTraceError, TracedRun
from spirv_reducer.module.defined.slices import ModuleSlice
from spirv_reducer.module.defined.suspects import suspects
from spirv_reducer.module.edit import Edit
from spirv_reducer.module.editor import ModuleEditor
from spirv_reducer.module.interface import InterfaceRule
from spirv_reducer.module.passes.code import deletion
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.repair import repair
from spirv_reducer.search.batches import Unbuildable

if TYPE_CHECKING:
    from spirv_reducer.references.interpreter import Interpreter

LARGE_MODULE = 2000
"""With more instructions, each run is dear, and slicing is likely to leave few."""

_MOST_ROUNDS = 10
_WORTH_ANOTHER_RUN = 8  # A large module is sliced again only to lose one part in so many.
_MANY_EDITS = 8  # Among fewer, bisection soon finds the very one that cannot be built.


class DefinedEditor(ModuleEditor):
    """Builds only candidates that are defined on their inputs."""

    analysis: Analysis

    def __init__(
        self,
        problem: ReductionProblem,
        module: Module,
        reference: "Interpreter",
        may_change_inputs: bool,
        interface: InterfaceRule = InterfaceRule.NONE,
    ) -> None:
        super().__init__(problem, module, self._variant, interface=interface)
        self._reference = reference
        self._may_change_inputs = may_change_inputs
        self._candidate: Candidate | None = None
        """That of the edits which were made last, unless it is undefined."""
        self._draft: DefinedDraft | None = None
        self._seen_right: list[Instruction] = []
        self._analyse()

    def build(
        self, edits: Sequence[Edit], refused: Collection[Edit]
    ) -> Variant | Unbuildable[Edit] | None:
        built = super().build(edits, refused)
        if built or len(edits) < _MANY_EDITS or not self._draft:
            return built
        run = self._draft.run
        if run.execution.position is None:
            return None
        broken = run.instructions[run.execution.position]
        return Unbuildable(suspects(self.current(), self.analysis.slice, broken, edits))

    def adopt(self, edits: Sequence[Edit], refused: Collection[Edit]) -> list[Edit]:
        kept = super().adopt(edits, refused)
        self._analyse()
        return kept

    def _analyse(self) -> None:
        best, module, draft = self._problem.best, self._module, self._draft
        run = self._run_of(best.candidate)
        outcome = self._problem.outcome(best)
        wrong = outcome.wrong_value if outcome else None
        roots = draft.roots if draft and not wrong else run.writers_of(wrong)
        shown = draft.shown if draft and draft.roots == roots else None
        is_known = draft and draft.slice.is_of(run, roots)
        sliced = draft.slice if draft and is_known else ModuleSlice(module, run, roots)
        passed_over = None if shown or not draft else draft.shown
        if passed_over and sliced.graph.closure([passed_over]).keys().isdisjoint(roots):
            self._seen_right.append(passed_over)
        mentioned = [] if wrong else mentioned_code(module, self._problem.mentions())
        self.analysis = Analysis(
            module, sliced, self._may_change_inputs, shown, self._seen_right, mentioned
        )
        self._was_endless = has_endless_loop(module)

    def _run_of(self, candidate: Candidate) -> TracedRun:
        """The run of the module as it is now. Often that is the latest one."""
        if self._draft and self._draft.run.is_of(self._module, candidate):
            return self._draft.run
        return TracedRun(self._reference, self._module, candidate)

    def _new_draft(self) -> Draft:
        self._draft = DefinedDraft(self.current(), self.analysis)
        return self._draft

    def _variant(self, module: Module) -> Variant | None:
        # The interpreter does not see an endless loop that never runs.
        if self._candidate is None or (has_endless_loop(module) and not self._was_endless):
            return None
        variant = Variant(to_binary(module), inputs=self._candidate.inputs)
        return None if self._reference.rejection(variant.candidate) else variant

    def _finish(self, draft: Draft) -> None:
        """Runs, repairs and slices the module, until that changes nothing more."""
        assert isinstance(draft, DefinedDraft)
        self._candidate, earlier, start = None, None, self.analysis.run.candidate
        if draft.to_load and self.analysis.has_other_layout():
            return  # The places to load from have moved.
        load_from_inputs(draft)
        least = 0
        for _ in range(_MOST_ROUNDS):
            super()._finish(draft)
            keep_local_size(draft)
            inputs = inputs_json(draft.inputs) if draft.inputs else start.inputs
            candidate = Candidate(to_binary(draft.module), inputs)
            if candidate == earlier:
                self._candidate = candidate
                return
            try:
                draft.run, earlier = self._run_of(candidate), candidate
            except NoTraceError:
                return
            if keep_input_values(draft) or initialise_new_reads(draft):
                continue
            if draft.run.execution.rule or not _delete_outside(draft, least):
                return
            size = len(draft.run.instructions)
            least = size // _WORTH_ANOTHER_RUN if size > LARGE_MODULE else 0


def _delete_outside(draft: DefinedDraft, least: int) -> bool:
    """Deletes the code that need not stay, if that is at least so many pieces.

    Returns False if no code could show a wrong result.
    """
    module, run = draft.module, draft.run
    if run.memory.is_complete and draft.analysis.run.memory.is_complete:
        draft.roots = [root for root in draft.roots if root in run.memory.written]
    else:
        draft.roots = run.output_writers()
    held = list(filter(draft.has, draft.held))
    if not draft.roots and not held:
        return False
    if not draft.slice.is_of(run, draft.roots):
        draft.slice = ModuleSlice(module, run, draft.roots)
    sliced = draft.slice
    kept = sliced.inside | sliced.graph.closure(held)
    if len(sliced.outside.keys() - kept.keys()) < least:
        return True
    for piece, owner in reversed(sliced.outside.items()):
        calls = calls_to(module, piece.result_id) if piece.opcode == Op.Function else ()
        if piece not in kept and not any(call in kept for call in calls) and draft.has(piece):
            edit = deletion(piece, owner, 0)
            edit.action(draft, piece, *edit.details)
    repair(draft)
    return True
