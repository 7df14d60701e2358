import pytest

from spirv_ir import Op, from_binary
from spirv_ir.enums import BuiltIn
from spirv_reducer.module.interface import Location, varyings_of
from tests.support.glsl import compile_glsl

pytestmark = pytest.mark.needs("glslangValidator")

SHARED = """
    layout(location = 0) {0} mat2 turn{1};
    layout(location = 2, component = 1) {0} float gain{1};
    layout(location = 3) {0} Block {{ dvec4 wide; vec2 pair[2]; }} block{1};"""
PATCHES = """
    layout(location = 10) patch {0} float levels[2];
    layout(location = 12) patch {0} Patch {{ int kind; }} patches[2];"""
VERTEX = SHARED.format("out", "") + "void main() { gl_Position = vec4(1); }"
CONTROL = f"""layout(vertices = 3) out;
    {SHARED.format("in", "[]")} {PATCHES.format("out")}
    void main() {{ gl_TessLevelOuter[0] = gl_in[0].gl_Position.x; }}"""
EVALUATION = f"layout(triangles) in; {PATCHES.format('in')} void main() {{}}"


def varyings(stage, source):
    return varyings_of(from_binary(compile_glsl(stage, f"#version 450\n{source}")))


def types(found):
    return {key: (each.type, each.variable_type) for key, each in found.items()}


def test_each_vector_has_a_location():
    outputs = varyings("vert", VERTEX).outputs
    places = [(0, 0), (1, 0), (2, 1), (3, 0), (5, 0), (6, 0)]
    assert sorted(outputs) == [Location(*each) for each in places]
    assert outputs[Location(0)].variable == outputs[Location(1)].variable
    assert outputs[Location(0)].type == outputs[Location(6)].type != outputs[Location(3)].type
    assert outputs[Location(0)].variable_type.opcode == Op.TypeMatrix


def test_an_array_of_vertices_matches_one_vertex():
    vertex, control = varyings("vert", VERTEX), varyings("tesc", CONTROL)
    assert types(vertex.outputs) == types(control.inputs)
    assert BuiltIn.Position in control.built_in_inputs
    assert types(vertex.built_in_outputs) == types(control.built_in_inputs)


def test_the_array_of_a_patch_is_its_own():
    control = varyings("tesc", CONTROL)
    assert sorted(control.outputs) == [Location(n, 0, is_patch=True) for n in range(10, 14)]
    assert types(control.outputs) == types(varyings("tese", EVALUATION).inputs)
    assert control.built_in_outputs[BuiltIn.TessLevelOuter].type.opcode == Op.TypeArray
