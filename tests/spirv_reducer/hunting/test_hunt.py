"""The command, on tools with planted faults."""

import json
import shlex
import signal
from pathlib import Path

import pytest

from spirv_ir import Op, from_binary
from spirv_reducer.hunting import findings, programs, scheduler, timeouts
from tests.support.checks import eventually, lines_of, write_script
from tests.support.commands import finish, shrink, shrink_running, summary_of
from tests.support.faulty_driver import plant_in_driver
from tests.support.glsl import compute
from tests.support.hunts import generating
from tests.support.triage import CRASHES_ON_XOR, opcode_pattern, triage_json

pytestmark = pytest.mark.usefixtures("scratch")

RUN = ("--run", "./tool.sh {} {seed}", "--no-validate")
SUBTRACTS_LATER = "data[2] = 7; data[3] = data[0] * 3 - data[1];"


def hunt(*words):
    return shrink("hunt", "-o", "out", "-j", "1", *words)


def opcodes_in(path):
    return [instruction.opcode for instruction in from_binary(Path(path).read_bytes()).walk()]


def test_reduces_a_crash_once_counts_it_after_that_and_finds_it_again_when_it_is_back():
    write_script(Path("tool.sh"), CRASHES_ON_XOR)
    assert hunt(*RUN, "--max-programs", "16").status == 0
    first = triage_json()
    (group,), (case,) = first["groups"], first["cases"]
    assert (group["signature"], group["new"], case["fate"]) == ("SIGSEGV", True, "reduced")
    assert group["times_seen"] > 1
    assert first["hunt"]["programs"] == 16
    reduced = opcodes_in(f"out/cases/{case['name']}/variant.spv")
    assert (reduced.count(Op.BitwiseXor), len(reduced) < 20) == (1, True)

    found = Path("out/found", case["name"], "variant.spv").read_bytes()
    assert programs.Recipe.draw(case["seed"], []).make().variant == found
    assert shlex.split(case["origin"])[-6:-2] == [
        "--seed",
        str(case["seed"]),
        "--max-programs",
        "1",
    ]

    write_script(Path("tool.sh"), "true")
    assert "1 group: 1 fixed" in shrink("recheck", "out").out
    write_script(Path("tool.sh"), f"echo $2 >> seeds\n{CRASHES_ON_XOR}")
    ran = hunt(*RUN, "--max-programs", "8")
    assert f"Back: {group['id']}" in ran.err
    (later,) = triage_json()["groups"]
    assert (later["recommended"], later["new"], later["standing"]) == (case["name"], False, "back")
    # The group's own case is run again too, for its site.
    assert min(set(map(int, lines_of("seeds")[1:])) - {case["seed"]}) >= 16


@pytest.mark.needs("glslangValidator", "spirv-val", "perl")
def test_a_miscompilation_makes_one_group_that_names_its_instruction(monkeypatch):
    generating(monkeypatch, compute("data[0] -= data[1];"), {1: compute(SUBTRACTS_LATER)})
    swap = f"s/{opcode_pattern(Op.ISub)}/{opcode_pattern(Op.IAdd)}/g"
    assert hunt("--through", f"perl -0777 -pe '{swap}' {{}} > {{out}}", "--max-programs", "8").out
    (group,) = triage_json()["groups"]
    assert group["title"] == "wrong result with OpISub"
    assert shrink("run", f"out/cases/{group['recommended']}/variant.spv").status == 0


@pytest.mark.needs("glslangValidator", "spirv-val", "vulkan")
def test_a_drivers_wrong_result_is_reported(monkeypatch):
    generating(monkeypatch, compute("data[0] = 1;"), {1: compute("data[0] -= data[1];")})
    plant_in_driver(monkeypatch, Op.ISub, Op.IAdd)
    assert hunt("--vulkan", "--device", "llvmpipe", "--max-programs", "4").status == 0
    assert [group["title"] for group in triage_json()["groups"]] == ["wrong result with OpISub"]


@pytest.mark.needs("glslangValidator")
def test_seeds_like_those_of_a_known_bug_are_skipped(monkeypatch):
    failing = dict.fromkeys(range(0, 300, 2), compute("data[0] ^= 5;"))
    generating(monkeypatch, compute("data[0] = 1;"), failing)
    write_script(Path("tool.sh"), CRASHES_ON_XOR)
    assert hunt(*RUN, "--max-programs", "60").status == 0
    assert triage_json()["hunt"]["programs"] == 60
    assert json.loads(Path("out/hunt.json").read_text())["next_seeds"]["0"] > 70


