"""Seeded random choices, and the subset of features that each seed uses (swarm testing)."""

from collections.abc import Hashable, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from spirv_ir.grammar import op_name

T = TypeVar("T")
H = TypeVar("H", bound=Hashable)

_WEIGHTS = (0, 0, 0, 1, 1, 2, 5)


class Feature(NamedTuple):
    """Something that a shader either uses freely or never uses."""

    name: str
    share_of_seeds: float
    needs: tuple[str, ...] = ()  # in the terms of `names_in`
    part_of: "Feature | None" = None  # the share is of the seeds that have this one


class Choices:
    """Draws everything from `Random.random`, whose sequence Python keeps between versions."""

    def __init__(self, seed: str, without: frozenset[str]) -> None:
        self._random = Random(seed).random
        self._without = without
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
            is_drawn = self.chance(feature.share_of_seeds)
            is_possible = feature.part_of is None or self.has(feature.part_of)
            self._features[feature] = is_drawn and is_possible and self.allows(*feature.needs)
        return self._features[feature]

    def allows(self, *names: Hashable) -> bool:
        """Whether none of these opcodes and names is to be left out."""
        return not self._without or self._without.isdisjoint(
            op_name(name) if isinstance(name, int) else name for name in names
        )

    def sometimes(self, feature: Feature, probability: float = 0.5) -> bool:
        return self.has(feature) and self.chance(probability)

    def from_subset(self, options: tuple[H, ...]) -> H:
        """One of this seed's subset of the options. The first call picks and weights it."""
        subset = self._subsets.get(options)
        if subset is None:
            allowed = [n for n, option in enumerate(options) if self.allows(option)] or [0]
            subset = [n for n in allowed for _ in range(self.one_of(_WEIGHTS))]
            subset = self._subsets[options] = subset or [self.one_of(allowed)]
        return options[self.one_of(subset)]
