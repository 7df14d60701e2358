"""`--runner`: what a runner is given, how its answer is read, and the commands that take one."""

import json
import os
import re
import struct
import subprocess
import sys
from base64 import b64decode, b64encode
from pathlib import Path

import pytest

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.input_file import inputs_json, parse_inputs
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.planning import plan_for
from spirv_ir import Op
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.references.tool_output import plan_like
from spirv_reducer.targets.runner.executor import Runner
from spirv_reducer.targets.runner.inputs import inputs_for
from spirv_reducer.targets.runner.job import job_json
from spirv_reducer.targets.target import Cause, Crashed, Inconclusive, Phase
from tests.support import plant
from tests.support.checks import eventually, is_running, lines_of, write_script
from tests.support.commands import ROOT, shrink, summary_of
from tests.support.faulty_driver import fail_in_driver, plant_in_driver
from tests.support.glsl import SHADERS, compute, shader_file
from tests.support.graphics import CASES
from tests.support.tools import use_lavapipe

pytestmark = [
    pytest.mark.needs("glslangValidator", "spirv-val", "vulkan"),
    pytest.mark.usefixtures("scratch"),
]

ON_DRIVER = "shrink run --vulkan --json --inputs {inputs} {}"
PLANTED = f"{sys.executable} -S {plant.__file__} iadd-to-isub {{}} {{out}}"
SUM = "data[0] = data[1] + data[2]; data[3] = data[2] * 3;"
ENDLESS = "while (data[0] >= 0) data[1] ^= 1;"
MIXED = "layout(binding = 0) buffer Data { int a; vec2 b; uint c; };"
SUBGROUPS = """#extension GL_KHR_shader_subgroup_basic : require
    layout(binding = 0) buffer Data { int data[4]; };"""


@pytest.fixture(autouse=True)
def _on_lavapipe(monkeypatch):
    use_lavapipe(monkeypatch)


def planned(module, **inputs):
    return plan_for(module, Feed({}, Inputs(size=(4, 4), **inputs)))


def saved(module, name="shader.spv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(module)
    return name


def observed(shader, command, timeout=60, **settings):
    with lone_trial(b"", timeout) as trial:
        return Runner(command, **settings).observe(trial, lambda: shader)


def answering(**keys):
    """A runner that logs its arguments, and prints this answer."""
    Path("answer").write_text(json.dumps({"version": 1, **keys}))
    write_script(Path("runner.sh"), 'echo "$3" >> calls; cat answer')
    return "./runner.sh {} {inputs}"


def with_output(**entry):
    command = answering(buffers=[{"set": 0, "binding": 0, **entry}])
    return observed(planned(compute("a = 1;", MIXED), fill=0), command)


def repeated(folder):
    command = summary_of(folder)["reproduce_command"]
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)


def test_the_input_file_gives_the_plans_bytes():
    shaders = [planned(shader_file(path.name), seed=5) for path in sorted(SHADERS.iterdir())]
    for shader in (*shaders, *(make() for make in CASES.values())):
        inputs = parse_inputs(inputs_json(inputs_for(shader)))
        assert plan_for(shader.plan.code, Feed({}, inputs)).plan == shader.plan


def test_a_tools_output_with_fewer_members_and_bindings_runs_on_its_inputs_bytes():
    block = "layout(binding = 0) buffer Data {{ {} layout(offset = 8) int x; int y; }};"
    other = "layout(binding = 1) buffer Other { int z; };"
    buffers = {(0, 0, 0): (1, 2, 3, 4), (0, 1, 0): (9,)}
    given = planned(compute("y = x; z = 0;", block.format("ivec2 w;") + other), buffers=buffers)
    output = plan_like(compute("y = x;", block.format("")), given)
    assert [each.text() for each in observed(output, ON_DRIVER).outputs] == ["1 2 3 3", "9"]


@pytest.mark.parametrize("name", ["images.comp", "varyings.frag", "outputs.vert"])
def test_shrink_run_as_a_runner_gives_what_its_driver_gives(name):
    module = saved(shader_file(name))
    Path("small.json").write_text('{"version": 1, "size": [128, 128]}')
    direct, indirect = (
        json.loads(shrink("run", module, "--inputs", "small.json", "--json", *flags).out)
        for flags in (["--vulkan"], ["--runner", ON_DRIVER])
    )
    del direct["subgroup_size"]
    assert direct["images"] or direct["vertex_outputs"]
    assert indirect == direct


