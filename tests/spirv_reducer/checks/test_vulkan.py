"""Planted failures, on a real driver."""

import base64
import io
import os
import re
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from PIL import Image

from spirv_ir import from_binary, from_text, to_binary, to_text
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks import driver
from spirv_reducer.checks.check import Outcome, Verdict
from spirv_reducer.checks.vulkan import VulkanCheck
from spirv_reducer.errors import NotInterestingError, UsageError
from tests.support.checks import started
from tests.support.drivers import device_of
from tests.support.glsl import (
    NO_FACTS,
    compile_glsl,
    compute,
    fragment,
    uniform_facts,
    write_inputs,
)

pytestmark = [
    pytest.mark.needs("vulkan", "glslangValidator"),
    pytest.mark.usefixtures("lavapipe"),
]

SETTINGS = """layout(binding = 0) buffer Data { int data[4]; };
    layout(binding = 1) uniform Settings { int zero; };"""
ZERO_IS_ZERO = uniform_facts((0, 1, [0], [0]))


def crashing(condition="true"):
    """Valid, but reads far outside shared memory, which lavapipe does not guard."""
    declarations = "layout(binding = 0) buffer Data { int data[4]; }; shared int few[4];"
    loop = "for (int i = 0; i < 500; i++) data[1] += few[i << 20];"
    return compute(f"few[data[0] & 3] = 1; if ({condition}) {loop}", declarations)


def refused():
    text = to_text(from_binary(compute("data[0] <<= 1;")))
    void = re.search(r"(%\d+) = OpTypeVoid", text)[1]
    return to_binary(from_text(re.sub(r"(OpShiftLeftLogical) %\d+", rf"\1 {void}", text)))


def test_keeps_a_wrong_result():
    original = compute("data[2] = 5;", SETTINGS)
    wrong = compute("data[2] = 6 + zero;", SETTINGS)
    check = VulkanCheck(ZERO_IS_ZERO)
    with started(check, wrong, original) as oracle:
        assert check.learned["signature"] == "wrong result"
        assert oracle.outcome(wrong).output == "set 0 binding 0: value 2 is 6, not 5"
        assert not oracle.ask(compute("data[2] = 5 + zero;", SETTINGS))
        assert not oracle.ask(crashing())
        assert not oracle.ask(b"no module")
    ((before, after),) = check.compared_outputs(original, wrong)
    assert (before.text(), after.text(), after.png()) == ("11 48 5 21", "11 48 6 21", None)

    resumed = VulkanCheck(ZERO_IS_ZERO)
    resumed.learned = check.learned
    assert resumed.compared_outputs(original, wrong) == [(before, after)]


def test_keeps_a_wrong_image_and_shows_it_without_another_run(monkeypatch):
    def red_but(condition, colour):
        return fragment(f"colour = {condition} ? vec4({colour}, 1) : vec4(1, 0, 0, 1);")

    original, wrong = red_but("false", "0, 0, 0"), red_but("gl_FragCoord.y < 1", "0, 1, 0")
    check = VulkanCheck(NO_FACTS)
    with started(check, wrong, original) as oracle:
        assert check.learned["signature"] == "wrong image"
        assert oracle.outcome(wrong).output == "location 0: 256 of 65536 pixels differ"
        assert not oracle.ask(red_but("true", "253.0 / 255, 0, 0"))
        assert not oracle.ask(red_but("length(gl_FragCoord.xy) < 8", "0, 1, 0"))
    monkeypatch.delattr(driver, "run_module")
    ((before, after),) = check.compared_outputs(original, wrong)
    for output, pixel in ((before, b"\xff\0\0\xff"), (after, b"\0\xff\0\xff")):
        picture = Image.open(io.BytesIO(output.png()))
        assert picture.tobytes().startswith(256 * pixel + b"\xff\0\0\xff")


def test_keeps_the_crash_of_a_bare_module():
    check = VulkanCheck(NO_FACTS, has_original=False)
    with started(check, crashing()) as oracle:
        assert check.describe().startswith("SIGSEGV while running on llvmpipe")
        assert not oracle.ask(compute("data[0] = 1;"))
        assert not oracle.ask(refused())
        assert "pipeline creation failed" in oracle.outcome(refused()).summary
        assert not oracle.ask(crashing("data[0] != 0"))
        assert oracle.outcome(crashing("data[0] != 0")).summary.endswith("not with all-zero inputs")
    assert "inputs" not in " ".join(check.caveats())
    assert check.compared_outputs(b"", crashing()) == []


def test_says_when_a_crash_depends_on_the_inputs_even_after_a_resume():
    check, resumed = (VulkanCheck(NO_FACTS, has_original=False) for _ in range(2))
    with started(check, crashing("data[0] != 0")):
        resumed.learned = check.learned
    assert resumed.caveats()[0].startswith("The failure depends on the inputs")


