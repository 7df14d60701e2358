"""Rewrites the steps that no longer apply after a step that they depended on is deleted.

A repaired step is an ordinary step. It is only taken if its precondition holds, and that is what
guarantees that the variant means what the original means.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain

from spirv_ir.opcodes import ANNOTATIONS
from spirv_reducer.sequence.candidates import Steps
from spirv_reducer.sequence.repair.forms import other_forms
from spirv_reducer.sequence.repair.site import StepSite
from spirv_transformations import Transformation
from spirv_transformations.records import Role
from spirv_transformations.replay import Replayer, ReplayError


class StepRepairer:
    def __init__(self, replayer: Replayer, steps: Steps) -> None:
        """Replays `steps`, which must all apply, and notes where each one works."""
        self.steps = steps
        self.declarations: set[int] = set()
        """The steps that change no function."""
        self._replayer = replayer
        self._reserved = max((step.highest_fresh_id for step in steps.values()), default=0)
        self.sites: dict[int, StepSite] = {}
        self._producers = {i: number for number, step in steps.items() for i in step.fresh_ids()}
        self._counterparts = {k: v for s in steps.values() for k, v in s.counterparts().items()}
        done: list[Transformation] = []
        self._replay(done)
        for number, step in steps.items():
            self.sites[number] = StepSite.of(step, replayer.module, replayer.context)
            done.append(step)
            self._replay(done)
            if not any(edited.function for edited in replayer.edits[-1]):
                self.declarations.add(number)
        self._used_declarations = set(self.declarations).difference(self._unused(steps))

    def repair(
        self, edits: Mapping[int, Transformation | None], needed: Collection[int] = ()
    ) -> Steps | None:
        """The steps after replacing or deleting some.

        Those that cannot be repaired go too, and so do the declarations that only deleted
        steps used. None if a needed or a replaced step cannot be repaired.
        """
        edited = {number: edits.get(number, step) for number, step in self.steps.items()}
        repaired = self._repair_skipped(
            {number: step for number, step in edited.items() if step}, needed
        )
        if repaired is None or any(step and n not in repaired for n, step in edits.items()):
            return None
        while unused := self._used_declarations.difference(needed).intersection(
            self._unused(repaired)
        ):
            fewer = {number: step for number, step in repaired.items() if number not in unused}
            if not all(self._replay(list(fewer.values()))):
                break
            repaired = fewer
        return repaired

    def _repair_skipped(self, steps: Steps, needed: Collection[int]) -> Steps | None:
        repaired: Steps = {}
        rest = list(steps.items())
        while rest:
            applying = self._first_skipped([*repaired.values(), *(step for _, step in rest)])
            applying -= len(repaired)
            repaired.update(rest[:applying])
            if applying == len(rest):
                break
            (number, step), *rest = rest[applying:]
            if form := self._form_that_applies(list(repaired.values()), number, step):
                repaired[number] = form
            elif number in needed:
                return None
        return repaired

    def _first_skipped(self, steps: Sequence[Transformation]) -> int:
        replayer = self._replayer
        for index in replayer.stepwise(steps, self._reserved):
            if replayer.skip_reasons[index]:
                break
        return next((i for i, reason in enumerate(replayer.skip_reasons) if reason), len(steps))

    def _form_that_applies(
        self, before: list[Transformation], number: int, step: Transformation
    ) -> Transformation | None:
        self._replay(before)
        module, context = self._replayer.module, self._replayer.context
        forms = other_forms(step, self.sites[number], module, context, self._sources)
        if not self.sites[number].may_race:
            forms = chain(self._on_counterparts(step), forms)
        try:
            form = next((form for form in forms if self._replayer.would_apply(form)), None)
        except Exception as error:
            raise ReplayError(len(before), step, error) from error
        return form if form and self._replay([*before, form])[-1] else None

    def _on_counterparts(self, step: Transformation) -> Iterator[Transformation]:
        """The step on the code that a deleted step had copied or moved, as inlining does."""
        module, new_ids = self._replayer.module, {}
        for old in step.used_ids().union(step.ids(Role.KEY)):
            new = old
            for _ in self.steps:  # A copy may have been copied.
                if new in module or new not in self._counterparts:
                    break
                new = self._counterparts[new]
            if new != old:
                new_ids[old] = new
        if new_ids:
            yield step.substitute(new_ids)

    def _sources(self, made_id: int) -> list[int] | None:
        """What the step that made an id worked on, and so on through ids that are gone."""
        if made_id not in self._producers:
            return None
        sources = dict.fromkeys([made_id])
        pending = [made_id]
        for source in pending:
            further = [i for i in self.sites[self._producers[source]].ids if i not in sources]
            sources.update(dict.fromkeys(further))
            pending += (
                i for i in further if i in self._producers and i not in self._replayer.module
            )
        return list(sources)[1:]

    def _unused(self, steps: Steps) -> list[int]:
        """The steps whose ids no instruction uses, of those that were replayed last."""
        module = self._replayer.module
        return [
            number
            for number, step in steps.items()
            if all(user.opcode in ANNOTATIONS for i in step.fresh_ids() for user in module.users(i))
        ]

    def _replay(self, steps: Sequence[Transformation]) -> list[bool]:
        return self._replayer.replay(steps, self._reserved)
