"""Floats are compared within what Vulkan allows, and not at all where it allows anything."""

import math
import struct

import attrs
import pytest

from spirv_execution.interpreter import first_wrong, interpret, mismatches
from tests.support.interpreting import compute, fragment, values_of

pytestmark = pytest.mark.needs("glslangValidator")

ULP = 2.0**-23


def bounds(expression, *operands, before=""):
    """Of `expression`, whose operands are x, y and z."""
    body = f"float x = f[0], y = f[1], z = f[2]; {before} f[7] = {expression};"
    execution = interpret(compute(body, f=operands))
    assert execution.status == "defined", execution.reason
    return execution.outputs[0].bounds(15)


@pytest.mark.parametrize(
    ("expression", "operands", "value"),
    [
        ("x * y + z", (1.5, 4, 0.25), 6.25),
        ("floor(x * y)", (0.1, 25), 2),
        ("max(x * y, 0.0)", (-0.1, 0.3), 0),
        ("float(x < y)", (0.1, 0.100001), 1),
    ],
)
def test_exact_results_have_no_error(expression, operands, value):
    assert bounds(expression, *operands) == (value, value)


@pytest.mark.parametrize(
    ("expression", "operands", "value", "allowed"),
    [
        ("x / y", (3, 2), 1.5, 2.5 * ULP),
        ("inversesqrt(x)", (0.25,), 2, 4 * ULP),
        ("exp2(x)", (4,), 16, 11 * 16 * ULP),
        ("log(x)", (1.5,), math.log(1.5), 2.0**-21),
        ("sin(x)", (3,), math.sin(3), 2.0**-11),
        ("atan(x)", (2,), math.atan(2), 4096 * ULP),
        ("asin(x)", (0.875,), math.asin(0.875), 4096 * ULP),
        ("acos(x)", (-0.5,), math.acos(-0.5), 8192 * ULP),
        ("float(float16_t(x) / float16_t(y))", (3, 2), 1.5, 2.5 * 2.0**-10),
    ],
)
def test_bounds_cover_the_table_and_little_more(expression, operands, value, allowed):
    low, high = bounds(expression, *operands)
    assert value - 2.5 * allowed < low <= value - allowed
    assert value + allowed <= high < value + 2.5 * allowed


def test_a_sum_may_be_reassociated():
    low, high = bounds("(x + y) + z", 1e10, -1e10, 1)
    assert low <= 0 < 1 <= high


@pytest.mark.parametrize("result", ["s + f[1]", "s * (f[1] + f[2])"])
def test_a_sum_in_one_invocation_widens_no_bound_in_another(result):
    body = f"""uint n = gl_LocalInvocationIndex; float s = f[0];
        if (n == 1) s = s + f[1] + f[2];
        f[6 + n] = {result};"""
    shaders = (compute(body, f=(0.1, 0.7, 0.3), local_size=size) for size in (1, 2))
    alone, together = (interpret(each).outputs[0].bounds(14) for each in shaders)
    assert alone == together


def test_a_product_may_be_fused_into_a_sum():
    x = 1 + 2.0**-12
    low, high = bounds("x * x - y", x, 1 + 2.0**-11)
    assert low <= 0 < 2.0**-24 <= high


def test_a_denormal_may_be_flushed():
    low, high = bounds("x * y", 2.0**-140, 2.0**100)
    assert low <= 0 < 2.0**-40 <= high


@pytest.mark.parametrize(
    ("expression", "operands"),
    [
        ("x * x", (1e30,)),
        ("y / x", (0, 1)),
        ("y / x", (2.0**127, 1)),
        ("min(y / x, 1.0)", (0, 1)),
        ("sin(x)", (4,)),
        ("float(int(x / y))", (6, 2)),
        ("float(floatBitsToInt(x * y))", (0, -1)),
        ("float(floatBitsToInt(float(int(x))))", (-0.5,)),
        ("float(-int(isinf(x * x)))", (1e30,)),
    ],
)
def test_what_may_be_anything_is_not_compared(expression, operands):
    assert bounds(expression, *operands) is None


def test_a_close_comparison_covers_both_outcomes():
    low, high = bounds("mix(5.0, 7.0, x / y < z)", 6, 2, 3)
    assert low <= 5 < 7 <= high


def test_a_half_may_round_either_way():
    low, high = bounds("round(x)", 2.5)
    assert low <= 2 < 3 <= high


def test_a_float_may_count_a_loop():
    assert bounds("z", 0.25, before="for (y = 0.0; y < 2.0; y += x) z += y;") == (7, 7)


