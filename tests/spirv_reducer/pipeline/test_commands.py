"""Archives and several stages through the command line, on a driver with a planted fault."""

import json
import os
import random
import re
import struct
from pathlib import Path

import pytest

from spirv_execution.pipelines.pipeline import pipeline_of
from spirv_ir import Op, from_binary
from spirv_reducer.report.pipeline import state_text
from spirv_reducer.targets.driver import Driver
from spirv_reducer.targets.target import Compiled
from tests.support.archives import HEADER, SOURCES, Recording, entry, module
from tests.support.checks import write_script
from tests.support.commands import files_in, shrink, summary_of
from tests.support.shim import faulty_driver
from tests.support.tools import RADV, icd_file, use_current_spirv_tools, use_radv

pytestmark = [
    pytest.mark.needs("vulkan", "glslangValidator", "cc"),
    pytest.mark.usefixtures("scratch"),
]

GAME = Path("my game.foz")
DAMAGED_FILES = int(os.environ.get("DAMAGED_FILES", "100"))


@pytest.fixture
def failing(monkeypatch):
    def flags(*needs, fault="crash", driver="debian-lavapipe"):
        return "--vulkan", "--device", faulty_driver(monkeypatch.setenv, needs, fault, driver)

    return flags


def correct():
    return "--vulkan", "--device", icd_file("debian-lavapipe")


def write_game(*kinds):
    recording = Recording()
    hashes = [getattr(recording, kind)() for kind in kinds]
    GAME.write_bytes(recording.data())
    return hashes


def write_stages(*suffixes):
    for suffix in suffixes:
        Path(f"a.{suffix}.spv").write_bytes(module(suffix))
    return [f"a.{suffix}.spv" for suffix in suffixes]


def opcodes_in(path):
    return {each.opcode for each in from_binary(Path(path).read_bytes()).walk()}


def stage_files():
    return sorted(path.name.split(".")[1] for path in Path("out").glob("variant.*.spv"))


def test_show_lists_the_pipelines_and_prints_one():
    compute, linked = write_game("compute", "linked")
    lines = shrink("show", GAME).out.splitlines()
    assert re.fullmatch(r"graphics pipeline \w{16}: vert, a library", lines[1])
    assert lines[4:] == [
        f"graphics pipeline {linked}: vert frag, linked from 4 libraries",
        f"compute pipeline {compute}: comp",
        "6 pipelines",
    ]
    assert "OpShiftRightArithmetic" in shrink("show", GAME, "--pipeline", compute).out


def test_run_goes_on_past_each_pipeline_that_is_not_built(failing):
    recording = Recording()
    unknown = recording.graphics(pNext=[{"sType": 7}])
    crashing, invalid = recording.graphics(), recording.compute(layout="0")
    built = recording.compute()
    GAME.write_bytes(recording.data())
    status, out, _ = shrink("run", GAME, *failing(Op.SMod), "--json")
    results = {each["hash"]: each["result"] for each in json.loads(out)["pipelines"]}
    expected = {unknown: "unsupported", crashing: "failed", invalid: "invalid", built: "built"}
    assert (status, results) == (1, expected)
    status, out, _ = shrink("run", GAME, *correct())
    assert (status, out.splitlines()[-1]) == (0, "4 pipelines: 2 built, 1 invalid, 1 unsupported")


@pytest.mark.parametrize(
    ("kind", "needs", "stages"),
    [
        ("graphics", [Op.SMod], ["frag", "vert"]),
        ("rendering", [Op.BitwiseXor], ["vert"]),
        ("linked", [Op.BitwiseXor, Op.SMod], ["frag", "vert"]),
    ],
)
def test_the_failing_pipeline_is_found_and_reduced(failing, kind, needs, stages):
    _, hash_ = write_game("compute", kind)
    before, flags = GAME.read_bytes(), failing(*needs)
    assert shrink(*flags, GAME, "-o", "out").status == 0
    summary = summary_of("out")
    assert (summary["part"], summary["caveats"]) == (f"the graphics pipeline {hash_}", [])
    assert summary["result"]["instructions"] <= 30
    assert summary["checks"] <= 40
    assert stage_files() == stages
    assert set(needs) <= set().union(*map(opcodes_in, Path("out").glob("variant.*.spv")))
    state = state_text(pipeline_of(Path("out/variant.foz").read_bytes()))
    gone = ("A game", "cullMode", "blendEnable", "libraries", "bindings", "specializationInfo")
    assert [each for each in gone if each in state] == []
    assert "A game" not in Path("out/report.md").read_text()
    assert shrink("run", "out", *flags).status == 1
    assert shrink("run", "out", *correct()).status == 0
    assert GAME.read_bytes() == before


