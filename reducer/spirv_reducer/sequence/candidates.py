"""Turning lists of steps into variants."""

from collections.abc import Sequence
from itertools import compress

from spirv_ir import to_binary
from spirv_reducer.case.variant import Variant
from spirv_transformations import Transformation
from spirv_transformations.replay import Replayer

Steps = dict[int, Transformation]
"""Steps in order, by numbers that stay the same while steps are edited and deleted."""


class Candidates:
    def __init__(self, replayer: Replayer) -> None:
        self.replayer = replayer
        self.original = self.build(())

    def applied(self, steps: Sequence[Transformation]) -> tuple[Transformation, ...]:
        """The steps that apply, such that replaying them alone gives the replayer's module."""
        while True:
            kept = tuple(compress(steps, self.replayer.replay(steps)))
            # Skipped steps push up the overflow ids, which can decide what else applies.
            if len(kept) == len(steps) or not self.replayer.drew_overflow_ids:
                return kept
            steps = kept

    def build(self, steps: Sequence[Transformation]) -> Variant:
        kept = self.applied(steps)
        return Variant(to_binary(self.replayer.module), kept)
