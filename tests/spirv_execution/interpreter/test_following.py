"""A module that cannot be interpreted is still followed, to tell whether it is safe to run."""

import pytest

from spirv_execution.interpreter import Rule, interpret
from tests.support.interpreting import assembly, compute, fragment

pytestmark = pytest.mark.needs("glslangValidator")

DECLARATIONS = """
#extension GL_ARB_shader_clock : require
int unknown() { return int(clock2x32ARB().x); }
int g = 0;
int pick(int a, int b) { if (unknown() > 0) return a; g = 99; return b; }
"""


def followed(body, **inputs):
    source = f"int u = unknown(), a[4] = int[](0, 1, 2, 3), x = 0; {body}"
    return interpret(compute(source, DECLARATIONS, **inputs), budget=50_000)


@pytest.mark.parametrize(
    "body",
    [
        "for (int k = 0; k < 8; k++) i[k] = u;",
        "for (int k = 0; k < 300; k++) { if (u > k) i[k % 8]++; else x--; }",
        "for (int k = 0; k < 300; k++) { if (u > k) break; i[k % 8] = 1; }",
        "for (int k = 0; k < 8; k++) { if (u > k) continue; i[k] = 1; }",
        "for (int k = 0; k < 8 && u > k; k++) i[k] = 1;",
        "if (u > 0) return; for (int k = 0; k < 8; k++) i[k] = 1;",
        "if (u > 0) x = 99; else i[x] = 1;",
        "if (u > 0) x = 3; else x = 3; i[x] = 1;",
        "int y; if (u > 0) y = 1; else y = 2; i[0] = y;",
        "switch (u) { case 1: x = 2; case 2: i[0] = x; break; default: i[x] = 1; }",
        "i[pick(2, 2)] = 1;",
        "i[u & 7] = a[uint(u) % 4u] + a[clamp(u, 0, 3)] + a[u > 0 ? 1 : 2] + a[uint(u) >> 30];",
        "uint n = min(uint(u), 3u); i[0] = a[n];",
        "if (u > 0) x = 1; barrier();",
        "if (u > 0) i[0] = 99; i[i[1]] = 1;",
    ],
)
def test_what_ends_in_bounds_on_every_way_is_safe(body):
    execution = followed(body)
    assert (execution.status, execution.reason) == ("unsupported", "it uses OpReadClockKHR")
    assert (execution.is_safe, execution.rule, execution.outputs) == (True, None, [])


@pytest.mark.parametrize(
    ("body", "hazard"),
    [
        ("while (u > 0) i[0]++;", "may never end"),
        ("for (int k = 0; k < u; k++) x++;", "may never end"),
        ("while (u > 0) u = u * 3 + 1;", "may never end"),
        ("if (u > 0) { while (x == 0) i[0]++; }", "may never end"),
        ("for (int k = 0; k < 9;) { if (u > 0) k++; }", "may never end"),
        ("if (u > 0) i[1] = 1; while (i[1] != 0) x++;", "may never end"),
        ("i[u] = 1;", "is unknown"),
        ("i[0] = a[u & 7];", "is unknown"),
        ("i[0] = a[min(u, 3)];", "is unknown"),
        ("i[0] = a[clamp(u, -1, 3)];", "is unknown"),
        ("if (u > 0) x = 99; i[x] = 1;", "is unknown"),
        ("if (u > 0) {} else x = 99; i[x] = 1;", "is unknown"),
        ("for (; x < 99; x++) { if (u > x) break; } i[x] = 1;", "is unknown"),
        ("i[pick(1, 99)] = 1;", "is unknown"),
        ("pick(1, 1); i[g] = 1;", "is unknown"),
        ("a[u & 3] = 99; i[a[2]] = 1;", "is unknown"),
        ("i[u & 3] = 99; i[i[2]] = 1;", "is unknown"),
        ("i[0] = 99; if (u > 0) atomicAnd(i[0], 0); i[i[0]] = 1;", "is unknown"),
        ("if (u > 0) { x = 99; i[x] = 1; }", "may be undefined"),
        ("if (u > 0) barrier();", "may miss"),
        ("if (u > 0) return; barrier();", "may miss"),
        ("for (int k = 0; k < 99999; k++) x += u;", "takes over 50,000 operations"),
    ],
)
def test_what_may_not_is_neither_safe_nor_undefined(body, hazard):
    execution = followed(body)
    assert (execution.status, execution.is_safe) == ("unsupported", False)
    assert hazard in execution.hazard


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("int y; i[0] = y + u;", Rule.UNINITIALISED),
        ("while (x == 0) i[0] += u;", Rule.ENDLESS_LOOP),
        ("x = 8; i[x] = u;", Rule.OUT_OF_BOUNDS),
        ("i[0] = u / x;", Rule.DIVISION_BY_ZERO),
    ],
)
def test_a_rule_that_is_broken_whatever_the_unknown_values_are(body, rule):
    execution = followed(body)
    assert (execution.status, execution.rule, execution.is_safe) == ("undefined", rule, False)


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("int y; if (u > 0) y = 1; i[0] = y;", Rule.UNINITIALISED),
        ("i[0] = 6 / u;", Rule.DIVISION_BY_ZERO),
    ],
)
def test_a_harmless_rule_that_may_be_broken_is_noted(body, rule):
    execution = followed(body)
    assert (execution.status, execution.rule, execution.is_safe) == ("unsupported", rule, True)


