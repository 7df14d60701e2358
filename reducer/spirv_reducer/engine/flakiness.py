"""Noticing that a check misses the bug now and then, and how often to repeat a "no" if so."""

import math
from collections.abc import Hashable, Iterable, Sequence

from spirv_reducer.case.variant import Variant
from spirv_reducer.checks.check import Outcome
from spirv_transformations import Transformation

MOST_DOUBTED = 2
"""How many checks a reliable check may cost more, for a "no" that looks like a miss."""
_WRONG_NO_CHANCE = 0.01
_MOST_RETRIES = 8


def miss_rate(histories: Iterable[Sequence[Outcome]]) -> float | None:
    """How often the check misses on modules that have the bug. None if it has never missed.

    Each module that was ever interesting counts, with all its checks. A miss that was believed is
    not seen, so the estimate errs low. Two imagined misses in five checks make up for that.
    """
    checks = [
        each for history in histories if any(o.interesting for o in history) for each in history
    ]
    misses = sum(not each.interesting for each in checks)
    return (misses + 2) / (len(checks) + 5) if misses else None


def retries_for(rate: float) -> int:
    """How often to repeat a "no", so that few that are believed are misses."""
    return min(_MOST_RETRIES, max(1, math.ceil(math.log(_WRONG_NO_CHANCE, rate)) - 1))


def doubtful(refused: Iterable[Variant], result: Variant) -> list[Variant]:
    """The refused variants that have all the steps of the result, the smallest first.

    Few bugs go away when steps are added, so these are where a miss would show.
    """
    needed = set(map(_identity, result.steps or ()))
    found = [each for each in refused if needed and needed <= set(map(_identity, each.steps or ()))]
    return sorted(found, key=lambda each: each.size)


def _identity(step: Transformation) -> Hashable:
    """What stays the same when a step is edited, as far as that can be told."""
    return step.kind, step.highest_fresh_id
