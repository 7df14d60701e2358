import subprocess
from pathlib import Path

import pytest

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.planning import plan_for
from spirv_ir import Op, from_binary
from spirv_reducer.errors import UsageError
from spirv_reducer.module.render_red import force_render_red
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.targets import driver
from tests.support.commands import shrink
from tests.support.glsl import compute, fragment

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val")

SWITCH = "layout(location = 0) out vec4 colour; layout(binding = 1) uniform U { vec2 known; };"
GREEN = "colour = vec4(0, bitCount(int(gl_FragCoord.x + known.x)), 0, 1);"


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize(
    ("shader", "uniforms", "comparison"),
    [
        ((GREEN, SWITCH), {(0, 1, 0, 1): (0x40000000,)}, Op.FOrdGreaterThan),
        ((GREEN, SWITCH), {(0, 1, 5): (0,)}, Op.FOrdLessThan),
        (("discard;", ""), {}, Op.FOrdLessThan),
    ],
)
def test_the_result_is_valid_and_red(lavapipe, shader, uniforms, comparison):
    red = force_render_red(fragment(*shader), uniforms)
    subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=red, check=True)
    assert comparison in {instruction.opcode for instruction in from_binary(red).walk()}
    with lone_trial(red, 60) as trial:
        ran = driver.Driver(lavapipe).run(trial, plan_for(red, Feed(uniforms, Inputs(size=(2, 2)))))
    assert {each.name: each.data for each in ran.outputs} == {"location 0": b"\xff\0\0\xff" * 4}


def test_says_why_a_module_cannot_be_made_red():
    with pytest.raises(UsageError, match="it is a compute shader"):
        force_render_red(compute(""), {})
    with pytest.raises(UsageError, match="not four 32-bit floats"):
        force_render_red(fragment("r = 1;", "layout(location = 0) out float r;"), {})


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ([], "The crash may have gone"),
        (["--run", "! spirv-dis {} | grep -q OpBitCount"], "The crash remains"),
        (["--run", "spirv-dis {} | grep -q OpFunctionCall"], "The crash has gone"),
        (["--run", "true {}"], "finds no crash even before"),
    ],
)
@pytest.mark.usefixtures("scratch")
def test_export_expects_red_and_says_if_the_crash_remains(check, said):
    Path("in.spv").write_bytes(fragment(GREEN, SWITCH))
    ran = shrink("export", "--amber", "--force-render-red", "in.spv", "-o", "red.amber", *check)
    assert (ran.status, said in ran.err) == (0, True), ran.err
    assert Path("red.amber").read_text().endswith("SIZE 256 256 EQ_RGBA 255 0 0 255\n")
