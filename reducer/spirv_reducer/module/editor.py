"""Makes the edits of passes on a module, and undoes those that are not kept."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.edit import Edit, Pass, View
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.interface import EntryPoint, InterfaceRule, Location
from spirv_reducer.module.interface.rules import KeptInterface
from spirv_reducer.module.passes.declarations import UNUSED
from spirv_reducer.module.rewrite.draft import Draft, code_users, is_present
from spirv_reducer.module.rewrite.liveness import unused_declarations
from spirv_reducer.module.rewrite.opaque import OpaqueUses
from spirv_reducer.module.rewrite.repair import repair
from spirv_reducer.search.batches import Unbuildable
from spirv_reducer.search.guesses import HARMLESS


class ModuleEditor:
    """Lists and makes edits. A candidate stays in the module, so adopting it is free.

    `to_variant` must not change or keep the module that it is given. `interface` says what
    edits may do to the interface of `entry_point`, or by default to that of every entry point.
    """

    analysis: object = None

    def __init__(
        self,
        problem: ReductionProblem,
        module: Module,
        to_variant: Callable[[Module], Variant | None],
        only_function: int = 0,
        interface: InterfaceRule = InterfaceRule.NONE,
        entry_point: EntryPoint | None = None,
    ) -> None:
        self._passes: Sequence[Pass] = ()
        self._tidying: Sequence[Pass] = ()
        self._deletes_unused = False
        self._problem = problem
        self._module = module
        self._to_variant = to_variant
        self._only = module.function(only_function) if only_function else None
        self._interface = KeptInterface(module, interface, entry_point)
        self._built: Sequence[Edit] = ()
        self._unused: list[Instruction] | None = None
        self._needed: dict[Instruction, Edit] = {}
        self._untidy: set[Edit] | None = None
        self._consumers: dict[Instruction, set[Instruction]] = {}
        """For each needed instruction, its consumers at the time when its deletion was refused."""
        self._once_needed: dict[Instruction, None] = {}
        self._escapes: set[Escape] = set()
        """Those of the edits that were made last."""
        self._spent: Counter[Escape] = Counter()
        self._errors: set[str] = set()
        module.journal.forget()

    def use(self, passes: Iterable[Pass], tidying: Iterable[Pass], skip: Collection[str]) -> None:
        """Chooses the passes that list edits, and those that tidy up after each candidate."""
        self._passes, allowed = (
            [p for p in group if p.name not in skip and (p.is_local or not self._only)]
            for group in (passes, tidying)
        )
        self._deletes_unused = UNUSED in allowed
        self._tidying = [each for each in allowed if each is not UNUSED]

    def keep_outputs(self, outputs: Collection[Location | int]) -> None:
        """Under `FITS`, chooses the outputs that stay declared, by location or by `BuiltIn`."""
        self.current()
        self._interface.keep_outputs(outputs)

    def code_size(self) -> int:
        return sum(len(block.instructions) for f in self.current().functions for block in f.blocks)

    def edits(self, refused: Collection[Edit]) -> dict[str, list[Edit]]:
        view = View(
            self.current(),
            self._only,
            _needed(refused),
            set(refused),
            self._problem.mentions(),
            self._once_needed,
            self.analysis,
            self._interface.declarations,
        )
        for instruction in view.needed.keys() - self._consumers.keys():
            self._consumers[instruction] = _consumers(view.module, instruction)
        groups: dict[str, list[Edit]] = {each.name: [] for each in self._passes}
        for each in self._passes:
            with self._counting_errors():
                groups[each.name] = list(filter(view.allows, each.edits(view)))
        allowed = {
            name: [edit for edit in edits if self._interface.allows(edit, self._keeps_interface)]
            for name, edits in groups.items()
        }
        self.current()
        return allowed

    def make(self, edits: Sequence[Edit], refused: Collection[Edit]) -> bool:
        """Makes edits in the module, in place of earlier ones. Returns whether to use the result.

        It is of no use if it lacks a needed instruction, or breaks the rule for the interface.
        """
        draft, needed = self._apply(edits, refused), _needed(refused)
        return draft is not None and all(draft.has(i) or i in draft.replaced for i in needed)

    def may_escape(self) -> bool:
        """Whether the edits that were made last are worth a check even if they gain nothing."""
        return bool(self._escapes) and all(self._spent[e] < e.budget for e in self._escapes)

    def build(
        self, edits: Sequence[Edit], refused: Collection[Edit]
    ) -> Variant | Unbuildable[Edit] | None:
        """Returns the edits' candidate, unless it is no gain or lacks a needed instruction."""
        if not self.make(edits, refused):
            return None
        variant, best = self._to_variant(self._module), self._problem.best
        with self._counting_errors():
            if variant is None or variant.size < best.size:
                return variant
            if self.may_escape() and variant.candidate != best.candidate:
                return attrs.evolve(variant, escapes_from=best.candidate)
        return None

    def adopt(self, edits: Sequence[Edit], refused: Collection[Edit]) -> list[Edit]:
        if not edits:  # Those of another editor were kept.
            self.current()
        elif edits != self._built:
            self._apply(edits, refused)
        if self._problem.best.escapes_from:
            self._spent.update(self._escapes)
        self._module.journal.forget()
        self._interface.update()
        self._built, self._unused, self._untidy = (), None, None
        kept = [edit for edit in refused if not edit.deletes or self._is_still_needed(edit)]
        self._once_needed |= dict.fromkeys(
            e.subject for e in refused if e.deletes and e not in kept
        )
        self._consumers = {e.subject: self._consumers[e.subject] for e in kept if e.deletes}
        return kept

    def applies(self, edit: Edit) -> bool:
        return is_present(self.current(), edit.subject)

    def _is_still_needed(self, deletion: Edit) -> bool:
        """Whether a refused deletion stays refused. It does not once the value's users are gone."""
        subject = deletion.subject
        if not self.applies(deletion) or subject.opcode == Op.Branch:
            return False
        before, now = self._consumers[subject], _consumers(self._module, subject)
        return not before or bool(now & before if subject.opcode == Op.Store else now)

    def current(self) -> Module:
        """Undoes the edits that have not been adopted, and returns the module."""
        self._module.journal.rollback(0)
        self._built, self._escapes = (), set()
        return self._module

    def _keeps_interface(self, edit: Edit) -> bool:
        draft = self._new_draft()
        with self._counting_errors():
            edit.action(draft, edit.subject, *edit.details)
            repair(draft)
            return self._interface.holds()
        return False

    def _apply(self, edits: Sequence[Edit], refused: Collection[Edit]) -> Draft | None:
        draft, self._needed = self._new_draft(), _needed(refused)
        opaque_uses = OpaqueUses(draft.module)
        with self._counting_errors():
            if self._deletes_unused and self._unused is None:
                self._unused = unused_declarations(draft.module)
            if self._tidying and self._untidy is None:
                self._untidy = {e for each in self._tidying for e in self._tidying_edits(each)}
            for earlier, edit in zip((None, *edits), edits, strict=False):
                is_in_run = edit.defers_repair and earlier and earlier.action is edit.action
                if not (edit.deletes or is_in_run):
                    repair(draft)
                if draft.has(edit.subject):
                    edit.action(draft, edit.subject, *edit.details)
            repair(draft)
            self._finish(draft)
            if draft.last_edit:
                draft.last_edit(draft.module)
            self._built, self._escapes = edits, draft.escapes
            return draft if opaque_uses.are_intact() and self._interface.holds() else None
        return None

    def _new_draft(self) -> Draft:
        return Draft(self.current(), self._only)

    def _finish(self, draft: Draft) -> None:
        """Clear up after all edits and their repair."""
        self._delete_newly_unused(draft)
        for each in self._tidying:
            # What could be tidied before keeps an edit of its own, as the bug may need it.
            edits = [e for e in self._tidying_edits(each) if e not in (self._untidy or ())]
            for edit in edits:
                if edit.risk <= HARMLESS and draft.has(edit.subject):
                    edit.action(draft, edit.subject, *edit.details)
                    repair(draft)
            if edits:
                self._delete_newly_unused(draft)

    def _tidying_edits(self, each: Pass) -> Iterable[Edit]:
        edits = each.edits(View(self._module, self._only, self._needed, ()))
        return (edit for edit in edits if not self._interface.is_touched_by(edit))

    def _delete_newly_unused(self, draft: Draft) -> None:
        """Deletes what the edits left unused. The bug may need what was unused before."""
        if not self._deletes_unused:
            return
        kept = filter(draft.has, (*(self._unused or ()), *self._interface.declarations))
        for declaration in unused_declarations(draft.module, kept):
            if self._only is None or declaration.function is self._only:
                draft.delete(declaration)
        draft.flush()

    @contextmanager
    def _counting_errors(self) -> Iterator[None]:
        """Counts an error and drops the edit, since an invalid module can break any assumption."""
        try:
            yield
        except Exception as error:
            self._problem.errors += repr(error) not in self._errors
            self._errors.add(repr(error))


def _needed(refused: Collection[Edit]) -> dict[Instruction, Edit]:
    return {edit.subject: edit for edit in refused if edit.deletes}


def _consumers(module: Module, instruction: Instruction) -> set[Instruction]:
    """The code that uses an instruction's result, or loads what it stores."""
    if instruction.opcode == Op.Store:
        return {user for user in module.users(instruction.operands[0]) if user.opcode == Op.Load}
    return set(code_users(module, instruction))
