"""Spending less time on programs like those that keep finding what is known.

A seed's program never changes. Seeds are skipped instead, so each finding can be made again.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

import attrs

from spirv_fuzzer.chance import Chance

LEAST_WEIGHT = 0.1
"""Nothing is given up, since a feature of a known bug may lead to another."""
_ANY = ""
# Each feature starts as if this many programs had had it, so that a few prove little.
_PRIOR_PROGRAMS = 10


@attrs.define
class Steering:
    """Counts, for each feature, the programs that had it and those of them that taught nothing."""

    tried: Counter[str] = attrs.Factory(Counter)
    wasted: Counter[str] = attrs.Factory(Counter)

    def note(self, features: Iterable[str], was_wasted: bool) -> None:
        counted = [_ANY, *features]
        self.tried.update(counted)
        self.wasted.update(counted if was_wasted else ())

    def weights(self) -> dict[str, float]:
        """Below 1, for each feature whose programs are wasted more often than others."""
        usual = self._useful_share(_ANY)
        weights = {each: (self._useful_share(each) / usual) ** 2 for each in self.wasted}
        return {each: max(LEAST_WEIGHT, weight) for each, weight in weights.items() if weight < 1}

    def _useful_share(self, feature: str) -> float:
        return 1 - self.wasted[feature] / (self.tried[feature] + _PRIOR_PROGRAMS)


def is_chosen(seed: int, features: Iterable[str], weights: Mapping[str, float]) -> bool:
    """True with the probability of the least weight. More features can only rule a seed out."""
    weight = min((weights.get(each, 1.0) for each in features), default=1.0)
    return Chance(seed, "steering").below(1000) < 1000 * weight
