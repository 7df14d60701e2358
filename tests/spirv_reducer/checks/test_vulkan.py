"""Planted failures, on a real driver."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from spirv_ir import Op
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.building import build_check
from spirv_reducer.checks.outcome import Verdict
from spirv_reducer.errors import NotInterestingError, UsageError
from spirv_reducer.options import Options
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.targets.driver import Driver
from tests.support.checks import started
from tests.support.commands import finish, shrink, shrink_running, summary_of
from tests.support.faulty_driver import fail_in_driver, plant_in_driver
from tests.support.glsl import compile_glsl, compute, fragment, uniform_facts, write_inputs

pytestmark = [
    pytest.mark.needs("vulkan", "glslangValidator"),
    pytest.mark.usefixtures("lavapipe", "scratch"),
]

SETTINGS = """layout(binding = 0) buffer Data { int data[4]; };
    layout(binding = 1) uniform Settings { int zero; };"""
ZERO_IS_ZERO = uniform_facts((0, 1, [0], [0]))
COMPILE, SUBMIT = "vkCreateComputePipelines", "vkQueueSubmit"


def on_driver(facts=None, **options):
    return build_check(Options(vulkan=True, **options), facts)


def xor():
    return compute("data[1] = data[0] ^ 5;")


def test_keeps_a_variant_that_differs_from_its_original():
    original, wrong = compute("data[2] = 5;", SETTINGS), compute("data[2] = 6 + zero;", SETTINGS)
    for _ in ("a new run", "a resumed one"):
        with started(on_driver(ZERO_IS_ZERO), wrong, original, log=Path("log")) as oracle:
            assert oracle.check.failure.signature == "wrong result"
            assert oracle.outcome(wrong).output == "set 0 binding 0: value 2 is 6, not 5"
            assert not oracle.ask(compute("data[2] = 5 + zero;", SETTINGS))
        ((before, after, _),) = oracle.check.evidence(Candidate(wrong)).difference.outputs
        assert (before.text(), after.text(), after.png()) == ("11 48 5 21", "11 48 6 21", None)


def test_keeps_a_wrong_image_and_shows_it_without_another_run(monkeypatch):
    def red_but(condition, colour):
        return fragment(f"colour = {condition} ? vec4({colour}, 1) : vec4(1, 0, 0, 1);")

    original, wrong = red_but("false", "0, 0, 0"), red_but("gl_FragCoord.y < 1", "0, 1, 0")
    with started(check := on_driver(), wrong, original) as oracle:
        assert check.failure.signature == "wrong image"
        assert oracle.outcome(wrong).output == "location 0: 256 of 65536 pixels differ"
        assert not oracle.ask(red_but("true", "253.0 / 255, 0, 0"))
        assert not oracle.ask(red_but("length(gl_FragCoord.xy) < 8", "0, 1, 0"))
    monkeypatch.delattr(Driver, "run")
    ((before, after, _),) = check.evidence(Candidate(wrong)).difference.outputs
    for output, pixel in ((before, b"\xff\0\0\xff"), (after, b"\0\xff\0\xff")):
        picture = Image.open(io.BytesIO(output.png()))
        assert picture.tobytes().startswith(256 * pixel + b"\xff\0\0\xff")


@pytest.mark.parametrize(("call", "phase"), [(COMPILE, "compiling"), (SUBMIT, "running")])
def test_only_a_crash_while_running_needs_defined_candidates(monkeypatch, call, phase):
    fail_in_driver(monkeypatch, Op.BitwiseXor, call)
    with started(check := on_driver(), xor()) as oracle:
        assert check.describe().startswith(f"SIGSEGV while {phase} on llvmpipe")
        assert not oracle.ask(compute("data[0] = 1;"))
        assert oracle.ask(compute("data[2] = data[3] ^ 1;"))
        assert oracle.ask(compute("int x; data[2] = x ^ 1;")) == (phase == "compiling")


def test_a_drivers_crash_at_another_site_is_another_failure(monkeypatch):
    call = "'inflateEnd' if b'boom' in kept[-1] else 'deflateEnd'"
    fail_in_driver(monkeypatch, Op.BitwiseXor, COMPILE, f"ctypes.CDLL('libz.so.1')[{call}](8)")
    with started(check := on_driver(), xor()) as oracle:
        assert check.failure.signature == "SIGSEGV while compiling"
        assert oracle.sites.of_start.library == "libz.so.1"
        assert oracle.ask(compute("data[2] = data[3] ^ 1;"))
        assert not oracle.ask(elsewhere := compute("int boom = 1; data[2] = data[3] ^ boom;"))
        assert "but at libz.so.1+0x" in oracle.outcome(elsewhere).summary
        assert "libz" not in oracle.outcome(elsewhere).output


def stores(value):
    return compute(f"real = {value};", "layout(binding = 0) buffer Data { float real; };")


def test_rounding_is_no_wrong_result_and_a_gross_error_stays_gross():
    with started(on_driver(), stores(2), stores(1)) as oracle:
        assert oracle.ask(stores(1.2))
        assert not oracle.ask(stores(1.002))
        assert "far less so" in oracle.outcome(stores(1.002)).summary
    with (
        pytest.raises(NotInterestingError),
        started(on_driver(tolerance=0.01), stores(1.002), stores(1)),
    ):
        pass


def test_keeps_a_wrong_result_of_a_vertex_shader(monkeypatch):
    plant_in_driver(monkeypatch, Op.FSub, Op.FAdd)
    source = "layout(location = 0) in vec4 at; void main() { gl_Position = at - 1; }"
    with started(on_driver(), module := compile_glsl("vert", f"#version 450\n{source}")) as oracle:
        assert oracle.outcome(module).output.startswith("position: value 0 is 1.35, not -0.65")


@pytest.mark.parametrize(
    ("call", "verdict", "signature"),
    [
        ("vkQueueWaitIdle", Verdict.INTERESTING, "device lost while running"),
        ("vkCreateDevice", Verdict.CANNOT_TELL, None),
    ],
)
def test_a_lost_device_counts_once_it_has_the_module(monkeypatch, call, verdict, signature):
    losing = f"import vulkan\ndef lose(*_): raise vulkan.VkErrorDeviceLost\nvulkan.{call} = lose"
    Path("sitecustomize.py").write_text(losing)
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    (check := on_driver()).prepare(xor(), None, None)
    with lone_trial(xor(), 60) as trial:
        assert check.run_start(trial).verdict == verdict
    assert (check.failure and check.failure.signature) == signature


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("vkCreateDevice", "OutOfHostMemory"),
        ("vkAllocateMemory", "OutOfDeviceMemory"),
        ("vkAllocateDescriptorSets", "OutOfPoolMemory"),
        ("vkCreateShaderModule", "OutOfHostMemory"),
        ("vkCreateComputePipelines", "OutOfDeviceMemory"),
        ("vkEndCommandBuffer", "OutOfHostMemory"),
        ("vkQueueSubmit", "OutOfDeviceMemory"),
    ],
)
def test_cannot_tell_if_the_device_is_out_of_memory(monkeypatch, call, error):
    failing = f"import vulkan\ndef fail(*_): raise vulkan.VkError{error}\nvulkan.{call} = fail"
    Path("sitecustomize.py").write_text(failing)
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    (check := on_driver()).prepare(xor(), None, None)
    with lone_trial(xor(), 60) as trial:
        assert (check.run_start(trial).verdict, check.failure) == (Verdict.CANNOT_TELL, None)


def test_keeps_a_hang(monkeypatch):
    fail_in_driver(monkeypatch, Op.BitwiseXor, SUBMIT, "time.sleep(100)")
    with started(check := on_driver(), xor(), timeout=3):
        assert check.failure.signature.startswith("hang while")


def test_cannot_tell_once_the_device_has_gone(monkeypatch, tmp_path):
    (check := on_driver()).prepare(xor(), None, None)
    for name in ("VK_ICD_FILENAMES", "VK_DRIVER_FILES"):
        monkeypatch.setenv(name, str(tmp_path / "none.json"))
    with lone_trial(xor(), 60) as trial:
        outcome = check.run_start(trial)
    assert (outcome.verdict, outcome.status, check.failure) == (Verdict.CANNOT_TELL, 125, None)


def test_refuses_a_start_beyond_the_limits_of_the_device():
    module = compute("", "layout(set = 40, binding = 0) buffer Data { int data; };")
    with (
        pytest.raises(UsageError, match="maxBoundDescriptorSets of 41"),
        started(on_driver(), module),
    ):
        pass


@pytest.mark.needs("spirv-val")
def test_the_command_in_a_crash_report_works_in_the_result_folder(monkeypatch):
    fail_in_driver(monkeypatch, Op.BitwiseXor, COMPILE)
    Path("crash.spv").write_bytes(xor())
    assert shrink("--vulkan", "--no-robust-access", "crash.spv", "--max-checks", "2").status == 5
    command = summary_of("crash-reduced")["reproduce_command"]
    assert command == "shrink run variant.spv --vulkan --device=llvmpipe --no-robust-access"
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    ran = subprocess.run(command, shell=True, cwd="crash-reduced", capture_output=True, text=True)
    assert (ran.returncode, "SIGSEGV while compiling" in ran.stderr) == (1, True)


def test_a_driver_can_run_in_the_commands_own_process_on_given_uniforms():
    declarations = "layout(location = 0) out vec4 colour; layout(binding = 1) uniform S { int n; };"
    Path("red.spv").write_bytes(fragment("colour = vec4(n == 7, 0, 0, 1);", declarations))
    words = ["run", "--vulkan", "--device", "llvmpipe", "red.spv", "--uniform", "0.1.0=0x7"]
    variables = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    with shrink_running(*words, "--in-process", "--images", "out", env=variables) as process:
        ran = finish(process)
    assert (ran.status, "spirv_execution.vulkan.child.pipelines" in ran.err) == (0, True)
    assert Image.open("out/location-0.png").getpixel((9, 9)) == (255, 0, 0, 255)


def test_the_fingerprint_follows_the_device_and_the_options(lavapipe, tmp_path):
    prints = [on_driver(**each).fingerprint() for each in ({}, {"tolerance": 0}, {"robust": False})]
    for fields in ({"seed": 1}, {"seed": 2}, {"attributes": [{"location": 0, "values": [1]}]}):
        prints.append(on_driver(inputs=write_inputs(tmp_path, **fields)).fingerprint())
    assert len(set(prints)) == len(prints)
    assert lavapipe.driver in prints[0]


def test_the_reducer_does_not_load_the_bindings(monkeypatch):
    plant_in_driver(monkeypatch, Op.BitwiseXor, Op.BitwiseAnd)
    Path("wrong.spv").write_bytes(xor())
    source = "import sys, spirv_reducer.cli.main as m; m.main(sys.argv[1:]); print(*sys.modules)"
    words = ["--vulkan", "--device", "llvmpipe", "--max-checks", "2", "wrong.spv"]
    loaded = subprocess.check_output([sys.executable, "-c", source, *words], text=True).split()
    assert "spirv_reducer.reduction.reporting" in loaded
    assert "vulkan" not in loaded


@pytest.mark.needs("spirv-val")
@pytest.mark.parametrize(
    "entry", ['"binding": 1, "integers": "small"', '"binding": 0, "values": [1, 2, 3]']
)
def test_a_crash_is_rechecked_though_its_saved_inputs_no_longer_fit(monkeypatch, entry):
    fail_in_driver(monkeypatch, Op.BitwiseXor, COMPILE)
    blocks = (
        "layout(binding = 0) buffer A { int a, b, c; }; layout(binding = 1) buffer B { int d; };"
    )
    Path("cases").mkdir()
    Path("cases/crash.spv").write_bytes(compute("a ^= 1; d = b + c;", blocks))
    Path("in.json").write_text(f'{{"version": 1, "buffers": [{{"set": 0, {entry}}}]}}')
    words = ("--vulkan", "--inputs", "in.json", "--repeat-time", "0", "-j", "1", "-o", "out")
    assert shrink("triage", "cases", *words).status == 0
    assert "1 still fails" in shrink("recheck", "out", "-j", "1").out
