"""Finding the shortest interesting prefix of an order, with checks that halve the probability."""

import heapq
from bisect import bisect_left
from collections.abc import Callable, Iterator

from spirv_reducer.search.problem import Problem, T

_SUSPICIOUS_PASSES = 3


def shortest_prefix(
    problem: Problem[T], prefix: Callable[[int], tuple[T, ...]], cdf: list[float], low: int
) -> int:
    """The least length from `low` on that is interesting. The whole order is known to be.

    `cdf` has, for each length, the probability that it is interesting, times any constant.
    """
    high, refused = len(cdf) - 1, [low - 1]
    while refused[-1] + 1 < high:
        with problem.with_one_retry():
            high, passes = _narrow(problem, prefix, cdf, refused, high)
        # After a miss every longer prefix passes, which is otherwise a rare run of luck.
        if len(refused) > 1 and passes >= _SUSPICIOUS_PASSES:
            problem.doubt(prefix(refused[-1]), repeats=passes + 1 - _SUSPICIOUS_PASSES)
        # If the longest refusal is true, so are all shorter ones. Only it needs repeating.
        while len(refused) > 1 and refused[-1] + 1 == high:
            if problem.adopt_first([prefix(refused[-1])]) is None:
                break
            high = refused.pop()
    return high


def _narrow(
    problem: Problem[T],
    prefix: Callable[[int], tuple[T, ...]],
    cdf: list[float],
    refused: list[int],
    high: int,
) -> tuple[int, int]:
    """Bisects, and adds to `refused`. Returns the least length that passed, and the last passes."""
    passes = 0
    while refused[-1] + 1 < high:
        lengths = _lengths_to_try(cdf, refused[-1] + 1, high)
        length = next(lengths)
        if problem.adopt_first([prefix(length)], ahead=map(prefix, lengths)) is None:
            refused.append(length)
            passes = 0
        else:
            high, passes = length, passes + 1
    return high, passes


def _lengths_to_try(cdf: list[float], low: int, high: int) -> Iterator[int]:
    """The length to try now, and then those that may follow either answer, the likeliest first.

    So k workers split the lengths k + 1 ways, and find what one worker would.
    """
    intervals = [(0.0, low, high)]
    while intervals:
        _, low, high = heapq.heappop(intervals)
        yield (length := _median(cdf, low, high))
        for first, last in ((low, length), (length + 1, high)):
            if first < last:
                heapq.heappush(intervals, (_below(cdf, first) - cdf[last], first, last))


def _median(cdf: list[float], low: int, high: int) -> int:
    middle = (_below(cdf, low) + cdf[high]) / 2
    length = bisect_left(cdf, middle, low, high - 1)
    return length - (length > low and middle - cdf[length - 1] < cdf[length] - middle)


def _below(cdf: list[float], length: int) -> float:
    return cdf[length - 1] if length else 0.0
