"""`shrink run`."""

import json
from pathlib import Path

import pytest

import spirv_reducer
from tests.support.commands import shrink
from tests.support.glsl import compile_glsl, compute, fragment, write_inputs

pytestmark = pytest.mark.needs("glslangValidator")

FLOATS = "layout(binding = 0) buffer Data { float data[4]; };"
DOUBLED = [{"set": 0, "binding": 0, "values": [11, 22, 85, 21]}]


def doubling():
    return compute("data[1] = 2 * data[0];")


def run(module, *flags):
    Path("module.spv").write_bytes(module)
    ran = shrink("run", "module.spv", "--json", *flags)
    return ran.status, json.loads(ran.out, parse_constant=pytest.fail), ran.err


def test_a_defined_module_gives_its_buffers():
    status, document, _ = run(doubling())
    assert (status, document["version"], document["status"]) == (0, 1, "defined")
    assert document["buffers"] == DOUBLED
    assert shrink("run", "module.spv").out == "defined\nset 0 binding 0: 11 22 85 21\n"
    assert json.loads(spirv_reducer.run(doubling()).to_json()) == document


def test_undefined_behaviour_names_the_instruction_the_invocation_and_the_rule():
    status, document, _ = run(compute("data[data[0]] = 1;"))
    assert (status, document["status"]) == (7, "undefined")
    for words in ("OpAccessChain", "invocation", "out of bounds"):
        assert words in document["reason"]


def test_what_cannot_be_run_is_unsupported():
    source = """#version 450
        #extension GL_NV_mesh_shader : require
        layout(points, max_vertices = 1, max_primitives = 1) out; void main() {}"""
    status, document, _ = run(compile_glsl("mesh", source))
    assert (status, document["status"], document["buffers"]) == (2, "unsupported", [])


def test_floats_have_bounds_and_a_value_with_none_is_null():
    body = "data[1] = sin(data[0]); if (data[1] < 0.109778) data[2] = 1.0;"
    (buffer,) = run(compute(body, FLOATS))[1]["buffers"]
    assert buffer["values"][2] is None
    (buffer,) = run(compute("data[1] = sin(data[0]);", FLOATS))[1]["buffers"]
    assert buffer["errors"][0] == 0 < buffer["errors"][1]


def test_images_and_vertex_outputs_are_listed():
    inputs = write_inputs(Path(), size=[2, 1])
    (image,) = run(fragment("colour = vec4(1, 0, 0, 1);"), "--inputs", inputs)[1]["images"]
    assert (image["location"], image["width"], image["values"]) == (0, 2, [255, 0, 0, 255] * 2)
    source = "#version 450\nlayout(location = 3) out int n; void main() { n = gl_VertexIndex; }"
    outputs = run(compile_glsl("vert", source))[1]["vertex_outputs"]
    assert {"location": 3, "values": [0, 1, 2, 3]} in outputs


def test_values_for_a_lost_buffer_are_a_warning_and_others_must_fit():
    inputs = write_inputs(Path(), buffers=[{"binding": 5, "values": [1]}])
    status, document, warning = run(doubling(), "--inputs", inputs)
    assert (status, document["buffers"]) == (0, DOUBLED)
    assert "set 0 binding 5, which the module lacks" in warning
    write_inputs(Path(), buffers=[{"binding": 0, "values": [1.5]}])
    ran = shrink("run", "module.spv", "--inputs", inputs)
    assert (ran.status, ran.out) == (2, "")
    with pytest.raises(spirv_reducer.ShrinkError, match="must be of type int32"):
        spirv_reducer.run(doubling(), inputs=inputs)


def test_outputs_are_compared_with_those_of_another_module():
    Path("right.spv").write_bytes(doubling())
    assert run(compute("data[1] = data[0] << 1;"), "--expect", "right.spv")[0] == 0
    status, _, message = run(compute("data[1] = 5;"), "--expect", "right.spv")
    assert (status, message) == (1, "wrong result: set 0 binding 0: value 1 is 5, not 22\n")


@pytest.mark.needs("vulkan")
def test_a_driver_gives_valid_json_for_nan_and_infinity(cpu_device):
    bits = ["0x7fc00000", "0xff800000"]
    inputs = write_inputs(Path(), buffers=[{"binding": 0, "values": bits}])
    flags = ("--inputs", inputs, "--vulkan", "--device", "llvmpipe")
    status, document, _ = run(compute("data[2] = 1.0;", FLOATS), *flags)
    assert (status, document["device"]) == (0, str(cpu_device))
    assert document["buffers"][0]["values"][:3] == ["NaN", "-Infinity", 1.0]
