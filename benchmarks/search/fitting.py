"""Fits the weights of features to what bugs needed, by regularised maximum likelihood."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_ITERATIONS, _LARGEST_STEP = 80, 0.15
_PENALTY = 2.5  # on each squared weight, so that one fault alone cannot move it far
_WEIGHT_OF_A_CAUSE = 6  # in cases, however many it has


class Item(NamedTuple):
    guess: float
    features: dict[str, float]
    was_needed: bool


class Lesson(NamedTuple):
    """One reduction. Each of its rounds lists the items that were then undecided."""

    cause: str
    rounds: list[list[Item]]
    fuzzer: str = ""
    """What made the case. Each fuzzer's cases of a cause count apart, since their steps differ."""


class Model:
    """An item's score is its guess times the factors of its features."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        rounds = [(each, items) for each in lessons for items in each.rounds]
        items = [item for _, items in rounds for item in items]
        self.names = sorted({name for item in items for name in item.features})
        columns = {name: column for column, name in enumerate(self.names)}
        cells = ((n, columns[k], v) for n, i in enumerate(items) for k, v in i.features.items())
        self._rows, self._columns, self._amounts = map(np.array, zip(*cells, strict=True))
        self._guesses = np.array([item.guess for item in items])
        self.needed = np.array([item.was_needed for item in items])
        self.round = np.repeat(np.arange(len(rounds)), [len(items) for _, items in rounds])
        self._cases = Counter(each.cause for each in lessons)
        self._cause = np.array([each.cause for each, _ in rounds])[self.round]
        alike = Counter((each.cause, each.fuzzer) for each in lessons)
        counts = np.array([alike[each.cause, each.fuzzer] for each, _ in rounds])
        self._shares = np.minimum(1, _WEIGHT_OF_A_CAUSE / counts)[self.round]

    def losses_and_slopes(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each item's negative log-likelihood, and its derivative by the score's logarithm."""
        raise NotImplementedError

    def fit(self, without: str = "") -> np.ndarray:
        """Descends with momentum, in steps that are scaled for each weight, and that shrink."""
        shares = self._shares * (self._cause != without)
        weights, mean, square = np.zeros((3, len(self.names)))
        for done in range(1, _ITERATIONS + 1):
            slopes = shares * self.losses_and_slopes(self._scores(weights))[1]
            gradient = np.bincount(self._columns, self._amounts * slopes[self._rows])
            gradient += _PENALTY * weights
            mean, square = 0.7 * mean + 0.3 * gradient, 0.95 * square + 0.05 * gradient**2
            scale = np.sqrt(square / (1 - 0.95**done)) + 1e-3
            weights -= _LARGEST_STEP * (1 - done / (_ITERATIONS + 5)) * mean / scale
        return weights

    def bits(self, cause: str, weights: np.ndarray | None = None) -> float:
        """How many even questions it takes to tell what a case of this cause needs."""
        scores = self._guesses if weights is None else self._scores(weights)
        losses = self.losses_and_slopes(scores)[0][self._cause == cause]
        return float(losses.sum() / np.log(2) / self._cases[cause])

    def _scores(self, weights: np.ndarray) -> np.ndarray:
        sums = np.bincount(self._rows, self._amounts * weights[self._columns])
        return self._guesses * np.exp(sums)


class OneOfEachRound(Model):
    """A round of bisection finds one step, with a probability in proportion to its score."""

    def losses_and_slopes(self, scores):
        probabilities = scores / np.bincount(self.round, scores)[self.round]
        return -np.log(probabilities) * self.needed, probabilities - self.needed


class EachOnItsOwn(Model):
    """A score is a risk: the bug survives a deletion with a probability of exp(-score)."""

    def losses_and_slopes(self, scores):
        risks = np.minimum(scores, 30)
        losses = np.where(self.needed, -np.log(-np.expm1(-risks)), risks)
        return losses, np.where(self.needed, -risks / np.expm1(risks), risks)
