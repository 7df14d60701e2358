"""Buffer addresses, and the regions behind them."""

import re

import pytest

from spirv_execution.interpreter import interpret
from spirv_ir import to_text
from tests.support.interpreting import planned, with_replaced
from tests.support.kernels import compared, verdict
from tests.support.memory_kernels import assert_agreement, kernel

pytestmark = pytest.mark.needs("glslangValidator")

TYPES = """
layout(buffer_reference, buffer_reference_align = 4) buffer Cell { uint v; };
layout(buffer_reference, buffer_reference_align = 4) buffer Row { uint r[]; };
layout(buffer_reference, buffer_reference_align = 16) buffer Wide { uint w; };
layout(buffer_reference, row_major) buffer Matrix { mat2 m; };
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; uint one; };
shared Row passed;
Cell step(Cell c) { return c + 1; }
"""
REGIONS = {(-1, 0, 0): (10, 11, 12, 13), (-1, 8, 0): (20, 21, 22, 23)}


def pushing(members, body, size=1, more="", buffers=REGIONS, **inputs):
    declarations = f"{TYPES} layout(push_constant) uniform P {{ {members} }}; {more}"
    return kernel(body, declarations, size, buffers, **inputs)


CASES = {
    "load and store": (("Row a, b;", "a.r[1] = b.r[2]; o[0] = a.r[1]; o[1] = a.r[0];"), [22, 10]),
    "by invocation": (
        ("Row a, b;", "Row p = n % 2 == 0 ? a : b; o[n] = p.r[n]++;", 4),
        [10, 21, 12, 23],
    ),
    "stepping": (("Cell a;", "o[0] = step(a).v; o[1] = (a + 7 - 4).v;"), [11, 13]),
    "an integer": (("uint64_t a;", "o[n] = Cell(a + 12 - 4 * n).v;", 4), [13, 12, 11, 10]),
    "two halves": (
        (
            "uvec2 a;",
            "uint c; uvec2 p = a; p.x = uaddCarry(p.x, 8, c); p.y += c; o[0] = Cell(p).v;",
        ),
        [12],
    ),
    "a loop to an end": (
        ("uint64_t a;", "for (uint64_t p = a; p < a + 16; p += 4) o[0] += Cell(p).v;"),
        [46],
    ),
    "what no address decides": (
        (
            "Cell a, b;",
            "uint64_t x = uint64_t(a), y = uint64_t(a + 3); o[0] = uint(y - x); "
            "o[1] = uint(x == uint64_t(b)); o[2] = uint(x != 0); o[3] = uint(y & 15ul);",
        ),
        [12, 0, 1, 12],
    ),
    "what an address decides": (
        (
            "Cell a, b;",
            "uint64_t x = uint64_t(a), y = uint64_t(b); o[0] = uvec2(a).x; "
            "o[1] = uint(x < y); o[2] = uint(y - x); o[3] = uint(x >> 8);",
        ),
        [None] * 4,
    ),
    "a list": (
        ("Node a;", "for (Node p = a; uint64_t(p) != 0; p = p.next) { p.one = 1; o[0] += p.one; }"),
        [4],
    ),
    "through workgroup memory": (
        ("Row a, b;", "if (n == 0) passed = b; barrier(); o[n] = passed.r[n];", 4),
        [20, 21, 22, 23],
    ),
    "through a buffer": (
        (
            "Row a, b;",
            "o[n] = 5; rows[n].r[0] = n; if (n == 1) { rows[1] = b; o[1] = rows[o[1] - 4].r[1]; }",
            2,
            "layout(binding = 1) buffer Table { Row rows[2]; };",
        ),
        [5, 21],
    ),
    "an atomic": (("Row a, b;", "o[n] = atomicAdd((n == 0 ? a : b).r[1], 1);", 2), [11, 21]),
    "a row of a matrix": (
        ("Matrix a;", "o[0] = uint(a.m[0][1]); o[1] = uint(a.m[1].x);"),
        [11, 12],
    ),
}


