"""Going below whole steps: deleting or trimming a step, and mending those that rest on it."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import attrs

from spirv_reducer.referee import Referee
from spirv_reducer.search.odds import after_refusals
from spirv_reducer.sequence.candidates import Candidates, Steps
from spirv_reducer.sequence.editing import Attempt, Editor
from spirv_reducer.sequence.scene import operands
from spirv_reducer.sequence.trimming import lesser_forms
from spirv_reducer.variant import Variant
from spirv_transformations import Transformation

Q = dict(decl=0.93, anchor=0.75, operand=0.5, needed=0.15, trim=0.3, group=0.4, worth=0.02, weight=3)
Q.update(eval(os.environ.get("Q", "{}")))


class Edit(NamedTuple):
    number: int
    field: str = ""
    """What is trimmed. Without it, the step is deleted."""


@attrs.frozen
class _Offer:
    form: Transformation | None
    chance: float
    saving: float
    """The share of the added instructions that it takes away."""


class Simplifier:
    def __init__(self, referee: Referee, candidates: Candidates) -> None:
        self._referee = referee
        self._candidates = candidates
        self._refused: list[frozenset[Edit]] = []
        self._deleted: Counter[str] = Counter()

    def simplify(self, steps: Steps, needed: set[int]) -> Steps:
        """`steps` are the referee's best. `needed` are those that are known to matter."""
        while True:
            editor = Editor(self._referee, self._candidates, steps, needed)
            tried: list[tuple[frozenset[Edit], Attempt]] = []

            def variants(editor: Editor = editor) -> Iterator[Variant]:
                for group, attempt in self._plan(editor):
                    tried.append((group, attempt))
                    yield attempt.variant

            found = self._referee.first_interesting(variants())
            self._refused += [group for group, _ in tried[: found and found[0]]]
            if found is None:
                return steps
            harmless, attempt = tried[found[0]]
            gone = {Edit(number) for number in steps if number not in attempt.steps}
            self._deleted.update(steps[edit.number].kind for edit in gone)
            remaining = (group - harmless - gone for group in self._refused)
            self._refused = list(filter(None, remaining))
            steps = attempt.steps

    def _plan(self, editor: Editor) -> Iterator[tuple[frozenset[Edit], Attempt]]:
        """The groups of edits to try, should each be refused."""
        offers, refused = dict(self._offers(editor)), list(self._refused)
        while True:
            priors = self._learned(editor.steps, offers, refused)
            group: dict[Edit, Transformation | None] = {}
            attempt, together = None, 1.0
            for edit, chance in after_refusals(priors, refused).items():
                if group and together * chance < Q["group"]:
                    break
                if chance * offers[edit].saving < Q["worth"] and chance < 0.5:
                    continue
                if any(edit.number == other.number for other in group):
                    continue
                larger = group | {edit: offers[edit].form}
                if any(each <= larger.keys() for each in refused):
                    continue
                better = editor.attempt({each.number: form for each, form in larger.items()})
                if better and (attempt is None or better.variant.size <= attempt.variant.size):
                    group, attempt, together = larger, better, together * chance
            if attempt is None:
                return
            refused.append(frozenset(group))
            yield refused[-1], attempt

    def _learned(
        self, steps: Steps, offers: Mapping[Edit, _Offer], refused: Iterable[frozenset[Edit]]
    ) -> dict[Edit, float]:
        """Steps of one kind tend to fare alike, as in a chain of outlined functions."""
        alone = {edit for group in refused if len(group) == 1 for edit in group}
        kept = Counter(steps[e.number].kind for e in alone if e.number in steps and not e.field)
        chances = {}
        for edit, offer in offers.items():
            kind = "" if edit.field else steps[edit.number].kind
            went, stayed = self._deleted[kind], kept[kind]
            chances[edit] = (Q["weight"] * offer.chance + went) / (Q["weight"] + went + stayed)
        return chances

    def _offers(self, editor: Editor) -> Iterator[tuple[Edit, _Offer]]:
        best = self._referee.best
        added = max(1, best.instructions - self._candidates.original.instructions)
        for number, step in reversed(editor.steps.items()):
            for field, form in (("", None), *lesser_forms(step)):
                edit = Edit(number, field)
                if frozenset([edit]) in self._refused:
                    continue
                attempt = editor.attempt({number: form})
                if attempt and (chance := _chance(editor, edit, attempt.steps)):
                    saving = (best.instructions - attempt.variant.instructions) / added
                    yield edit, _Offer(form, chance, saving)


def _chance(editor: Editor, edit: Edit, after: Steps) -> float:
    before = editor.steps
    mended = [number for number, step in after.items() if step is not before[number]]
    if edit.field:
        return Q["trim"]
    if edit.number in editor.needed:
        # With nothing to mend, it is a plain deletion, which is left for the end.
        return Q["needed"] if mended else 0.0
    lost = before.keys() - after.keys() - editor.mender.declarations
    if not lost:
        return Q["decl"]
    swapped = any(operands(before[number]) != operands(after[number]) for number in mended)
    return (Q["operand"] if swapped else Q["anchor"]) * Q["anchor"] ** (len(lost) - 1)
