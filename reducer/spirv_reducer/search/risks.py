"""Sizing batches of edits so that a check is as likely to pass as to fail.

A risk is minus the logarithm of the probability that the bug survives an edit, so risks add up.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate

_EVEN_RISK = math.log(2)


def batch_length(risks: Iterable[float]) -> int:
    """How many of the first edits the bug survives with a probability of about one half."""
    length, total = 0, 0.0
    for risk in risks:
        if length and total + risk / 2 > _EVEN_RISK:
            break
        length, total = length + 1, total + risk
    return length


def half_length(risks: Sequence[float]) -> int:
    """How many of the first edits of a refused batch hold about half of the blame for it."""
    probabilities = [-math.expm1(-total) for total in accumulate(risks)]
    half = probabilities[-1] / 2
    length = bisect_left(probabilities, half)
    if length == 0 or probabilities[length] - half < half - probabilities[length - 1]:
        length += 1
    return min(length, len(risks) - 1)
