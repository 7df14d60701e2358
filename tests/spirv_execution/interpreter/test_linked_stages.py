"""A fragment shader behind a real vertex shader."""

import numpy as np
import pytest

from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.inputs import Inputs, VertexShader
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter import interpret, mismatches
from spirv_execution.vulkan.jobs import jobs_for
from tests.support.archives import module
from tests.support.drivers import device_of
from tests.support.interpreting import on_driver, planned
from tests.support.tools import DRIVERS

pytestmark = pytest.mark.needs("glslangValidator")

SHARED = (
    "layout(binding = 0) uniform U { float scale; }; layout(push_constant) uniform P { int k; };"
)
VERTEX = f"""{SHARED} layout(location = 0) in float given; out float gl_ClipDistance[1];
    layout(location = 0) out float ramp; layout(location = 1) flat out int number;
    void main() {{ gl_Position = vec4(9); gl_ClipDistance[0] = -1;
        ramp = given * scale; number = 12 / k; }}"""
FRAGMENT = f"""{SHARED} layout(location = 0) in float ramp; layout(location = 1) flat in int number;
    layout(location = 0) out vec4 colour;
    void main() {{ colour = vec4(ramp, number, scale, k); }}"""


def pair(vertex=VERTEX, k=4):
    own = Inputs(buffers={(0, 0, 0): (2,)}, push_constants=(k,), attributes={0: (1, 3, 9, 0)})
    shader = VertexShader(module("vert", vertex), inputs_json(own))
    values = {"buffers": {(0, 0, 0): (5,)}, "push_constants": (7,), "attachments": "float32"}
    return planned(module("frag", FRAGMENT), size=(2, 1), vertex_shader=shader, **values)


def test_each_stage_has_its_own_inputs_and_the_outputs_are_interpolated():
    (expected,) = interpret(pair()).outputs
    assert expected.compared.all()
    # The vertices give 2 at (0, 1), 6 at (0, -1) and 18 at (2, 1), and the pixels are at y = 0.5.
    assert expected.values() == pytest.approx([5, 3, 5, 7, 9, 3, 5, 7])
    assert np.max(expected.errors) < 1e-4


def test_an_undefined_vertex_shader_makes_the_pair_undefined():
    execution = interpret(pair(k=0))
    assert execution.status == "undefined"
    assert execution.reason.startswith("in its vertex shader, ")


def test_what_the_vertex_shader_leaves_open_is_not_compared():
    (expected,) = interpret(pair(VERTEX.replace("given * scale", "given * 1e38 * scale"))).outputs
    assert expected.compared.tolist() == [False, True, True, True] * 2


def test_an_input_that_no_output_matches_is_refused():
    with pytest.raises(UnsupportedError, match="no such output at 1"):
        pair(VERTEX.replace("out int", "out uint"))


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_driver_agrees(driver, ask_validated):
    (outputs,) = on_driver(driver, [shader := pair()])
    assert [each.name for each in outputs] == ["location 0"]
    assert list(mismatches(interpret(shader), outputs)) == []
    assert ask_validated(jobs_for(shader, device_of(driver)))[1] == ""
