"""How long a check may take."""

from collections.abc import Iterable

from spirv_reducer.checks.check import Outcome

TIMEOUT_FACTOR = 10
SHORTEST_TIMEOUT = 2.0


class Timeouts:
    def __init__(self, limit: float, earlier: Iterable[Outcome]) -> None:
        self.limit = limit
        self.adapts = False
        """Set when the start hangs, which says nothing of how long a healthy run takes."""
        self._slowest: float | None = None
        self.note(earlier)

    @staticmethod
    def after(healthy_seconds: float) -> float:
        return max(SHORTEST_TIMEOUT, TIMEOUT_FACTOR * healthy_seconds)

    @property
    def seconds(self) -> float:
        if self.adapts and self._slowest is not None:
            return min(self.limit, self.after(self._slowest))
        return self.limit

    def note(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            if not outcome.invalid and not outcome.timed_out:
                self._slowest = max(self._slowest or 0.0, outcome.seconds)

    def all_shorter_than(self, seconds: float) -> bool:
        return self._slowest is not None and self._slowest < seconds