def test_a_job_has_the_module_and_its_data():
    declarations = """layout(constant_id = 7) const float K = 2;
        layout(set = 1, binding = 2) readonly buffer In { int i[]; };
        layout(binding = 0) buffer Out { float o; };
        layout(push_constant) uniform Pushed { int p; };"""
    module = compute("o = K + i[p];", declarations)
    buffers = {(1, 2, 0): (5, -6), (0, 0, 0): (0,)}
    shader = planned(
        module, buffers=buffers, push_constants=(1,), specialization={7: 0.5}, workgroups=(1, 2, 3)
    )
    job = json.loads(job_json(shader, False))
    assert b64decode(job.pop("module")) == module
    storage = {"kind": "STORAGE_BUFFER", "is_output": True}
    assert job == {
        **{"version": 1, "compile_only": False, "stage": "COMPUTE", "entry_point": "main"},
        **{"push_constants": "AQAAAA==", "robust": False, "workgroups": [1, 2, 3]},
        "specialization": [{"id": 7, "base64": "AAAAPw==", "value": 0.5}],
        "bindings": [
            {"set": 0, "binding": 0, "contents": ["AAAAAA=="], **storage}
            | {"is_read_only": False, "has_runtime_array": False},
            {"set": 1, "binding": 2, "contents": ["BQAAAPr///8="], **storage}
            | {"is_read_only": True, "has_runtime_array": True},
        ],
    }


def test_a_job_has_the_state_of_a_graphics_stage():
    job = json.loads(job_json(CASES["depth"](), False))
    assert (job["size"], job["topology"]) == ([5, 1], "TRIANGLE_STRIP")
    assert job["attachments"][-1] == {
        "built_in": "FragDepth",
        "format": "D32_SFLOAT",
        "clear": b64encode(struct.pack("<f", 1)).decode(),
    }
    shader = planned(shader_file("outputs.vert"), attributes={2: (0.5,) * 8})
    attributes = {
        each["location"]: each for each in json.loads(job_json(shader, False))["attributes"]
    }
    assert b64decode(attributes[2]["base64"]) == struct.pack("<8f", *[0.5] * 8)


def test_values_and_bytes_are_read_alike():
    data = struct.pack("<i4x2fI", -1, float("-inf"), 0.25, 2**32 - 2)
    assert with_output(values=[2**32 - 1, "-Infinity", 0.25, -2]).outputs[0].data == data
    assert with_output(base64=b64encode(data).decode()).outputs[0].data == data


def test_a_null_in_place_of_a_right_value_is_not_compared():
    assert with_output(values=[None, 0, 0, 0]).outputs == []


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"values": [1]}, "it has 1 values, not 4"),
        ({"values": [1.5, 0, 0, 0]}, "1.5 is not a 32-bit integer"),
        ({"values": [2**32, 0, 0, 0]}, "4294967296 is not a 32-bit integer"),
        ({"values": [0, [], 0, 0]}, "[] is not a float"),
        ({"values": [0, 10**400, 0, 0]}, "too large"),
        ({"base64": "AAAA"}, "it has 3 bytes, not 20"),
        ({"base64": "?"}, "base64"),
        ({}, 'it must have a list "values"'),
        ({"binding": "first"}, "binding has a wrong value"),
    ],
)
def test_a_malformed_output_blames_nobody(entry, cause):
    seen = with_output(**entry)
    assert seen.cause is Cause.UNSUPPORTED
    assert cause in seen.summary


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ("", "it is empty"),
        ("1 2 3", "it is not a JSON object\n1 2 3"),
        ('{"version": 2}', 'it must have "version": 1'),
        ('{"version": 1, "buffers": 3}', "buffers must be a list of objects"),
        ('{"version": 1, "status": "fine"}', "status has a wrong value"),
    ],
)
def test_a_malformed_answer_is_a_short_error(printed, cause):
    command = answering()
    Path("answer").write_text(printed)
    ran = shrink("--runner", command, saved(compute(SUM)))
    assert ran.status == 2
    assert f"cannot read what runner.sh printed: {cause}" in ran.err


