from pathlib import Path

import pytest

from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.script import FunctionCheck
from spirv_reducer.engine import checker
from spirv_reducer.engine import oracle as oracle_module
from spirv_reducer.errors import NotInterestingError, OriginalInterestingError, ShrinkError
from spirv_reducer.process.stopping import Stopped
from tests.support.checks import KEPT_AT, lines_of, started

MODULES = [f"{'bug' if n % 3 else 'fine'} {n}".encode() for n in range(12)]
EVERY_OTHER_TIME = '[ $(($(grep -cxF "$m" seen) % 2)) = {} ]'


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr(checker, "CANNOT_TELL_PAUSES", (0, 0))


def ask_all(oracle):
    return [oracle.ask(module, MODULES[n + 1 :]) for n, module in enumerate(MODULES)]


@pytest.mark.parametrize("jobs", [1, 4])
def test_answers_are_the_same_at_any_number_of_jobs_and_paid_for_once(script, jobs):
    with started(script(), jobs=jobs) as oracle:
        assert ask_all(oracle) == ask_all(oracle) == [b"bug" in module for module in MODULES]
    assert len(lines_of("seen")) == oracle.statistics.checks == len(MODULES) + 1


def test_jobs_run_at_the_same_time(script):
    waits_for_b = "case $m in a) until grep -qx b seen; do sleep 0.01; done;; esac"
    with started(script(waits_for_b), jobs=2, timeout=30) as oracle:
        assert oracle.ask(b"a", [b"b"])


@pytest.mark.parametrize("jobs", [1, 3])
def test_checks_that_run_at_once_have_different_workers(script, jobs):
    check = script(f"""
        mkdir "busy$SHRINK_WORKER" || exit 1; touch "used$SHRINK_WORKER"
        until [ "$m" = "bug start" ] || [ $(ls | grep -c used) -ge {jobs} ]; do sleep 0.01; done
        rmdir "busy$SHRINK_WORKER"
    """)
    with started(check, jobs=jobs, timeout=30) as oracle:
        assert all(ask_all(oracle))
    assert {path.name for path in Path().glob("used*")} == {f"used{n}" for n in range(jobs)}


def test_the_original_is_checked_beside_the_start(script):
    check = script('until [ $(wc -l < seen) = 2 ]; do sleep 0.01; done; grep -q bug "$1"')
    with started(check, original=b"original", jobs=2, timeout=30) as oracle:
        oracle.check_original(b"original", KEPT_AT)
        assert (oracle.known(b"original"), oracle.statistics.checks) == (False, 2)


@pytest.mark.parametrize("repeats", [True, False])
def test_an_idle_worker_makes_the_last_check_of_the_likely_result(script, monkeypatch, repeats):
    monkeypatch.setattr(oracle_module, "QUICK_CHECK_SECONDS", 0)
    check = script(f"""case $m in
        a) [ $(grep -cx a seen) = 1 ] || {str(repeats).lower()};;
        b) until [ $(grep -cx a seen) = 2 ]; do sleep 0.01; done; false;;
    esac""")
    with started(check, jobs=2, timeout=30) as oracle:
        assert oracle.ask(b"a")
        oracle.expect_result(Candidate(b"a"))
        assert not oracle.ask(b"b")
        assert oracle.log.contradictions == 0
        assert oracle.confirm(b"a") is repeats
        assert oracle.statistics.checks == 4


def test_speculation_that_hangs_makes_way_and_gets_no_verdict(script):
    with started(script("case $m in hang) sleep 100;; esac"), jobs=2, timeout=200) as oracle:
        assert oracle.ask(b"a", [b"hang"])
        assert oracle.confirm(b"a")
        assert oracle.known(b"hang") is None


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("budget", [1, 2, 7])
def test_max_checks_is_exact(script, jobs, budget):
    with (
        started(script(), jobs=jobs, max_checks=budget, retries=1) as oracle,
        pytest.raises(Stopped, match="--max-checks"),
    ):
        ask_all(oracle)
    assert len(lines_of("seen")) == oracle.statistics.checks == budget


def test_the_timeout_is_calibrated_unless_it_is_given(script):
    with started(script("sleep 0.25")) as oracle:
        assert oracle.timeouts.seconds == 10 * oracle.outcome(b"bug start").seconds
    with started(script(), timeout=77) as oracle:
        assert oracle.timeouts.seconds == 77


def test_retries_repeat_a_no_but_not_a_yes(script):
    with started(script(), retries=2) as oracle:
        assert not oracle.ask(b"fine")
        assert oracle.log.contradictions == 0
    assert lines_of("seen") == ["bug start", "fine", "fine", "fine"]