def test_robust_access_keeps_an_index_from_crashing(monkeypatch):
    monkeypatch.setattr(driver, "find_device", lambda wanted: device_of("swiftshader"))
    far = compute("data[data[0] << 24] = 1;", "layout(binding = 0) buffer Data { int data[]; };")
    with (
        pytest.raises(NotInterestingError),
        started(VulkanCheck(NO_FACTS, has_original=False), far),
    ):
        pass
    check = VulkanCheck(NO_FACTS, has_original=False, robust=False)
    with started(check, far):
        assert "Robust access was off" in " ".join(check.caveats())
    assert "--no-robust-access" in check.command_for(Path("variant.spv"))


def stores(value):
    return compute(f"real = {value};", "layout(binding = 0) buffer Data { float real; };")


def test_rounding_is_no_wrong_result_and_a_gross_error_stays_gross():
    with started(VulkanCheck(NO_FACTS), stores(2), stores(1)) as oracle:
        assert oracle.ask(stores(1.2))
        assert not oracle.ask(stores(1.002))
        assert "far less so" in oracle.outcome(stores(1.002)).summary
    with (
        pytest.raises(NotInterestingError),
        started(VulkanCheck(NO_FACTS, tolerance=0.01), stores(1.002), stores(1)),
    ):
        pass


@pytest.mark.parametrize(
    ("values", "trusted"), [(["2"], True), (["1.0000001"], False), (["2", "1.0000001"], False)]
)
def test_a_released_wrong_result_is_trusted_only_if_it_was_no_rounding(values, trusted):
    one = base64.b64encode(zlib.compress(struct.pack("<f", 1))).decode()
    learned = {"output of set 0 binding 0": one, "signature": "wrong result"}
    printed = [f"set 0 binding 0: value 0 is {value}, not 1" for value in values]
    outcomes = [Outcome(Verdict.INTERESTING, "wrong result", 0, text) for text in printed]
    assert VulkanCheck(NO_FACTS).trusts(learned, stores(2), stores(1), outcomes) == trusted


def test_a_released_crash_is_trusted_only_if_the_device_supports_the_module():
    check, learned = VulkanCheck(NO_FACTS), {"signature": "SIGSEGV while running"}
    too_wide = compute("", "layout(local_size_x = 64, local_size_y = 64) in;")
    assert not check.trusts(learned, too_wide, None, [])
    assert check.trusts(learned, crashing(), None, [])
    check.learned = learned
    assert "the inputs may be to blame" in check.caveats()[0]


def test_a_released_signature_still_matches_only_its_own_failure():
    check, worded = VulkanCheck(NO_FACTS, has_original=False), "pipeline creation failed"
    with driver.lone_trial() as trial:
        trial.module.write_bytes(refused())
        start = check.learn_start(trial)
        check.resume({"signature": worded}, start)
        assert start.summary != worded
        assert check.run(trial).interesting
        check.resume({"signature": "SIGSEGV while compiling"}, None)
        assert not check.run(trial).interesting


def test_keeps_a_wrong_result_of_a_vertex_shader():
    def moved(by):
        source = "#version 450\nlayout(location = 0) in vec4 at; void main() { gl_Position = at"
        return compile_glsl("vert", f"{source} + {by}; }}")

    with started(VulkanCheck(NO_FACTS), moved(1), moved(0)) as oracle:
        assert oracle.outcome(moved(1)).output.startswith("position: value 0 is 1.35, not 0.35")


@pytest.mark.parametrize(
    ("call", "verdict", "signature"),
    [
        ("vkQueueWaitIdle", Verdict.INTERESTING, "device lost while running"),
        ("vkCreateDevice", Verdict.CANNOT_TELL, None),
    ],
)
def test_a_lost_device_counts_once_it_has_the_module(
    monkeypatch, tmp_path, call, verdict, signature
):
    losing = f"import vulkan\ndef lose(*_): raise vulkan.VkErrorDeviceLost\nvulkan.{call} = lose"
    (tmp_path / "sitecustomize.py").write_text(losing)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    check = VulkanCheck(NO_FACTS, has_original=False)
    with driver.lone_trial() as trial:
        trial.module.write_bytes(compute(""))
        assert check.learn_start(trial).verdict == verdict
    assert check.learned.get("signature") == signature


def test_keeps_a_hang(tmp_path, monkeypatch):
    monkeypatch.setenv("LP_NUM_THREADS", "1")
    endless = compute("for (int i = 0; i < 60000; i++) atomicAdd(data[i & 3], 1);")
    inputs = write_inputs(tmp_path, workgroups=[60000, 1000, 1])
    check = VulkanCheck(NO_FACTS, inputs, has_original=False)
    with started(check, endless, timeout=2):
        assert check.learned["signature"].startswith("hang while")


