"""Finding an item's index in a long list that keeps changing, without a scan.

Each item has a rank, and ranks rise along the list, so an index is found by bisection. There are
gaps between the ranks, so that an insertion seldom changes those of other items.
"""

from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter
from typing import Protocol

_GAP = 2**40
_rank = attrgetter("rank")


class Ranked(Protocol):
    rank: int


def index_of(items: Sequence[Ranked], item: Ranked) -> int:
    index = bisect_left(items, item.rank, key=_rank)
    if index < len(items) and items[index] is item:
        return index
    assign_ranks(items, 0, len(items))  # A list that is in no module was filled without them.
    return items.index(item)


def rank_after(items: Sequence[Ranked]) -> int:
    """The rank for an item that is about to be appended."""
    return items[-1].rank + _GAP if items else _GAP


def assign_ranks(items: Sequence[Ranked], start: int, stop: int) -> None:
    """Give ranks to the items just put at these indices, and new ones to neighbours if need be."""
    while True:
        count = stop - start
        if stop == len(items):
            rank, gap = items[start - 1].rank if start else 0, _GAP
            break
        if start == 0:
            rank, gap = items[stop].rank - (count + 1) * _GAP, _GAP
            break
        rank = items[start - 1].rank
        gap = (items[stop].rank - rank) // (count + 1)
        # Wider runs must leave wider gaps, so that they are seldom ranked again.
        if gap >= count:
            break
        start, stop = max(0, start - count), min(len(items), stop + count)
    for item in items[start:stop]:
        item.rank = rank = rank + gap
