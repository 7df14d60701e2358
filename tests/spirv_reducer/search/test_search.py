"""The searches on lists of integers, with planted culprits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spirv_reducer.search.bisection import bisect
from spirv_reducer.search.ddmin import ddmin
from spirv_reducer.search.odds import after_refusals


class Numbers:
    def __init__(self, count, is_interesting):
        self.best = tuple(range(count))
        self.asked = set()
        self._is_interesting = is_interesting

    def adopt_first(self, candidates):
        for index, candidate in enumerate(candidates):
            self.asked.add(candidate)
            if self._is_interesting(set(candidate)):
                self.best = candidate
                return index
        return None


class NoIdea:
    def line_up(self, best, kept):
        return [(item, 1.0) for item in best if item not in kept]

    def support(self, best, needed):
        return needed

    def complete(self, best, items, needed):
        return items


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
        ([700], 13, 22),
        ([3, 999], 28, 38),
        ([100, 400, 401, 850], 40, 59),
        (range(5, 1000, 10), 462, 906),
        (range(0, 1000, 2), 1038, 2106),
    ],
)
def test_checks_to_find_planted_culprits(culprits, bisection_checks, ddmin_checks):
    found = [checks_to_find(culprits, 1000, search) for search in (blind_bisection, ddmin)]
    assert found == [bisection_checks, ddmin_checks]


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
        def line_up(self, best, kept):
            return [(item, 1000.0 if item == 700 else 1.0) for item in best if item not in kept]

    guided = checks_to_find([700], 1000, lambda problem: bisect(problem, Knowing()))
    assert guided <= checks_to_find([700], 1000, blind_bisection) - 5


def test_a_refusal_shares_the_blame_by_bayes_rule():
    revised = after_refusals({"a": 0.5, "b": 0.8, "c": 0.6}, [{"a", "b"}])
    assert list(revised) == ["b", "c", "a"]
    assert revised == pytest.approx({"a": 0.5 * 0.2 / 0.6, "b": 0.8 * 0.5 / 0.6, "c": 0.6})


def test_an_edit_that_was_refused_alone_is_ruled_out_and_explains_its_groups():
    assert after_refusals({"a": 0.5, "b": 0.8}, [{"a"}, {"a", "b"}]) == pytest.approx({"b": 0.8})
    assert after_refusals({"b": 0.8}, [{"a", "b"}]) == {"b": 0.8}