def test_lanes_that_know_their_way_keep_their_values():
    body = "uint n = gl_LocalInvocationIndex; if (n == 0 && u > 0) x = 99; if (n ? 0) a[x] = 1;"
    assert followed(body.replace("?", ">"), local_size=4).is_safe
    assert not followed(body.replace("?", "=="), local_size=4).is_safe


def test_an_undefined_operand_makes_an_unknown_result_undefined():
    body = "%result = OpIAverageINTEL %int %undef %one"
    assert interpret(assembly(body)).rule == Rule.UNDEF


def test_a_value_that_leaves_a_loop_in_an_unknown_trip_is_unknown():
    body = """%clock = OpReadClockKHR %int %one
    OpBranch %loop
    %loop = OpLabel
    %result = OpPhi %int %two %entry %next %loop
    %next = OpISub %int %result %one
    %is_last = OpIEqual %bool %result %zero
    %is_hit = OpIEqual %bool %result %clock
    %is_done = OpLogicalOr %bool %is_last %is_hit
    OpLoopMerge %after %loop None
    OpBranchConditional %is_done %after %loop
    %after = OpLabel
    %element = OpAccessChain %to_int %data %zero %result"""
    assert "is unknown" in interpret(assembly(body)).hazard


def test_an_unknown_built_in_may_discard():
    body = "if (gl_PointCoord.x > 0.5) discard; for (int k = 0; k < 4; k++) colour[k] = uv.x;"
    execution = interpret(fragment(body, size=(64, 2)))
    assert (execution.status, execution.is_safe) == ("unsupported", True)


def test_textures_may_differ_by_invocation():
    textures = "\n#extension GL_EXT_nonuniform_qualifier : enable\n"
    textures += "layout(binding = 0) uniform sampler2D t[2];"
    body = "colour = texture(t[nonuniformEXT(int(gl_FragCoord.x) % ?)], gl_PointCoord);"
    assert interpret(fragment(body.replace("?", "2"), textures)).is_safe
    assert not interpret(fragment(body.replace("?", "3"), textures)).is_safe


@pytest.mark.parametrize("has_loop", [False, True])
def test_what_cannot_even_be_followed_is_safe_only_if_it_plainly_is(has_loop):
    body = "OpBeginInvocationInterlockEXT\n%result = OpCopyObject %int %one\n"
    if has_loop:
        body += "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %after %loop None\n"
        body += "OpBranchConditional %false %loop %after\n%after = OpLabel"
    assert interpret(assembly(body)).is_safe != has_loop
