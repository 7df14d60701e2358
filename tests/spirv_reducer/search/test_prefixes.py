"""The shortest interesting prefix of a list of integers."""

from itertools import islice
from random import Random

from spirv_reducer.search.prefixes import shortest_prefix
from tests.support.numbers import Numbers

COUNT = 64


def shortest(problem):
    return shortest_prefix(problem, lambda n: tuple(range(n)), list(range(COUNT + 1)), 1)


def test_misses_are_made_good_in_fewer_checks_than_repeating_each_refusal():
    chance, right, checks = Random(1), 0, 0
    for culprit in list(range(COUNT)) * 20:
        problem = Numbers(COUNT, lambda items, c=culprit: c in items and chance.random() > 0.3, 3)
        right += shortest(problem) == culprit + 1
        checks += problem.checks
    # Three checks should pass and three should not. Each pass is missed four times in 1 run of 123.
    repeating_each = 3 / 0.7 + 3 * 4
    assert right / (20 * COUNT) > 0.96
    assert checks / (20 * COUNT) < repeating_each - 1


def test_idle_workers_are_offered_both_answers():
    offered = []

    def is_interesting(items):
        offered.append(sorted([len(items), *map(len, islice(problem.ahead, 6))]))
        return True

    shortest(problem := Numbers(COUNT, is_interesting))
    assert offered[0] == [8, 16, 24, 32, 40, 48, 56]


def test_only_a_refusal_that_many_passes_follow_is_doubted():
    for culprit, doubted in ((32, {32}), (42, set())):
        shortest(problem := Numbers(COUNT, lambda items, c=culprit: c in items))
        assert set(map(len, problem.doubted)) == doubted
