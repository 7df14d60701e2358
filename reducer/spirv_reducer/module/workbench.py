"""The module being reduced, on which candidates are built and taken back."""

from collections.abc import Mapping, Sequence

from spirv_ir import Instruction, Module, Op
from spirv_reducer.module.edit import Edit, Pass, View
from spirv_reducer.module.rewrite.draft import Draft, is_code, is_present
from spirv_reducer.module.rewrite.liveness import unused_declarations
from spirv_reducer.module.rewrite.repair import settle

Purpose = frozenset[Instruction]


class Workbench:
    """A candidate stays in place until something else is asked, so adopting it is free."""

    def __init__(self, module: Module, only_function: int = 0) -> None:
        self.sweeps = False
        """Whether the declarations that an edit leaves unused go with it."""
        self.errors: set[str] = set()
        """An invalid module can break any assumption. That costs an edit, and not the run."""
        self._module = module
        self._only = module.function(only_function) if only_function else None
        self._built: Sequence[Edit] = ()
        self._unused: list[Instruction] | None = None
        module.journal.forget()

    def edits(self, of: Pass, needed: Mapping[Instruction, object]) -> list[Edit]:
        try:
            return list(of.edits(View(self._current(), self._only, needed)))
        except Exception as error:
            self._note(error)
            return []

    def build(self, edits: Sequence[Edit], needed: Mapping[Instruction, object]) -> Module | None:
        """The edited module, until the next call. None if it lacks what the bug needs."""
        draft = self._apply(edits)
        if draft is None or any(not draft.has(i) and i not in draft.replaced for i in needed):
            return None
        return self._module

    def adopt(self, edits: Sequence[Edit]) -> None:
        if edits != self._built:
            self._apply(edits)
        self._module.journal.forget()
        self._built, self._unused = (), None

    def has(self, instruction: Instruction) -> bool:
        return is_present(self._current(), instruction)

    def purpose(self, instruction: Instruction) -> Purpose:
        """What uses an instruction's result, or loads what it stores."""
        module = self._current()
        if instruction.opcode == Op.Store:
            return frozenset(
                u for u in module.users(instruction.operands[0]) if u.opcode == Op.Load
            )
        return frozenset(filter(is_code, module.users(instruction.result_id)))

    def still_needs(self, instruction: Instruction, purpose: Purpose) -> bool:
        """Whether it is as it was when the bug went away without it, in all that matters."""
        if not self.has(instruction) or instruction.opcode == Op.Branch:
            return False
        now = self.purpose(instruction)
        return not purpose or bool(now & purpose if instruction.opcode == Op.Store else now)

    def _note(self, error: Exception) -> None:
        self.errors.add(repr(error))

    def _current(self) -> Module:
        self._module.journal.rollback(0)
        self._built = ()
        return self._module

    def _apply(self, edits: Sequence[Edit]) -> Draft | None:
        module = self._current()
        draft = Draft(module, self._only)
        try:
            if self.sweeps and self._unused is None:
                self._unused = unused_declarations(module)
            for edit in edits:
                if not edit.deletes:  # deletions need no analysis, so they can pile up
                    settle(draft)
                if draft.has(edit.subject):
                    edit.action(draft, edit.subject, *edit.details)
            settle(draft)
            if self.sweeps:
                self._sweep(draft)
        except Exception as error:
            self._note(error)
            return None
        self._built = edits
        return draft

    def _sweep(self, draft: Draft) -> None:
        """What was unused before is a matter for an edit of its own, as the bug may need it."""
        for declaration in unused_declarations(draft.module, filter(draft.has, self._unused or ())):
            if self._only is None or declaration.function is self._only:
                draft.delete(declaration)
        draft.flush()
