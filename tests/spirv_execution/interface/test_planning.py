import struct
import subprocess
from contextlib import suppress

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.fitting import fitted
from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.inputs import Inputs, InputsError
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.vulkan.needs import needs_of
from spirv_ir import from_binary, to_binary
from spirv_reducer.case.uniforms import uniforms_in
from tests.support.glsl import (
    NO_FACTS,
    compile_glsl,
    compute,
    fragment,
    shader_file,
    uniform_facts,
    write_inputs,
)

pytestmark = pytest.mark.needs("glslangValidator")


def plan(module, facts=NO_FACTS, inputs=None):
    return plan_for(module, Feed(uniforms_in(facts), inputs)).plan


def words(resource, element=0):
    return list(memoryview(resource.contents[element]).cast("I"))


def test_facts_are_placed_by_the_decorations():
    block = """layout(binding = 3) uniform Block {
        layout(offset = 16) int spaced[2]; layout(row_major) mat2 rows; double wide; } blocks[2];"""
    facts = uniform_facts(
        (0, 3, [1, 0, 1], [1001]), (0, 3, [1, 1, 0, 1], [1002]), (0, 3, [1, 2], [1003, 1004])
    )
    (resource,) = plan(compute("", block), facts).resources
    placed = {4 * at: word for at, word in enumerate(words(resource, 1)) if 1000 < word < 1005}
    assert placed == {32: 1001, 64: 1002, 80: 1003, 84: 1004}
    assert resource.contents[0] == plan(compute("", block)).resources[0].contents[0]


def test_the_first_fact_beats_the_file_which_beats_the_seed(tmp_path):
    module = compute("", "layout(binding = 0) uniform Block { ivec3 v; };")
    facts = uniform_facts((0, 0, [0, 0], [7]), (0, 0, [0, 0], [8]), (0, 0, [0, 9], [9]))
    inputs = write_inputs(tmp_path, buffers=[{"binding": 0, "values": [1, 2]}])
    seeded = words(plan(module).resources[0])
    assert words(plan(module, facts, inputs).resources[0]) == [7, 2, seeded[2]]
    assert words(plan(module, inputs=write_inputs(tmp_path, seed=1)).resources[0]) != seeded


def test_array_lengths_follow_specialisation_constants():
    block = """layout(constant_id = 0) const int N = 3;
        layout(binding = 0) buffer Data { int data[2 * N + 1]; };"""
    assert len(words(plan(compute("", block)).resources[0])) == 7


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"buffers": [{"binding": 1, "values": [1]}]}, "a block that the module does not have"),
        ({"buffers": [{"binding": 0, "values": [1] * 5}]}, "has 5 values, and the block holds 4"),
        ({"buffers": [{"binding": 0, "values": [1, 0.5]}]}, "value 1 must be of type int32"),
        ({"buffers": [{"binding": 0, "values": [2**31]}]}, "value 0 must be of type int32"),
        ({"buffers": [{"binding": 0, "values": ["0x1ffffffff"]}]}, "value 0 must be of type int32"),
        ({"attributes": [{"location": 0, "values": [1]}]}, "is for a location that the module"),
        ({"push_constants": [1]}, "push_constants is for a block"),
    ],
)
def test_inputs_that_do_not_fit_are_refused_only_on_request(tmp_path, fields, cause):
    feed = Feed({}, write_inputs(tmp_path, **fields))
    plan_for(compute(""), feed)
    with pytest.raises(InputsError, match=rf"my inputs\.json does not fit.*{cause}"):
        fitted(feed, compute(""))


def test_a_fill_replaces_the_pattern_but_not_what_is_given():
    blocks = """layout(binding = 0) buffer Data { int given, known, whole; float real; };
        layout(binding = 1) uniform sampler2D picture;"""
    inputs = Inputs(fill=1, buffers={(0, 0, 0): (5,)})
    data, picture = plan(compute("", blocks), uniform_facts((0, 0, [1], [7])), inputs).resources
    assert struct.unpack("<3if", data.contents[0]) == (5, 7, 1, 1.0)
    assert set(picture.contents[0]) == {255}


