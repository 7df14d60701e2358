"""The command, on this machine's cores."""

import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from spirv_ir import Op, from_text, to_binary
from spirv_protos import pb
from spirv_transformations import InstructionDescriptor
from spirv_transformations.synonyms.add_synonym import AddSynonym
from spirv_transformations.synonyms.equation_instruction import EquationInstruction
from tests.support.checks import eventually, is_running, lines_of, write_script
from tests.support.commands import (
    ROOT,
    environment,
    files_in,
    finish,
    shrink,
    shrink_running,
    steps_in,
    summary_of,
    write_case,
)
from tests.support.shaders import shader
from tests.support.triage import (
    CRASHES_ON_XOR,
    RUN,
    fates,
    members,
    messages,
    triage_json,
    write_compiler,
    write_words,
)

pytestmark = pytest.mark.usefixtures("scratch")

BOOM = to_binary(from_text(shader(header='OpExtension "boom"')))


def triage(*words):
    return shrink("triage", "in", "-o", "out", "-j", "1", *words)


def test_cases_that_run_at_once_have_different_workers():
    for name in "ab":
        write_words(f"in/{name}", "boom")
    both_have_begun = "touch used$SHRINK_WORKER; until [ -e used0 -a -e used1 ]; do sleep .01; done"
    write_script(Path("check.sh"), f"{both_have_begun}; false")
    triage("--interesting", "check.sh", "-j", "2", "--timeout", "30")
    assert sorted(path.name for path in Path().glob("used*")) == ["used0", "used1"]


@pytest.mark.parametrize("command", ["triage in -o out", "recheck out"])
def test_several_devices_are_refused(command):
    ran = shrink(*command.split(), "--vulkan", "--device", "0", "--device", "1")
    assert (ran.status, "give one --device" in ran.err) == (2, True)


def test_groups_recordings_and_modules_and_carries_on_past_broken_ones():
    write_compiler()
    for name, word in {"a": "oops", "deep/b c": "oops", "d": "boom", "fine": "fine"}.items():
        write_words(f"in/{name}", word)
    Path("in/bare.spv").write_bytes(BOOM)
    write_words("in/truncated").write_bytes(b"\n\x7f\x01")
    write_words("in/lost").with_name("original.spv").unlink()
    write_words("in/always").with_name("original.spv").write_bytes(BOOM)
    before = {path: path.read_bytes() for path in Path("in").rglob("*.*")}

    ran = triage(*RUN, "-j", "2")

    assert ran.status == 1
    assert "8 cases: 5 reduced, 1 not failing, 2 broken. 2 groups." in ran.out
    assert members() == [["always", "bare.spv", "d"], ["a", "deep/b c"]]
    assert [group["recommended"] for group in triage_json()["groups"]] == ["always", "a"]
    assert fates()["fine"] == "not failing"
    assert "seq.pb: it is truncated" in messages()["truncated"]
    assert messages()["lost"].endswith("there is no seq.spv_orig or original.spv beside it")
    assert "reduced as a bare module" in messages()["always"]
    assert len(steps_in("out/cases/deep/b c/seq.pb")) == 1
    assert {path: path.read_bytes() for path in Path("in").rglob("*.*")} == before

    command = summary_of("out/cases/deep/b c")["shrink_command"]
    again = shrink(*shlex.split(command)[1:])
    assert (again.status, summary_of("out/cases/deep/b c")["checks"]) == (0, 0)


def test_a_rerun_does_only_what_is_new():
    write_compiler("echo >> runs")
    for name in ("same", "changed", "deleted", "gone"):
        write_words(f"in/{name}", "oops")
    write_words("in/fine")
    assert triage(*RUN).status == 0
    runs, first = len(lines_of("runs")), triage_json()

    ran = triage(*RUN, "--max-checks", "1")
    assert (ran.status, ran.err, len(lines_of("runs"))) == (0, "", runs)
    assert triage_json()["cases"] == first["cases"]

    write_words("in/changed", "boom")
    write_words("in/new", "boom")
    shutil.rmtree("out/cases/deleted")
    shutil.rmtree("in/gone")
    ran = triage(*RUN)
    assert [line.split()[1] for line in ran.err.splitlines()] == ["changed:", "deleted:", "new:"]
    assert members() == [["changed", "new"], ["deleted", "same"]]

    write_compiler("exit 0  # The compiler is fixed.")
    assert triage(*RUN).status == 0
    assert set(fates().values()) == {"not failing"}


def test_the_kinds_that_an_earlier_run_needed_save_checks():
    write_compiler(CRASHES_ON_XOR)
    xor, end = pb.TransformationAddSynonym.BITWISE_XOR, InstructionDescriptor(4, Op.Return)
    steps = [EquationInstruction(201 + n, Op.IAdd, (11, 11), end) for n in range(40)]
    steps.insert(25, AddSynonym(11, xor, 100, end))
    for name in ("first", "second"):
        write_case(Path("in", name), steps)
        assert triage(*RUN, "-j", "1").status == 0
    first, second = (case["result"] for case in triage_json()["cases"])
    assert first["kinds"] == second["kinds"] == ["add_synonym"]
    assert second["checks"] < first["checks"]


