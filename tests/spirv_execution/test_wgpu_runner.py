"""The runner for wgpu, on lavapipe."""

import json
from pathlib import Path

import pytest

from spirv_execution import wgpu_runner
from spirv_ir import Op, from_binary, to_binary
from tests.support.commands import run, shrink, summary_of
from tests.support.glsl import compute, fragment, write_inputs
from tests.support.tools import use_wgpu_on_lavapipe

pytestmark = pytest.mark.needs("wgpu", "glslangValidator", "spirv-val")

WGPU = "--runner", "shrink-wgpu-runner {job}"


@pytest.fixture(autouse=True)
def _on_lavapipe(monkeypatch, tmp_path):
    use_wgpu_on_lavapipe(monkeypatch)
    monkeypatch.chdir(tmp_path)


def saved(module):
    Path("shader.spv").write_bytes(module)
    return "shader.spv"


def test_binds_buffers_and_both_kinds_of_constant():
    declarations = """layout(constant_id = 3) const int K = 2;
        layout(binding = 0) buffer Padded { vec4 a; int b; };
        layout(binding = 1) readonly buffer Unsized { int e[]; };
        layout(set = 2, binding = 1) uniform Uniforms { int u; };
        layout(push_constant) uniform Pushed { int p; };"""
    module = saved(compute("b = e[1] + e.length() + u + p + K;", declarations))
    buffers = [{"binding": 1, "values": [0, 1, 0]}, {"set": 2, "binding": 1, "values": [20]}]
    inputs = write_inputs(Path(), buffers=buffers, push_constants=[300], specialization={3: 4000})
    ran = shrink("run", module, *WGPU, "--inputs", inputs, "--json")
    assert ran.status == 0, ran.err
    assert json.loads(ran.out)["buffers"][0]["values"][4] == 4324
    assert json.loads(ran.out)["device"].startswith("wgpu-native")


def test_nagas_logical_shift_reduces_with_one_command():
    body = """int s = data[0];
        for (int i = 1; i < 3; i++) s = s * 31 + data[i];
        data[1] = s; data[3] = ((-s - 1) >> 3) + data[2];"""
    module = from_binary(compute(body))
    (shift,) = (each for each in module.walk() if each.opcode == Op.ShiftRightArithmetic)
    module.update(shift, opcode=Op.ShiftRightLogical)
    ran = shrink(*WGPU, saved(to_binary(module)), "-o", "out")
    assert ran.status == 0, ran.err
    summary = summary_of("out")
    assert summary["failure"] == "wrong result on shrink-wgpu-runner"
    assert summary["result"]["instructions"] <= 27
    assert "OpShiftRightLogical" in Path("out/variant.spvasm").read_text()


def test_a_refusal_is_a_failure_while_compiling():
    module = compute("uint c; data[0] = int(uaddCarry(uint(data[1]), 7u, c) + c);")
    ran = shrink("run", saved(module), *WGPU, "--json")
    answer = json.loads(ran.out)
    assert (ran.status, answer["status"], answer["phase"]) == (1, "failed", "compiling")
    assert "IAddCarry" in answer["reason"]


def test_what_the_runner_lacks_is_no_failure():
    ran = shrink(*WGPU, saved(fragment("colour = vec4(1);")))
    assert ran.status == 2
    assert "the runner lacks fragment shaders" in ran.err


def test_an_endless_loop_is_only_compiled():
    module = saved(compute("while (data[0] >= 0) data[1] ^= 1;"))
    ran = shrink("run", module, *WGPU, "--json", "--budget", "1000")
    assert json.loads(ran.out)["buffers"] == []
    assert json.loads(ran.out)["device"].startswith("wgpu-native")


@pytest.mark.parametrize("text", ["", "[]", '{"version": 2, "module": ""}'])
def test_what_is_no_job_is_refused(text):
    Path("job").write_text(text)
    ran = run(wgpu_runner.main, "job")
    assert (ran.status, json.loads(ran.out)["reason"]) == (2, "job is not a job of version 1")
