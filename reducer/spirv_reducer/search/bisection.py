"""Finding the needed items one at a time, each by a bisection that a guide's guesses weight.

A round lines up the undecided items, and finds the shortest run of them that is interesting
together with what is kept so far. The last item of that run is needed: it is kept with all that
it rests on, and everything after it is gone. (Binary reduction: Kalhauge and Palsberg, FSE 2019.)

Wrong guesses cost checks and nothing else. With good ones, a round costs far fewer than log2(n).
"""

import itertools
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol

from spirv_reducer.search.problem import Problem, T

# The chance that what is kept is enough, after the first needed item and after many.
_DONE_AFTER_ONE = 0.3
_MANY = 6


class Guide(Protocol[T]):
    """What can be said about items without a check."""

    def line_up(self, best: tuple[T, ...], kept: set[T]) -> list[tuple[T, float]]:
        """The items of `best` that are not kept, each after those that it rests on.

        Each comes with a positive weight: how likely it is to be needed for its own sake.
        """

    def support(self, best: tuple[T, ...], needed: set[T]) -> set[T]:
        """`needed`, with as few other items of `best` as it can stand on."""

    def complete(self, best: tuple[T, ...], items: set[T], needed: set[T]) -> set[T]:
        """`items`, and any more of `best` without which `needed` would not stand among them."""


def bisect(problem: Problem[T], guide: Guide[T]) -> set[T]:
    """Reduce the problem, whose empty list is not interesting. Returns the needed items."""
    needed: set[T] = set()
    kept: set[T] = set()
    shares: list[float] = []
    while len(kept) < len(problem.best):
        items, weights = zip(*guide.line_up(problem.best, kept), strict=True)
        cumulative = [0.0, *itertools.accumulate(weights)]
        run = partial(_run, guide, problem.best, kept, needed, items)
        length = _shortest_run(problem, run, _chances(cumulative, shares), 0 if needed else 1)
        if length == 0:
            break
        shares.append((cumulative[length] - weights[length - 1] / 2) / cumulative[-1])
        present = set(problem.best)
        needed = (needed | {items[length - 1]}) & present
        kept = (kept | guide.support(problem.best, needed)) & present
    return needed


def _run(
    guide: Guide[T],
    best: tuple[T, ...],
    kept: set[T],
    needed: set[T],
    line: Sequence[T],
    length: int,
) -> tuple[T, ...]:
    chosen = guide.complete(best, kept.union(line[:length]), needed)
    return tuple(item for item in best if item in chosen)


def _shortest_run(
    problem: Problem[T], run: Callable[[int], tuple[T, ...]], chances: list[float], low: int
) -> int:
    """The least length from `low` on that is interesting. The whole line is known to be."""
    high = len(chances) - 1
    while low < high:
        lengths = list(_lengths_to_try(chances, low, high))
        adopted = problem.adopt_first(map(run, lengths))
        refused = lengths[:adopted]
        low = refused[-1] + 1 if refused else low
        high = high if adopted is None else lengths[adopted]
    return high


def _chances(cumulative: list[float], shares: list[float]) -> list[float]:
    """For each length, the chance that a run of that length is interesting.

    If m items are needed, all lie in a share s of the weight with a chance of s ** m. The shares
    at which earlier rounds ended tell m. So where many items are needed, the search turns into
    deleting small chunks from the end.
    """
    recent = shares[-_MANY:]
    remaining = max(1.0, (len(recent) + 1) / (1 - sum(map(math.log, recent))))
    if len(shares) >= _MANY:
        remaining = max(1.0, len(recent) / -sum(map(math.log, recent)))
    done = _DONE_AFTER_ONE**remaining if shares else 0.0
    return [done + (1 - done) * (weight / cumulative[-1]) ** remaining for weight in cumulative]


def _lengths_to_try(chances: list[float], low: int, high: int) -> Iterator[int]:
    """Lengths in [low, high) that each halve the chances, should all before them be refused."""
    while low < high:
        middle = ((chances[low - 1] if low else 0.0) + chances[high]) / 2
        length = bisect_left(chances, middle, low, high - 1)
        if length > low and middle - chances[length - 1] < chances[length] - middle:
            length -= 1
        yield length
        low = length + 1
