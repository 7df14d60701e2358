"""Runs that are interrupted, starved or lied to, with real processes and signals."""

import resource
import signal
from collections import Counter
from pathlib import Path

import pytest

import spirv_reducer
from spirv_ir import to_binary
from spirv_reducer.cli.display import notices
from spirv_reducer.engine import checker, timeouts
from spirv_transformations.declarations.add_constant_scalar import AddConstantScalar
from tests.support.checks import eventually, is_running, lines_of, write_script
from tests.support.commands import (
    CULPRITS,
    HAS_BUG,
    ROOT,
    STEPS,
    environment,
    files_in,
    finish,
    has_bug,
    shrink,
    shrink_running,
    steps_in,
    summary_of,
    write_case,
    write_check,
)

COMMAND = ("--interesting", "check.sh", "seq.pb", "-j", "1")
CASE_FILES = ("seq.pb", "seq.json", "variant.spv", "original.spv", "original.facts")


def hang_at(number):
    """That check leaves a temporary file, and waits for a child that ignores polite signals."""
    return f"""[ $n = {number} ] && {{
        touch "$TMPDIR/litter"; trap '' INT TERM HUP; sleep 300 & echo $! > child; wait; }}"""


def assert_whole(folder="seq-reduced"):
    variant = Path(folder, "variant.spv").read_bytes()
    assert has_bug(variant)
    assert spirv_reducer.replay(spirv_reducer.load(folder)) == variant


def assert_nothing_left(scratch):
    eventually(lambda: not is_running(lines_of("child")[0]))
    eventually(lambda: not list(scratch.iterdir()))
    eventually(lambda: not list(Path().glob("**/.*")))


def assert_finishes(*flags):
    ran = shrink(*COMMAND, *flags)
    assert ran.status == 0, ran.err
    assert steps_in("seq-reduced/seq.pb") == CULPRITS
    return ran


def test_a_copy_taken_during_any_check_is_an_interesting_case():
    # The start and the original are checked at once, before there is a result.
    write_check('[ $n -le 2 ] || { cp -r seq-reduced "part $$"; mv "part $$" "copy $$"; }')
    assert_finishes("-j", "2")
    lengths = set()
    for copy in Path().glob("copy *"):
        assert has_bug(spirv_reducer.replay(spirv_reducer.load(copy)))
        assert has_bug((copy / "variant.spv").read_bytes())
        lengths.add(len(steps_in(copy / "seq.pb")))
    assert {16, 2} < lengths


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_after_a_signal_the_same_command_repeats_no_finished_check(scratch, name):
    write_check(hang_at(8))
    # Under nohup, the tests would pass on an ignored SIGHUP.
    heed_hangups = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    with shrink_running(*COMMAND, **heed_hangups) as process:
        eventually(lambda: lines_of("child"))
        process.send_signal(signal.Signals[name])
        ran = finish(process)
    if name != "SIGKILL":
        assert ran.status == 5
        assert f"(interrupted by {name}), so the result is not minimal" in ran.out
    assert_nothing_left(scratch)
    assert_whole()
    assert not summary_of()["minimal"]
    assert len(steps_in("seq-reduced/seq.pb")) < 16

    assert "Resuming, with 7 checks already paid for" in assert_finishes().err
    seen = lines_of("seen")
    cut_short, final = seen[7], seen[-1]
    assert Counter(seen) == Counter(set(seen)) + Counter([cut_short, final])
    assert_finishes()
    assert lines_of("seen") == seen


def test_a_signal_during_the_first_check_leaves_nothing(scratch):
    write_check(hang_at(1))
    with shrink_running(*COMMAND) as process:
        eventually(lambda: lines_of("child"))
        process.terminate()
        ran = finish(process)
    assert (ran.status, "before the start had passed its check" in ran.err) == (5, True)
    assert_nothing_left(scratch)
    assert not Path("seq-reduced").exists()


def test_a_changed_check_is_noticed():
    assert_finishes()
    write_check(body='grep -q w005 "$1"')
    ran = shrink(*COMMAND)
    assert "Starting afresh: the check changed" in ran.err
    assert steps_in("seq-reduced/seq.pb") == [STEPS[5]]


