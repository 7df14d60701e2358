"""Resuming from the signatures that the release at 7306cb1 gave to these outputs."""

import pytest

from spirv_reducer.checks.check import Outcome
from spirv_reducer.checks.earlier_signature import EarlierSignature
from spirv_reducer.checks.run import RunCheck
from spirv_reducer.checks.signature import signature_of
from spirv_reducer.process.runner import Finished
from tests.support.checks import started

PANIC = "panic in emit.rs: no block N"
FILLER = "compiling the next block\n" * 100


def panic(line, before="", after=""):
    report = f"thread 'main' panicked at src/emit.rs:{line}:9:\nno block {line}\n"
    return Finished(101, stderr=before + report + after)


def earlier(signature, *runs):
    return EarlierSignature(signature, [Outcome.of(each, True, signature) for each in runs])


def accepts(kept, finished):
    return kept.matches(finished, signature_of(finished))


def test_a_whole_output_is_read_by_todays_rules_which_tell_more_apart():
    kept = earlier(PANIC, panic(88))
    assert accepts(kept, panic(88, before=FILLER, after=FILLER))
    assert not accepts(kept, panic(412))


def test_a_name_that_was_in_the_signature_can_go():
    kept = earlier("no storage for 'tally'", Finished(1, stderr="error: no storage for 'tally'"))
    assert accepts(kept, Finished(1, stderr="error: no storage for '_5'"))
    assert not accepts(kept, Finished(1, stderr="error: no register for 'tally'"))


def test_a_run_that_has_already_slid_to_another_failure_can_finish_there():
    kept = earlier(PANIC, panic(88), panic(412))
    assert [accepts(kept, panic(line)) for line in (88, 412, 7)] == [True, True, False]


def test_a_cause_that_the_excerpt_lacks_is_sought_by_its_words():
    start = panic(88, before=FILLER, after=FILLER)
    assert "panicked" not in start.output
    kept = earlier(PANIC, start)
    assert accepts(kept, start)
    assert accepts(kept, panic(88))
    assert not accepts(kept, Finished(101, stderr=FILLER))


def test_an_error_on_the_other_stream_does_not_take_the_place_of_the_cause():
    start = Finished(1, stdout="ERROR: it went wrong", stderr="error: no storage for 'tally'")
    kept = earlier("no storage for 'tally'", start)
    assert accepts(kept, start)
    assert not accepts(kept, Finished(1, stdout=start.stdout, stderr="error: no registers"))
    assert not accepts(kept, Finished(1, stdout=start.stdout))


@pytest.mark.parametrize("output", ["", FILLER * 2 + "42"], ids=["whole", "excerpt"])
@pytest.mark.parametrize(
    ("signature", "status", "timed_out"),
    [("SIGSEGV", -11, False), ("status 1", 1, False), ("hang", -9, True)],
)
def test_a_failure_without_a_message_is_kept_as_it_was(signature, status, timed_out, output):
    start = Finished(status, stderr=output, timed_out=timed_out)
    kept = earlier(signature, start)
    assert accepts(kept, start)
    assert not accepts(kept, Finished(2, stderr="error: status 1 after a change"))


@pytest.mark.usefixtures("scratch")
def test_a_run_check_judges_by_the_earlier_signature_once_it_is_resumed():
    def script(line, remark=""):
        return f'echo "{panic(line).stderr}" >&2; exit 101 # {remark}'.encode()

    check = RunCheck("sh {}")
    with started(check, script(88)) as oracle:
        check.resume({"signature": PANIC}, oracle.outcome(script(88)))
        assert oracle.ask(script(88, "smaller"))
        assert not oracle.ask(script(412))
    assert check.describe().endswith(PANIC)