def test_a_reduction_that_runs_out_of_time_is_taken_up_again(monkeypatch):
    monkeypatch.setattr(findings, "_FIRST_REDUCTION_SECONDS", 3)
    stalls_once = """case $(ls out/cases/*/variant.spv) in ?*) mkdir once && sleep 100; esac"""
    write_script(Path("tool.sh"), f"{{ {stalls_once}; }} 2> /dev/null\n{CRASHES_ON_XOR}")
    assert hunt(*RUN, "--timeout", "200", "--max-programs", "4").status == 0
    (case,) = triage_json()["cases"]
    assert summary_of(f"out/cases/{case['name']}")["earlier_checks"] > 0


def test_the_timeout_grows_when_a_hang_proves_to_be_only_slow(monkeypatch):
    monkeypatch.setattr(timeouts, "_SHORTEST", 0.5)
    monkeypatch.setattr(timeouts, "_FACTOR", 0)
    write_script(Path("tool.sh"), '[ "$(wc -c < "$1")" -lt 300 ] || sleep 0.55')
    assert hunt(*RUN, "--max-programs", "7").status == 0
    document = triage_json()
    assert document["groups"] == []
    assert 0 < sum(document["hunt"]["passed_over"].values()) < 7


@pytest.mark.parametrize("given", [(), ("--timeout", "0.3")])
def test_a_large_program_that_runs_out_of_time_hangs_only_by_the_users_timeout(monkeypatch, given):
    monkeypatch.setattr(timeouts, "_SHORTEST", 0.3)
    monkeypatch.setattr(timeouts, "_FACTOR", 0)
    monkeypatch.setattr(scheduler, "LARGEST_HANGING", 20)
    write_script(Path("tool.sh"), '[ "$(wc -c < "$1")" -lt 300 ] || sleep 100')
    assert hunt(*RUN, *given, "--max-programs", "1", "--max-checks", "1").status == 0
    document = triage_json()
    assert [group["signature"] for group in document["groups"]] == ["hang"] * bool(given)
    assert any("only be slow" in each for each in document["hunt"]["passed_over"]) != bool(given)


FALSE_ALARMS = {
    "flaky": ('[ "$2" = 2 ] && mkdir once && exit 1', "did not come again"),
    "options that suit no shader": ('[ "$2" = 2 ] && exit 1', "on any shader"),
}


@pytest.mark.parametrize(("body", "reason"), FALSE_ALARMS.values(), ids=list(FALSE_ALARMS))
def test_a_false_alarm_is_counted_and_not_reported(body, reason):
    write_script(Path("tool.sh"), f"{body}\nexit 0")
    assert hunt(*RUN, "--max-programs", "3").status == 0
    document = triage_json()
    assert (document["groups"], document["cases"]) == ([], [])
    assert [reason in each for each in document["hunt"]["passed_over"]] == [True]


def test_a_command_that_stops_working_ends_the_hunt():
    write_script(Path("tool.sh"), "mkdir worked && exit 0\necho 'error: no licence' >&2; exit 1")
    ran = hunt(*RUN)
    assert (ran.status, "a shader that passed now fails" in ran.err) == (1, True)
    assert triage_json()["groups"] == []


REFUSALS = {
    "a wrong command": (["--run", "ls --frobnicate {}"], "no shader passes"),
    "no target": ([], "say what to test"),
    "a missing shader": (["none.spv", "--run", "true"], "none.spv: cannot read it"),
    "an unknown name": (["--run", "true", "--without", "Int64,OpNone"], "'OpNone' is no"),
    "a needed name": (["--run", "true", "--without", "OpFunction"], "no shader can be generated"),
    "no options to draw": (["--run", "true {options} {}"], "--tool-options and {options}"),
    "no shaders": ([".", "--run", "true"], "there is no valid .spv"),
}


@pytest.mark.parametrize(("words", "message"), REFUSALS.values(), ids=list(REFUSALS))
def test_refuses(words, message):
    ran = hunt(*words)
    assert (ran.status, message in ran.err) == (2, True), ran.err
    assert not Path("out").exists()


def test_the_index_is_current_while_it_runs_and_a_signal_ends_it_cleanly(scratch):
    with shrink_running("hunt", "-o", "out", "-j", "1", "--run", "true") as process:
        eventually(lambda: Path("out/triage.json").exists() and triage_json()["hunt"]["programs"])
        process.send_signal(signal.SIGINT)
        ran = finish(process)
    assert (ran.status, "Traceback" in ran.err) == (5, False)
    assert f"{triage_json()['hunt']['programs']} programs in" in ran.out
    assert not list(scratch.iterdir())
