"""The result folder: what is in it, and when."""

import json
import re
from pathlib import Path

import attrs
import pytest

from spirv_ir import FormatError
from spirv_reducer.results.summary import Summary
from tests.support.checks import lines_of, write_script
from tests.support.commands import (
    HAS_BUG,
    ROOT,
    files_in,
    shrink,
    summary_of,
    write_case,
    write_check,
)

pytestmark = pytest.mark.usefixtures("scratch")

REDUCE = ("--interesting", "check.sh", "--no-validate", "-j", "1", "seq.pb")


def test_a_stopped_run_has_a_report_which_goes_before_the_result_moves_on():
    write_case()
    write_check(before="[ -e seq-reduced/report.html ] && echo >> stale")
    assert shrink(*REDUCE, "--max-checks", "3").status == 5
    assert b"Not minimal" in files_in("seq-reduced")["report.md"]
    Path("seq-reduced/variant.png").write_bytes(b"of an earlier failure")

    assert shrink(*REDUCE).status == 0
    files = files_in("seq-reduced")
    assert b"Minimal." in files["report.html"]
    assert "variant.png" not in files
    assert lines_of("stale") == []
    assert {"check.sh", "shrink", "Python"} <= summary_of()["tools"].keys()


def test_a_fault_in_the_report_does_not_cost_the_result(monkeypatch):
    write_case()
    write_check()
    monkeypatch.setattr("spirv_reducer.reduction.reporting.render", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        shrink(*REDUCE)
    assert (summary_of()["minimal"], summary_of()["result"]["steps"]) == (True, 2)


def test_then_module_is_skipped_for_a_wrong_result():
    write_case()
    write_script(Path("amber"), f'{HAS_BUG} && echo "Buffers have different values" && exit 1; :')
    ran = shrink("--run", "./amber {}", "--then-module", "--no-validate", "seq.pb")
    assert (ran.status, "Skipping --then-module" in ran.err) == (0, True)
    assert "minimal.spv" not in files_in("seq-reduced")


def test_a_summary_reads_back_and_each_field_is_documented():
    write_case()
    write_check()
    shrink(*REDUCE)
    text = Path("seq-reduced/summary.json").read_text()
    assert Summary.from_json(text).to_json() == text
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/results.md").read_text()))
    assert set(attrs.fields_dict(Summary)) <= documented
    with pytest.raises(FormatError, match="newer release"):
        Summary.from_json(json.dumps(json.loads(text) | {"format": 2}))
