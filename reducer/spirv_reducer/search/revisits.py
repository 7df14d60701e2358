"""Which refused edits to try again, for a bug that comes and goes with unrelated changes.

Such a bug blames edits that it does not mind, and each of those keeps code that it does not need.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, combinations
from typing import Generic, Self, TypeVar

import attrs

from spirv_reducer.search.guesses import HARMLESS, UNLIKELY

E = TypeVar("E")

# A steady bug refuses about this many edits up to each risk, and should not pay for a revisit.
_USUAL_SURPRISES = {HARMLESS: 2, UNLIKELY: 5}
_MOST_PROBES = 6
_MOST_REVISITS = 10


@attrs.frozen
class Revisits(Generic[E]):
    """Chooses refused edits to try again, in pairs too, since a bug may depend on a parity."""

    surprises: Mapping[E, float] = {}
    """The refused edits that had seemed safe, with their risks."""
    is_erratic: bool = False
    """Whether the bug has survived an edit that it had refused."""
    tried: frozenset[frozenset[E]] = frozenset()
    """The revisits that lost the bug, or could not be made."""
    checks: int = 0

    def after_refusal(self, edit: E, risk: float) -> Self:
        return (
            attrs.evolve(self, surprises={**self.surprises, edit: risk})
            if risk <= UNLIKELY
            else self
        )

    def having_tried(self, edits: Sequence[E], was_checked: bool) -> Self:
        tried = self.tried | {frozenset(edits)}
        return attrs.evolve(self, tried=tried, checks=self.checks + was_checked)

    def choose(self, refused: Sequence[E], kind: Callable[[E], Hashable]) -> list[E]:
        """What to revisit next: singles and pairs in turn, and the least tried first."""
        if not self.is_erratic:
            if self.checks >= self._probes():
                return []
            refused = [edit for edit in refused if edit in self.surprises]
            refused.sort(key=self.surprises.__getitem__, reverse=True)
        counts = Counter(edit for each in self.tried for edit in each)
        left = [edit for edit in reversed(refused) if counts[edit] < _MOST_REVISITS]
        left.sort(key=counts.__getitem__)
        singles = combinations(left, 1)
        pairs = sorted(combinations(left, 2), key=lambda pair: kind(pair[0]) != kind(pair[1]))
        choices: Iterable[tuple[E, ...]] = (
            chain(pairs, singles) if self.checks % 2 else chain(singles, pairs)
        )
        return next((list(each) for each in choices if frozenset(each) not in self.tried), [])

    def _probes(self) -> int:
        """How many revisits may be spent on finding out whether the bug is erratic."""
        excess = max(
            sum(risk <= level for risk in self.surprises.values()) - usual
            for level, usual in _USUAL_SURPRISES.items()
        )
        return min(2 * excess, _MOST_PROBES)
