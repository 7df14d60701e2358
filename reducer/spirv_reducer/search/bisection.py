"""Finding the needed items one at a time, each by a bisection that a guide's guesses weight.

A round orders the undecided items, and finds the shortest prefix of them that is interesting
together with what is kept so far. The last item of it is needed: it is kept with all that
it depends on, and everything after it is gone. (Binary reduction: Kalhauge and Palsberg, FSE 2019.)

Wrong guesses cost checks and nothing else. With good ones, a round costs far fewer than log2(n).
"""

import itertools
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol

from spirv_reducer.search.problem import Problem, T

# The probability that what is kept is enough, after the first needed item and after many.
_DONE_AFTER_ONE = 0.3
_MANY = 6


class Guide(Protocol[T]):
    """What can be said about items without a check."""

    def order_by_prior(self, best: tuple[T, ...], kept: set[T]) -> list[tuple[T, float]]:
        """The items of `best` that are not kept, each after those that it depends on.

        Each comes with a positive weight: how likely it is to be needed for its own sake.
        """

    def support(self, best: tuple[T, ...], needed: set[T]) -> set[T]:
        """`needed`, with the fewest other items of `best` that it depends on."""

    def complete(self, best: tuple[T, ...], items: set[T], needed: set[T]) -> set[T]:
        """`items`, and any more of `best` without which `needed` would not work among them."""


def bisect(problem: Problem[T], guide: Guide[T]) -> set[T]:
    """Reduce the problem, whose empty list is not interesting. Returns the needed items."""
    needed: set[T] = set()
    kept: set[T] = set()
    shares: list[float] = []
    while len(kept) < len(problem.best):
        items, weights = zip(*guide.order_by_prior(problem.best, kept), strict=True)
        cumulative = [0.0, *itertools.accumulate(weights)]
        prefix = partial(_prefix, guide, problem.best, kept, needed, items)
        length = _shortest_prefix(
            problem, prefix, _distribution(cumulative, shares), 0 if needed else 1
        )
        if length == 0:
            break
        shares.append((cumulative[length] - weights[length - 1] / 2) / cumulative[-1])
        present = set(problem.best)
        needed = (needed | {items[length - 1]}) & present
        kept = (kept | guide.support(problem.best, needed)) & present
    return needed


def _prefix(
    guide: Guide[T],
    best: tuple[T, ...],
    kept: set[T],
    needed: set[T],
    order: Sequence[T],
    length: int,
) -> tuple[T, ...]:
    chosen = guide.complete(best, kept.union(order[:length]), needed)
    return tuple(item for item in best if item in chosen)


def _shortest_prefix(
    problem: Problem[T],
    prefix: Callable[[int], tuple[T, ...]],
    cdf: list[float],
    low: int,
) -> int:
    """The least length from `low` on that is interesting. The whole order is known to be."""
    high = len(cdf) - 1
    while low < high:
        lengths = list(_lengths_to_try(cdf, low, high))
        adopted = problem.adopt_first(map(prefix, lengths))
        refused = lengths[:adopted]
        low = refused[-1] + 1 if refused else low
        high = high if adopted is None else lengths[adopted]
    return high


def _distribution(cumulative: list[float], shares: list[float]) -> list[float]:
    """For each length, the probability that a prefix of that length is interesting.

    If m items are needed, all lie in a share s of the weight with a probability of s ** m. The
    shares at which earlier rounds ended give an estimate of m. So where many items are needed,
    the search turns into deleting small chunks from the end.
    """
    recent = shares[-_MANY:]
    remaining = max(1.0, (len(recent) + 1) / (1 - sum(map(math.log, recent))))
    if len(shares) >= _MANY:
        remaining = max(1.0, len(recent) / -sum(map(math.log, recent)))
    done = _DONE_AFTER_ONE**remaining if shares else 0.0
    return [done + (1 - done) * (weight / cumulative[-1]) ** remaining for weight in cumulative]


def _lengths_to_try(cdf: list[float], low: int, high: int) -> Iterator[int]:
    """Lengths in [low, high) that each halve the probability, if all earlier ones are refused."""
    while low < high:
        middle = ((cdf[low - 1] if low else 0.0) + cdf[high]) / 2
        length = bisect_left(cdf, middle, low, high - 1)
        if length > low and middle - cdf[length - 1] < cdf[length] - middle:
            length -= 1
        yield length
        low = length + 1
