"""Editing the modules of all stages in one search, by the passes that reduce a module."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from spirv_execution.pipelines.objects import GRAPHICS_STAGES
from spirv_execution.pipelines.stages import reflected
from spirv_ir import from_binary, to_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.module.edit import Edit, Pass
from spirv_reducer.module.editor import ModuleEditor
from spirv_reducer.module.interface import EntryPoint, InterfaceRule, varyings_of
from spirv_reducer.pipeline.candidates import Candidates


class StageEdit(NamedTuple):
    stage: int
    edit: Edit

    @property
    def risk(self) -> float:
        return self.edit.risk

    @property
    def action(self) -> Hashable:
        return self.edit.action


class StagesEditor:
    """An output stays declared while the next stage has the input, so the two go together."""

    def __init__(self, candidates: Candidates, rule: InterfaceRule) -> None:
        self._candidates, stages = candidates, candidates.best.stages
        self._modules = [from_binary(each.code) for each in stages]
        self._entry_points = [
            EntryPoint(reflected(each).interface.entry_point.operands[0], each.entry_point)
            for each in stages
        ]
        self._editors = [
            ModuleEditor(candidates.problem, module, lambda _: None, 0, rule, entry_point)
            for module, entry_point in zip(self._modules, self._entry_points, strict=True)
        ]
        names = [each.name for each in stages]
        self._in_order = [names.index(each) for each in GRAPHICS_STAGES if each in names]
        self._keep_outputs()

    def use(self, passes: Iterable[Pass], tidying: Iterable[Pass], skip: Collection[str]) -> None:
        chosen = list(passes), list(tidying)
        for editor in self._editors:
            editor.use(*chosen, skip)

    def code_size(self) -> int:
        return sum(editor.code_size() for editor in self._editors)

    def edits(self, refused: Collection[StageEdit]) -> dict[str, list[StageEdit]]:
        groups: dict[str, list[StageEdit]] = {}
        for stage, editor in enumerate(self._editors):
            for name, edits in editor.edits(_of_stage(refused, stage)).items():
                groups.setdefault(name, []).extend(StageEdit(stage, each) for each in edits)
        return groups

    def build(self, edits: Sequence[StageEdit], refused: Collection[StageEdit]) -> Variant | None:
        best, may_escape = self._candidates.best, False
        modules = [each.code for each in best.stages]
        for stage in dict.fromkeys(each.stage for each in edits):
            editor = self._editors[stage]
            if not editor.make(_of_stage(edits, stage), _of_stage(refused, stage)):
                return None
            modules[stage] = to_binary(self._modules[stage])
            may_escape |= editor.may_escape()
        return self._candidates.variant(best.with_modules(modules), may_escape)

    def adopt(self, edits: Sequence[StageEdit], refused: Collection[StageEdit]) -> list[StageEdit]:
        kept = [
            StageEdit(stage, each)
            for stage, editor in enumerate(self._editors)
            for each in editor.adopt(_of_stage(edits, stage), _of_stage(refused, stage))
        ]
        self._keep_outputs()
        return kept

    def applies(self, edit: StageEdit) -> bool:
        return self._editors[edit.stage].applies(edit.edit)

    def _keep_outputs(self) -> None:
        for first, second in pairwise(self._in_order):
            own = varyings_of(self._editors[second].current(), self._entry_points[second])
            self._editors[first].keep_outputs([*own.inputs, *own.built_in_inputs])


def _of_stage(edits: Iterable[StageEdit], stage: int) -> list[Edit]:
    return [each.edit for each in edits if each.stage == stage]
