"""Exported tests, run by Amber itself. Name this file to pytest, with `amber` on PATH.

Amber has to be built from source, so the file's name keeps it out of the test suite.
"""

import subprocess
from pathlib import Path

import pytest

from spirv_reducer.export.amber import amber_test
from tests.support.amber import ADD_ONE, WITHOUT_SHADERS
from tests.support.commands import shrink
from tests.support.conformance import MODULES
from tests.support.glsl import NO_FACTS, compute, fragment, shader_file, write_inputs

pytestmark = pytest.mark.usefixtures("scratch")

MIXED = "layout(binding = 0) buffer Data { int whole; float real; };"
IMAGE = "layout(binding = 0, rgba32f) uniform image2D image;"
ATTACHMENTS = """layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 colour;
    layout(location = 2) out ivec4 numbers;"""


def amber_passes():
    return subprocess.run(["amber", "-d", "-v", "1.1", "test.amber"], check=False).returncode == 0


def agree(original, variant):
    Path("test.amber").write_text(amber_test(original, variant, NO_FACTS, None, ""))
    return amber_passes()


def export(module):
    Path("in.spv").write_bytes(module)
    inputs = write_inputs(Path.cwd(), size=[16, 12])
    return shrink("export", "--amber", "in.spv", "--inputs", inputs, "-o", "test.amber").status


def test_amber_passes_equal_shaders_and_fails_others():
    for name in ("buffers.comp", "images.comp", "widths.comp", "varyings.frag"):
        assert agree(shader_file(name), shader_file(name))
    assert not agree(compute("data[0] = 1;"), compute("data[0] = 2;"))
    assert not agree(fragment("colour = vec4(1);"), fragment("colour = vec4(0.5);"))


@pytest.mark.parametrize(
    "make",
    [
        lambda x: compute(f"real = 2e4 * {x};", MIXED),
        lambda x: compute(f"imageStore(image, ivec2(15), vec4(0, 0, 0, 2e4 * {x}));", IMAGE),
    ],
)
def test_floats_may_round_but_not_be_nan(make):
    assert agree(make("1.0"), make("1.0000001"))
    assert not agree(make("1.0"), make("1.01"))
    assert not agree(make("1.0"), make("uintBitsToFloat(0x7fc00000u)"))


def test_depths_are_compared():
    def depth(z):
        return fragment(f"gl_FragDepth = gl_FragCoord.x > 255.0 ? {z} : 0.0;", "")

    assert agree(depth(0.5), depth(0.5000001))
    assert not agree(depth(0.5), depth(0.51))


@pytest.mark.parametrize(
    "body",
    [
        "if (gl_FragCoord.x < 8.0) discard; colour = vec4(1, 0, 1, 1); numbers = ivec4(-2);",
        "colour = vec4(uv, fwidthFine(float(gl_HelperInvocation)), 1); numbers = ivec4(1);",
    ],
)
def test_amber_draws_as_the_interpreter_does(body):
    assert export(fragment(body, ATTACHMENTS)) == 0
    assert "EQ_RGBA" in Path("test.amber").read_text()
    assert amber_passes()


def test_the_stated_values_of_real_shaders_hold():
    passed = [amber_passes() for path in MODULES if export(path.read_bytes()) == 0]
    assert len(passed) > len(MODULES) / 2
    assert all(passed)


def test_amber_gives_the_verdicts_that_the_reader_is_tested_for():
    for text, passes in [*WITHOUT_SHADERS, (ADD_ONE, True)]:
        Path("test.amber").write_text(f"#!amber\n{text}\n")
        assert amber_passes() == passes, text
