"""Which differences between two shaders leave the interface the same, and which leave it fit."""

import pytest

from spirv_ir import from_binary
from spirv_reducer.module.interface import EntryPoint, ModuleInterface
from tests.support.glsl import compile_glsl
from tests.support.modules import assembled
from tests.support.shaders import shader

SAME, FITS, BROKEN = "same", "fits", "broken"
FRAGMENT = """#version 450
    #extension GL_EXT_buffer_reference : require
    layout(early_fragment_tests) in;
    layout(constant_id = 3) const int N = 4;
    layout(constant_id = 4) const float GAIN = 0.5;
    layout(location = 1, component = 2) centroid in vec2 uv;
    layout(location = 2) flat in float layer;
    layout(location = 4) in Extra { vec3 first; vec3 last; };
    layout(location = 0) out vec4 colour;
    layout(set = 1, binding = 2) uniform sampler2D maps[N];
    layout(binding = 0) uniform U { layout(offset = 0) vec4 a; layout(offset = 16) mat4 m; };
    layout(binding = 1, std430) readonly restrict buffer B { float values[8]; };
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; int key; };
    layout(push_constant) uniform P { Node head; };
    void main() { colour = gl_FragCoord; colour.x = gl_ClipDistance[0]; }"""
COMPUTE = """#version 450
    layout(local_size_x = 8) in;
    shared int tile[8];
    void main() { tile[gl_LocalInvocationIndex] = 1; }"""
CHANGES = {
    "names": ("frag", "colour", "other", SAME),
    "a built-in from the device": ("frag", "gl_FragCoord", "vec4(1)", SAME),
    "a built-in from a stage": ("frag", "gl_ClipDistance[0]", "1", FITS),
    "an optional mode": ("frag", "layout(early_fragment_tests) in;", "", FITS),
    "a constant": ("frag", "layout(constant_id = 4) const", "const", FITS),
    "a default": ("frag", "0.5", "0.25", BROKEN),
    "a constant's id": ("frag", "constant_id = 4", "constant_id = 5", BROKEN),
    "a constant's type": ("frag", "int N", "uint N", BROKEN),
    "a constant that is a length": ("frag", "layout(constant_id = 3) const", "const", BROKEN),
    "an input": ("frag", "layout(location = 2) flat in float layer;", "", FITS),
    "a component": ("frag", "component = 2", "component = 0", BROKEN),
    "a location": ("frag", "location = 2", "location = 3", BROKEN),
    "centroid": ("frag", "centroid", "", FITS),
    "flat": ("frag", "flat", "", BROKEN),
    "a member that places the next": ("frag", "vec3 first;", "", BROKEN),
    "a set": ("frag", "set = 1", "set = 0", BROKEN),
    "a resource's kind": ("frag", "sampler2D", "texture2D", BROKEN),
    "a member with an offset": ("frag", "layout(offset = 0) vec4 a;", "", FITS),
    "a member's type": ("frag", "vec4 a", "float a", BROKEN),
    "an offset": ("frag", "offset = 16", "offset = 32", BROKEN),
    "a matrix's order": ("frag", "offset = 16", "offset = 16, row_major", BROKEN),
    "a stride": ("frag", "std430", "std140", BROKEN),
    "a length": ("frag", "values[8]", "values[1]", BROKEN),
    "restrict": ("frag", "restrict", "", FITS),
    "readonly": ("frag", "readonly", "", BROKEN),
    "a member behind an address": ("frag", "int key;", "", FITS),
    "a type behind an address": ("frag", "int key;", "float key;", BROKEN),
    "something new": ("frag", "void", "layout(binding = 9) uniform sampler s; void", BROKEN),
    "shared memory": ("comp", "tile[8]", "tile[9]", SAME),
    "the workgroup's size": ("comp", "x = 8", "x = 4", BROKEN),
    "a specialised size": ("comp", "x = 8", "x = 8, local_size_x_id = 0", BROKEN),
}


def compared(before, after, entry_point=None):
    old, new = (ModuleInterface(from_binary(each), entry_point) for each in (before, after))
    if old.items == new.items:
        return SAME
    return FITS if old.essential <= new.items <= old.items else BROKEN


@pytest.mark.needs("glslangValidator")
@pytest.mark.parametrize(("stage", "old", "new", "expected"), CHANGES.values(), ids=list(CHANGES))
def test_a_change_of_source(stage, old, new, expected):
    source = FRAGMENT if stage == "frag" else COMPUTE
    assert old in source
    before, after = (compile_glsl(stage, each) for each in (source, source.replace(old, new)))
    assert compared(before, after) == expected


def test_the_entry_point_keeps_its_name_and_stage():
    start = assembled(shader())
    assert compared(start, assembled(shader().replace('"main"', '"x"'))) == BROKEN
    assert compared(start, assembled(shader(stage="GLCompute"))) == BROKEN


def test_only_the_chosen_entry_point_has_to_stay():
    one = shader()
    two = one.replace("OpExecutionMode", 'OpEntryPoint Fragment %3 "other"\nOpExecutionMode')
    assert compared(assembled(two), assembled(one)) == BROKEN
    assert compared(assembled(two), assembled(one), EntryPoint(4, "main")) == SAME


def test_an_entry_point_need_not_be_a_function():
    broken = assembled(shader().replace("Fragment %3", "Fragment %1"))
    assert compared(broken, broken) == SAME


def test_a_group_decorates_as_its_decorations_do():
    types = "%20 = OpTypeStruct %8\n%21 = OpTypePointer Uniform %20\n%22 = OpVariable %21 Uniform"
    direct = "OpDecorate %22 Binding 1\nOpMemberDecorate %20 0 Offset 4"
    grouped = """OpDecorate %30 Binding 1
        OpDecorate %31 Offset 4
        %30 = OpDecorationGroup
        %31 = OpDecorationGroup
        OpGroupDecorate %30 %22
        OpGroupMemberDecorate %31 %20 0"""
    start, same, moved = (
        assembled(shader(types=types, annotations=each))
        for each in (direct, grouped, grouped.replace("Offset 4", "Offset 8"))
    )
    assert (compared(start, same), compared(start, moved)) == (SAME, BROKEN)
