"""What was released at 7306cb1 keeps working: its interfaces, and the folders that it wrote."""

import inspect
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spirv_reducer
from spirv_reducer.cli.compat import spirv_fuzz, spirv_reduce
from spirv_reducer.errors import Status
from spirv_reducer.results.summary import Summary
from tests.support.checks import lines_of
from tests.support.commands import ROOT, has_bug, run, shrink, summary_of
from tests.support.triage import fates, members, triage_json

VALIDATOR = """--before-hlsl-legalization --relax-block-layout --relax-logical-pointer
    --relax-struct-store --scalar-block-layout --skip-block-layout --target-env --val-flag"""
REDUCTION = f"""{VALIDATOR} --device --differs --exact --inputs --interesting --jobs --match
    --max-checks --max-time --no-validate --output --quiet --retries --run --skip-pass --strategy
    --then-module --timeout --vulkan --whole-steps -j -o -q"""
FLAGS = {
    "": f"{REDUCTION} --facts --original --list-passes --version",
    "replay": f"{VALIDATOR} --facts --original --output --range --validate -o",
    "show": "--explain --facts --original",
    "triage": f"{REDUCTION} --scheduler",
    "export": "--amber --facts --inputs --original --output -o",
}
COMPAT_FLAGS = {
    spirv_fuzz: f"""{VALIDATOR} --replay --replay-range --replay-validation --shrink
        --shrinker-step-limit --shrinker-temp-file-prefix --version -o""",
    spirv_reduce: f"""{VALIDATOR} --fail-on-validation-error --step-limit --target-function
        --temp-file-prefix --version -o""",
}
PASSES = """debug code unused inline unwrap cut cases blocks signatures bypass copies variables
    constants members types decorations entry-points features required stage hints renumber"""
RUNS = {
    "finished": "--interesting check.sh seq.pb",
    "stopped": "--interesting check.sh seq.pb",
    "finished-module": "--interesting check.sh module.spv",
    "stopped-module": "--interesting check.sh module.spv",
    "stopped-run": "--run ./compiler.sh cases/a",
}


def lacking(flags, help_text):
    return set(flags.split()) - set(re.findall(r"--?[a-z][-a-z]*", help_text))


@pytest.fixture
def released(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/data/released", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", FLAGS)
def test_each_flag_is_still_there(command):
    assert not lacking(FLAGS[command], shrink(*command.split(), "--help").out)


@pytest.mark.parametrize("program", COMPAT_FLAGS)
def test_each_flag_of_the_compatible_commands_is_still_there(program):
    assert not lacking(COMPAT_FLAGS[program], run(program.main, "--help").out)


def test_the_command_in_released_reports_still_starts():
    words = [sys.executable, "-m", "spirv_reducer.oracle.vulkan", "--help"]
    shown = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    assert not lacking("--device --images --inputs --uniform", shown)


def test_each_pass_keeps_its_name():
    listed = [line.split()[0] for line in shrink("--list-passes").out.splitlines()]
    assert set(PASSES.split()) <= set(listed)


def test_each_status_keeps_its_number():
    names = "DONE FAILED BAD_INPUT NOT_INTERESTING ORIGINAL_INTERESTING STOPPED UNCONFIRMED"
    assert [Status[name] for name in names.split()] == list(range(7))


def test_the_api_keeps_its_names_and_arguments():
    arguments = {
        "load": "path original facts",
        "replay": "case",
        "reduce": "case check output jobs max_checks validate",
        "Reduction": "module kinds checks minimal",
    }
    for name, expected in arguments.items():
        parameters = list(inspect.signature(getattr(spirv_reducer, name)).parameters)
        assert parameters[: len(expected.split())] == expected.split()
    for name in ("NotInterestingError", "OriginalInterestingError"):
        assert issubclass(getattr(spirv_reducer, name), spirv_reducer.ShrinkError)
    assert isinstance(spirv_reducer.load(ROOT / "bugs/quick-start"), spirv_reducer.Case)


@pytest.mark.usefixtures("released")
@pytest.mark.parametrize("folder", RUNS)
def test_a_summary_opens_whole(folder):
    stored = summary_of(folder)
    reopened = json.loads(Summary.from_json(json.dumps(stored)).to_json())
    assert {name: reopened[name] for name in stored} == stored


@pytest.mark.needs("spirv-val")
@pytest.mark.usefixtures("released")
@pytest.mark.parametrize("folder", RUNS)
def test_a_result_folder_resumes_without_a_repeated_check(folder):
    stored = summary_of(folder)
    Path("seen").unlink()
    ran = shrink(*RUNS[folder].split(), "-j", "1", "-o", folder)
    summary = summary_of(folder)
    assert (ran.status, summary["earlier_checks"]) == (0, stored["checks"])
    assert summary["checks"] == len(lines_of("seen"))
    assert (summary["checks"] == 0) == stored["minimal"]
    lines = map(json.loads, filter(None, lines_of(f"{folder}/checks.jsonl")))
    checked = [line["module"] for line in lines if "module" in line and "confirmed" not in line]
    assert len(checked) == len(set(checked))
    variant = Path(folder, "variant.spv").read_bytes()
    assert b"oops" in variant if "run" in folder else has_bug(variant)
    assert b"w0" not in variant


@pytest.mark.needs("spirv-val")
@pytest.mark.usefixtures("released")
def test_a_finished_triage_costs_no_check():
    stored, seen = triage_json("triaged"), lines_of("seen")
    ran = shrink("triage", "cases", "--run", "./compiler.sh", "-j", "1", "-o", "triaged")
    assert (ran.status, lines_of("seen")) == (0, seen)
    assert "(3 done before)" in ran.out
    for before, after in zip(stored["cases"], triage_json("triaged")["cases"], strict=True):
        assert (after["key"], after["fate"]) == (before["key"], before["fate"])
        assert (before["result"] or {}).items() <= (after["result"] or {}).items()


@pytest.mark.needs("spirv-val")
@pytest.mark.usefixtures("released")
def test_a_stopped_triage_goes_on():
    words = "triage cases --run ./compiler.sh -j 1 --whole-steps --timeout 30 --skip-pass hints"
    ran = shrink(*words.split(), "-o", "stopped-triage")
    assert ran.status == 0
    assert "(1 done before)" in ran.out
    assert fates("stopped-triage") == {"a": "reduced", "b": "reduced", "c": "not failing"}
    assert members("stopped-triage") == [["a"], ["b"]]
    assert summary_of("stopped-triage/cases/a")["earlier_checks"] == 3
