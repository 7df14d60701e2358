"""The bounds of a float cover what a compiler may rearrange its formula into."""

import attrs
import pytest

from spirv_execution.interface.contraction import without_contraction
from spirv_execution.interpreter import interpret
from tests.support.interpreting import compute, planned

pytestmark = pytest.mark.needs("glslangValidator")

OPERANDS = "float x = f[0], y = f[1], z = f[2];"
IDENTITY = "float same(float v) { return v; }"


def shader_of(expression, operands, before=""):
    return compute(f"{OPERANDS} {before} f[7] = {expression};", IDENTITY, f=operands)


def expected_of(shader, **options):
    execution = interpret(shader, **options)
    assert execution.status == "defined", execution.reason
    return execution.outputs[0]


def strict(shader):
    changed = planned(without_contraction(shader.plan.code))
    return attrs.evolve(changed, plan=changed.plan._replace(resources=shader.plan.resources))


def allows(expected, value):
    bounds = expected.bounds(15)
    return bounds is None or bounds[0] <= value <= bounds[1]


USUAL = [
    ("(x + 1e8) - 1e8", "x", (1,)),
    ("(x + y) + z", "x + (y + z)", (2.0**24, -(2.0**24), 0.5)),
    ("(x - y) * z", "x * z - y * z", (1 + 2.0**-23, 1, 0.1)),
    ("(x * 1e-30) * 1e-30", "x * 0.0", (1e30,)),
    ("(x * 1e30) * 1e30", "x * (z * z)", (1e-30, 0, 1e30)),
    ("(x / y) / z", "x / (y * z)", (1e30, 1e25, 1e25)),
    ("x * y - x * z", "x * (y - z)", (1e-10, 3e38, -3e38)),
    ("float(x - 1.0 < 1e-8)", "float(x < 1.0)", (1,)),
    ("float(x - y == 1e-8)", "float(x == y + 1e-8)", (1, 1)),
    ("step(1e-8, x - 1.0)", "step(1.0, x)", (1,)),
    ("step(y, x) + 1e-8", "(1.0 + z) - float(x < y)", (0, 1, 1e-8)),
    ("max(x - 1.0, 1e-8)", "max(x, 1.0) - 1.0", (1,)),
    ("same(x - 1.0) + 1e-8", "x - 1.0", (1,)),
    ("float(double(x - 1.0)) + 1e-8", "x - 1.0", (1,)),
    ("(f[3] = x - 1.0, f[3] + 1e-8)", "x - 1.0", (1,)),
    ("float(float16_t(x) * 256.0hf * 256.0hf)", "x / 0.0", (2.0**-10,)),
]
UNUSUAL = [
    ("(x - y) * (z - y)", "(x * z - x * y) + (y * y - y * z)", (1000.1, 1000.3, 1000.7)),
    ("sqrt(x) * sqrt(y)", "sqrt(x * y)", (1e-30, 1e-30)),
    ("x / y + x / z", "(x * z + x * y) / (y * z)", (1, 1e25, 1e25)),
    ("exp(x - y)", "exp(x) / exp(y)", (100, 100)),
    ("float(sqrt(x) < y)", "float(x < y * y)", (0, 1e-30)),
    ("float(x < y) + z", "(1.0 + z) - float(x >= y)", (2, 1, 1e-8)),
]


@pytest.mark.parametrize(("written", "rearranged", "operands"), USUAL)
def test_bounds_cover_the_usual_rearrangements(written, rearranged, operands):
    shader = shader_of(written, operands)
    other = expected_of(shader_of(rearranged, operands)).values()[15]
    assert other != expected_of(shader).values()[15]
    assert allows(expected_of(shader), other)


@pytest.mark.parametrize(("written", "rearranged", "operands"), UNUSUAL)
def test_only_a_lenient_run_covers_unusual_ones(written, rearranged, operands):
    shader = shader_of(written, operands)
    other = expected_of(shader_of(rearranged, operands)).values()[15]
    assert not allows(expected_of(shader), other)
    assert allows(expected_of(shader, is_lenient=True), other)
    assert not allows(expected_of(strict(shader)), other)


@pytest.mark.parametrize(
    ("expression", "operands", "value"),
    [
        ("float(x - 1.0 < 1e-8)", (1,), 1),
        ("(x * 7.888609e-31) * 7.888609e-31", (2.0**100,), 2.0**-100),
        ("(x + y) + z", (2.0**24, -(2.0**24), 0.5), 0.5),
        ("float(float16_t(x) * 256.0hf * 256.0hf)", (2.0**-10,), 64),
    ],
)
def test_no_contraction_keeps_a_formula_as_it_is_written(expression, operands, value):
    shader = shader_of(expression, operands)
    assert expected_of(shader).bounds(15) != (value, value)
    assert expected_of(strict(shader)).bounds(15) == (value, value)


@pytest.mark.parametrize("is_lenient", [False, True])
@pytest.mark.parametrize(
    ("expression", "operands", "before", "value"),
    [
        ("float(x * 2.0 + 1.0 == y)", (3, 7), "", 1),
        ("float(x - y < 0.0)", (0.5, 0.5), "", 0),
        ("step(y, x) * z", (2, 1, 0.1), "", pytest.approx(0.1)),
        ("z", (0.5,), "for (y = 0.0; y < 100.0; y += x) z += 2.0;", 400),
        ("z", (1,), "for (y = 1.0; y != 1024.0; y *= 2.0) z += x;", 10),
    ],
)
def test_what_no_grouping_rounds_stays_exact(expression, operands, before, value, is_lenient):
    shader = shader_of(expression, operands, before)
    low, high = expected_of(shader, is_lenient=is_lenient).bounds(15)
    assert low == high == value


def test_the_error_of_a_small_value_is_small():
    low, high = expected_of(shader_of("(x - y) * z", (0.3, 0.1, 1e-20))).bounds(15)
    assert 1.9999e-21 < low < high < 2.0001e-21
