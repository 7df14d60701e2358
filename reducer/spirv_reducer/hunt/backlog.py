"""The failures that wait to be confirmed and reduced, and which of them is worth the time."""

from collections import Counter
from collections.abc import Iterable

import attrs

from spirv_reducer.checks.signature import WRONG_OUTPUTS
from spirv_reducer.triage.grouping import Group

MOST_WRONG_RESULTS = 200
# Reductions that find no new group may take these shares of the time spent on trying programs.
_SHARE_IF_UNLIKE_ANY_GROUP = 1.5
_SHARE_OTHERWISE = 0.25


@attrs.define(eq=False)
class Failure:
    seed: int
    signature: str
    operations: list[str]
    instructions: int
    repeats: int = 0
    name: str | None = None
    """Its case's, once it is confirmed."""
    reductions: int = 0
    """How many have run out of time."""

    @property
    def is_wrong_result(self) -> bool:
        """If so, only its reduction tells whether it is known."""
        return self.signature in WRONG_OUTPUTS


class Backlog:
    def __init__(self, failures: Iterable[Failure]) -> None:
        self.failures = list(failures)
        """All that are not yet settled."""
        self.seconds_trying = 0.0
        self.seconds_wasted = 0.0
        self.dismissals = Counter[str]()
        self._waiting = list(self.failures)
        self._known: list[tuple[frozenset[str], int]] = []

    def learn(self, groups: Iterable[Group]) -> None:
        self._known = [(frozenset(g.operations), g.times_seen) for g in groups if g.operations]

    def likeness(self, operations: Iterable[str]) -> int:
        """How many known wrong results need nothing that a program with these operations lacks."""
        present = set(operations)
        return sum(count for needed, count in self._known if needed <= present)

    def add(self, failure: Failure) -> None:
        """The least promising wrong result may have to make room."""
        self.failures.append(failure)
        self._waiting.append(failure)
        spare = [each for each in self._waiting if each.is_wrong_result and each.name is None]
        if len(spare) > MOST_WRONG_RESULTS:
            self.remove(max(spare, key=self._rank))

    def take(self, is_last_chance: bool) -> Failure | None:
        """The most promising failure, unless the time is better spent on more programs."""
        if not self._waiting:
            return None
        best = min(self._waiting, key=self._rank)
        if self._is_doubtful(best):
            allowed = self.seconds_wasted <= _SHARE_OTHERWISE * self.seconds_trying
        else:
            is_cheap = self.seconds_wasted <= _SHARE_IF_UNLIKE_ANY_GROUP * self.seconds_trying
            allowed = is_cheap or is_last_chance or not best.is_wrong_result
        if not allowed:
            return None
        self._waiting.remove(best)
        return best

    def put_back(self, failure: Failure) -> None:
        self._waiting.append(failure)

    def remove(self, failure: Failure) -> None:
        self.failures.remove(failure)
        if failure in self._waiting:
            self._waiting.remove(failure)

    def _is_doubtful(self, failure: Failure) -> bool:
        if failure.is_wrong_result:
            return bool(failure.reductions or self.likeness(failure.operations))
        return bool(failure.reductions or self.dismissals[failure.signature])

    def _rank(self, failure: Failure) -> tuple[bool, bool, bool, int, int]:
        """Small programs come first, as they are quick to reduce."""
        likeness = self.likeness(failure.operations) if failure.is_wrong_result else 0
        is_begun = failure.name is not None
        doubtful = self._is_doubtful(failure)
        return doubtful, failure.is_wrong_result, not is_begun, likeness, failure.instructions
