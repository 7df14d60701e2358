import os
import pty
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from spirv_ir import from_binary, to_text
from spirv_transformations.declarations.add_constant_scalar import AddConstantScalar
from spirv_transformations.recording import to_json_recording
from tests.support.checks import lines_of
from tests.support.commands import (
    CULPRITS,
    ORIGINAL,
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
)

CHECK = ("--interesting", "check.sh", "-j", "1")
DEAD_BLOCK = '{"fact": [{"blockIsDeadFact": {"blockId": %d}}]}'


def test_the_quick_start_works_with_no_tools():
    shutil.copytree(ROOT / "bugs/quick-start", "bugs/quick-start")
    only_python = environment() | {"PATH": environment()["PATH"].partition(os.pathsep)[0]}
    words = ("--interesting", "bugs/quick-start/check.sh", "bugs/quick-start/seq.pb")
    with shrink_running(*words, env=only_python) as process:
        ran = finish(process)
    assert ran.status == 0, ran.err
    assert ran.out.startswith("Reduced 347 steps to ")
    kinds = summary_of()["kinds"]
    assert {"add_dead_continue", "swap_conditional_branch_operands"} <= set(kinds)
    assert len(kinds) <= 8


def test_a_reduction_leaves_the_culprits_and_says_so():
    inputs = files_in(".")
    ran = shrink(*CHECK, "seq.pb")
    assert ran.status == 0
    assert steps_in("seq-reduced/seq.pb") == steps_in("seq-reduced/seq.json") == CULPRITS
    assert ran.out.startswith(f"Reduced 16 steps to 2 in {len(lines_of('seen'))} checks")
    assert ran.out.count("add_constant_scalar") == 2
    assert ran.err.startswith("16 steps, ")
    assert ran.err.splitlines()[-1].startswith("2 steps, ")
    assert "\x1b" not in ran.err
    assert summary_of()["minimal"]
    assert inputs.items() <= files_in(".").items()
    assert set(files_in("seq-reduced")) == {
        *("variant.spvasm", "reproduce.sh"),
        *("seq.pb", "seq.json", "variant.spv", "original.spv", "original.facts"),
        *("summary.json", "report.html", "report.md", "checks.jsonl"),
    }


def test_a_result_is_a_case_that_replays_byte_for_byte():
    shrink(*CHECK, "seq.pb", "-o", "my result")
    variant = Path("my result/variant.spv").read_bytes()
    assert has_bug(variant)
    for name in ("my result", "my result/seq.pb", "my result/seq.json"):
        assert shrink("replay", name, "-o", "again.spv").status == 0
        assert Path("again.spv").read_bytes() == variant
    assert shrink(*CHECK, "my result").status == 0
    assert Path("my result-reduced/variant.spv").read_bytes() == variant


def test_steps_that_do_not_apply_are_counted_even_when_quiet():
    write_case(steps=[*STEPS, AddConstantScalar(200, 77, (0,))])
    ran = shrink(*CHECK, "--quiet", "seq.pb")
    assert ran.status == 0
    assert ran.err == "1 of 17 steps did not apply; shrink show --explain says why.\n"


def test_a_terminal_gets_one_live_line():
    ours, theirs = pty.openpty()
    terminal = environment() | {"TERM": "xterm", "COLUMNS": "100"}
    with shrink_running(*CHECK, "seq.pb", stderr=theirs, env=terminal) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # which is how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)
        ran = finish(process)
    assert (ran.status, ran.out[:21]) == (0, "Reduced 16 steps to 2")
    assert b"2 steps, " in shown
    assert b"last gain" in shown
    assert shown.count(b"\n") <= 1
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l") >= 0  # The cursor is back.


@pytest.mark.parametrize(
    ("flags", "kept"), [(["--differs"], 1), (["--exact"], 2), (["--match", "^bug2"], 1)]
)
def test_run_can_keep_a_wrong_output(flags, kept):
    assert shrink("--run", "grep -ao 'bug.' {}; true", *flags, "-j", "1", "seq.pb").status == 0
    steps = steps_in("seq-reduced/seq.pb")
    assert len(steps) == kept
    assert set(steps) <= set(CULPRITS)


def test_a_recording_is_known_by_its_contents_and_not_its_name():
    Path("steps.pb").write_bytes(b"\xef\xbb\xbf" + to_json_recording(STEPS).encode())
    assert shrink(*CHECK, "steps.pb").status == 0
    assert steps_in("steps-reduced/seq.pb") == CULPRITS


def test_the_original_is_the_flag_then_spv_orig_then_original_spv():
    def generator_used(*flags):
        assert shrink("replay", "seq.pb", "-o", "out.spv", *flags).status == 0
        return Path("out.spv").read_bytes()[8]

    def write(name, generator):
        Path(name).write_bytes(ORIGINAL[:8] + bytes([generator]) + ORIGINAL[9:])

    write("seq.spv", 1)  # By convention this is the variant.
    write("original.spv", 2)
    assert generator_used() == 2
    write("seq.spv_orig", 3)
    assert generator_used() == 3
    write("other.spv", 4)
    assert generator_used("--original", "other.spv") == 4


def test_the_facts_are_the_flag_then_the_recording_s_then_the_original_s():
    def facts_used(*flags):
        assert shrink(*CHECK, "--max-checks", "1", "seq.pb", "-o", "out", *flags).status == 5
        return "".join(Path("out/original.facts").read_text().split())

    assert facts_used() == "{}"
    for number, name in enumerate(["original.facts", "seq.facts", "other.json"], 4):
        Path(name).write_text(DEAD_BLOCK % number)
        flags = ("--facts", name) if name == "other.json" else ()
        assert facts_used(*flags) == (DEAD_BLOCK % number).replace(" ", "")


@pytest.mark.parametrize("name", ["crash.spv", "crash.spvasm"])
def test_a_bare_module_is_reduced_itself(name):
    shrink("replay", "seq.pb", "-o", "crash.spv")
    start = Path("crash.spv").read_bytes()
    Path("crash.spvasm").write_text(to_text(from_binary(start)), newline="\r\n")
    ran = shrink(*CHECK, name)
    assert ran.status == 0, ran.err
    result = Path("crash-reduced/variant.spv").read_bytes()
    assert has_bug(result)
    assert b"w0" not in result
    assert not Path("crash-reduced/seq.pb").exists()


def test_then_module_goes_on_from_the_minimal_recording():
    assert shrink(*CHECK, "--then-module", "seq.pb").status == 0
    files = files_in("seq-reduced")
    assert steps_in("seq-reduced/seq.pb") == CULPRITS
    assert has_bug(files["minimal.spv"])
    assert len(files["minimal.spv"]) < len(files["variant.spv"])