def test_changed_inputs_are_noticed():
    assert_finishes()
    write_case(steps=STEPS[::-1])
    ran = shrink(*COMMAND, "-o", "seq-reduced")
    assert "Starting afresh: the inputs changed" in ran.err
    assert steps_in("seq-reduced/seq.pb") == CULPRITS[::-1]


@pytest.mark.parametrize("flags", [(), ("--timeout", "1.5")], ids=["calibrated", "given"])
def test_a_check_that_hangs_is_ended_and_is_a_no(scratch, flags):
    write_check(hang_at(2))  # the original's
    assert "1 check timed out" in assert_finishes(*flags).err
    assert_nothing_left(scratch)


def test_a_hang_is_reduced_under_run():
    write_check(body=f"if {HAS_BUG}; then sleep 300; fi")
    write_case(steps=[STEPS[0], *CULPRITS])
    ran = shrink("--run", "./check.sh", "--timeout", "1", "-q", "seq.pb")
    assert (ran.status, ran.err) == (0, "")
    assert (summary_of()["signature"], steps_in("seq-reduced/seq.pb")) == ("hang", CULPRITS)


def test_a_slow_crash_that_is_taken_for_a_hang_is_reduced_as_a_crash(monkeypatch):
    # Timeouts are guessed to be 0.25 s, until a run has taken longer.
    def after(seconds):
        return 60 if seconds > 0.25 else 0.25

    monkeypatch.setattr(timeouts.Timeouts, "after", staticmethod(after))
    monkeypatch.setattr(timeouts, "_SHARE_FOR_A_GUESS", 0)
    monkeypatch.setattr(timeouts, "TIMEOUT_FACTOR", 0)
    write_check(body=f"if {HAS_BUG}; then sleep 0.6; kill -SEGV $$; fi")
    write_case(steps=CULPRITS)
    ran = shrink("--run", "./check.sh", "--whole-steps", "-j", "1", "seq.pb")
    assert (ran.status, summary_of()["signature"]) == (0, "SIGSEGV")
    assert "Starting afresh with longer timeouts" in ran.err
    assert (summary_of()["caveats"], summary_of()["contradictions"]) == ([], 0)


def test_a_start_that_seems_to_hang_gets_a_hint(monkeypatch):
    monkeypatch.setattr(notices, "_PATIENCE_SECONDS", 0)
    ran = shrink("--run", "sleep 300; : {}", "--max-time", "0.5", "seq.pb")
    assert "counts as a hang after at most 60 s. If the bug is a hang, a --timeout" in ran.err


def test_a_flood_of_output_costs_neither_memory_nor_disk():
    write_check("[ $n = 1 ] && head -c 500000000 /dev/zero; grep VmHWM /proc/$PPID/status > peak")
    with shrink_running(*COMMAND, "--max-checks", "2") as process:
        assert finish(process).status == 5
    assert int(Path("peak").read_text().split()[1]) < 150_000  # KiB
    assert sum(map(len, files_in("seq-reduced").values())) < 200_000


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_max_checks_is_exact_and_small_budgets_add_up(jobs):
    ran = shrink(*COMMAND, "-j", jobs, "--max-checks", "5")
    assert (ran.status, len(lines_of("seen")), summary_of()["checks"]) == (5, 5, 5)
    assert "(reached --max-checks), so the result is not minimal" in ran.out
    assert_whole()
    assert any(shrink(*COMMAND, "-j", jobs, "--max-checks", "5").status == 0 for _ in range(12))
    assert steps_in("seq-reduced/seq.pb") == CULPRITS


def test_max_time_ends_the_check_in_progress(scratch):
    write_check(hang_at(2))
    ran = shrink(*COMMAND, "--timeout", "300", "--max-time", "1.5")
    assert ran.status == 5
    assert "(reached --max-time), so the result is not minimal" in ran.out
    assert_nothing_left(scratch)
    assert_whole()


def test_retries_see_through_a_flaky_check_and_report_it():
    write_check('[ "$(grep -cxF "$(cksum < "$1")" seen)" = 1 ] && exit 1')
    assert "the check is flaky" in assert_finishes("--retries", "1").err


def test_a_result_that_fails_its_last_check_is_reported():
    write_check('[ "$(grep -cxF "$(cksum < "$1")" seen)" = 1 ] || exit 1')
    ran = shrink(*COMMAND)
    assert (ran.status, summary_of()["minimal"]) == (6, False)
    assert "not when it was checked again" in ran.err


