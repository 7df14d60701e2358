"""In most of these, a module is a shell script and `sh {}` is the target that runs it."""

import subprocess
from pathlib import Path

import pytest

from spirv_reducer.checks.building import build_check
from spirv_reducer.checks.outcome import Outcome, Verdict
from spirv_reducer.engine import timeouts
from spirv_reducer.errors import NotInterestingError, OriginalInterestingError, UsageError
from spirv_reducer.options import Options
from tests.support.checks import KEPT_AT, started

pytestmark = pytest.mark.usefixtures("scratch")

CRASH = b"kill -SEGV $$"


def running(command, match=None, **options):
    return build_check(Options(run=command, match=match, **options))


def error(message):
    return f'echo "error: $0: {message}" >&2; exit 1'.encode()


def test_keeps_the_failure_of_the_start():
    check = running("sh {}")
    with started(check, error("bad id 12")) as oracle:
        assert oracle.ask(error("bad id 7"))
        assert not any(map(oracle.ask, [error("bad type 12"), CRASH, b"true", b"exit 1"]))
    assert check.failure.signature == "bad id N"
    assert check.describe() == "sh {} fails with: bad id N"


def test_a_resumed_run_remembers_the_signature():
    for expected in (1, 0):
        with started(running("sh {}"), CRASH, log=Path("log")) as oracle:
            assert oracle.statistics.checks == expected
            assert oracle.check.failure.signature == "SIGSEGV"


def test_a_hang_is_kept_and_is_not_a_crash():
    with started(running("sh {}"), b"sleep 100", timeout=0.5) as oracle:
        assert oracle.ask(b"sleep 99")
        assert not oracle.ask(b"kill -KILL $$")


def test_a_hang_takes_its_timeout_from_the_original():
    check = running("sh {}")
    check.first_timeout = 2.2
    with started(check, b"sleep 100") as oracle:
        oracle.check_original(b"true", KEPT_AT)
        assert oracle.timeouts.seconds == 2


def test_the_hang_of_a_bare_module_takes_its_timeout_from_healthy_candidates(monkeypatch):
    monkeypatch.setattr(timeouts, "SHORTEST_TIMEOUT", 0.1)
    monkeypatch.setattr(timeouts, "TIMEOUT_FACTOR", 0)
    check = running("sh {}")
    check.first_timeout = 1.5
    with started(check, b"sleep 100", log=Path("log")) as oracle:
        assert oracle.timeouts.seconds == 1.5
        assert not oracle.ask(b"true")
        assert oracle.timeouts.seconds == 0.1
    with started(check, b"sleep 100", log=Path("log")) as oracle:
        assert oracle.ask(b"sleep 0.3")
        assert not oracle.confirm(b"sleep 0.3")  # It is only slow.


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_guessed_hang_is_cut_short_and_only_its_result_waits_for_the_limit(monkeypatch, jobs):
    monkeypatch.setattr(timeouts, "SHORTEST_TIMEOUT", 0.1)
    monkeypatch.setattr(timeouts, "TIMEOUT_FACTOR", 0)
    check, original = running("sh {}"), b"true # as large as the start"
    check.first_timeout = 1.5
    with started(check, b"sleep 100", original, guesses_hangs=True, jobs=jobs) as oracle:
        oracle.check_original(original, KEPT_AT)
        assert (oracle.statistics.checks, check.failure.signature) == (2, "hang")
        assert oracle.ask(b"sleep 99")
        assert "may only be slow" in oracle.caveats[0]
        assert oracle.confirm(b"sleep 99")
        assert oracle.caveats == []


@pytest.mark.parametrize(
    ("seconds", "growth", "expected"), [(0.01, 100, 6), (0.1, 100, 20), (1, 1, 10), (1, 100, 60)]
)
def test_the_start_gets_more_time_the_larger_it_is(seconds, growth, expected):
    guessed = timeouts.Timeouts(60, [], guesses=True)
    guessed.note_original(Outcome(Verdict.NOT_INTERESTING, "", seconds=seconds), growth)
    assert guessed.seconds == expected


def test_an_original_that_ran_early_is_still_refused_if_it_fails_as_the_start_does():
    with (
        started(running("sh {}"), CRASH + b" #", CRASH, guesses_hangs=True) as oracle,
        pytest.raises(OriginalInterestingError),
    ):
        oracle.check_original(CRASH, KEPT_AT)


def test_a_start_that_does_not_fail_is_not_interesting():
    with pytest.raises(NotInterestingError, match="no failure"), started(running("sh"), b"true"):
        pass


@pytest.mark.parametrize(
    "command",
    [
        "sh",
        "sh 2>&1",
        "sh {}",
        "sh '{}'",
        'sh "{}"',
        "test -f {} && sh < {}",
        ": 'it''s \"' \\' \"'\"; sh {}",
        'sh -c "$(cat {})"',
        "sh -c \"$(cat '{}')\"",
        'dd status=none "if={}" of=$TMPDIR/copy && sh ${TMPDIR}/copy',
    ],
)
def test_the_module_is_one_word_however_it_is_quoted(command):
    check = running(command)
    with started(check, b"exit 42"):
        assert check.failure.signature == "status 42"
    module = Path('a "module"; `false`').absolute()
    module.write_text("exit 42")
    assert subprocess.call(check.command_for(module), shell=True) == 42


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "empty"),
        (["tool | grep x"], "where the module goes"),
        (["sh {}", "("], "not a regular expression"),
        (["no-such-tool {}"], "not found"),
    ],
)
def test_refuses_bad_usage(arguments, cause):
    with pytest.raises(UsageError, match=cause), started(running(*arguments)):
        pass


def test_match_overrides_the_signature_and_sees_all_of_the_output():
    with started(running("sh {}", match=r"^needle \d$"), b"echo needle 1; exit 1") as oracle:
        assert oracle.ask(b"echo needle 2 >&2")
        assert oracle.ask(b"seq 200000; echo needle 3; seq 200000")
        assert not oracle.ask(b"echo a needle 1; exit 1")


@pytest.mark.parametrize("exact", [False, True])
def test_differs_keeps_wrong_output_but_not_a_crash(exact):
    check = running("echo {} $TMPDIR; sh {}", differs=True, exact=exact)
    with started(check, b"echo 2", original=b"echo 1") as oracle:
        oracle.check_original(b"echo 1", KEPT_AT)
        assert oracle.ask(b"echo  2")
        assert oracle.ask(b"echo 3") is not exact
        assert not oracle.ask(b"echo 1; echo noise >&2")
        assert not oracle.ask(b"echo 2; " + CRASH)
    assert check.failure.signature == "wrong result"


def test_differs_notices_output_that_is_never_the_same():
    with (
        started(running("echo $$; sh {}", differs=True), b":", original=b"true") as oracle,
        pytest.raises(OriginalInterestingError),
    ):
        oracle.check_original(b"true", KEPT_AT)


def test_differs_needs_an_original():
    with pytest.raises(UsageError, match="original"), started(running("sh", differs=True)):
        pass


def test_each_mode_has_its_own_fingerprint():
    modes = [{}, {"match": "a"}, {"match": "b"}, {"differs": True}, {"exact": True}]
    assert len({running("sh", **mode).fingerprint() for mode in modes}) == len(modes)
