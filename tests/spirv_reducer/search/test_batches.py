"""The batch search, on numbered edits of which some lose the bug."""

from itertools import islice, tee
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spirv_reducer.search.batches import BatchSearch, Unbuildable


class Deletion(NamedTuple):
    number: int
    risk: float


class Numbers:
    """Both the editor and the problem. A candidate is the set of numbers that are left."""

    def __init__(self, count, needed, risk=0.01, unbuildable=(), ahead=0):
        self.left, self.asked = frozenset(range(count)), []
        self._needed, self._risk = set(needed), risk
        self._unbuildable, self._ahead = set(unbuildable), ahead

    def edits(self, refused):
        return {"all": [Deletion(number, self._risk) for number in sorted(self.left)]}

    def build(self, edits, refused):
        numbers = {edit.number for edit in edits}
        return None if numbers & self._unbuildable else [self.left - numbers]

    def adopt(self, edits, refused):
        self.left -= {edit.number for edit in edits}
        return refused

    def applies(self, edit):
        return edit.number in self.left

    def begin(self, name):
        assert name in ("all", "revisit")

    def first_interesting(self, candidates):
        candidates, drawn = tee(candidates)
        list(islice(drawn, self._ahead))
        for index, candidate in enumerate(candidates):
            self.asked.append(candidate[0])
            if self.has_bug(candidate[0]):
                return index, candidate
        return None

    def has_bug(self, left):
        return self._needed <= left

    def searched(self, **options):
        BatchSearch(self, self, **options).run()
        return self


NUMBERS = st.sets(st.integers(0, 39))


@given(NUMBERS, NUMBERS, st.sampled_from([0.001, 0.1, 2.0]))
def test_all_goes_but_what_is_needed_or_cannot_be_built(needed, unbuildable, risk):
    assert Numbers(40, needed, risk, unbuildable).searched().left == needed | unbuildable


@given(NUMBERS)
def test_drawing_ahead_changes_no_question(needed):
    assert Numbers(40, needed, ahead=5).searched().asked == Numbers(40, needed).searched().asked


def test_one_needed_item_costs_about_a_bisection():
    assert len(Numbers(1000, [700], risk=0.001).searched().asked) <= 13


def test_answers_correct_a_risk_that_was_guessed_too_high():
    assert len(Numbers(1000, [], risk=1.0).searched().asked) <= 25  # uncorrected, 1000


def test_answers_correct_a_risk_that_was_guessed_too_low():
    assert len(Numbers(200, range(200), risk=0.01).searched().asked) <= 3.5 * 200


def test_an_edit_that_is_no_gain_alone_drags_no_other_down():
    class OnlyInCompany(Numbers):
        def build(self, edits, refused):
            return None if [edit.number for edit in edits] == [0] else super().build(edits, refused)

    assert OnlyInCompany(2, [0]).searched().left == {0}


class EvenNumbers(Numbers):
    """The bug needs an even count of the multiples of 100."""

    def has_bug(self, left):
        return super().has_bug(left) and sum(number % 100 == 0 for number in left) % 2 == 0


def test_revisits_find_the_edits_that_are_refused_only_alone():
    assert len(EvenNumbers(1000, [777], risk=0.01).searched().left) > 4
    assert EvenNumbers(1000, [777], risk=0.01).searched(revisits_by=type).left == {777}


@pytest.mark.parametrize(("needed", "revisits"), [(2, 0), (3, 2), (30, 6)])
def test_a_steady_bug_pays_for_few_revisits(needed, revisits):
    plain, wary = (
        Numbers(1000, range(0, 30 * needed, 30), risk=0.001).searched(revisits_by=kind)
        for kind in (None, type)
    )
    assert (wary.left, len(wary.asked)) == (plain.left, len(plain.asked) + revisits)


def test_the_search_ends_when_no_checks_are_left():
    assert len(Numbers(1000, range(0, 1000, 50)).searched(most_checks=7).asked) == 7


class Naming(Numbers):
    """Says which edits it suspects when a batch cannot be built."""

    def __init__(self, *arguments, suspected, **options):
        super().__init__(*arguments, **options)
        self._suspected, self.builds = set(suspected), 0

    def build(self, edits, refused):
        self.builds += 1
        suspects = [edit for edit in edits if edit.number in self._suspected]
        return super().build(edits, refused) or Unbuildable(suspects)

    def searched_until_stable(self):
        search = BatchSearch(self, self)
        while search.run():
            pass
        return self


def test_the_edits_that_are_named_are_dropped_together():
    bad = set(range(0, 1000, 10))
    numbers = Naming(1000, (), risk=0.0001, unbuildable=bad, suspected=bad).searched()
    assert (numbers.left, len(numbers.asked), numbers.builds) == (bad, 1, 2)


@given(NUMBERS, NUMBERS, NUMBERS)
def test_wrong_suspicions_lose_no_edit(needed, unbuildable, suspected):
    alone, ahead = (
        Naming(40, needed, unbuildable=unbuildable, suspected=suspected, ahead=count)
        for count in (0, 3)
    )
    assert alone.searched_until_stable().left == needed | unbuildable
    assert ahead.searched_until_stable().asked == alone.asked