def test_other_text_may_surround_the_answer():
    answering(buffers=[{"binding": 0, "values": [1, 2, 3, 4]}])
    seen = observed(planned(compute(SUM)), "echo Welcome; cat answer; echo; echo Bye # {job}")
    assert seen.outputs[0].text() == "1 2 3 4"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("kill -SEGV $$", Crashed("SIGSEGV while compiling", Phase.COMPILING)),
        ('[ "$3" ] || kill -SEGV $$', Crashed("SIGSEGV while running", Phase.RUNNING)),
        ('[ "$3" ] || sleep 30', Crashed("hang while running", Phase.RUNNING)),
        ("echo 'error: no loops'; exit 1", Crashed("no loops", Phase.COMPILING)),
        ("exit 125", Inconclusive(Cause.UNUSABLE, "status 125")),
    ],
)
def test_a_failure_gets_its_signature_and_phase(body, expected):
    answering()
    write_script(Path("runner.sh"), f"{body}\ncat answer")
    assert observed(planned(compute(SUM)), "./runner.sh {} {inputs} {compile_only}", 2) == expected


def test_a_module_that_is_not_safe_is_only_compiled_or_not_given_at_all():
    module, command = saved(compute(ENDLESS)), answering()
    ran = shrink("run", module, "--budget", "1000", "--runner", command)
    assert "it was not run, because it is not known to end" in ran.out
    assert lines_of("calls") == []
    shrink("run", module, "--budget", "1000", "--runner", command + " {compile_only}")
    assert lines_of("calls") == ["--compile-only"]


def test_shrink_run_can_be_told_only_to_compile():
    ran = shrink(
        "run",
        saved(compute(SUM)),
        "--runner",
        "shrink run --vulkan --json --inputs {inputs} {compile_only} {}",
        "--compile-only",
        "--json",
    )
    assert (ran.status, json.loads(ran.out)["buffers"]) == (0, [])


def test_subgroups_need_their_size():
    shader = planned(compute("data[0] = int(gl_SubgroupSize);", SUBGROUPS))
    command = answering(buffers=[{"binding": 0, "values": [32, 0, 0, 0]}], subgroup_size=32)
    assert "give their size with --subgroup-size" in observed(shader, command).summary
    assert lines_of("calls") == []
    assert "its subgroups have 32" in observed(shader, command, subgroup_size=8).summary
    Path("zeros.json").write_text('{"version": 1, "fill": 0}')
    module, size = saved(shader.plan.code), "--subgroup-size=32"
    ran = shrink(
        "run", module, "--runner", command, size, "--inputs=zeros.json", "--expect", module
    )
    assert (ran.status, ran.err[:29]) == (0, "no failure, and no difference")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--runner", "cat {}"], "write {} and {inputs}, or {job}"),
        (["--runner", "cat {} {inputs}", "--compile-only"], "write {compile_only} or {job}"),
        (["--runner", "no-such-runner {job}"], "was not found"),
        (["--runner", "cat {job}", "--vulkan"], "not allowed with argument --vulkan"),
        (["--run", "cat", "--compile-only"], "--compile-only goes with --vulkan or --runner"),
        (["--vulkan", "--subgroup-size", "8"], "--subgroup-size goes with --runner"),
    ],
)
def test_bad_usage(words, message):
    ran = shrink(*words, saved(compute(SUM)))
    assert (ran.status, message in ran.err) == (2, True), ran.err


def test_a_missing_device_is_not_taken_for_a_crash():
    seen = observed(planned(compute(SUM)), f"{ON_DRIVER} --device nowhere")
    assert (seen.cause, "no Vulkan device matches" in seen.summary) == (Cause.UNSUPPORTED, True)


def test_a_drivers_crash_is_kept_with_its_site(monkeypatch):
    fail_in_driver(monkeypatch, Op.IMul, "vkCreateComputePipelines")
    seen = observed(planned(compute(SUM)), ON_DRIVER)
    # The runner cannot be told only to compile, so candidates must stay safe to run.
    assert (seen.signature, seen.phase) == ("SIGSEGV while compiling", Phase.RUNNING)
    assert seen.site


