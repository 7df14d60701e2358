"""Choosing the batch of edits whose check tells most: the one with even odds."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from spirv_reducer.module.edit import Edit

_EVEN_ODDS = math.log(2)
_TRUST = 2.0  # how many refusals it takes to outweigh a pass's own guesses


class Offer(NamedTuple):
    edit: Edit
    pass_name: str
    risk: float
    """The pass's guess, corrected by its record."""


class Record(NamedTuple):
    """How a pass's guesses have turned out. If they are right, the two numbers are equal."""

    refusals: float = _TRUST
    risked: float = _TRUST

    @property
    def correction(self) -> float:
        return self.refusals / self.risked


def recorded(
    records: Mapping[str, Record], offers: Iterable[Offer], refusals: int
) -> dict[str, Record]:
    updated = dict(records)
    for name, risk in _by_pass((offer.pass_name, offer.edit.risk) for offer in offers).items():
        old = records.get(name, Record())
        updated[name] = Record(old.refusals + refusals, old.risked + risk)
    return updated


def main_pass(batch: Iterable[Offer]) -> str:
    """A check of several passes' edits is charged to the one with most at stake."""
    risks = _by_pass((offer.pass_name, offer.risk) for offer in batch)
    return max(risks, key=risks.__getitem__)


def opening(offers: Iterable[Offer]) -> list[Offer]:
    """The first offers, up to even odds that the bug survives them all."""
    batch: list[Offer] = []
    total = 0.0
    for offer in offers:
        if batch and total + offer.risk / 2 > _EVEN_ODDS:
            break
        batch.append(offer)
        total += offer.risk
    return batch


def first_half(suspects: Sequence[Offer]) -> Sequence[Offer]:
    """The first suspects, up to even odds that a culprit is among them."""
    chances = [-math.expm1(-total) for total in accumulate(each.risk for each in suspects)]
    target = chances[-1] / 2
    count = bisect_left(chances, target)
    if count == 0 or chances[count] - target < target - chances[count - 1]:
        count += 1
    return suspects[: min(count, len(suspects) - 1)]


def _by_pass(risks: Iterable[tuple[str, float]]) -> dict[str, float]:
    totals: defaultdict[str, float] = defaultdict(float)
    for name, risk in risks:
        totals[name] += risk
    return totals