def test_nothing_that_a_close_branch_could_write_is_compared():
    body = "if (f[0] / f[1] < f[2]) i[0] = 1; else i[1] = 1;"
    assert values_of(compute(body, f=(6, 2, 3)))[:2] == [None, None]
    assert values_of(compute(body, f=(6, 2, 3.01)))[:2] == [1, 0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (close) i[0] = 1; else i[1] = 1; i[2] = 5;", [None, None, 5, 0]),
        ("int x = 1, y = 2; if (close) x = 3; i[0] = x; i[1] = y;", [None, 2, 0, 0]),
        ("bool b = close && i[3] == 0; if (b) i[0] = 1; i[1] = 7;", [None, 7, 0, 0]),
        ("if (close) { i[0] = 1; } i[0] = 4;", [4, 0, 0, 0]),
        ("int k = 1; if (close) i[k] = 1; else k = 2;", [None] * 4),
        ("if (close) for (int k = 0; k < 2; k++) i[k] = 1;", [None] * 4),
        ("if (close) return; i[0] = 1;", [None] * 4),
        ("if (close) i[i[3] + 9] = 1;", [None] * 4),
    ],
)
def test_a_close_branch_spoils_no_more_than_it_must(body, expected):
    shader = compute(f"bool close = f[0] / f[1] < f[2]; {body}", f=(6, 2, 3))
    assert values_of(shader)[:4] == expected


def test_a_close_branch_spares_other_invocations():
    body = "uint n = gl_LocalInvocationIndex; if (f[n] / 2.0 < 3.0) i[n] = 1; else i[n] = 2;"
    assert values_of(compute(body, f=(5, 6, 7), local_size=3))[:3] == [1, None, 2]


def test_a_relaxed_formula_may_overflow_on_the_way():
    assert bounds("length(v)", 300.5, before="mediump vec2 v = vec2(x);") is None


def test_a_close_branch_costs_only_its_own_pixel():
    body = "colour = vec4(0); if (gl_FragCoord.x / 3.0 < 0.5) colour.r = 1.0;"
    assert values_of(fragment(body, size=(3, 1)))[::4] == [255, None, 0]


def test_relaxed_floats_have_the_error_of_halves():
    low, high = bounds("m * m", 1.1, before="mediump float m = x;")
    assert 1.21 - 0.02 < low < 1.21 - 0.001
    assert 1.21 + 0.001 < high < 1.21 + 0.02


def test_relaxed_integers_are_compared_only_within_16_bits():
    body = "mediump int m = i[0]; i[1] = m * m; i[2] = m + m;"
    assert values_of(compute(body, i=[200]))[1:3] == [None, 400]


def with_scalar(execution, number, code, value):
    output = execution.outputs[0].output
    data = bytearray(output.data)
    struct.pack_into(code, data, 4 * number, value)
    return [attrs.evolve(output, data=bytes(data))]


def test_a_driver_is_wrong_only_outside_the_bounds():
    execution = interpret(compute("i[1] = -4; f[2] = f[0] / f[1];", f=(3, 2)))
    assert first_wrong(execution, with_scalar(execution, 10, "f", 1.5 + 2 * ULP)) is None
    assert first_wrong(execution, with_scalar(execution, 11, "f", -0.0)) is None
    assert first_wrong(execution, with_scalar(execution, 10, "f", 1.5 + 9 * ULP)).number == 10
    assert first_wrong(execution, with_scalar(execution, 10, "f", math.nan)).number == 10
    wrong = first_wrong(execution, with_scalar(execution, 1, "i", -5))
    assert str(wrong) == "set 0 binding 0: value 1 is -5, not -4"


def test_wide_integers_are_compared_exactly():
    declarations = "layout(binding = 1) buffer Wide { uint64_t wide; };"
    a, b = (compute("wide = (1ul << 62) + i[0];", declarations, i=[n]) for n in (0, 1))
    assert [each.name for each in mismatches(interpret(a), interpret(b))][1:] == ["set 0 binding 1"]


def test_another_execution_is_wrong_only_if_the_bounds_cannot_meet():
    def run(expression):
        return interpret(compute(f"f[1] = {expression};", f=[1]))

    reference = run("0.8417")
    assert first_wrong(reference, run("sin(f[0])")) is None
    assert first_wrong(reference, run("sin(f[0] + 7.0)")) is None
    assert first_wrong(reference, run("sin(f[0]) - 0.001")).number == 9


def test_a_power_of_zero_may_be_that_of_the_least_number():
    """SwiftShader takes the logarithm of 0 for -127, where Vulkan gives the formula no bound."""
    expected = interpret(compute("f[2] = pow(f[0], f[1]);", f=[0.0, 0.5])).outputs[0]
    low, high = expected.bounds(10)
    assert low <= 0 < 2.0 ** (-127 / 2) <= high < 1e-18