@pytest.mark.parametrize(("parts", "values"), CASES.values(), ids=list(CASES))
def test_what_is_read_through_an_address(parts, values):
    assert compared(pushing(*parts))[: len(values)] == values


@pytest.mark.needs("vulkan")
def test_a_driver_agrees(monkeypatch):
    """Newer lavapipe crashes on the list, and SwiftShader on a choice of pointers."""
    assert_agreement(
        "debian-lavapipe", [pushing(*parts) for parts, _ in CASES.values()], monkeypatch
    )


def test_a_region_is_an_output():
    assert compared(pushing("Row a, b;", "b.r[2] = 7;"), output=2) == [20, 21, 7, 23]


@pytest.mark.parametrize(
    ("members", "body", "expected"),
    [
        ("Row a, b;", "o[0] = a.r[3];", "defined"),
        ("Row a, b;", "o[0] = a.r[4];", "out-of-bounds"),
        ("Cell a;", "o[0] = (a - 1).v;", "out-of-bounds"),
        ("Node a;", "o[0] = a.next.next.next.one;", "defined"),
        ("Node a;", "o[0] = a.next.next.next.next.one;", "out-of-bounds"),
        ("uint64_t a;", "o[0] = Wide(a + 4).w;", "misaligned"),
        ("uint64_t a;", "o[0] = Cell(a + 2).v;", "misaligned"),
        ("Row a, b;", "a.r[0] = n;", "data-race"),
    ],
)
def test_an_address_must_keep_the_rules(members, body, expected):
    assert verdict(pushing(members, body, 1 + (expected == "data-race"))) == expected


@pytest.mark.parametrize("address", ["a + (a >> 8 & 4ul)", "a + (a * 3 - a - a - a)"])
def test_a_device_gets_no_address_that_may_be_stray(address):
    execution = interpret(pushing("uint64_t a;", f"o[0] = Cell({address}).v;"))
    assert (execution.status, execution.is_safe) == ("unsupported", False)


@pytest.mark.parametrize(("index", "is_safe"), [(3, True), (4, False)])
def test_an_address_must_be_good_on_a_way_that_only_a_driver_may_go(index, is_safe):
    body = f"if (uvec2(a).x > 5) {{ atomicAdd(a.r[{index}], 1); }}"
    assert interpret(pushing("Row a, b;", body)).is_safe == is_safe


def test_restricted_pointers_may_not_overlap():
    body = "restrict Row p = a; restrict Row q = {}; p.r[0] = 1; o[0] = q.r[0];"
    assert verdict(pushing("Row a, b;", body.format("b"))) == "defined"
    assert verdict(pushing("Row a, b;", body.format("a"))) == "unsupported"


def test_a_region_keeps_its_number_when_other_addresses_go():
    table = "layout(binding = 1) buffer Table { Row first, second; };"
    shader = pushing("Row a, b;", "o[0] = a.r[0] + second.r[0];", more=table)
    fewer = pushing("Row a, b;", "o[0] = second.r[0];", more=table)
    assert set(fewer.plan.addresses) < set(shader.plan.addresses)
    assert ("push constants", 8, 8) in shader.plan.addresses


def test_an_access_chain_steps_by_the_stride_of_its_pointer():
    shader = pushing("Cell a;", "o[1] = a.v;")
    text = to_text(shader.module)
    one = re.search(r"(\S+) = OpConstant \S+ 1$", text, re.MULTILINE)[1]
    address, cell = re.search(r"(\S+) = OpLoad (\S+) ", text).groups()
    stepping = with_replaced(
        shader, rf"OpAccessChain (\S+ {address}) ", rf"OpPtrAccessChain \1 {one} "
    )
    strided = with_replaced(
        stepping, "OpDecorate", f"OpDecorate {cell} ArrayStride 8\nOpDecorate", 1
    )
    assert compared(planned(strided.plan.code, buffers=REGIONS))[1] == 11
    assert strided.shapes["region 0"].members[0].shape.stride == 8
