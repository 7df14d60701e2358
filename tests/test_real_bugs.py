"""Each real bug in bugs/, reduced by the command. They need Debian 12's releases of the tools."""

import json
import subprocess

import pytest

from spirv_ir import count_instructions
from tests.support.commands import ROOT, shrink, summary_of

CASES = sorted({path.parent for path in ROOT.glob("bugs/*/check.sh")} - {ROOT / "bugs/quick-start"})
# What a user who met the bug would have typed, by the tool that its check calls.
TARGETS = {
    "spirv-cross": "spirv-cross -V {}",
    "spirv-opt": "spirv-opt -O {} -o $TMPDIR/o.spv && spirv-val $TMPDIR/o.spv",
}
# Upper bounds: (checks, steps, instructions added) as a recording, and (checks, instructions)
# as a module.
BOUNDS = {
    "core-cross-loop-assert-1": ((12, 3, -1), (27, 20)),
    "core-cross-loop-assert-2": ((13, 3, -1), (26, 22)),
    "cross-expression-type-1": ((31, 2, 3), (31, 24)),
    "cross-expression-type-2": ((32, 4, 5), (37, 24)),
    "cross-expression-type-3": ((28, 2, 7), (46, 25)),
    "cross-loop-assert-1": ((21, 5, 14), (34, 22)),
    "cross-loop-assert-2": ((23, 6, 16), (34, 22)),
    "opt-constituent-type": ((55, 6, 40), (43, 23)),
    "opt-continue-construct": ((28, 6, 24), (55, 47)),
    "opt-index-type": ((31, 5, 44), (79, 40)),
    "opt-return-type": ((33, 4, 22), (40, 21)),
}


def target_of(case):
    (tool,) = (tool for tool in TARGETS if tool in (case / "check.sh").read_text())
    return tool


def instructions_of(path):
    return count_instructions(path.read_bytes())


def search_checks(folder):
    """All checks but the two at most with which a run looks for a miss, and those of options."""
    lines = map(json.loads, filter(None, (folder / "checks.jsonl").read_text().splitlines()))
    modules = [line["module"] for line in lines if "module" in line and "confirmed" not in line]
    repeats = len(modules) - len(set(modules))
    assert repeats <= 2
    summary = summary_of(folder)
    of_options = summary["passes"].get("tool-options", {"checks": 0})["checks"]
    assert of_options <= 26
    return summary["checks"] - repeats - of_options


def marked(case):
    return pytest.param(case, id=case.name, marks=pytest.mark.needs("spirv-val", target_of(case)))


@pytest.mark.parametrize("flag", ["--interesting", "--run"])
@pytest.mark.parametrize("case", [marked(case) for case in CASES])
def test_the_case_s_own_check_accepts_the_result(tmp_path, case, flag):
    check = case / "check.sh" if flag == "--interesting" else TARGETS[target_of(case)]
    ran = shrink(flag, check, case / "seq.pb", "-o", tmp_path, "-j", "1")
    assert ran.status == 0, ran.err
    variant, again = tmp_path / "variant.spv", tmp_path / "again.spv"
    assert subprocess.run([case / "check.sh", variant], check=False).returncode == 0
    assert shrink("replay", tmp_path, "-o", again).status == 0
    assert again.read_bytes() == variant.read_bytes()
    summary = summary_of(tmp_path)
    added = instructions_of(variant) - instructions_of(case / "original.spv")
    most_checks, most_steps, most_added = BOUNDS[case.name][0]
    assert search_checks(tmp_path) <= most_checks
    assert summary["result"]["steps"] <= most_steps
    assert added <= most_added


@pytest.mark.parametrize("case", [marked(case) for case in CASES])
def test_the_variant_is_reduced_as_a_module(tmp_path, case):
    start, output = tmp_path / "start.spv", tmp_path / "out"
    assert shrink("replay", case / "seq.pb", "-o", start).status == 0
    ran = shrink("--interesting", case / "check.sh", start, "-o", output, "-j", "1")
    assert ran.status == 0, ran.err
    most_checks, most_instructions = BOUNDS[case.name][1]
    assert search_checks(output) <= most_checks
    assert instructions_of(output / "variant.spv") <= most_instructions
