"""The search is judged by what its inputs make a shader compute."""

import pytest

from spirv_execution.input_search.constants import is_sound
from spirv_execution.input_search.finding import find_inputs
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.fitting import fitted
from spirv_execution.interface.inputs import PUSHED, Inputs, Source
from spirv_execution.interface.planning import plan_for
from spirv_execution.interface.specialisation import settings_for, specialised
from spirv_execution.interpreter import Conditions, first_wrong, interpret
from spirv_ir import from_binary
from tests.support.glsl import compile_glsl, compute, fragment

pytestmark = pytest.mark.needs("glslangValidator")

OUT = "layout(binding = 0) buffer Out { uint result[]; };"
PUSH = "layout(push_constant) uniform Push { uint count, stride, flags; float scale; };"
DATA = "layout(binding = 1) readonly buffer Data { uint data[]; };"
REALS = "layout(binding = 2) readonly buffer Reals { float reals[]; };"
GROUP = "layout(local_size_x = 16) in;\n#define I gl_GlobalInvocationID.x"
SUBGROUPS = "#extension GL_KHR_shader_subgroup_basic : require"
ALL = "\n".join([GROUP, OUT, PUSH, DATA, REALS])
ONE = "\n".join([OUT, PUSH, DATA, REALS])
COLOUR = "layout(location = 0) out vec4 colour; layout(location = 0) in vec3 normal;"


def kernel(body, declarations=ONE):
    return lambda choice: compute(body.replace("@", choice), declarations)


def pixel(body, declarations=COLOUR):
    return lambda choice: fragment(body.replace("@", choice), declarations)


def vertex(body):
    source = "#version 450\nlayout(location = 0) in ivec2 at;\nvoid main() { %s }"
    return lambda choice: compile_glsl("vert", source % body.replace("@", choice))


# A shader, and two texts for its @ that the default inputs do not tell apart.
HIDDEN = {
    "a count of whole blocks": (
        kernel("for (uint i = 0; i < count / 256; i++) result[i] = @;"),
        "1",
        "2",
    ),
    "one exact value": (kernel("if (count == 7919) result[0] = @;"), "1", "2"),
    "a flag": (kernel("if ((flags & 1024) != 0) result[0] = @;"), "1", "2"),
    "a case": (kernel("switch (count) { case 300: result[0] = @; }"), "1", "2"),
    "two guards": (kernel("if (count > 500) if (stride == 0) result[0] = @;"), "1", "2"),
    "the edge of a bound": (kernel("result[I] = I @ count + 5 ? 1 : 2;", ALL), "<", "<="),
    "a sign bit": (kernel("result[0] = uint(@(data[3]) >> 4);"), "uint", "int"),
    "a negative float": (kernel("result[0] = uint(8 * @(reals[1]) + 900);"), "abs", ""),
    "a large float": (kernel("if (scale > 20) result[0] = @;"), "1", "2"),
    "a second workgroup": (kernel("result[I] = @ * gl_WorkGroupID.x;", ALL), "1", "2"),
    "a long array": (kernel("result[0] = data[5000 + count] + @;"), "1", "2"),
    "a zero divisor": (kernel("result[0] = 50 / (count / 128) + @;"), "1", "2"),
    "indices that race": (kernel("result[data[I] % 16] = I + @;", ALL), "1", "2"),
    "a constant": (
        kernel(
            "if (N > 2 && B) result[0] = @;",
            "layout(constant_id = 0) const int N = 1;"
            f"layout(constant_id = 7) const bool B = false; {OUT}",
        ),
        "1",
        "2",
    ),
    "a workgroup's size": (
        kernel(
            "if (gl_LocalInvocationID.x == 20) result[0] = @;",
            f"layout(local_size_x_id = 0) in; {OUT}",
        ),
        "1",
        "2",
    ),
    "a subgroup's size": (
        kernel(
            "if (gl_SubgroupSize == 32 && gl_LocalInvocationID.x == 0) result[0] = @;",
            f"{SUBGROUPS}\nlayout(local_size_x = 64) in; {OUT}",
        ),
        "1",
        "2",
    ),
    "a negative attribute": (vertex("gl_Position = vec4(@(at.x));"), "abs", ""),
    "a colour above 1": (pixel("colour = vec4(normal + @, 1);"), "2", "3"),
    "a negative varying": (pixel("colour = vec4(@(normal), 1);"), "abs", ""),
    "a front face": (pixel("colour = vec4(gl_FrontFacing ? @ : 0);"), "0.25", "0.5"),
    "a texel's edge": (
        pixel(
            "colour = @ * texture(picture, vec2(0.5001));",
            f"{COLOUR} layout(binding = 0) uniform sampler2D picture;",
        ),
        "0.25",
        "0.5",
    ),
    "a read past an edge": (
        kernel(
            "result[I] = @ + imageLoad(picture, ivec2(I - 1, 0)).x;",
            f"{GROUP}\n{OUT} layout(binding = 1, r32ui) uniform uimage2D picture;",
        ),
        "1",
        "2",
    ),
}


