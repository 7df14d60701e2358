"""How long a check may take."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from spirv_reducer.checks.outcome import Outcome, Verdict

TIMEOUT_FACTOR = 10
SHORTEST_TIMEOUT = 2.0
_RUNS_FOLLOWED = 5
_SHARE_FOR_A_GUESS = 0.1


class Timeouts:
    """With `guesses`, a run counts as a hang long before the limit, until the last check.

    With `follows`, the timeout falls as the modules get smaller and their checks faster.
    """

    def __init__(
        self, limit: float, earlier: Iterable[Outcome], guesses: bool = False, follows: bool = False
    ) -> None:
        self.limit = limit
        self.guesses = guesses
        self.adapts = False
        """Set when the start hangs, which says nothing of how long a healthy run takes."""
        self._follows = follows
        self._by_size: list[tuple[int, float]] = []
        """The size of each module whose check ended by itself, and the time that it took."""
        self._slowest: float | None = None
        self._for_start: float | None = None
        self.note(earlier)

    @staticmethod
    def after(healthy_seconds: float) -> float:
        return max(SHORTEST_TIMEOUT, TIMEOUT_FACTOR * healthy_seconds)

    @property
    def seconds(self) -> float:
        if self._for_start is not None:
            return min(self.limit, self._for_start)
        if self.adapts and self._slowest is not None:
            return min(self.limit, self.after(self._slowest))
        return self.limit * (_SHARE_FOR_A_GUESS if self.adapts and self.guesses else 1)

    def seconds_for(self, size: int) -> float:
        """Only modules that were at least as large tell how long this one may take."""
        at = bisect_left(self._by_size, (size, 0.0))
        nearest = [seconds for _, seconds in self._by_size[at : at + _RUNS_FOLLOWED]]
        if self.adapts or not self._follows or len(nearest) < _RUNS_FOLLOWED:
            return self.seconds
        return min(self.seconds, self.after(max(nearest)))

    def note_size(self, size: int, outcome: Outcome) -> None:
        if not outcome.timed_out and outcome.verdict is not Verdict.CANNOT_TELL:
            insort(self._by_size, (size, outcome.seconds))

    def note(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            if not outcome.invalid and not outcome.timed_out:
                self._slowest = max(self._slowest or 0.0, outcome.seconds)

    def note_original(self, outcome: Outcome, growth: float) -> None:
        """Guess the timeout of a start that is `growth` times as large as the original."""
        if self.guesses and not outcome.timed_out:
            self._for_start = max(
                self._for_start or self.limit * _SHARE_FOR_A_GUESS,
                outcome.seconds * max(TIMEOUT_FACTOR, 2 * growth),
                self.after(self._slowest or 0.0),
            )

    def calibrate(self, limit: float, adapts: bool) -> None:
        self.limit, self.adapts, self._for_start = limit, adapts, None

    @contextmanager
    def at_the_limit(self) -> Iterator[None]:
        before = self.adapts, self._follows
        self.adapts = self._follows = False
        try:
            yield
        finally:
            self.adapts, self._follows = before

    def all_shorter_than(self, seconds: float) -> bool:
        return self._slowest is not None and self._slowest < seconds

    def caveats(self, start: Outcome | None, outcomes: Iterable[Outcome]) -> list[str]:
        """What was measured of a hang, unless a reduced module has hung for the whole limit."""
        hangs = [o.seconds for o in outcomes if o.timed_out and o.interesting and o is not start]
        if not (self.adapts and start) or max(hangs or [start.seconds]) >= self.limit:
            return []
        slowest = self._slowest
        healthy = "" if slowest is None else f" Runs that ended took at most {slowest:.2f} s."
        return [
            f"The result may only be slow: it counted as a hang after as little as "
            f"{min(hangs or [start.seconds]):.1f} s, and the start after {start.seconds:.1f} s."
            + healthy
        ]
