"""Finds the edits that a bug survives, by trying them in batches.

A batch that loses the bug is halved until one edit is to blame, and that edit is not tried again.
The answers also correct the guessed risks of the edits that are left, in the spirit of
probabilistic delta debugging (Wang, Shen, Chen, Xiong and Zhang, FSE 2021).
"""

from bisect import bisect_left
from collections.abc import (
    Callable,
    Collection,
    Generator,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from itertools import groupby, islice, tee
from typing import Generic, NamedTuple, Protocol, TypeVar

import attrs

from spirv_reducer.search.revisits import Revisits
from spirv_reducer.search.risks import batch_length, half_length

REVISIT = "revisit"
"""The pass that the checks of refused edits count for."""
_WEIGHT_OF_GUESS = 2.0  # how many refusals it takes to outweigh the guessed risks of a group
_MANY_PASSES = 3
_MANY_SKIPS, _WORTH_A_CHECK = 4, 8


class Risky(Protocol):
    @property
    def risk(self) -> float: ...


E = TypeVar("E", bound=Risky)
C = TypeVar("C")


class CandidateProblem(Protocol[C]):
    """Finds the first interesting one among whole candidates, and counts checks by pass."""

    def begin(self, name: str) -> None: ...

    def first_interesting(self, candidates: Iterable[C]) -> tuple[int, C] | None: ...


@attrs.frozen
class Unbuildable(Generic[E]):
    """A batch gives no candidate, for a reason that points at some of its edits."""

    suspects: Collection[E]


class Editor(Protocol[E, C]):  # type: ignore[misc]  # C is the same as the problem's
    """Lists and makes the edits of one thing. Edits are hashable."""

    def edits(self, refused: Collection[E]) -> Mapping[str, Iterable[E]]:
        """The possible edits, in groups that tend to fare alike, each in the order to try."""

    def build(self, edits: Sequence[E], refused: Collection[E]) -> C | Unbuildable[E] | None:
        """The candidate with these edits, unless it is not worth a check."""

    def adopt(self, edits: Sequence[E], refused: Collection[E]) -> Iterable[E]:
        """Keep these edits. Returns the refused edits that are still not worth another try."""

    def applies(self, edit: E) -> bool:
        """Whether an edit that was listed before the last adoption can still be made."""


class _Offer(NamedTuple, Generic[E]):
    """An edit with its group, and with its risk as the group's answers so far correct it."""

    edit: E
    group: str
    risk: float


@attrs.frozen
class _State(Generic[E]):
    """What the answers so far have shown. It is immutable, since workers draw batches ahead."""

    refused: tuple[E, ...] = ()
    """The edits that lost the bug, in the order of their finding."""
    skipped: frozenset[E] = frozenset()
    """The edits that were not worth a check."""
    postponed: frozenset[E] = frozenset()
    """The edits that an `Unbuildable` pointed at."""
    cleared: frozenset[E] = frozenset()
    """Those of them that have since been built alone."""
    suspects: Sequence[_Offer[E]] = ()
    """Edits of which at least one loses the bug."""
    passes: int = 0
    """How many parts of the suspects have passed in a row."""
    scores: Mapping[str, tuple[float, float]] = {}
    """For each group, how many refusals it had, and how many its guessed risks predicted."""

    revisits: Revisits[E] = attrs.Factory(Revisits)

    def score(self, group: str) -> tuple[float, float]:
        return self.scores.get(group, (_WEIGHT_OF_GUESS, _WEIGHT_OF_GUESS))

    def scored(self, offers: Iterable[_Offer[E]], refusals: int) -> "_State[E]":
        after = attrs.evolve(self, scores=(scores := dict(self.scores)))
        for edit, group, _ in offers:
            seen, predicted = after.score(group)
            scores[group] = seen + refusals, predicted + edit.risk
        return after

    def blaming(self, offer: _Offer[E]) -> "_State[E]":
        return attrs.evolve(
            self.scored([offer], 1),
            refused=(*self.refused, offer.edit),
            suspects=(),
            revisits=self.revisits.after_refusal(offer.edit, offer.edit.risk),
        )


class _Batch(NamedTuple, Generic[E, C]):
    """Edits to check together, with their candidate and the state that led to them."""

    offers: Sequence[_Offer[E]]
    candidate: C
    before: _State[E]


@attrs.define
class BatchSearch(Generic[E, C]):
    problem: CandidateProblem[C]
    editor: Editor[E, C]
    pass_name: str | None = None
    """The pass that all checks count for. By default, it is the riskiest group in each batch."""
    most_checks: int | None = None
    """For all runs together."""
    sorts_by_risk: bool = True
    """If not, the edits of each group come before those of the next."""
    revisits_by: Callable[[E], Hashable] | None = None
    """With this, refused edits are revisited if the bug seems erratic. It tells which are alike."""
    checks: int = attrs.field(init=False, default=0)
    _state: _State[E] = attrs.field(init=False, factory=_State)
    _if_all_refused: _State[E] = attrs.field(init=False, factory=_State)

    def run(self, all_at_once: bool = False) -> bool:
        """Try edits until none is left, and return whether any was kept.

        A run that gains leaves its postponed edits to the next, which has fewer to sort out.
        """
        none = frozenset[E]()
        self._state = attrs.evolve(self._state, skipped=none, postponed=none, cleared=none)
        gained = False
        while found := self._first_interesting(all_at_once, gained):
            batch, _, before = found
            refused = tuple(self.editor.adopt([offer.edit for offer in batch], before.refused))
            suspects = [s for s in before.suspects[len(batch) :] if self.editor.applies(s.edit)]
            self._state = attrs.evolve(
                before.scored(batch, 0),
                refused=refused,
                suspects=suspects,
                passes=before.passes + 1,
            )
            gained = True
        self._state = self._if_all_refused
        return gained

    def _first_interesting(self, all_at_once: bool, has_gained: bool) -> _Batch[E, C] | None:
        self._if_all_refused = self._state  # in case the checks run out first
        left = None if self.most_checks is None else max(0, self.most_checks - self.checks)
        batches = self._batches(all_at_once and not has_gained, not has_gained)
        for name, group in groupby(islice(batches, left), self._pass_of):
            self.problem.begin(name)
            to_check, to_keep = tee(group)
            found = self.problem.first_interesting(batch.candidate for batch in to_check)
            tried = list(islice(to_keep, found and found[0] + 1))
            self.checks += len(tried)
            if found:
                return tried[-1]
        return None

    def _pass_of(self, batch: _Batch[E, C]) -> str:
        risks = dict.fromkeys((offer.group for offer in batch.offers), 0.0)
        for offer in batch.offers:
            risks[offer.group] += offer.risk
        return self.pass_name or max(risks, key=risks.__getitem__)

    def _batches(self, all_at_once: bool, tries_postponed: bool) -> Iterator[_Batch[E, C]]:
        """Yields the batches that would be tried if every answer were "no"."""
        state, offers, skips, most = self._state, None, 0, None
        while True:
            if len(state.suspects) == 1:
                state, offers = state.blaming(state.suspects[0]), None
            if state.suspects and state.passes == _MANY_PASSES:
                # Often no suspect is to blame, but only their loss all together.
                batch = state.suspects[:-1]
            elif state.suspects:
                batch = state.suspects[: half_length([offer.risk for offer in state.suspects])]
            else:
                offers = self._offers(state) if offers is None else offers
                left_out = state.skipped | state.postponed
                batch = [offer for offer in offers if offer.edit not in left_out]
                if not batch and state.postponed and tries_postponed:
                    state = self._sort_out_postponed(offers, state)
                    continue
                batch = batch if all_at_once else batch[: batch_length(o.risk for o in batch)]
                batch, most = batch[:most], None
            if not batch:
                again = self.revisits_by and state.revisits.choose(state.refused, self.revisits_by)
                if not again:
                    break
                state = yield from self._revisit(again, state)
                continue
            built = self.editor.build([offer.edit for offer in batch], state.refused)
            if isinstance(built, Unbuildable):
                if named := frozenset(built.suspects) - state.cleared:
                    state = attrs.evolve(state, postponed=state.postponed | named, suspects=())
                    continue
            elif built:
                yield _Batch(batch, built, state)
                state, all_at_once = attrs.evolve(state, suspects=batch, passes=0), False
                continue
            state, good = self._skip_one(batch, state)
            # Where many edits cannot be built, finding them all takes longer than a check.
            skips += 1
            most = good if skips >= _MANY_SKIPS and good >= _WORTH_A_CHECK else None
        self._if_all_refused = state

    def _revisit(
        self, edits: list[E], state: _State[E]
    ) -> Generator[_Batch[E, C], None, _State[E]]:
        """Yields a batch of refused edits, if it can be built. Returns the state after a "no"."""
        batch = [_Offer(edit, REVISIT, edit.risk) for edit in edits]
        if_kept = attrs.evolve(
            state,
            refused=tuple(edit for edit in state.refused if edit not in edits),
            revisits=attrs.evolve(state.revisits, is_erratic=True),
        )
        applies = all(map(self.editor.applies, edits))
        if candidate := self._build(batch, if_kept) if applies else None:
            yield _Batch(batch, candidate, if_kept)
        return attrs.evolve(state, revisits=state.revisits.having_tried(edits, bool(candidate)))

    def _offers(self, state: _State[E]) -> list[_Offer[E]]:
        groups, refused = self.editor.edits(state.refused), set(state.refused)
        offers: list[_Offer[E]] = []
        for group, edits in groups.items():
            seen, predicted = state.score(group)
            correction = seen / predicted
            offers += (_Offer(e, group, e.risk * correction) for e in edits if e not in refused)
        if self.sorts_by_risk and len(groups) > 1:
            offers.sort(key=lambda offer: offer.risk)
        return offers

    def _build(self, batch: Sequence[_Offer[E]], state: _State[E]) -> C | None:
        built = self.editor.build([offer.edit for offer in batch], state.refused)
        return None if isinstance(built, Unbuildable) else built

    def _sort_out_postponed(self, offers: Sequence[_Offer[E]], state: _State[E]) -> _State[E]:
        """Builds each postponed edit alone. Most fail, so bisection would take longer."""
        own = (offer for offer in offers if offer.edit in state.postponed)
        cleared = {offer.edit for offer in own if self._build([offer], state)}
        return attrs.evolve(
            state,
            skipped=state.skipped | (state.postponed - cleared),
            postponed=frozenset(),
            cleared=state.cleared | cleared,
        )

    def _skip_one(self, batch: Sequence[_Offer[E]], state: _State[E]) -> tuple[_State[E], int]:
        """Find an edit that makes a batch not worth a check, and how many come before it."""
        lengths = range(1, len(batch))
        good = bisect_left(lengths, True, key=lambda n: not self._build(batch[:n], state))
        # It may be what lost the bug, so the other suspects cannot be blamed without a check.
        return attrs.evolve(state, skipped=state.skipped | {batch[good].edit}, suspects=()), good
