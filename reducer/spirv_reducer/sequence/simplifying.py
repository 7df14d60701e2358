"""Going below whole steps: deleting or trimming a step, and mending those that rest on it."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import attrs

from spirv_reducer.referee import Referee
from spirv_reducer.search.odds import after_refusals
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.sequence.mending import Mender, Steps, _operands
from spirv_reducer.sequence.trimming import lesser_forms
from spirv_reducer.variant import Variant
from spirv_transformations import Transformation
from spirv_transformations.replay import ReplayError

Q = dict(decl=0.93, anchor=0.75, operand=0.5, needed=0.15, trim=0.3, group=0.4, worth=0.02, weight=3)
Q.update(eval(os.environ.get("Q", "{}")))


class Edit(NamedTuple):
    number: int
    field: str = ""
    """What is trimmed. Without it, the step is deleted."""


@attrs.frozen
class _Attempt:
    steps: Steps
    variant: Variant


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
            mender = Mender(self._candidates.replayer, steps)
            tried: list[tuple[frozenset[Edit], _Attempt]] = []

            def variants(mender: Mender = mender) -> Iterator[Variant]:
                for group, attempt in self._plan(mender, needed):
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

    def _plan(self, mender: Mender, needed: set[int]) -> Iterator[tuple[frozenset[Edit], _Attempt]]:
        """The groups of edits to try, should each be refused."""
        offers, refused = dict(self._offers(mender, needed)), list(self._refused)
        while True:
            priors = self._learned(mender.steps, offers, refused)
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
                better = self._attempt(mender, larger, needed)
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

    def _offers(self, mender: Mender, needed: set[int]) -> Iterator[tuple[Edit, _Offer]]:
        best = self._referee.best
        added = max(1, best.instructions - self._candidates.original.instructions)
        for number, step in reversed(mender.steps.items()):
            for field, form in (("", None), *lesser_forms(step)):
                edit = Edit(number, field)
                if frozenset([edit]) in self._refused:
                    continue
                attempt = self._attempt(mender, {edit: form}, needed)
                if attempt and (chance := _chance(mender, edit, attempt.steps, needed)):
                    saving = (best.instructions - attempt.variant.instructions) / added
                    yield edit, _Offer(form, chance, saving)

    def _attempt(
        self, mender: Mender, edits: Mapping[Edit, Transformation | None], needed: set[int]
    ) -> _Attempt | None:
        """What the edits make of the steps, if it is smaller."""
        try:
            steps = mender.mend({edit.number: form for edit, form in edits.items()}, needed)
            if not steps:
                return None
            variant = self._candidates.build(list(steps.values()))
        except ReplayError:
            self._referee.errors += 1
            return None
        best = self._referee.best
        whole = len(variant.steps or ()) == len(steps)
        smaller = variant.size < best.size and variant.instructions <= best.instructions
        return _Attempt(steps, variant) if whole and smaller else None


def _chance(mender: Mender, edit: Edit, after: Steps, needed: set[int]) -> float:
    before = mender.steps
    mended = [number for number, step in after.items() if step is not before[number]]
    if edit.field:
        return Q["trim"]
    if edit.number in needed:
        # With nothing to mend, it is a plain deletion, which is left for the end.
        return Q["needed"] if mended else 0.0
    lost = before.keys() - after.keys() - mender.declarations
    if not lost:
        return Q["decl"]
    swapped = any(_operands(before[number]) != _operands(after[number]) for number in mended)
    return (Q["operand"] if swapped else Q["anchor"]) * Q["anchor"] ** (len(lost) - 1)