@pytest.mark.parametrize("name", ["buffers.comp", "images.comp", "widths.comp", "outputs.vert"])
def test_spelled_out_inputs_need_neither_facts_nor_the_seed(name, tmp_path):
    nan = {(0, 0, 0): (0x7FC00001,), (0, 0, 0, 0): (0x7FC00001,), (0, 1, 0): (0x80000000,)}
    feed = Feed(nan, Inputs(seed=9, size=(2, 2)))
    planned = plan_for(shader_file(name), feed)
    (tmp_path / "inputs.json").write_bytes(inputs_json(feed.spelled_out(planned.interface)))
    spelled = Feed({}, tmp_path / "inputs.json")
    spelled = fitted(spelled, shader_file(name))
    assert plan_for(shader_file(name), spelled).plan == planned.plan
    if name != "images.comp":
        reseeded = Feed({}, attrs.evolve(spelled.inputs, seed=1))
        assert plan_for(shader_file(name), reseeded).plan == planned.plan


def test_a_large_block_is_spelled_out_only_as_far_as_its_facts():
    module = compute("", "layout(binding = 0) buffer Data { float data[5000]; };")
    feed = Feed({(0, 0, 0, 2): (0x7FC00001,)})
    spelled = feed.spelled_out(plan_for(module, feed).interface)
    assert spelled.buffers == {(0, 0, 0): (0.11, 0.48, "0x7fc00001")}


def test_vertex_inputs_take_a_location_for_each_column_and_element():
    source = """#version 450
        layout(location = 0) in mat2x3 matrix;
        layout(location = 4) in dvec3 wide[2];
        layout(location = 9, component = 1) in uvec2 late;
        void main() { gl_Position = vec4(matrix[0].x, wide[1].x, late); }"""
    assert {a.location: a.format for a in plan(compile_glsl("vert", source)).attributes} == {
        **dict.fromkeys([0, 1], "R32G32B32_SFLOAT"),
        **dict.fromkeys([4, 6], "R64G64B64_SFLOAT"),
        9: "R32G32B32_UINT",
    }


@pytest.mark.needs("spirv-val")
def test_the_generated_vertex_shader_is_valid():
    narrow = """#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(location = 0) in f16vec2 halves;
        layout(location = 1) flat in i16vec2 shorts;
        layout(location = 0) out vec4 colour;"""
    narrow_module = fragment("colour = vec4(vec2(halves), ivec2(shorts));", narrow)
    for module in (shader_file("varyings.frag"), narrow_module):
        command = ["spirv-val", "--target-env", "vulkan1.1", "-"]
        assert subprocess.run(command, input=plan(module).vertex_code, check=False).returncode == 0


def test_the_driver_gets_little_endian_code():
    module = compute("data[0] = 1;")
    assert plan(to_binary(from_binary(module), big_endian=True)).code == module


_NV_MESH = """#extension GL_NV_mesh_shader : require
layout(points, max_vertices = 1, max_primitives = 1) out;"""


@pytest.mark.parametrize(
    ("stage", "source", "cause"),
    [
        ("mesh", f"{_NV_MESH} void main() {{}}", "no entry point of a stage that shrink knows"),
        ("comp", "layout(binding = 0) buffer B { int v[1 << 28]; }; void main() {}", "hold over"),
    ],
)
def test_says_why_a_module_cannot_be_run(stage, source, cause):
    with pytest.raises(UnsupportedError, match=cause):
        plan(compile_glsl(stage, f"#version 450\n{source}"))


@given(st.sampled_from(["buffers.comp", "images.comp", "varyings.frag"]), st.data())
def test_a_damaged_module_is_planned_or_refused(name, data):
    module = bytearray(shader_file(name))
    word = data.draw(st.integers(5, len(module) // 4 - 1))
    struct.pack_into("<I", module, 4 * word, data.draw(st.integers(0, 80) | st.just(2**32 - 1)))
    with suppress(UnsupportedError):
        planned = plan_for(bytes(module), Feed({}))
        assert planned.plan.code == module
        needs_of(planned)