def test_a_lost_device_stops_the_run_and_is_not_remembered(monkeypatch):
    monkeypatch.setattr(checker, "CANNOT_TELL_PAUSES", (0, 0))
    write_check("[ $n = 3 ] && exit 125; [ $n = 6 ] && touch lost; [ -e lost ] && exit 125")
    ran = shrink(*COMMAND)
    assert (ran.status, "'cannot tell'" in ran.out) == (5, True)
    seen = lines_of("seen")
    assert seen[2] == seen[3]
    assert_whole()

    Path("lost").unlink()
    assert_finishes()
    assert lines_of("seen")[len(seen)] == seen[5]


def test_what_the_validator_rejects_is_never_the_result(monkeypatch):
    # Replay gives valid modules, so the validator is a script that wants the first step.
    write_script(Path("spirv-val"), 'echo "$1 $2" >> flags; for m; do :; done; grep -q w000 "$m"')
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    assert shrink(*COMMAND, "--relax-block-layout", "--val-flag=--other").status == 0
    assert steps_in("seq-reduced/seq.pb") == [STEPS[0], *CULPRITS]
    assert lines_of("flags")[0] == "--relax-block-layout --other"
    assert summary_of()["invalid_candidates"] > 0
    assert_finishes("--no-validate")


def test_a_replay_error_costs_only_its_candidate(monkeypatch):
    def apply_but_fail_without_the_first(step, module, context):
        if step == STEPS[11] and b"w000" not in to_binary(module):
            raise KeyError("a fault in replay")
        apply(step, module, context)

    apply = AddConstantScalar.apply
    monkeypatch.setattr(AddConstantScalar, "apply", apply_but_fail_without_the_first)
    ran = shrink(*COMMAND)
    assert (ran.status, "could not be built" in ran.err) == (0, True), ran.err
    assert steps_in("seq-reduced/seq.pb") == [STEPS[0], *CULPRITS]
    assert summary_of()["replay_errors"] > 0


def test_a_full_disk_leaves_the_last_result_whole():
    shrink(*COMMAND, "--max-checks", "6")
    room = Path("seq-reduced/checks.jsonl").stat().st_size + 300

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    without_bytecode = environment() | {"PYTHONDONTWRITEBYTECODE": "1"}  # which would be cut short
    with shrink_running(*COMMAND, preexec_fn=fill_disk, env=without_bytecode) as process:
        ran = finish(process)
    assert ran.status == 1
    assert ran.err.splitlines()[-1].startswith("shrink: cannot write seq-reduced/")
    assert_whole()
    assert_finishes()


@pytest.mark.parametrize("output", ["check.sh/result", "x" * 300], ids=["in a file", "too long"])
def test_an_unwritable_output_costs_no_check(output):
    ran = shrink(*COMMAND, "-o", output)
    assert (ran.status, output in ran.err, lines_of("seen")) == (1, True, [])


def test_a_recording_gives_the_same_result_at_any_number_of_jobs(monkeypatch):
    monkeypatch.setenv("PATH", environment()["PATH"])
    case = ROOT / "bugs/quick-start"
    for jobs in ("1", "4"):
        words = ("--interesting", case / "check.py", case, "--no-validate")
        assert shrink(*words, "-j", jobs, "-o", jobs).status == 0
    one, four = files_in("1"), files_in("4")
    assert [one[name] for name in CASE_FILES] == [four[name] for name in CASE_FILES]


def test_a_module_gives_the_same_result_at_any_number_of_jobs():
    # Answers come out of order, and some modules that hold the culprits are not interesting.
    shrink("replay", "seq.pb", "-o", "crash.spv")
    erratic = """set -- "$1" $(cksum < "$1"); sleep 0.0$(($2 % 4))
        cmp -s "$1" crash.spv || [ $(($2 % 5)) != 0 ] || exit 1"""
    write_check(erratic)
    for jobs in ("1", "4"):
        words = ("--interesting", "check.sh", "crash.spv", "--no-validate")
        assert shrink(*words, "-j", jobs, "-o", jobs).status == 0
    assert files_in("1")["variant.spv"] == files_in("4")["variant.spv"]
