"""How often a check misses the bug, and how often to repeat a "no" if it does."""

import math
from collections.abc import Iterable, Sequence

from spirv_reducer.checks.outcome import Outcome

MOST_REPEATS = 2
"""How many more checks a slow, reliable check may cost, in looking for a miss.

They are spent only on suspicious refusals: spending them always finds few more flaky checks.
"""
SECONDS_FOR_REPEATS = 2.0
"""How long a fast check may spend on repeats of the start or the result, unless the user says."""
MOST_FAST_REPEATS = 7  # With the last check, 94 times in 100 they show a miss rate of 30%.
_WRONG_NO_CHANCE = 0.01
_FEWEST_RETRIES, _MOST_RETRIES = 3, 8  # The rate is estimated from few checks, and may be higher.


def fast_repeats(seconds_per_check: float, allowed: float | None) -> int:
    seconds = SECONDS_FOR_REPEATS if allowed is None else allowed
    return int(min(MOST_FAST_REPEATS, seconds / max(seconds_per_check, 1e-6)))


def miss_rate(histories: Iterable[Sequence[Outcome]]) -> float | None:
    """How often the check misses on modules that have the bug. None if it has never missed.

    Only repeated checks of such modules count, since a first check that missed is seldom found
    out. They are few, so the estimate starts from two imagined misses in seven.
    """
    with_bug = [history for history in histories if any(each.interesting for each in history)]
    if all(each.interesting for history in with_bug for each in history):
        return None
    repeats = [each for history in with_bug for each in history[1:]]
    return (sum(not each.interesting for each in repeats) + 2) / (len(repeats) + 7)


def retries_for(rate: float) -> int:
    """How often to repeat a "no", so that few that are believed are misses."""
    return min(_MOST_RETRIES, max(_FEWEST_RETRIES, math.ceil(math.log(_WRONG_NO_CHANCE, rate)) - 1))
