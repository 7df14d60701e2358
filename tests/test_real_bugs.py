"""Each real bug in bugs/, reduced by the command. They need Debian 12's releases of the tools."""

import subprocess

import pytest

from tests.support.commands import ROOT, shrink, summary_of

CASES = sorted({path.parent for path in ROOT.glob("bugs/*/check.sh")} - {ROOT / "bugs/quick-start"})
# What a user who met the bug would have typed, by the tool that its check calls.
TARGETS = {
    "spirv-cross": "spirv-cross -V {}",
    "spirv-opt": "spirv-opt -O {} -o $TMPDIR/o.spv && spirv-val $TMPDIR/o.spv",
}


def target_of(case):
    (tool,) = (tool for tool in TARGETS if tool in (case / "check.sh").read_text())
    return tool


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
    assert summary["result"]["steps"] < summary["start"]["steps"] / 4