def test_retries_find_a_flaky_bug_and_report_the_contradiction(script):
    with started(script(EVERY_OTHER_TIME.format(0)), retries=1) as oracle:
        assert oracle.ask(b"a")
        assert oracle.log.contradictions == 2


def test_the_final_check_catches_a_yes_that_does_not_repeat(script):
    with started(script(EVERY_OTHER_TIME.format(1))) as oracle:
        assert oracle.ask(b"a")
        assert not oracle.confirm(b"a")
        assert oracle.log.contradictions == 1


@pytest.mark.usefixtures("no_pauses")
class TestCannotTell:
    def test_is_retried(self, script):
        with started(script(f"{EVERY_OTHER_TIME.format(0)} || exit 125")) as oracle:
            assert oracle.ask(b"a")
            assert oracle.log.contradictions == 0

    def test_is_never_cached(self, script):
        with started(script('[ "$m" != a ] || [ -e fixed ] || exit 125')) as oracle:
            assert not oracle.ask(b"a")
            assert oracle.known(b"a") is None
            Path("fixed").touch()
            assert oracle.ask(b"a")

    def test_about_everything_stops_the_run_until_the_device_is_back(self, script):
        check = script("[ ! -e lost ] || exit 125")
        with started(check, log=Path("log")) as oracle:
            Path("lost").touch()
            with pytest.raises(Stopped, match="125"):
                oracle.ask(b"a")
        Path("lost").unlink()
        with started(check, log=Path("log")) as oracle:
            assert oracle.ask(b"a")

    def test_about_the_start_is_an_error(self, script):
        with pytest.raises(NotInterestingError, match="cannot tell"), started(script("exit 125")):
            pass


def test_a_failed_first_check_shows_its_status_output_and_command(script):
    check = script("echo to out; echo to err >&2; exit 7")
    with pytest.raises(NotInterestingError) as raised, started(check):
        pass
    for part in ("status 7", "to out", "to err", check.command_for(KEPT_AT.absolute())):
        assert part in str(raised.value)


def test_an_interesting_original_is_an_error_and_discredits_the_log(script):
    check = script("true")
    with started(check, log=Path("log")) as oracle, pytest.raises(OriginalInterestingError):
        oracle.check_original(b"original", KEPT_AT)
    with started(check, log=Path("log")) as oracle:
        assert oracle.statistics.checks == 1


def test_candidates_can_be_kept_under_names_of_their_own(script):
    with started(script(), candidate_prefix="try_") as oracle:
        oracle.ask(b"a")
    assert [lines_of(f"try_000{n}.spv") for n in (0, 1)] == [["bug start"], ["a"]]


class TestResume:
    def run(self, check, **options):
        with started(check, log=Path("log"), **options) as oracle:
            oracle.check_original(b"original", KEPT_AT)
            ask_all(oracle)
            assert oracle.confirm(MODULES[1])
        return oracle

    def test_repeats_no_check(self, script):
        first = self.run(script())
        again = self.run(script(), jobs=2)
        assert again.statistics.checks == 0
        assert again.statistics.earlier_checks == first.statistics.checks
        assert again.timeouts.seconds == first.timeouts.seconds

    def test_goes_on_after_a_budget(self, script):
        with pytest.raises(Stopped):
            self.run(script(), max_checks=5)
        self.run(script())
        assert len(lines_of("seen")) == len(MODULES) + 3

    def test_notices_what_changed(self, script):
        paid = self.run(script()).statistics.checks
        edited = 'grep -qF bug "$1"'
        for options, changed in [
            ({}, "check"),
            ({"inputs": "other"}, "inputs"),
            ({"inputs": "other", "timeout": 9}, "settings"),
        ]:
            oracle = self.run(script(edited), **options)
            assert (oracle.log.changed, oracle.statistics.checks) == ((changed,), paid)
        assert self.run(script()).statistics.checks == 0

    def test_loses_only_the_line_that_a_crash_tore(self, script):
        self.run(script())
        Path("log").write_bytes(Path("log").read_bytes()[:-20])
        assert self.run(script()).statistics.checks == 1
        assert self.run(script()).statistics.checks == 0

    def test_trusts_a_function_only_with_a_version(self, scratch):
        def checks(version):
            return self.run(FunctionCheck(lambda m: b"bug" in m, version)).statistics.checks

        paid = checks(None)
        assert [checks(None), checks("1"), checks("1")] == [paid, paid, 0]

    def test_an_unwritable_log_is_a_short_error(self, script):
        with (
            pytest.raises(ShrinkError, match="cannot write no folder/log"),
            started(script(), log=Path("no folder/log")),
        ):
            pass