def test_a_healthy_bare_module_is_not_interesting():
    check = VulkanCheck(NO_FACTS, has_original=False)
    with (
        pytest.raises(NotInterestingError, match="no output to compare"),
        started(check, compute("")),
    ):
        pass


def test_cannot_tell_once_the_device_has_gone(monkeypatch, tmp_path):
    check = VulkanCheck(NO_FACTS)
    for name in ("VK_ICD_FILENAMES", "VK_DRIVER_FILES"):
        monkeypatch.setenv(name, str(tmp_path / "none.json"))
    with driver.lone_trial() as trial:
        trial.module.write_bytes(crashing())
        outcome = check.learn_start(trial)
    assert (outcome.verdict, outcome.status) == (Verdict.CANNOT_TELL, 125)
    assert "signature" not in check.learned


def test_refuses_a_start_beyond_the_limits_of_the_device():
    module = compute("", "layout(set = 40, binding = 0) buffer Data { int data; };")
    check = VulkanCheck(NO_FACTS, has_original=False)
    with pytest.raises(UsageError, match="maxBoundDescriptorSets of 41"), started(check, module):
        pass


def test_the_command_repeats_the_run(scratch):
    module = Path("it's a module.spv").absolute()
    module.write_bytes(compute("data[3] = zero;", SETTINGS))
    inputs = write_inputs(Path(), buffers=[{"binding": 0, "values": [1, 2, 3]}])
    command = VulkanCheck(uniform_facts((0, 1, [0], [9])), inputs, "llvm").command_for(module)
    assert subprocess.check_output(command, shell=True, cwd=scratch, text=True) == "1 2 3 9\n"


def test_the_command_for_a_result_folder_has_no_path_of_this_machine(scratch, monkeypatch):
    inputs = write_inputs(Path(), buffers=[{"binding": 0, "values": [1, 2, 3]}])
    check = VulkanCheck(NO_FACTS, inputs.absolute(), "0")
    command = check.command_for(Path("variant.spv"))
    (scratch / "inputs.json").write_bytes(check.saved_inputs(Candidate(b"")))
    (scratch / "variant.spv").write_bytes(compute("data[3] = 4;"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    assert "/" not in command
    assert subprocess.check_output(command, shell=True, cwd=scratch, text=True) == "1 2 3 4\n"


def test_the_fingerprint_follows_device_facts_and_inputs(lavapipe, tmp_path):
    checks = [
        VulkanCheck(NO_FACTS),
        VulkanCheck(ZERO_IS_ZERO),
        VulkanCheck(NO_FACTS, write_inputs(tmp_path, seed=1)),
        VulkanCheck(NO_FACTS, write_inputs(tmp_path, seed=2)),
        VulkanCheck(NO_FACTS, write_inputs(tmp_path, fill=0)),
        VulkanCheck(NO_FACTS, write_inputs(tmp_path, attributes=[{"location": 0, "values": [1]}])),
        VulkanCheck(NO_FACTS, tolerance=0),
        VulkanCheck(NO_FACTS, robust=False),
    ]
    assert len({check.fingerprint() for check in checks}) == len(checks)
    assert lavapipe.driver in checks[0].device_description in checks[0].fingerprint()


def test_the_fingerprint_is_the_one_in_released_folders(lavapipe, tmp_path):
    buffers = [{"binding": 2, "values": [1, 0.5]}, {"binding": 0, "element": 1, "values": [2.0]}]
    inputs = write_inputs(
        tmp_path, seed=3, workgroups=[2, 1, 1], size=[4, 4], buffers=buffers, push_constants=[7]
    )
    prefix = f"vulkan on {lavapipe.name}, {lavapipe.driver}: "
    assert VulkanCheck(NO_FACTS, has_original=False).fingerprint() == (
        prefix + "dd16e8c0f398e4217d98db46b2a0d1c1a738d5a97aaa6d2f870b00bd09d59c98"
    )
    assert VulkanCheck(ZERO_IS_ZERO, inputs).fingerprint() == (
        prefix + "256f99c7f369184a535ac88220fa625fd13de63f7fbf66e7df8ffc640a4568c4"
    )


def test_the_reducer_does_not_load_the_bindings(scratch):
    Path("crash.spv").write_bytes(crashing())
    source = "import sys, spirv_reducer.cli.main as m; m.main(sys.argv[1:]); print(*sys.modules)"
    words = ["--vulkan", "--device", "llvmpipe", "--max-checks", "2", "crash.spv"]
    loaded = subprocess.check_output([sys.executable, "-c", source, *words], text=True).split()
    assert "spirv_reducer.reduction.reporting" in loaded
    assert "vulkan" not in loaded
