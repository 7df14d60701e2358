"""Seeded random choices, and the subset of features that each seed uses (swarm testing)."""

from collections.abc import Hashable, Sequence
from random import Random
from typing import NamedTuple, TypeVar

T = TypeVar("T")
H = TypeVar("H", bound=Hashable)

_WEIGHTS = (0, 0, 0, 1, 1, 2, 5)


class Feature(NamedTuple):
    """Something that a shader either uses freely or never uses."""

    name: str
    share_of_seeds: float


class Choices:
    """Draws everything from `Random.random`, whose sequence Python keeps between versions."""

    def __init__(self, seed: int) -> None:
        # Seeding with the number itself would ignore its sign.
        self._random = Random(f"{seed:x}").random
        self._features: dict[Feature, bool] = {}
        self._subsets: dict[Hashable, list[int]] = {}

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def between(self, low: int, high: int) -> int:
        """An integer from `low` to `high` inclusive."""
        return low + ((high - low + 1) * int(self._random() * 2**53) >> 53)

    def one_of(self, options: Sequence[T]) -> T:
        return options[int(self._random() * len(options))]

    def recent(self, options: Sequence[T]) -> T:
        """One of the options, more likely a late one."""
        return options[-1 - int(self._random() * self._random() * len(options))]

    def shuffled(self, options: Sequence[T]) -> list[T]:
        return sorted(options, key=lambda _: self._random())

    def has(self, feature: Feature) -> bool:
        """Whether this seed uses the feature. The first call decides."""
        if feature not in self._features:
            self._features[feature] = self.chance(feature.share_of_seeds)
        return self._features[feature]

    def sometimes(self, feature: Feature, probability: float = 0.5) -> bool:
        return self.has(feature) and self.chance(probability)

    def from_subset(self, options: tuple[H, ...]) -> H:
        """One of this seed's subset of the options. The first call picks and weights it."""
        subset = self._subsets.get(options)
        if subset is None:
            subset = [n for n in range(len(options)) for _ in range(self.one_of(_WEIGHTS))]
            subset = self._subsets[options] = subset or [self.between(0, len(options) - 1)]
        return options[self.one_of(subset)]