def test_a_ray_tracing_pipeline_keeps_only_the_group_that_fails(failing, monkeypatch):
    use_current_spirv_tools(monkeypatch)
    (hash_,) = write_game("ray_tracing")
    flags = failing(Op.BitwiseXor, driver="conda-lavapipe")
    assert shrink(*flags, GAME, "--pipeline", hash_, "-o", "out").status == 0
    assert stage_files() == ["rchit", "rgen"]


def test_state_that_the_bug_needs_stays_and_a_stopped_run_resumes():
    write_game("graphics")
    check = write_script(Path("check.sh"), 'grep -q \'"cullMode":2\' "$1"')
    words = ("--interesting", check, GAME, "-j", 1)
    assert shrink(*words, "-o", "out", "--max-checks", 2).status == 5
    assert shrink(*words, "-o", "out").status == shrink(*words, "-o", "whole").status == 0
    assert files_in("out")["variant.foz"] == files_in("whole")["variant.foz"]
    assert stage_files() == ["vert"]
    state = state_text(pipeline_of(Path("out/variant.foz").read_bytes()))
    assert ("cullMode" in state, "blendEnable" in state) == (True, False)


def test_a_hang_is_found(failing):
    _, hanging = write_game("graphics", "compute")
    flags = failing(Op.ShiftRightArithmetic, fault="hang")
    status, _, err = shrink(*flags, GAME, "-o", "out", "--timeout", 4, "--max-checks", 1)
    assert status == 5
    assert f"compute pipeline {hanging}: hang while compiling" in err


def test_no_driver_is_blamed_for_an_invalid_pipeline(failing):
    recording = Recording()
    recording.compute(SOURCES["comp"].replace("binding = 2", "binding = 9"))
    GAME.write_bytes(recording.data())
    status, _, err = shrink(*failing(Op.ShiftRightArithmetic), GAME)
    assert status == 2
    assert "is not valid, so no driver is to blame" in err


def test_the_validation_layer_is_asked_about_the_result(failing):
    recording = Recording()
    recording.graphics(dynamicState={"flags": 0, "dynamicState": [0, 0, 2]})
    GAME.write_bytes(recording.data())
    shrink(*failing(Op.BitwiseXor, fault="late"), GAME, "-o", "out", "--skip-pass", "state")
    assert "pDynamicStates-01442" in summary_of("out")["caveats"][0]


def test_triage_takes_each_failing_pipeline_and_recheck_finds_it_fixed(failing, monkeypatch):
    Path("found").mkdir()
    recording = Recording()
    hashes = [recording.graphics(), recording.rendering()]
    recording.compute()
    Path("found/game").write_bytes(recording.data())
    flags = failing(Op.BitwiseXor)
    assert shrink("triage", "found", "-o", "out", *flags).status == 0
    triaged = json.loads(Path("out/triage.json").read_text())
    assert [each["name"] for each in triaged["cases"]] == [f"game/{each}" for each in hashes]
    assert len(triaged["groups"]) == 1
    monkeypatch.setenv("NEEDS", "65535")
    assert "fixed" in shrink("recheck", "out").out


def test_a_crash_of_stages_in_files_is_reduced(failing):
    paths = write_stages("tesc", "tese")
    assert shrink(*failing(Op.VectorTimesScalar), *paths, "-o", "out").status == 0
    assert stage_files() == ["tesc", "tese", "vert"]
    assert summary_of("out")["result"]["instructions"] <= 50


@pytest.mark.parametrize(
    ("needs", "part"),
    [([], "the fragment shader alone"), ([Op.BitwiseXor], "the two stages together")],
)
def test_a_wrong_image_is_reduced_where_it_shows(failing, needs, part):
    flags = failing(*needs, Op.SMod, fault=(Op.SMod, Op.IAdd))
    assert shrink(*flags, *write_stages("vert", "frag"), "-o", "out").status == 0
    summary = summary_of("out")
    assert (summary["part"], summary["signature"]) == (part, "wrong image")
    assert set(needs) <= opcodes_in("out/variant.vert.spv")
    assert Op.MatrixTimesVector not in opcodes_in("out/variant.vert.spv")
    assert shrink("run", "out", "--expect", "out", *flags).status == 1
    assert shrink("run", "out", "--expect", "out", *correct()).status == 0


