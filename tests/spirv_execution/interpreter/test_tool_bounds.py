"""What is bounded for a tool, though Vulkan leaves it open for a driver."""

import math

import pytest

from spirv_execution.interpreter import interpret
from tests.support.interpreting import compute

pytestmark = pytest.mark.needs("glslangValidator")

LEAST = "uintBitsToFloat(0xFF800000u)"


def bounds(expression, *operands, is_for_tool):
    body = f"""int n = int(gl_LocalInvocationIndex);
    float x = f[n], y = f[2 + n]; f[6 + n] = {expression};"""
    shader = compute(body, f=[each for each in operands for _ in range(2)], local_size=2)
    return interpret(shader, is_for_tool=is_for_tool).outputs[0].bounds(14)


@pytest.mark.parametrize(
    ("expression", "operands", "right", "width"),
    [
        ("sin(x)", (100,), math.sin(100), 2e-3),
        ("cos(x)", (-1000,), math.cos(1000), 4e-3),
        ("tan(x)", (7,), math.tan(7), 4e-3),
        ("exp(2.0 * x + 1.0 - y)", (-math.inf, 3), 0, 1e-30),
        ("exp(float(float16_t(x)))", (-math.inf,), 0, 1e-30),
        (f"float(int(x > {LEAST}))", (-5,), 1, 0),
        ("float(int(x == y))", (-math.inf, -math.inf), 1, 0),
    ],
)
def test_only_a_tool_is_held_to_it(expression, operands, right, width):
    low, high = bounds(expression, *operands, is_for_tool=True)
    assert low <= right <= high <= low + width
    assert bounds(expression, *operands, is_for_tool=False) is None


@pytest.mark.parametrize(
    ("expression", "operands"),
    [
        ("sin(x)", (1e7,)),
        ("x + 1.0", (math.inf,)),
        ("exp(x - y)", (-math.inf, -math.inf)),
        ("exp(x * y)", (-math.inf, 0)),
        ("float(int(isinf(x)))", (math.inf,)),
        (f"float(int(x > {LEAST}))", (-math.inf,)),
        ("float(int(x < y))", (math.nan, 1)),
    ],
)
def test_what_a_tool_may_fold_stays_open(expression, operands):
    assert bounds(expression, *operands, is_for_tool=True) is None


@pytest.mark.parametrize("start", ["-1.7014117e38", "-3.4028235e38"])
def test_a_running_maximum_from_a_large_float_is_bounded_for_a_driver_too(start):
    expression = f"exp({start} - max(x + y + 1.0 + x * y, {start}))"
    low, high = bounds(expression, 2, 3, is_for_tool=False)
    assert low <= 0 <= high < 2e-6
