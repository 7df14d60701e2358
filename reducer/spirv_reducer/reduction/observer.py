"""What a reduction tells whoever is watching it."""

from collections.abc import Sequence

import attrs

from spirv_reducer.case.replaying import ReplayObserver
from spirv_reducer.checks.outcome import Outcome


@attrs.frozen
class Progress:
    instructions: int
    steps: int | None
    last_pass: str


class Observer(ReplayObserver):
    """Ignores everything. Displays override what they show."""

    def resuming(self, earlier_checks: int, changed: Sequence[str]) -> None:
        """What an earlier run left: checks to build on, or the reasons why they are void."""

    def notice(self, text: str) -> None:
        """The run departs from what was asked for, and this says why."""

    def searching(self, done: float) -> None:
        """A search for inputs has done this share of its work. This may be on any thread."""

    def building(self, done: int, total: int) -> None:
        """A search for a pipeline that fails has been through so many."""

    def checked(self, outcome: Outcome) -> None:
        """A check has ended. This may be called on any thread."""

    def gained(self, progress: Progress) -> None:
        """There is a smaller interesting variant, or the start has passed its check."""
