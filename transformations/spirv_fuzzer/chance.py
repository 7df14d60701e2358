"""Random choices that a seed fixes on every platform and in every version of Python."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

from spirv_transformations import require

T = TypeVar("T")


class Chance:
    """Makes seeded choices, from `random()` alone: Python promises to keep only its sequence."""

    def __init__(self, seed: int, purpose: str) -> None:
        """Starts a sequence that depends on both the seed and the purpose."""
        generator = random.Random()
        generator.seed(f"{purpose} {seed}", version=2)
        self._random = generator.random

    def below(self, bound: int) -> int:
        return int(self._random() * bound)

    def one_in(self, count: int) -> bool:
        return self._random() * count < 1

    def flip(self) -> bool:
        return self._random() < 0.5

    def bits(self, width: int) -> int:
        return (self.below(2**32) << 32 | self.below(2**32)) % (1 << width)

    def pick(self, options: Sequence[T]) -> T:
        """Picks one at random. Raises `Inapplicable` if there are none, which ends a proposal."""
        require(options, "there is nothing to choose from")
        return options[int(self._random() * len(options))]

    def shuffled(self, items: Iterable[T]) -> tuple[T, ...]:
        return tuple(sorted(items, key=lambda _: self._random()))
