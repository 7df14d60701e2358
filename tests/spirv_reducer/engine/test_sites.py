"""Reductions of a tool that has two silent crashes."""

import os
import shutil
from pathlib import Path

import pytest

from spirv_reducer.errors import Status
from tests.support.checks import lines_of, write_script
from tests.support.commands import CULPRITS, shrink, steps_in, summary_of, write_case
from tests.support.crashing import NEEDS_GDB, build_tool

pytestmark = [NEEDS_GDB, pytest.mark.usefixtures("scratch")]

ONE_CRASH = 'if (has("bug1") && has("bug2")) first(0);'
TWO_CRASHES = f'{ONE_CRASH} if (has("bug") || has("w0")) second(0);'
RUN = ("--run", "./tool {}")


def reduce(*words, folder="out", check=RUN):
    status = shrink(*check, write_case(), "--no-validate", "-o", folder, "-j", "1", *words).status
    return status, summary_of(folder)


@pytest.mark.parametrize("check", [RUN, ("--through", "./tool {} && cp {} {out}")])
def test_the_result_crashes_where_the_start_did_and_each_run_is_a_check(check):
    build_tool(TWO_CRASHES)
    status, summary = reduce(check=check)
    assert (status, summary["signature"], summary["caveats"]) == (0, "SIGSEGV", [])
    assert steps_in("out/seq.pb") == CULPRITS
    assert summary["checks"] == len(lines_of("runs"))
    assert summary["site"].startswith("tool+0x")
    assert summary["site"] in Path("out/report.md").read_text()
    assert all("another crash" in each["detail"] for each in summary["omissions"])


def test_several_jobs_give_the_same_result():
    build_tool(TWO_CRASHES)
    assert reduce("-j", "3", "--then-module")[0] == 0
    assert steps_in("out/seq.pb") == CULPRITS
    assert b"bug2" in Path("out/minimal.spv").read_bytes()


def test_a_site_costs_two_checks_and_none_without_gdb(monkeypatch):
    build_tool(ONE_CRASH)
    _, traced = reduce()
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    _, untraced = reduce(folder="untraced")
    assert traced["checks"] == untraced["checks"] + 2
    assert (untraced["site"], untraced["minimal"], untraced["caveats"]) == (None, True, [])


def test_a_gdb_that_cannot_trace_is_tried_once(monkeypatch):
    build_tool(ONE_CRASH)
    write_script(Path("gdb"), "echo tried >> gdb.log; exit 1")
    monkeypatch.setenv("PATH", f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}")
    status, summary = reduce()
    assert (status, summary["site"], lines_of("gdb.log")) == (0, None, ["tried"])
    assert steps_in("out/seq.pb") == CULPRITS


def test_a_run_that_is_stopped_again_and_again_repeats_nothing_and_ends_alike():
    build_tool(TWO_CRASHES)
    _, whole = reduce(folder="whole")
    Path("runs").unlink()
    stopped = []
    while (ran := reduce("--max-checks", "1"))[0] == Status.STOPPED:
        stopped.append(ran[1])
        assert len(stopped) <= whole["checks"]
    assert any("may show another crash" in " ".join(each["caveats"]) for each in stopped)
    assert steps_in("out/seq.pb") == CULPRITS
    assert len(lines_of("runs")) == ran[1]["checks"] + ran[1]["earlier_checks"]
    assert len(lines_of("runs")) <= whole["checks"]
    _, again = reduce()
    assert (again["checks"], again["site"]) == (0, whole["site"])


def test_a_run_goes_on_after_a_rebuild_that_it_cannot_see():
    write_script(Path("wrapper.sh"), './tool "$1"')
    build_tool(ONE_CRASH)
    check = ("--run", "./wrapper.sh {}")
    assert reduce("--max-checks", "4", check=check)[1]["site"]
    build_tool(ONE_CRASH, padding=9)
    assert reduce(check=check)[0] == 0
    assert steps_in("out/seq.pb") == CULPRITS


def test_an_original_that_crashes_elsewhere_does_not_show_the_bug():
    build_tool(f"{ONE_CRASH} second(0);")
    status, summary = reduce()
    assert (status, summary["original_passes"]) == (0, True)
    assert steps_in("out/seq.pb") == CULPRITS
    shutil.rmtree("out")
    build_tool("first(0);")
    assert shrink(*RUN, "seq.pb", "--no-validate").status == Status.ORIGINAL_INTERESTING