def test_each_case_can_have_its_own_check_which_runs_in_its_folder():
    for name, word in {"a": "oops", "b": "boom", "shared/c": "oops", "none": "oops"}.items():
        write_words(f"in/{name}", word)
    for folder, word in {"a": "oops", "b": "boom", "shared": "oops"}.items():
        Path("in", folder, "word").write_text(word)
        write_script(Path("in", folder, "check.sh"), f'# {word}\ngrep -qf word "$1"')
    write_words("in/lax")
    write_script(Path("in/lax/check.sh"), "true")

    assert triage("--no-validate").status == 1
    assert members() == [["a", "shared/c"], ["b"]]
    assert (fates()["none"], fates()["lax"]) == ("broken", "original fails")
    summary = summary_of("out/cases/shared/c")
    subprocess.run(summary["check_command"], shell=True, cwd=summary["directory"], check=True)


def test_a_script_that_prints_a_crash_report_is_grouped_by_that():
    report = 'echo "cc: a.c:1: int $w(): Assertion \\`ok\' failed."'
    write_script(Path("check.sh"), f'w=$(grep -aoE "oops|boom" "$1") && {report}')
    for name, word in {"a": "oops", "b": "boom", "c": "oops"}.items():
        write_words(f"in/{name}", word)
    assert triage("--interesting", "check.sh", "--no-validate").status == 0
    assert members() == [["a", "c"], ["b"]]
    assert triage_json()["groups"][1]["signature"] == "assertion failed in boom: ok"


def test_a_case_whose_process_dies_harms_no_other():
    write_script(Path("check.sh"), 'grep -q boom "$1" && kill -KILL $PPID\ngrep -q oops "$1"')
    write_words("in/a", "boom")
    write_words("in/b", "oops")
    assert triage("--interesting", "check.sh", "--no-validate").status == 1
    assert fates() == {"a": "broken", "b": "reduced"}
    assert "killed by SIGKILL" in messages()["a"]


def test_a_budget_holds_for_each_case_and_a_rerun_goes_on():
    write_compiler()
    write_words("in/a", "oops")
    write_words("in/b", "oops")
    assert triage(*RUN, "--max-checks", "2").status == 5
    assert (fates(), members()) == ({"a": "stopped", "b": "stopped"}, [["a", "b"]])
    assert triage(*RUN).status == 0
    assert summary_of("out/cases/b")["earlier_checks"] == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_an_interrupted_run_saves_its_cases_and_leaves_nothing_running(number, scratch):
    slow = '[ -e slow ] && ! grep -q oops "$1" && echo $$ >> waiting && exec sleep 100'
    write_compiler(slow)
    Path("slow").touch()
    write_words("in/a", "oops")
    write_words("in/b", "oops")
    with shrink_running("triage", "in", "-o", "out", "-j", "1", *RUN) as process:
        eventually(lambda: lines_of("waiting"))
        process.send_signal(number)
        ran = finish(process)
    assert "Traceback" not in ran.err
    if number == signal.SIGINT:
        assert (ran.status, fates()) == (5, {"a": "stopped", "b": "waiting"})
    assert not is_running(lines_of("waiting")[0])
    assert b"Not minimal" in files_in("out/cases/a")["report.html"]
    assert not list(scratch.iterdir())

    Path("slow").unlink()
    assert triage(*RUN).status == 0
    assert summary_of("out/cases/a")["earlier_checks"] > 0


REFUSALS = {
    "no check": (["in", "-o", "out"], "no case under in has a check.sh"),
    "no cases": (["empty", "-o", "out", *RUN], "empty: there is no recording or module"),
    "no folder": (["in/a/seq.pb", "-o", "out", *RUN], "cannot list it as a folder"),
    "output around the input": (["in", "-o", ".", *RUN], "within the output folder"),
    "a missing check": (["in", "-o", "out", "--interesting", "nope.sh"], "cannot run the check"),
    "someone's page": (["in", "-o", "site", *RUN], "index.html is not from an earlier triage"),
    "a newer format": (["in", "-o", "newer", *RUN], "from a newer release"),
    "a damaged triage_json": (["in", "-o", "damaged", *RUN], "triage.json: it is damaged"),
}


@pytest.mark.parametrize(("words", "message"), REFUSALS.values(), ids=list(REFUSALS))
def test_refuses(words, message):
    write_words("in/a", "oops")
    for name, text in {
        "empty/notes": "",
        "site/index.html": "mine",
        "newer/triage.json": '{"format": 2}',
        "damaged/triage.json": "[]",
    }.items():
        Path(name).parent.mkdir()
        Path(name).write_text(text)
    ran = shrink("triage", *words)
    assert (ran.status, message in ran.err) == (2, True), ran.err
    assert not Path("out").exists()
    assert files_in("site") == {"index.html": b"mine"}


@pytest.mark.needs("spirv-cross", "spirv-val")
def test_real_failures_are_grouped_as_their_own_checks_tell_them_apart():
    expected = {}
    for folder in sorted(ROOT.glob("bugs/*cross-*-[0-9]")):
        shutil.copytree(folder, Path("in", folder.name))
        sought = (folder / "check.sh").read_text().partition("grep")[2]
        expected.setdefault(sought, set()).add(folder.name)
    assert len(expected) > 1

    assert triage("--run", "spirv-cross -V {}", "-j", "2").status == 0
    assert sorted(map(sorted, members())) == sorted(map(sorted, expected.values()))
    for name in fates():
        command = [f"in/{name}/check.sh", f"out/cases/{name}/variant.spv"]
        subprocess.run(command, env=environment(), check=True)
