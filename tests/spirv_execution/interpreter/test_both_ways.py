import pytest

from spirv_execution.interpreter import interpret
from spirv_execution.interpreter.both_ways import narrowed
from tests.support.interpreting import fragment

pytestmark = pytest.mark.needs("glslangValidator")

CLOSE = "exp2(gl_FragCoord.x + 1.5) > 4.0"  # Nominally it is false in the first pixel.


def red_of(body, declarations="", **options):
    """The bounds of the first pixel's red, where `CLOSE` may or may not hold."""
    shader = fragment(f"colour = vec4(0); {body}", declarations, size=(2, 2))
    once = interpret(shader)
    assert once.outputs[0].bounds(0) is None
    return narrowed(shader, once, **options).outputs[0].bounds(0)


def test_a_pixel_that_is_the_same_either_way_is_known():
    assert red_of(f"if ({CLOSE}) colour.g = 1.0; colour.r = 1.0;") == (255, 255)
    assert red_of(f"if ({CLOSE} || gl_FragCoord.y > 0.0) colour.r = 1.0;") == (255, 255)


@pytest.mark.parametrize(
    "body",
    [
        f"if ({CLOSE}) colour.r = 1.0;",
        f"if (!({CLOSE})) discard;",
        f"int n = 0; if ({CLOSE}) n++; if (!({CLOSE})) n--; if (n == -1) colour.r = 1.0;",
        f"int n = 0; for (int i = 0; i < 5; i++) if ({CLOSE}) n++; colour.r = float(n == 5);",
        f"int n = 1; if ({CLOSE} && gl_FragCoord.x < 1.0) n = 0; colour.g = float(1 / n);",
        # Two pixels may go different ways, which no one run has them do.
        "float x = 0.0; if (exp2(2.0 + 0.0 * gl_FragCoord.x) == 4.0) x = 1.0; colour.r = dFdx(x);",
    ],
)
def test_a_pixel_stays_open_if_any_way_differs_or_cannot_be_tried(body):
    assert red_of(body) is None


def test_the_runs_share_one_budget():
    body = f"if ({CLOSE}) colour.g = 1.0;"
    one_run = interpret(fragment(f"colour = vec4(0); {body}", size=(2, 2))).operations
    assert red_of(body, budget=one_run + 5) is None
    assert red_of(body, budget=3 * one_run) == (0, 0)
