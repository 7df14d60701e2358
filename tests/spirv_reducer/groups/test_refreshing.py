"""Hunts and triages into one folder, on tools that differ or are rebuilt."""

import shutil
from pathlib import Path

import pytest

from spirv_ir import Op
from spirv_reducer.hunting import programs
from tests.support.checks import write_script
from tests.support.commands import ROOT, shrink
from tests.support.crashing import NEEDS_GDB, build_tool
from tests.support.glsl import compute
from tests.support.hunts import generating
from tests.support.triage import CRASHES_ON_XOR, members, triage_json, write_words

pytestmark = [NEEDS_GDB, pytest.mark.usefixtures("scratch")]

ON_XOR = f"if (op({Op.BitwiseXor:d})) first(0);"
ON_SUBTRACTION = f"if (op({Op.ISub:d})) second(0);"
ON_WORDS = 'if (has("boom")) first(0); if (has("bang")) second(0);'


@pytest.fixture(autouse=True)
def _small_programs(monkeypatch):
    monkeypatch.setattr(programs, "_SIZES", (100,))
    monkeypatch.setattr(programs, "_RARE_SIZES", ())
    monkeypatch.setattr(programs, "_STEPS", (10,))


def hunt(command="./tool {}", folder="out"):
    words = ("--no-validate", "-j", "1", "--max-programs", "10", "-o", folder)
    assert shrink("hunt", "--run", command, *words).status == 0
    return {group["id"]: group for group in triage_json(folder)["groups"]}


def triage(root):
    words = ("--run", "./tool {}", "--no-validate", "-j", "1", "-o", "out")
    assert shrink("triage", root, *words).status == 0


def test_a_hunt_tells_two_silent_crashes_apart_and_knows_both_after_a_rebuild():
    build_tool(ON_XOR + ON_SUBTRACTION)
    before = hunt()
    assert len({group["title"] for group in before.values()}) == len(before) == 2
    assert all(group["title"].startswith("SIGSEGV at tool+0x") for group in before.values())
    build_tool(ON_XOR + ON_SUBTRACTION, padding=9)
    assert "2 groups: 2 still fail" in shrink("recheck", "out").out
    after = hunt()
    assert {id_: group["cases"] for id_, group in after.items()} == {
        id_: group["cases"] for id_, group in before.items()
    }
    assert sum(g["times_seen"] for g in after.values()) > sum(
        g["times_seen"] for g in before.values()
    )


def test_a_new_crash_at_the_offset_of_a_fixed_one_is_new():
    build_tool(ON_XOR)
    before = hunt()
    build_tool(ON_SUBTRACTION.replace("second", "first"))
    assert [group["new"] for id_, group in hunt().items() if id_ not in before] == [True]
    assert len({case["result"]["site"]["offset"] for case in triage_json()["cases"]}) == 1


def test_triages_tell_silent_crashes_apart_across_a_rebuild():
    for name, word in {"mon/a": "boom", "mon/b": "bang", "tue/c": "bang", "tue/d": "boom"}.items():
        write_words(name, word)
    build_tool(ON_WORDS)
    triage("mon")
    ids = [group["id"] for group in triage_json()["groups"]]
    build_tool(ON_WORDS, padding=9)
    triage("tue")
    assert members() == [["a", "d"], ["b", "c"]]
    build_tool(ON_WORDS, padding=20)
    triage("mon")
    assert members() == [["a", "d"], ["b", "c"]]
    assert [group["id"] for group in triage_json()["groups"]] == ids


@pytest.mark.needs("glslangValidator")
@pytest.mark.parametrize("failure", ["kill -SEGV $$", "{ echo 'error: oops'; exit 1; }"])
def test_each_tool_has_groups_of_its_own_whatever_its_flags(failure, monkeypatch):
    generating(monkeypatch, compute("data[0] ^= 5;"))
    for name in ("one", "two"):
        write_script(Path(name), CRASHES_ON_XOR.replace("kill -SEGV $$", failure))
    hunt("./one {}")
    hunt("./two {}")
    titles = sorted(group["title"] for group in hunt("A=1 ./one {} --fast").values())
    assert [title.rpartition(" ")[2] for title in titles] == ["(one)", "(two)"]


@pytest.mark.needs("spirv-dis")
def test_a_released_group_takes_neither_another_tools_crashes_nor_another_sites():
    shutil.copytree(ROOT / "tests/data/released/edf4d32", ".", dirs_exist_ok=True)
    shutil.copy("crashes.sh", "other.sh")
    groups = hunt("./other.sh {}", "hunted")
    assert (len(groups), groups["d707cb"]["times_seen"], groups["d707cb"]["known"]) == (2, 4, True)
    build_tool(ON_XOR + ON_SUBTRACTION, "crashes.sh")
    groups = hunt("./crashes.sh {}", "hunted")
    assert (len(groups), groups["d707cb"]["cases"]) == (3, ["seed-0"])
    assert groups["d707cb"]["times_seen"] > 4
