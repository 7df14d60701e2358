"""Finding the needed items one at a time, each by a bisection that a guide's guesses weight.

A round orders the undecided items, and finds the shortest prefix of them that is interesting
together with what is kept so far. The last item of it is needed: it is kept with all that
it depends on, and everything after it is gone. (Binary reduction: Kalhauge and Palsberg, FSE 2019.)

Wrong guesses cost checks and nothing else. With good ones, a round costs far fewer than log2(n).
"""

import itertools
import math
from collections.abc import Collection, Sequence
from typing import Generic, Protocol

from spirv_reducer.search import guesses
from spirv_reducer.search.prefixes import shortest_prefix
from spirv_reducer.search.problem import Problem, T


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

    def applying(self, items: Collection[T]) -> set[T]:
        """Those of `items` that work among them."""


def bisect(problem: Problem[T], guide: Guide[T]) -> set[T] | None:
    """Reduce the problem, whose empty list is not interesting. Returns the needed items.

    It gives up and returns None if the bug is erratic: an item that was found needed can go.
    """
    return _Bisection(problem, guide).run()


class _Bisection(Generic[T]):
    def __init__(self, problem: Problem[T], guide: Guide[T]) -> None:
        self._problem = problem
        self._guide = guide
        self._needed: list[T] = []
        self._kept: set[T] = set()
        self._shares: list[float] = []
        """For each round, the share of the weight that came before its needed item."""

    def run(self) -> set[T] | None:
        problem, doubt_at = self._problem, guesses.MANY_ROUNDS
        while len(self._kept) < len(problem.best):
            if len(self._shares) == doubt_at:
                if self._can_lose_a_needed_item():
                    return None
                doubt_at *= 2
            if not (found := self._round()):
                break
            present = set(problem.best)
            self._needed = [item for item in (*self._needed, *found) if item in present]
            self._kept |= self._guide.support(problem.best, set(self._needed))
            self._kept &= present
        return set(self._needed)

    def _round(self) -> Sequence[T]:
        """The next needed item, or nothing if the kept ones are enough."""
        best = self._problem.best
        weights = dict(self._guide.order_by_prior(best, self._kept))
        order, cumulative = list(weights), [0.0, *itertools.accumulate(weights.values())]
        length = self._shortest(self._kept, order, self._distribution(cumulative), not self._needed)
        if length == 0:
            return ()
        self._shares.append((cumulative[length - 1] + cumulative[length]) / 2 / cumulative[-1])
        # The last item may only have let earlier ones work, whose need of it was not known.
        before = self._guide.applying(self._prefix(best, self._kept, order[: length - 1]))
        new = [item for item in self._problem.best if item not in before and item in weights]
        if len(new) < 2:
            return order[length - 1 : length]
        cumulative = [0.0, *itertools.accumulate(weights[item] for item in new)]
        return [new[self._shortest(before | self._kept, new, cumulative, True) - 1]]

    def _shortest(self, base: set[T], order: list[T], cdf: list[float], base_fails: bool) -> int:
        best = self._problem.best
        return shortest_prefix(
            self._problem, lambda n: self._prefix(best, base, order[:n]), cdf, int(base_fails)
        )

    def _prefix(self, best: tuple[T, ...], base: set[T], more: Sequence[T]) -> tuple[T, ...]:
        chosen = self._guide.complete(best, base.union(more), set(self._needed))
        return tuple(item for item in best if item in chosen)

    def _distribution(self, cumulative: list[float]) -> list[float]:
        """For each length, the probability that a prefix of that length is interesting.

        If m items are needed, all lie in a share s of the weight with a probability of s ** m. The
        shares at which many earlier rounds ended give an estimate of m. So where many items are
        needed, the search turns into deleting small chunks from the end.
        """
        remaining, recent = 1.0, self._shares[-guesses.MANY_ROUNDS :]
        if len(recent) == guesses.MANY_ROUNDS:
            remaining = max(1.0, len(recent) / -sum(map(math.log, recent)))
        done = guesses.KEPT_STEPS_SUFFICE**remaining if recent else 0.0
        return [done + (1 - done) * (weight / cumulative[-1]) ** remaining for weight in cumulative]

    def _can_lose_a_needed_item(self) -> bool:
        """Whether an item that was found needed can go after all, as only an erratic bug allows."""
        best, doubted = self._problem.best, self._needed[-guesses.MANY_ROUNDS : -1]
        without = (tuple(item for item in best if item != each) for each in doubted)
        return self._problem.adopt_first(without) is not None
