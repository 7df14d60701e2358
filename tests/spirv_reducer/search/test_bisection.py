"""Bisection, and ddmin beside it, on lists of integers, with planted culprits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spirv_reducer.search.bisection import bisect
from spirv_reducer.search.ddmin import ddmin, delete_large_chunks
from tests.support.numbers import Numbers


class NoIdea:
    def order_by_prior(self, best, kept):
        return [(item, 1.0) for item in best if item not in kept]

    def support(self, best, needed):
        return needed

    def complete(self, best, items, needed):
        return items

    def applying(self, items):
        return set(items)


def checks_to_find(culprits, count, search):
    problem = Numbers(count, set(culprits).issubset)
    search(problem)
    assert problem.best == tuple(culprits)
    return len(problem.asked)


def blind_bisection(problem):
    return bisect(problem, NoIdea())


@pytest.mark.parametrize(
    ("culprits", "bisection_checks", "ddmin_checks"),
    [
        ([700], 15, 25),
        ([3, 999], 31, 42),
        ([100, 400, 401, 850], 44, 65),
        (range(5, 1000, 10), 510, 1000),
        (range(0, 1000, 2), 1150, 2300),
    ],
)
def test_checks_to_find_planted_culprits(culprits, bisection_checks, ddmin_checks):
    assert checks_to_find(culprits, 1000, blind_bisection) <= bisection_checks
    assert checks_to_find(culprits, 1000, ddmin) <= ddmin_checks


@given(st.sets(st.integers(0, 59), min_size=1))
def test_bisection_finds_exactly_the_culprits(culprits):
    problem = Numbers(60, culprits.issubset)
    assert blind_bisection(problem) == culprits == set(problem.best)


def erratic(count, salt):
    """Like a bug that comes and goes as steps are added."""
    return lambda items: len(items) == count or (items and hash((salt, *sorted(items))) % 3 == 0)


@given(st.integers(1, 40), st.integers())
def test_ddmin_ends_where_no_single_item_can_go(count, salt):
    is_interesting = erratic(count, salt)
    ddmin(problem := Numbers(count, is_interesting))
    best = set(problem.best)
    assert is_interesting(best)
    assert not any(is_interesting(best - {item}) for item in best)


@given(st.integers(1, 40), st.integers())
def test_bisection_only_ends_on_a_list_that_passed(count, salt):
    is_interesting = erratic(count, salt)
    blind_bisection(problem := Numbers(count, is_interesting))
    assert is_interesting(set(problem.best))


def test_good_guesses_save_checks():
    class Knowing(NoIdea):
        def order_by_prior(self, best, kept):
            return [(item, 1000.0 if item == 700 else 1.0) for item in best if item not in kept]

    guided = checks_to_find([700], 1000, lambda problem: bisect(problem, Knowing()))
    assert guided <= checks_to_find([700], 1000, blind_bisection) - 5


def test_an_item_that_only_lets_the_culprit_work_is_not_blamed():
    def working(items):
        return set(items) - ({10} if 50 not in items else set())

    class Unaware(NoIdea):
        def applying(self, items):
            return working(items)

        def support(self, best, needed):
            return needed | ({50} if 10 in needed else set())

        def order_by_prior(self, best, kept):
            return [(item, 1.0) for item in sorted(set(best) - kept)]

    problem = Numbers(100, lambda items: 10 in working(items))
    problem.best = (50, *(n for n in range(100) if n != 50))
    assert (bisect(problem, Unaware()), problem.best) == ({10}, (50, 10))


def test_bisection_leaves_an_erratic_bug_to_large_chunks():
    gave_up = 0
    for salt in range(10):
        is_lucky = erratic(400, salt)
        problem = Numbers(400, lambda items, is_lucky=is_lucky: 7 in items and is_lucky(items))
        if blind_bisection(problem) is None:
            gave_up += 1
            delete_large_chunks(problem)
            assert len(problem.best) <= 12
            assert len(problem.asked) <= 200
    assert gave_up >= 3
