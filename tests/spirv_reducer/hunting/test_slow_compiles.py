import shlex
from pathlib import Path

import pytest

from spirv_ir import Op, from_binary
from spirv_reducer.checks.slow_compile import seconds_allowed
from spirv_reducer.hunting import backlog, compile_times, confirming, findings
from spirv_reducer.hunting.compile_times import CompileTimes, SlowLimit
from spirv_reducer.hunting.confirming import is_only_slow
from spirv_reducer.hunting.programs import Recipe
from spirv_reducer.hunting.state import HuntState
from spirv_reducer.options import Options
from tests.support.checks import write_script
from tests.support.commands import shrink
from tests.support.glsl import compute
from tests.support.hunts import generating
from tests.support.triage import opcode_pattern, triage_json

pytestmark = pytest.mark.usefixtures("scratch")

RUN = ("--run", "./tool.sh {}", "--no-validate")
HAS_XOR = f"LC_ALL=C grep -qaP '{opcode_pattern(Op.BitwiseXor)}' \"$1\""
# It ends by the CPU time that it has used, in hundredths of a second, whatever the load.
BUSY = """until [ "$(cut -d ' ' -f 14 /proc/$$/stat)" -ge {} ]; do
    n=0; while [ $n -lt 10000 ]; do n=$((n + 1)); done
done"""


def allowed(times, instructions):
    return seconds_allowed(times.limit_for(instructions).given_to(Options()), instructions)


def test_the_limit_follows_the_size_and_not_the_slow_programs():
    times = CompileTimes()
    for number in range(90):
        assert (times.limit_for(100) is None) == (number < 15)
        size = (150, 600, 5000)[number % 3]
        times.note(size, 50 if number % 10 == 0 else size / 5000)
    assert allowed(times, 150) == 2.5
    assert allowed(times, 5000) == pytest.approx(10)
    assert 40 < allowed(times, 20_000) < 90


def test_a_tool_that_is_slow_to_start_is_not_slow_to_compile():
    times = CompileTimes()
    for _ in range(20):
        times.note(150, 3)
    assert allowed(times, 20) == allowed(times, 20_000) == 30


@pytest.mark.needs("glslangValidator")
def test_a_hunt_reports_the_program_that_works_too_long_and_not_the_one_that_waits(monkeypatch):
    waits = compute("waits = 1;", "layout(binding = 0) buffer B { int waits; };")
    works = compute("data[0] ^= 5; data[1] += 3;")
    generating(monkeypatch, compute("data[0] = 1;"), {16: waits, 17: works})
    monkeypatch.setattr(compile_times, "_LEAST_SECONDS", 0.1)
    monkeypatch.setattr(compile_times, "_FACTOR", 1)
    body = f'grep -q waits "$1" && sleep 0.6\n{HAS_XOR} || exit 0\n{BUSY.format(100)}'
    write_script(Path("tool.sh"), body)
    limits = ("--max-programs", "18", "--max-checks", "4")
    assert shrink("hunt", *RUN, *limits, "-j", "1", "-o", "out").status == 0
    (group,), (case,) = triage_json()["groups"], triage_json()["cases"]
    assert (group["signature"], group["times_seen"], case["seed"]) == ("slow compile", 1, 17)
    assert case["result"]["instructions"] < case["result"]["start_instructions"]
    reduced = from_binary(Path("out/cases/seed-17/variant.spv").read_bytes())
    assert Op.BitwiseXor in (each.opcode for each in reduced.walk())
    assert "--slow-after" in shlex.split(case["origin"])
    assert "found with --slow-after" in shrink("recheck", "out", *RUN).out
    write_script(Path("tool.sh"), "true")
    assert "1 fixed" in shrink("recheck", "out").out


@pytest.mark.needs("glslangValidator")
def test_a_slow_compile_that_is_set_aside_is_left_to_a_later_hunt(monkeypatch):
    generating(monkeypatch, compute("data[0] = 1;"), {16: compute("data[0] ^= 5;")})
    monkeypatch.setattr(compile_times, "_LEAST_SECONDS", 0.1)
    monkeypatch.setattr(compile_times, "_FACTOR", 1)
    monkeypatch.setattr(findings, "_FIRST_REDUCTION_SECONDS", 0.01)
    monkeypatch.setattr(backlog, "_SHARE_OTHERWISE", 10**6)
    write_script(Path("tool.sh"), f"{HAS_XOR} || exit 0\n{BUSY.format(100)}")
    assert shrink("hunt", *RUN, "--max-programs", "17", "-j", "1", "-o", "out").status == 0
    (waiting,) = HuntState.read(Path("out")).failures
    assert (waiting.signature, waiting.reductions) == ("slow compile", 1)


@pytest.mark.parametrize(("hundredths", "ends"), [(45, True), (1000, False)])
def test_a_compile_that_ran_out_of_time_is_slow_only_if_it_ends(monkeypatch, hundredths, ends):
    write_script(Path("tool.sh"), BUSY.format(hundredths))
    monkeypatch.setattr(confirming, "_CPU_SECONDS_OF_A_HANG", 0.9)
    recipe, options = Recipe(0, None, 100, 0), Options(run="./tool.sh {}", validate=False)
    assert is_only_slow(recipe, recipe.make().digest, SlowLimit(0.05, 0), options) is ends
