"""What was released keeps working: its interfaces, and the folders that it wrote."""

import inspect
import json
import re
import shutil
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
REDUCTION = f"""{VALIDATOR} --against --device --differs --exact --inputs --interesting --jobs
    --keep-defined --match --max-checks --max-time --no-robust-access --no-validate --retries --run
    --skip-pass --strategy --then-module --through --timeout --tolerance --vulkan -j
    --whole-steps"""
FLAGS = {
    "": f"{REDUCTION} --facts --original --list-passes --version --output --quiet -o -q",
    "replay": f"{VALIDATOR} --facts --original --output --range --validate -o",
    "show": "--explain --facts --original",
    "triage": f"{REDUCTION} --scheduler --output --quiet -o -q",
    "hunt": f"{REDUCTION} --scheduler --output --quiet -o -q --seed --max-programs",
    "recheck": REDUCTION,
    "mark": "--clear",
    "run": """--device --expect --facts --inputs --json --no-robust-access --original --target-env
        --tolerance --vulkan --images --uniform""",
    "fuzz": f"{VALIDATOR} --donors --facts --no-validate --output --seed --steps -o",
    "generate": "--output --seed --size -o",
    "export": """--amber --facts --inputs --original --output -o --force-render-red --interesting
        --run --vulkan --device""",
}
COMPAT_FLAGS = {
    spirv_fuzz: f"""{VALIDATOR} --replay --replay-range --replay-validation --shrink
        --shrinker-step-limit --shrinker-temp-file-prefix --version -o""",
    spirv_reduce: f"""{VALIDATOR} --fail-on-validation-error --step-limit --target-function
        --temp-file-prefix --version -o""",
}
PASSES = """debug code unused inline unwrap cut cases blocks signatures bypass copies variables
    constants members types decorations entry-points features required stage hints renumber"""
FIRST, SECOND = "7306cb1", "edf4d32"
SCRIPT_RUNS = {
    (FIRST, "finished"): "seq.pb",
    (FIRST, "stopped"): "seq.pb",
    (FIRST, "finished-module"): "module.spv",
    (FIRST, "stopped-module"): "module.spv",
    (SECOND, "stopped"): "seq.pb",
    (SECOND, "finished-module"): "module.spv --skip-pass hints",
}
THROUGH = ("--through", "./tool.sh {} {out}", "shader.spv")
BUILT_IN_RUNS = {
    (FIRST, "stopped-run"): ("--run", "./compiler.sh", "cases/a"),
    (SECOND, "stopped-run"): ("--run", "./compiler.sh", "cases/a"),
    (SECOND, "stopped-through"): THROUGH,
    (SECOND, "finished-through"): THROUGH,
}


def lacking(flags, help_text):
    return set(flags.split()) - set(re.findall(r"--?[a-z][-a-z]*", help_text))


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def unpack(release):
    shutil.copytree(ROOT / "tests/data/released" / release, ".", dirs_exist_ok=True)
    Path("seen").unlink()


@pytest.mark.parametrize("command", FLAGS)
def test_each_flag_is_still_there(command):
    assert not lacking(FLAGS[command], shrink(*command.split(), "--help").out)


@pytest.mark.parametrize("program", COMPAT_FLAGS)
def test_each_flag_of_the_compatible_commands_is_still_there(program):
    assert not lacking(COMPAT_FLAGS[program], run(program.main, "--help").out)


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


@pytest.mark.parametrize(("release", "folder"), [*SCRIPT_RUNS, *BUILT_IN_RUNS])
def test_a_summary_opens_whole(release, folder):
    unpack(release)
    stored = summary_of(folder)
    reopened = json.loads(Summary.from_json(json.dumps(stored)).to_json())
    assert {name: reopened[name] for name in stored} == stored


@pytest.mark.needs("spirv-val")
@pytest.mark.parametrize(("release", "folder"), SCRIPT_RUNS)
def test_a_scripts_result_resumes_without_a_repeated_check(release, folder):
    unpack(release)
    stored, words = summary_of(folder), SCRIPT_RUNS[release, folder].split()
    ran = shrink("--interesting", "check.sh", *words, "-j", "1", "-o", folder)
    summary = summary_of(folder)
    assert (ran.status, summary["earlier_checks"]) == (0, stored["checks"])
    assert summary["checks"] == len(lines_of("seen"))
    assert (summary["checks"] == 0) == stored["minimal"]
    lines = map(json.loads, filter(None, lines_of(f"{folder}/checks.jsonl")))
    checked = [line["module"] for line in lines if "module" in line and "confirmed" not in line]
    assert len(checked) == len(set(checked))
    variant = Path(folder, "variant.spv").read_bytes()
    assert (has_bug(variant), b"w0" in variant) == (True, False)


@pytest.mark.needs("spirv-val")
@pytest.mark.parametrize(("release", "folder"), BUILT_IN_RUNS)
def test_a_built_in_checks_run_goes_on_from_its_saved_result(release, folder):
    unpack(release)
    stored, saved = summary_of(folder), Path(folder, "variant.spv").read_bytes()
    words = (*BUILT_IN_RUNS[release, folder], "-j", "1", "-o", folder)
    shrink(*words, "--max-checks", "1")
    assert Path(folder, "variant.spv").read_bytes() == saved
    assert shrink(*words).status == 0
    summary = summary_of(folder)
    assert summary["signature"] == stored["signature"]
    if stored["minimal"]:
        assert (summary["checks"], summary["result"]) == (1, stored["result"])
    else:
        assert summary["history"][1]["instructions"] < stored["result"]["instructions"]


@pytest.mark.needs("spirv-val")
@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_finished_triage_keeps_its_groups_and_reduces_nothing_again(release):
    unpack(release)
    stored = triage_json("triaged")
    words = ("cases", "--run", "./compiler.sh", "-j", "1", "--repeat-time", "0")
    assert shrink("triage", *words, "-o", "triaged").status == 0
    now = triage_json("triaged")
    assert len(lines_of("seen")) <= 3 * len(now["cases"])
    for before, after in zip(stored["cases"], now["cases"], strict=True):
        assert after["fate"] == before["fate"]
        if before["result"]:
            assert after["result"]["module_digest"] == before["result"]["module_digest"]
    assert [group["id"] for group in now["groups"]] == ["8cf7bc", "d707cb"]
    assert [group["known"] for group in now["groups"]] == [release == SECOND, False]
    assert "(3 done before)" in shrink("triage", *words, "-o", "triaged").out


@pytest.mark.needs("spirv-val")
def test_a_stopped_triage_goes_on():
    unpack(FIRST)
    words = "triage cases --run ./compiler.sh -j 1 --whole-steps --timeout 30 --skip-pass hints"
    assert shrink(*words.split(), "-o", "stopped-triage").status == 0
    assert fates("stopped-triage") == {"a": "reduced", "b": "reduced", "c": "not failing"}
    assert members("stopped-triage") == [["a"], ["b"]]


@pytest.mark.needs("spirv-val")
def test_a_hunt_is_rechecked_and_goes_on_with_its_group_and_its_mark():
    unpack(SECOND)
    (stored,) = triage_json("hunted")["groups"]
    assert "1 group: 1 still fails." in shrink("recheck", "hunted").out
    words = ("--run", "./crashes.sh {}", "--max-programs", "8", "-j", "1", "-o", "hunted")
    assert shrink("hunt", *words).status == 0
    (group,) = triage_json("hunted")["groups"]
    assert group["times_seen"] > stored["times_seen"]
    assert group | {"times_seen": 0} == stored | {"times_seen": 0, "new": False}
    assert triage_json("hunted")["hunt"]["programs"] == 14