def test_the_manuals_script_reduces_an_undefined_modules_crash_over_ssh(monkeypatch):
    manual = (ROOT / "docs/vulkan.md").read_text()
    write_script(Path("remote.sh"), re.search(r"(?s)#!/bin/sh\n(cp .*?)```", manual)[1])
    Path("bin").mkdir()
    write_script(Path("bin/ssh"), 'exec sh -c "$2"')
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=os.pathsep)
    fail_in_driver(monkeypatch, Op.IMul, "vkCreateComputePipelines")
    module = saved(compute("int unset; data[unset] = data[2] * 3;"))
    command = "./remote.sh {} {inputs} {compile_only}"
    ran = shrink("--runner", command, module, "-o", "out", "--max-checks", "6")
    assert ran.status in (0, 5), ran.err
    summary = summary_of("out")
    assert summary["failure"] == "SIGSEGV while compiling on remote.sh"
    assert summary["result"]["instructions"] < summary["start"]["instructions"]
    assert "SIGSEGV while compiling" in repeated("out").stderr
    write_script(Path("bin/ssh"), "exit 255")
    assert observed(planned(compute(SUM)), command).cause is Cause.UNUSABLE


def test_a_wrong_result_is_triaged_repeated_without_secrets_and_rechecked(monkeypatch):
    saved(compute("data[0] += 2;"), "cases/sum.spv")
    with monkeypatch.context() as faulty:
        plant_in_driver(faulty, Op.IAdd, Op.ISub)
        command = f"API_TOKEN=opensesame {ON_DRIVER}"
        ran = shrink("triage", "cases", "--runner", command, "-o", "out")
        (folder,) = Path("out/cases").iterdir()
        assert summary_of(folder)["signature"] == "wrong result", ran.err
        report = (folder / "report.md").read_text()
        assert ("opensesame" in report, "API_TOKEN=$API_TOKEN" in report) == (False, True)
        assert "llvmpipe" in report
        again = repeated(folder)
        assert (again.returncode, again.stderr[:12]) == (1, "wrong result")
        assert "still fails" in shrink("recheck", "out").out
    assert "it was found with --runner" in shrink("recheck", "out", "--vulkan").out
    assert "1 fixed" in shrink("recheck", "out").out


def test_a_tool_is_blamed_if_its_output_is_wrong_on_the_runner_too():
    words = "--through", PLANTED, "--runner", ON_DRIVER, "--max-checks", "1"
    ran = shrink(*words, saved(compute(SUM)), "-o", "out")
    assert ran.status == 5, ran.err
    assert summary_of("out")["failure"].endswith(", on shrink too")
    assert repeated("out").returncode == 1


def test_a_recording_is_reduced_on_a_runner():
    original = saved(compute(SUM), "original.spv")
    assert shrink("fuzz", original, "--seed", "1", "-o", "case").status == 0
    assert shrink("replay", "case", "-o", "variant.spv").status == 0
    limit = (Path("variant.spv").stat().st_size + len(compute(SUM))) // 2
    answering()
    write_script(Path("runner.sh"), f'[ $(wc -c < "$1") -lt {limit} ] || kill -BUS $$; cat answer')
    ran = shrink(
        "--runner",
        "./runner.sh {} {inputs} {compile_only}",
        "case",
        "-o",
        "out",
        "--max-checks",
        "8",
    )
    assert ran.status in (0, 5), ran.err
    summary = summary_of("out")
    assert summary["signature"] == "SIGBUS while compiling"
    assert summary["result"]["steps"] < summary["start"]["steps"]


def test_a_hunt_finds_a_runners_crash():
    answering()
    write_script(Path("runner.sh"), '[ $(wc -c < "$1") -lt 2000 ] || kill -BUS $$; cat answer')
    command = "./runner.sh {} {inputs} {compile_only}"
    ran = shrink("hunt", "--runner", command, "-o", "out", "--max-programs=2", "--max-checks=3")
    groups = json.loads(Path("out/triage.json").read_text())["groups"]
    assert [group["signature"] for group in groups] == ["SIGBUS while compiling"], ran.err


def test_a_driver_that_hangs_under_shrink_run_does_not_outlive_the_check(monkeypatch):
    hang = "import os; open('pid', 'w').write(str(os.getpid())); time.sleep(60)"
    fail_in_driver(monkeypatch, Op.IMul, "vkQueueSubmit", hang)
    with lone_trial(b"", 60) as trial:
        trial.latest_timeout = lambda: 0 if lines_of("pid") else 60
        seen = Runner(ON_DRIVER).observe(trial, lambda: planned(compute(SUM)))
    assert seen.signature == "hang"
    eventually(lambda: not is_running(lines_of("pid")[0]))
