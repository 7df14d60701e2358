"""Going below whole steps: deleting or trimming steps, and mending those that rest on them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.search.odds import after_refusals
from spirv_reducer.sequence.candidates import Candidates, Steps
from spirv_reducer.sequence.editing import Attempt, Editor
from spirv_reducer.sequence.offers import Edit, Offer, offers

Group = frozenset[Edit]

_LEAST_CHANCE_OF_GROUP = 0.4
_WORTH_A_CHECK = 0.02  # the share of the added instructions that a long shot must promise
_TRUST_IN_GUESS = 3  # how many answers about a kind weigh as much as the first guess


class Simplifier:
    """Tries edits in groups. It remembers every refusal, and never asks about one again."""

    def __init__(
        self, referee: ReductionProblem, candidates: Candidates, needed: Collection[int]
    ) -> None:
        self._referee = referee
        self._candidates = candidates
        self._needed = needed
        self._refused: list[Group] = []
        self._kinds_deleted: Counter[str] = Counter()

    def simplify(self, steps: Steps) -> Steps:
        """From the steps of the referee's best to those of its new best."""
        while True:
            editor = Editor(self._referee, self._candidates, steps, self._needed)
            tried: list[tuple[Group, Attempt]] = []
            found = self._referee.first_interesting(self._variants(editor, tried))
            self._refused += [group for group, _ in (tried[: found[0]] if found else tried)]
            if found is None:
                return steps
            harmless, attempt = tried[found[0]]
            gone = [number for number in steps if number not in attempt.steps]
            self._kinds_deleted.update(steps[number].kind for number in gone)
            cleared = harmless.union(map(Edit, gone))
            self._refused = [group - cleared for group in self._refused if group - cleared]
            steps = attempt.steps

    def _variants(self, editor: Editor, tried: list[tuple[Group, Attempt]]) -> Iterator[Variant]:
        """All that would be tried if every answer were "no"."""
        refused = list(self._refused)
        offered = dict(offers(editor, _refused_alone(refused)))
        while choice := self._next_group(editor, offered, refused):
            tried.append(choice)
            refused.append(choice[0])
            yield choice[1].variant

    def _next_group(
        self, editor: Editor, offered: Mapping[Edit, Offer], refused: list[Group]
    ) -> tuple[Group, Attempt] | None:
        added = max(1, self._referee.best.instructions - self._candidates.original.instructions)
        chances = after_refusals(self._by_experience(editor.steps, offered, refused), refused)
        group: Group = frozenset()
        attempt, together = None, 1.0
        for edit, chance in chances.items():
            if group and together * chance < _LEAST_CHANCE_OF_GROUP:
                break
            if chance < 0.5 and chance * offered[edit].instructions_saved < _WORTH_A_CHECK * added:
                continue
            larger = group | {edit}
            forms = {each.number: offered[each].form for each in larger}
            if len(forms) < len(larger) or any(each <= larger for each in refused):
                continue
            bolder = editor.attempt(forms)
            if bolder and (attempt is None or bolder.variant.size <= attempt.variant.size):
                group, attempt, together = larger, bolder, together * chance
        return (group, attempt) if attempt else None

    def _by_experience(
        self, steps: Steps, offered: Mapping[Edit, Offer], refused: list[Group]
    ) -> dict[Edit, float]:
        """Steps of one kind tend to fare alike, as in a chain of outlined functions."""
        alone = _refused_alone(refused)
        kinds_kept = Counter(step.kind for number, step in steps.items() if Edit(number) in alone)
        chances = {}
        for edit, offer in offered.items():
            kind = "" if edit.field else steps[edit.number].kind
            went, stayed = self._kinds_deleted[kind], kinds_kept[kind]
            answers = _TRUST_IN_GUESS + went + stayed
            chances[edit] = (_TRUST_IN_GUESS * offer.chance + went) / answers
        return chances


def _refused_alone(refused: list[Group]) -> set[Edit]:
    return {edit for group in refused if len(group) == 1 for edit in group}