def test_a_stage_that_no_device_runs_is_compiled_and_reduced(failing):
    (path,) = write_stages("geom")
    status, out, _ = shrink("run", path, *correct())
    assert (status, out.splitlines()[0]) == (0, "compiled: a device does not run a geometry shader")
    assert shrink(*failing(Op.EmitVertex), path, "-o", "out").status == 0
    assert summary_of("out")["result"]["instructions"] <= 16


def test_a_device_without_memory_only_compiles(monkeypatch):
    use_radv(monkeypatch, "navi21")
    flags = ("--vulkan", "--device", RADV)
    for path in write_stages("comp", "frag", "vert", "geom", "tese"):
        status, out, _ = shrink("run", path, *flags)
        assert (status, out.split(":")[0]) == (0, "compiled")
    status, _, err = shrink(*flags, "a.comp.spv")
    assert (status, "no failure while compiling, and nothing was run" in err) == (3, True)
    write_game("graphics", "compute")
    assert shrink("run", GAME, *flags).out.endswith("2 pipelines: 2 built\n")


def test_compile_only_does_not_see_a_wrong_result(failing):
    flags = failing(Op.ShiftRightArithmetic, fault=(Op.ShiftRightArithmetic, Op.IAdd))
    (path,) = write_stages("comp")
    assert shrink(*flags, path, "--compile-only").status == 3
    assert shrink(*flags, path, "--max-checks", 1).status == 5


@pytest.mark.parametrize(
    ("data", "words", "cause"),
    [
        (HEADER + entry(0x5EED, "1" * 16, b"binary"), ["show"], "Mesa's shader cache"),
        (HEADER[:-1] + b"\7", ["show"], "unknown version 7"),
        (HEADER + bytes(100), ["show"], "damaged at byte 16"),
        (HEADER, ["run"], "it needs --vulkan"),
        (HEADER, ["replay", "-o", "x"], "it is a Fossilize archive"),
        (HEADER, ["--through", "cp {} {out}"], "--through does not go with an archive"),
        (b"RDOC\0\0\0\0\2\1", ["--vulkan"], "it is a RenderDoc capture"),
    ],
)
def test_what_cannot_be_done_is_named(data, words, cause):
    GAME.write_bytes(data)
    status, _, err = shrink(*words, GAME)
    assert (status, cause in err) == (2, True), err


def damaged(entries, chooser):
    """One entry is changed, and has no checksum, so that the reader goes on to its contents."""
    entries = list(entries)
    at = chooser.randrange(len(entries))
    head, payload = entries[at][:40], bytearray(entries[at][56:])
    values = list(re.finditer(rb'(?<=: )("[^"]*"|[-\d.]+|\[[^][]*\]|\{[^{}]*\})', payload))
    if values and chooser.random() < 0.7:
        other = chooser.choice(
            [b"null", b"-1", b"[]", b"{}", b'"x"', b"1e99", b"[[0]]", b"4", b"true"]
        )
        payload[slice(*chooser.choice(values).span())] = other
    else:
        payload[chooser.randrange(len(payload))] = chooser.randrange(256)
    entries[at] = head + struct.pack("<4I", len(payload), 1, 0, len(payload)) + payload
    data = HEADER + b"".join(entries)
    return data[: chooser.randrange(len(data))] if chooser.random() < 0.05 else data


def test_damaged_archives_end_without_a_traceback(lavapipe, monkeypatch):
    monkeypatch.setattr(Driver, "build_all", lambda _, __, builds: [Compiled()] * len(builds))
    recording, chooser, statuses = Recording(deflates=False), random.Random(0), set()
    hashes = [
        getattr(recording, kind)() for kind in ("compute", "graphics", "linked", "ray_tracing")
    ]
    entries = [each for each in recording.entries if not each.startswith(b"0" * 23 + b"8")]
    for _ in range(DAMAGED_FILES):
        GAME.write_bytes(damaged(entries, chooser))
        statuses.add(shrink("show", GAME).status)
        statuses.add(shrink("show", GAME, "--pipeline", chooser.choice(hashes)).status)
        statuses.add(shrink("run", GAME, "--vulkan", "--no-validate").status)
    assert statuses == {0, 2}
