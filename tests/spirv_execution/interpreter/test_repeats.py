"""A driver may shade a fragment or a vertex more than once, and adds helpers that store nothing."""

import pytest

from spirv_execution.interpreter import interpret
from tests.support.interpreting import compute, fragment, values_of, vertex, with_replaced

pytestmark = pytest.mark.needs("glslangValidator")

DATA = "layout(binding = 0) buffer Data { uint d[4]; };"
IMAGE = "layout(binding = 0, r32ui) uniform uimage2D image;"
INITIAL = [11, 48, 85, 21]


def compared(shader, **options):
    """The values of each output by its name, with None for those that are not compared."""
    execution = interpret(shader, **options)
    assert execution.status == "defined", execution.reason
    return {
        each.name: [v if c else None for v, c in zip(each.values(), each.compared, strict=True)]
        for each in execution.outputs
    }


def stored(body, declarations=DATA, size=(1, 1), **options):
    shader = fragment(f"colour = vec4(0); {body}", declarations, size)
    return compared(shader, **options)["set 0 binding 0"][:4]


@pytest.mark.parametrize("trace", [False, True])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("d[0] = 5;", [5, 48, 85, 21]),
        ("d[0] = d[1] + 1;", [49, 48, 85, 21]),
        ("d[0]++;", [None, 48, 85, 21]),
        ("d[1] = d[0]; d[0] = 5; d[2] = d[0];", [5, None, 5, 21]),
        ("d[0] = 5; d[0]++;", [6, 48, 85, 21]),
        ("if (d[0] == 11) d[1] = 1; d[0] = 0;", [None] * 4),
        ("atomicAdd(d[0], 1);", [None, 48, 85, 21]),
        ("atomicXor(d[0], 1);", [None, 48, 85, 21]),
        ("atomicMax(d[0], 20); atomicMax(d[0], 30);", [30, 48, 85, 21]),
        ("atomicMax(d[0], 12); atomicAnd(d[0], 7);", [None, 48, 85, 21]),
        ("d[1] = atomicOr(d[0], 4);", [15, None, 85, 21]),
        ("d[1] = atomicExchange(d[0], 4);", [4, None, 85, 21]),
        ("atomicCompSwap(d[0], 1, 2); atomicCompSwap(d[0], 11, 1);", [None, 48, 85, 21]),
    ],
)
def test_only_what_a_second_run_leaves_alike_is_compared(body, expected, trace):
    assert stored(body, trace=trace) == expected


def test_a_compute_shader_runs_once():
    assert values_of(compute("i[0]++; atomicAdd(i[1], 2);"))[:2] == [1, 2]


def test_many_fragments_have_a_maximum_but_no_count():
    body = "atomicAdd(d[0], 1); atomicMax(d[1], uint(gl_FragCoord.x));"
    assert stored(body, size=(128, 128)) == [None, 127, 85, 21]


def test_texels_are_like_words():
    body = """imageStore(image, ivec2(0, 0), imageLoad(image, ivec2(0, 0)) + 1);
        imageStore(image, ivec2(1, 0), imageLoad(image, ivec2(3, 0)));
        imageAtomicAdd(image, ivec2(2, 0), 1);"""
    assert stored(body, IMAGE) == [None, 21, None, 21]


def test_only_the_changing_part_of_a_composite_is_unknown():
    block = "layout(binding = 0) buffer Data { uvec2 a, b; };"
    assert stored("b = a; a.y = 0;", block) == [11, 0, 11, None]


def test_a_colour_that_shows_a_changing_word_is_not_compared():
    shader = fragment("colour = vec4(d[0], d[1], 0, 1); d[0] = 0;", DATA, (1, 1))
    assert compared(shader)["location 0"] == [None, 255, 0, 255]


def test_a_vertex_is_like_a_fragment():
    counted = compared(vertex("gl_Position = vec4(d[gl_VertexIndex]++, 1, 2, 3);", DATA))
    assert counted == {"position": [None, 1, 2, 3] * 4}
    plain = compared(vertex("gl_Position = vec4(1); d[gl_VertexIndex] = 7;", DATA))
    assert plain == {"position": [1] * 16}


@pytest.mark.parametrize("access", ["d[n] = 7", "atomicMax(d[n], 99)"])
def test_a_helper_stores_nothing(access):
    body = f"uint n = uint(gl_FragCoord.x); if (n == 1) demote; {access};"
    assert stored(body, size=(3, 1))[1::2] == INITIAL[1::2]


@pytest.mark.parametrize(
    ("stores", "index", "red"),
    [("", "n", 255), ("d[n] = 99;", "n", None), ("if (n == 0) d[0] = 99;", "0", None)],
)
def test_a_helper_does_not_know_a_word_that_anyone_stores(stores, index, red):
    body = f"""uint n = uint(gl_FragCoord.x); if (n == 1) demote; {stores}
        colour = vec4(2.0 + dFdxFine(float(d[{index}])));"""
    assert compared(fragment(body, DATA, (2, 1)))["location 0"][0] == red


def test_a_helper_gets_no_result_from_an_atomic():
    body = """uint n = uint(gl_FragCoord.x); if (n == 1) demote;
        colour = vec4(dFdxFine(float(atomicOr(d[n], 0))));"""
    execution = interpret(fragment(body, DATA, (2, 1)))
    (colour,) = (each for each in execution.outputs if each.name == "location 0")
    assert not colour.compared[0]


def test_a_copy_of_a_changing_word_is_not_compared():
    shader = fragment("colour = vec4(0); d[1] = d[0]; d[0] = 5;", DATA, (1, 1))
    pattern = r"(\S+) = OpLoad \S+ (\S+)\n(.*OpAccessChain.*\n)\s*OpStore (\S+) \1\n"
    copying = with_replaced(shader, pattern, r"\3OpCopyMemory \4 \2\n")
    assert compared(copying)["set 0 binding 0"][1] is None
