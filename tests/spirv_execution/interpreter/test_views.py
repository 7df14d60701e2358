"""One buffer under several types, and resources of several kinds at one binding."""

import pytest

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import interpret
from tests.support.glsl import compile_glsl
from tests.support.interpreting import planned, with_replaced
from tests.support.kernels import compared, verdict
from tests.support.memory_kernels import assert_agreement, kernel, source

pytestmark = pytest.mark.needs("glslangValidator")

VIEWS = """
layout(binding = 1) buffer W { uint w[]; };
layout(binding = 1) buffer H { uint16_t h[]; };
layout(binding = 1) buffer B { uint8_t b[]; };
layout(binding = 1) buffer F { float f[]; };
layout(binding = 1) buffer G { float16_t g[]; };
"""
BLOCKS = "shared A { uint w[2]; }; shared B { uint16_t h[4]; };"
CLASH = """
layout(binding = 0) uniform U { uint u; };
layout(binding = 0) uniform utexture2D t;
"""


def aliased(body, size=1, values=(0x11223344, 0x55667788)):
    shader = kernel(body, VIEWS, size, {1: values})
    pattern = r"(OpDecorate (\S+) Binding 1)", r"\1\nOpDecorate \2 Aliased"
    return planned(with_replaced(shader, *pattern).plan.code, buffers=shader.inputs.buffers)


def clashing():
    body = "o[0] = u; o[1] = texelFetch(t, ivec2(1, 0), 0).x;"
    return kernel(body, CLASH, buffers={300: (7,), 500: (0, 0, 0, 0, 9)})


CASES = {
    "narrower reads": (
        lambda: aliased("o[0] = w[0]; o[1] = h[1]; o[2] = b[5]; o[3] = h.length();"),
        [0x11223344, 0x1122, 0x77, 4],
    ),
    "a byte into a word": (
        lambda: aliased("o[0] = w[1]; b[2] = uint8_t(0xab); o[1] = w[0];"),
        [0x55667788, 0x11AB3344, 0, 0],
    ),
    "the bits of an exact float": (
        lambda: aliased("f[0] = 1.5; o[0] = h[1]; o[1] = w[0];", values=(0, 0)),
        [0x3FC0, 0x3FC00000, 0, 0],
    ),
    "the bits of a rounded float": (
        lambda: aliased("f[0] = 1.0 / f[1]; o[0] = h[1]; h[0] = h[3]; o[1] = h[0];", values=(0, 3)),
        [None, 0x4040, 0, 0],
    ),
    "a word of which half is rounded": (
        lambda: aliased("g[1] = g[2] / g[3]; o[0] = w[0]; o[1] = uint(g[2]);", values=(0, 0, 1, 3)),
        [None, 1, 0, 0],
    ),
    "half of a word after an atomic": (
        lambda: aliased("atomicAdd(w[0], 0x10000); o[0] = h[1];"),
        [0x1123, 0, 0, 0],
    ),
    "clashing bindings": (clashing, [7, 9, 0, 0]),
}


@pytest.mark.parametrize(("make", "values"), CASES.values(), ids=list(CASES))
def test_values(make, values):
    assert compared(make())[:4] == values


@pytest.mark.needs("vulkan")
def test_a_driver_agrees(monkeypatch):
    assert_agreement("conda-lavapipe", [make() for make, _ in CASES.values()], monkeypatch)


def test_races_go_by_bytes():
    assert verdict(aliased("if (n == 0) o[0] = w[0]; else b[3] = uint8_t(1);", 2)) == "data-race"
    assert verdict(aliased("if (n == 0) o[0] = w[0]; else b[4] = uint8_t(1);", 2)) == "defined"


def test_an_undefined_byte_spoils_its_word():
    assert verdict(aliased("uint8_t x; o[1] = w[1]; b[3] = x;")) == "uninitialised"


def test_views_of_other_widths_need_aliased_too():
    assert verdict(kernel("b[3] = uint8_t(1); o[0] = w[0];", VIEWS)) == "unsupported"
    assert verdict(kernel("b[4] = uint8_t(1); o[0] = w[0];", VIEWS)) == "defined"


def test_a_rounded_float_is_not_compared_as_an_integer():
    shader = kernel("o[0] = w[1]; f[0] = 1.0 / float(o[0]);", VIEWS, buffers={1: (0, 3)})
    assert compared(shader, output=1) == [None, 3]


def test_a_buffer_is_filled_and_compared_in_the_view_with_floats():
    shader = kernel("o[0] = w[1]; g[0] = g[2] / g[3];", VIEWS, buffers={1: (0, 0, 1, 3)})
    assert compared(shader, output=1) == [pytest.approx(1 / 3, 1e-3), 0, 1, 3]


@pytest.mark.parametrize("first", ["uint a[2];", "uint a[];"])
def test_a_buffer_grows_to_hold_every_view_and_keeps_its_start(first):
    views = f"layout(binding = 1) buffer A {{ {first} }};"
    views += "layout(binding = 1) buffer Z { uint z[300]; };"
    pattern = [(37 * index + 11 + 53) % 101 for index in (1, 299)]
    assert compared(kernel("o[0] = a[1]; o[1] = z[299];", views))[:2] == pattern


def test_workgroup_blocks_overlap():
    assert compared(kernel("w[1] = 0x12345678; o[0] = h[3];", BLOCKS))[0] == 0x1234
    assert verdict(kernel("h[2] = uint16_t(1); o[0] = w[1];", BLOCKS)) == "uninitialised"
    assert (
        verdict(kernel("if (n == 0) w[0] = 1; else h[1] = uint16_t(1);", BLOCKS, 2)) == "data-race"
    )


def test_a_tool_that_drops_a_clashing_use_keeps_the_moved_bindings():
    given = clashing()
    assert [each.binding for each in given.plan.resources] == [0, 300, 500]
    for body in ("o[0] = u;", "uint x = u;", ""):
        code = compile_glsl("comp", source(body, CLASH), "vulkan1.2")
        own = plan_for(code, Feed({}), like=given.plan.resources)
        assert [each.binding for each in own.plan.resources] == [0, 300, 500]
        assert interpret(own).status == "defined"