def found_for(module, inputs=None, facts=None):
    feed = fitted(Feed(facts or {}, inputs), module)
    return find_inputs(module, feed, Conditions())


def differ(first, second, inputs):
    right, wrong = (interpret(plan_for(each, Feed({}, inputs))) for each in (first, second))
    return right.status == "defined" and first_wrong(right, wrong) is not None


@pytest.mark.parametrize("name", HIDDEN)
def test_some_set_shows_a_fault_that_the_default_inputs_hide(name):
    shader, *choices = HIDDEN[name]
    right, wrong = map(shader, choices)
    assert not differ(right, wrong, Inputs(size=(16, 16)))
    sets = found_for(right).sets
    assert all(interpret(plan_for(right, Feed({}, each))).status == "defined" for each in sets)
    assert any(differ(right, wrong, each) for each in sets)


def test_it_is_a_function_of_the_module():
    module = HIDDEN["two guards"][0]("1")
    assert found_for(module) == found_for(module)


@pytest.mark.parametrize(
    "given",
    [
        Inputs(push_constants=(3,)),
        Inputs(sources={PUSHED: Source(members={"count": (3,)})}),
        Inputs(fill=3),
    ],
)
def test_what_the_user_gave_never_changes(given):
    module = kernel("result[0] = count; if (count > 500) result[1] = 1;")("")
    found = found_for(module, given)
    counts = {plan_for(module, Feed({}, each)).plan.push_constants[:4] for each in found.sets}
    assert counts == {bytes([3, 0, 0, 0])}
    assert found.ran < found.code


def test_a_key_that_is_given_its_default_stays_too():
    module = HIDDEN["a second workgroup"][0]("1")
    sets = found_for(module, Inputs(stated=frozenset({"workgroups"}))).sets
    assert {each.workgroups for each in sets} == {(1, 1, 1)}


def test_the_rest_is_searched_around_what_is_given():
    shader, *choices = HIDDEN["two guards"]
    right, wrong = map(shader, choices)
    assert any(
        differ(right, wrong, each) for each in found_for(right, Inputs(push_constants=(501,))).sets
    )


def test_facts_hold():
    module = compute(
        "if (mode == 9) result[0] = 1;", f"{OUT} layout(binding = 1) uniform U {{ int mode; }};"
    )
    assert found_for(module).exercised
    assert not found_for(module, facts={(0, 1, 0): (2,)}).exercised


def test_it_names_the_guard_of_code_that_never_ran():
    found = found_for(kernel("result[0] = 1; if (count * count == 2) result[1] = count * 3;")(""))
    assert 0 < found.exercised < found.computing
    assert "OpBranchConditional" in str(found)
    assert "which depends on member count of push constants" in str(found)


def test_progress_is_told_and_may_stop_the_search():
    told = []
    find_inputs(HIDDEN["a flag"][0]("1"), Feed({}), Conditions(), told.append)
    assert told == sorted(told)
    assert told[0] < told[-1] == 1


CONSTANT = "layout(constant_id = 0) const int N = 4;"


@pytest.mark.parametrize(
    ("declarations", "body", "value", "is_valid"),
    [
        ("shared uint tile[N];", "tile[0] = 1;", 8, True),
        ("shared uint tile[N / 4];", "tile[0] = 1;", 2, False),
        ("shared uint tile[N - 3];", "tile[0] = 1;", 2, False),
        ("const int M = 8 / N;", "result[0] = M;", 0, False),
        ("layout(binding = 1) buffer B { uint a[N]; uint b; };", "b = 1;", 8, False),
        ("layout(binding = 1) buffer B { uint b; uint a[N]; };", "b = 1;", 8, True),
        ("layout(local_size_x_id = 0) in;", "result[0] = N;", 0, False),
        ("layout(local_size_x_id = 0) in;", "result[0] = N;", 4096, False),
    ],
)
def test_values_that_would_make_the_module_invalid_are_not_used(
    declarations, body, value, is_valid
):
    data = compute(body, f"{CONSTANT} {OUT} {declarations}")
    module = from_binary(data)
    assert is_sound(specialised(data, settings_for(module, {0: value})), module) == is_valid
