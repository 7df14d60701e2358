"""Numbers that do not fit: in the integer that they are converted to, or in 16 relaxed bits."""

import math

import pytest

from spirv_execution.interpreter import interpret
from tests.support.interpreting import assembly, compute, values_of

pytestmark = pytest.mark.needs("glslangValidator")


@pytest.mark.parametrize(
    ("converted", "number"),
    [
        ("int(f[0])", 2.0**31),
        ("int(f[0])", -(2.0**31) - 256),
        ("int(f[0])", math.nan),
        ("int(f[0])", math.inf),
        ("int(f[0] * f[0])", 1e30),
        ("uint(f[0])", -1),
        ("uint(f[0])", 2.0**32),
        ("int16_t(f[0])", 32768),
        ("uint8_t(f[0])", 256),
        ("int64_t(double(f[0]))", 2.0**63),
        ("ivec2(vec2(1, f[0])).x", 1e20),
    ],
)
def test_a_conversion_out_of_range_is_undefined_even_if_its_result_is_dropped(converted, number):
    execution = interpret(compute(f"i[0] = mix(int({converted}), 7, i[1] == 0);", f=[number]))
    assert (execution.status, execution.rule) == ("undefined", "conversion")


@pytest.mark.parametrize(
    ("converted", "number", "value"),
    [
        ("int(f[0])", -(2.0**31), -(2**31)),
        ("uint(f[0])", -0.99, 0),
        ("uint8_t(f[0])", 255.9, 255),
        ("int(float16_t(f[0]))", 65504, 65504),
        ("f[0] < 100.0 ? int(f[0]) : 7", 1e20, 7),
    ],
)
def test_a_conversion_that_fits_or_does_not_run_is_defined(converted, number, value):
    assert values_of(compute(f"i[0] = int({converted});", f=[number]))[0] == value


def test_a_conversion_that_may_be_out_of_range_leaves_nothing_to_compare():
    body = "i[0] = int(uint8_t(f[0] / f[1])); i[1] = 5;"
    assert values_of(compute(body, f=[255.99998, 1]))[:2] == [None, None]


@pytest.mark.parametrize(
    ("expression", "operands", "value"),
    [
        ("a >> b", (1000, 3), 125),
        ("a >> b", (1000, 16), None),
        ("a << b", (0, 20), None),
        ("a << b", (1, 14), 16384),
        ("a << b", (1, 15), None),
        ("a / b", (40000, 2), None),
        ("a + b", (-3, 1), -2),
    ],
)
def test_a_relaxed_integer_may_have_16_bits(expression, operands, value):
    body = f"mediump int a = i[0], b = i[1]; i[2] = {expression};"
    assert values_of(compute(body, i=operands))[2] == value


def test_a_relaxed_parameter_narrows_its_argument():
    def result(qualifier):
        same = f"float same(const in {qualifier} float v) {{ return v; }}"
        return interpret(compute("f[1] = same(f[0]);", same, f=[1.0003])).outputs[0].bounds(9)

    assert result("mediump")[0] <= 1 < result("highp")[0]


@pytest.mark.parametrize("relaxed", ["%parameter", "%callee", "%result"])
@pytest.mark.parametrize(("argument", "value"), [("%two", 2), ("%most", None)])
def test_each_part_of_a_call_may_be_relaxed(relaxed, argument, value):
    callee = """%unary = OpTypeFunction %int %int
        %callee = OpFunction %int None %unary
        %parameter = OpFunctionParameter %int
        %start = OpLabel
        OpReturnValue %parameter
        OpFunctionEnd"""
    body = f"%result = OpFunctionCall %int %callee {argument}"
    shader = assembly(body, callee, f"OpDecorate {relaxed} RelaxedPrecision")
    assert values_of(shader)[0] == value
