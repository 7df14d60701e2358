"""Whole reductions for made-up miscompilations."""

import random

import pytest

from spirv_execution.interface.inputs import Inputs
from spirv_ir import Op, Section, from_binary
from spirv_reducer.case.measures import has_endless_loop, has_undef, remaining_text
from spirv_reducer.module.defined import memory
from tests.support.glsl import compile_glsl, compute, fragment
from tests.support.miscompiling import mistaking, reduced, some_fault
from tests.support.modules import opcodes
from tests.support.shaders import complaint
from tests.support.stored import stored_shader

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val")

FAULT = mistaking(Op.BitReverse, Op.Not)
BUFFER = "layout(binding = 0) buffer Data { int d[16]; };"
HAYSTACK = """
    int total = d[1] * d[2];
    for (int i = 0; i < (d[3] & 7); i++) {
        if (d[i] > 1000) d[9] = total / d[i];
        total += bitfieldReverse(d[i] + total) >> 3;
        d[10] ^= i;
    }
    d[11] = total - d[4];
    d[12] = d[5] << 2;"""
FRAGMENT = """#version 450
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 colour;
    layout(location = 1) out vec4 glow;
    layout(binding = 0) uniform Light { vec4 tint; vec3 direction; float gain; };
    layout(binding = 1) uniform sampler2D albedo;
    vec3 shade(vec3 normal) { return tint.rgb * max(dot(normal, direction), 0.2); }
    void main() {
        if (uv.y > 2.0) discard;
        vec3 lit = shade(normalize(vec3(uv, 1))) * texture(albedo, uv).rgb;
        glow.rgb = lit * gain;
        glow.a = 1.0;
        colour = vec4(lit * 0.2 + vec3(gain - uv.x * 0.1), 1);
    }"""
VERTEX = """#version 450
    layout(location = 0) in vec3 position;
    layout(location = 1) in vec3 normal;
    layout(location = 0) out vec3 light;
    layout(location = 1) out vec3 turned;
    layout(binding = 0) uniform Camera { mat4 projection; mat4 model; vec4 lamp; };
    void main() {
        vec4 world = model * vec4(position, 1);
        gl_Position = projection * world;
        turned = mat3(model) * normal;
        light = (lamp.xyz - world.xyz) * 2.0;
    }"""
SHARING = """#version 450
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Data { int d[]; };
    shared int tile[8];
    void main() {
        uint n = gl_LocalInvocationIndex;
        tile[n] = bitfieldReverse(d[gl_GlobalInvocationID.x] * 3);
        barrier();
        d[gl_GlobalInvocationID.x] = tile[7 - n] + tile[n] * 2;
    }"""


def assert_fit_to_report(result, start):
    """The oracle has asserted that each candidate is defined."""
    for candidate in result.candidates:
        assert complaint(candidate.module, "--target-env", "vulkan1.1") == ""
    module = result.module
    assert (has_undef(module), has_endless_loop(module), remaining_text(module)) == (
        False,
        False,
        [],
    )
    stages = (m.section(Section.ENTRY_POINTS)[0].operands[0] for m in (module, from_binary(start)))
    assert len(set(stages)) == 1


def code_of(result):
    return [i.opcode for block in result.module.functions[0].blocks for i in block.instructions]


@pytest.mark.parametrize("tells_value", [True, False])
def test_only_the_faulty_instruction_is_left(tells_value):
    start = compute(HAYSTACK, BUFFER)
    result = reduced(start, FAULT, tells_value=tells_value)
    assert sorted(code_of(result)) == sorted([Op.BitReverse, Op.AccessChain, Op.Store, Op.Return])
    assert len(result.candidates) <= 25
    assert_fit_to_report(result, start)


def test_a_depth_goes_together_with_its_execution_mode():
    start = fragment("gl_FragDepth = 0.5; colour = vec4(bitfieldReverse(int(gl_FragCoord.x)));")
    result = reduced(start, FAULT)
    assert len(result.module.section(Section.EXECUTION_MODES)) == 1
    assert_fit_to_report(result, start)


def test_a_value_stays_unknown_to_the_compiler_if_the_fault_needs_that():
    fault = mistaking(Op.BitReverse, Op.Not, lambda module, i: module[i.operands[0]].block)
    result = reduced(compute(HAYSTACK, BUFFER), fault)
    assert len(code_of(result)) == 5


def test_code_that_never_ran_stays_if_the_fault_needs_it():
    def divides(module, _):
        return any(i.opcode == Op.SDiv for i in module.walk())

    result = reduced(compute(HAYSTACK, BUFFER), mistaking(Op.BitReverse, Op.Not, divides))
    assert {Op.SDiv, Op.BitReverse} <= set(code_of(result))
    assert result.best.instructions <= 45


def test_lowering_a_bound_and_merging_constants_do_not_undo_each_other():
    def is_in_loop(_, instruction):
        return instruction.home.flow.nesting(instruction.home.id).loop

    start = compute("for (int i = 0; i < 40; i++) d[4] = bitfieldReverse(40);", BUFFER)
    result = reduced(start, mistaking(Op.BitReverse, Op.Not, is_in_loop), most=40)
    assert len(result.candidates) < 25
    assert max(result.execution.trace.trips.values()) <= 2


def test_the_inputs_can_be_kept():
    result = reduced(compute(HAYSTACK, BUFFER), FAULT, shrink_inputs=False)
    assert {candidate.inputs for candidate in result.candidates} == {b""}
    assert Op.LoopMerge not in opcodes(result.best.binary)


def test_a_run_too_long_to_follow_is_shortened_first(monkeypatch):
    monkeypatch.setattr(memory, "MOST_ACCESSES", 20)
    assert len(code_of(reduced(compute(HAYSTACK, BUFFER), FAULT))) == 4


def test_drawing_candidates_ahead_changes_nothing():
    start = compute(HAYSTACK, BUFFER)
    assert reduced(start, FAULT, ahead=3).candidates == reduced(start, FAULT).candidates


@pytest.mark.parametrize(
    ("stage", "source", "fault", "inputs"),
    [
        ("frag", FRAGMENT, mistaking(Op.FSub, Op.FAdd), Inputs(size=(16, 16))),
        ("vert", VERTEX, mistaking(Op.FSub, Op.FAdd), Inputs()),
        ("comp", SHARING, FAULT, Inputs(workgroups=(3, 1, 1))),
    ],
    ids=["fragment", "vertex", "shared memory"],
)
def test_other_shaders(stage, source, fault, inputs):
    start = compile_glsl(stage, source)
    result = reduced(start, fault, inputs)
    assert result.best.instructions <= 30
    assert len(result.candidates) <= 30
    assert_fit_to_report(result, start)


@pytest.mark.parametrize("seed", range(4))
def test_every_candidate_of_a_generated_shader_is_valid_and_defined(seed):
    start = stored_shader(seed, 300)
    result = reduced(start, some_fault(start, random.Random(seed)), tells_value=seed % 2)
    assert result.best.instructions <= 60
    assert_fit_to_report(result, start)


def test_the_search_ends_when_a_wrong_output_is_written_twice():
    source = """#version 450
        layout(location = 0) in vec4 place;
        layout(location = 0) out vec3 tint;
        void main() { tint = place.xyz; tint.y += 2.0; gl_Position = place; }"""
    result = reduced(compile_glsl("vert", source), mistaking(Op.FAdd, Op.FSub))
    assert Op.FAdd in opcodes(result.best.binary)
    assert sum(each.gains for each in result.passes.values()) <= len(result.candidates)
