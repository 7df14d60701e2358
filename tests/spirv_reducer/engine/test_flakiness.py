from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random
from statistics import geometric_mean

import pytest

import spirv_reducer
from spirv_reducer.engine.flakiness import fast_repeats, retries_for
from tests.support.commands import has_bug, shrink, summary_of, write_case, write_check

pytestmark = pytest.mark.usefixtures("scratch")


def reduced(misses):
    """With a check that misses on these of its calls that should say yes."""
    seen = []

    def check(module):
        seen.append(module)
        return has_bug(module) and sum(map(has_bug, seen)) not in misses

    case = spirv_reducer.load(write_case())
    return spirv_reducer.reduce(case, check, validate=False, output="out"), seen


def test_a_reliable_check_repeats_only_the_result():
    result, seen = reduced(misses=())
    assert (len(result.kinds), len(seen) - len(set(seen))) == (2, 1)
    assert (summary_of("out")["miss_rate"], summary_of("out")["caveats"]) == (None, [])


def test_a_miss_of_the_start_is_made_good():
    result, _ = reduced(misses={1})
    assert (len(result.kinds), result.minimal, summary_of("out")["retries"]) == (2, True, 3)


def test_a_check_that_misses_three_times_in_ten_mostly_ends_as_small():
    case, reliable = spirv_reducer.load(write_case()), reduced(misses=())[0]
    runs = []
    for chance in map(Random, range(20)):
        check = partial(lambda chance, m: has_bug(m) and chance.random() > 0.3, chance)
        with suppress(spirv_reducer.NotInterestingError):
            runs.append(spirv_reducer.reduce(case, check, validate=False))
    assert sum(run.module == reliable.module for run in runs) >= 18
    assert geometric_mean(run.checks for run in runs) <= 3 * reliable.checks


def test_a_miss_during_the_search_is_noticed_and_made_good():
    result, _ = reduced(misses={2})
    assert (len(result.kinds), result.minimal) == (2, True)
    assert 0 < summary_of("out")["miss_rate"] < 0.5
    assert "The check is flaky" in Path("out/report.md").read_text()


def test_a_miss_in_the_last_check_is_repeated():
    yeses = sum(map(has_bug, reduced(misses=())[1]))
    result, _ = reduced(misses={yeses})
    assert (len(result.kinds), result.minimal, summary_of("out")["contradictions"]) == (2, True, 1)


def test_a_bug_that_has_gone_ends_unconfirmed_after_few_checks():
    reliable, seen = reduced(misses=())
    result, _ = reduced(misses=range(sum(map(has_bug, seen)), 1000))
    assert not result.minimal
    assert result.checks <= reliable.checks + 9


def test_nobody_who_gave_retries_is_advised_to():
    write_case()
    write_check(before='[ "$n" = 1 ] && exit 1')
    ran = shrink("--interesting", "check.sh", "--retries", "2", "-j", "1", "seq.pb")
    assert (ran.status, "flaky" in ran.err, "--retries" in ran.out + ran.err) == (0, True, False)


@pytest.mark.parametrize(("rate", "retries"), [(0.01, 3), (0.3, 3), (0.5, 6), (0.99, 8)])
def test_retries_follow_the_miss_rate(rate, retries):
    assert retries_for(rate) == retries


def test_a_fast_check_repeats_the_result_until_it_misses():
    def run(misses):
        seen = []

        def check(module):
            seen.append(module)
            return has_bug(module) and sum(map(has_bug, seen)) not in misses

        case = spirv_reducer.load(write_case())
        spirv_reducer.reduce(case, check, validate=False, output=f"out{misses}", repeat_time=1000)
        return summary_of(f"out{misses}"), sum(map(has_bug, seen))

    (reliable, yeses), slow = run(()), reduced(misses=())[0]
    assert (reliable["checks"], reliable["miss_rate"]) == (slow.checks + 7, None)
    assert run((yeses,))[0]["miss_rate"] > 0


def test_repeats_take_no_more_than_their_time():
    assert [fast_repeats(seconds, 2) for seconds in (0.01, 0.5, 3)] == [7, 4, 0]


def test_a_fast_check_may_miss_the_start_more_often():
    calls = []

    def check(module):
        calls.append(module)
        return has_bug(module) and len(calls) > 5

    case = spirv_reducer.load(write_case())
    assert len(spirv_reducer.reduce(case, check, validate=False, repeat_time=1000).kinds) == 2
