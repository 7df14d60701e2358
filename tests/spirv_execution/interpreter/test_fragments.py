"""Helper invocations, and the control flow that derivatives need."""

import pytest

from spirv_execution.interpreter import Rule, interpret, mismatches
from tests.support.interpreting import fragment, on_driver, values_of, with_replaced
from tests.support.tools import DRIVERS

pytestmark = pytest.mark.needs("glslangValidator")

TEXTURE = "layout(binding = 0) uniform sampler2D image;"
AROUND_A_DEMOTE = """float before = float(gl_HelperInvocation);
    if (int(gl_FragCoord.x) % 2 == 1) demote;
    colour = vec4(dFdxFine(float(gl_HelperInvocation)), dFdxFine(before), 0, 1);"""
HELPER = r"OpDecorate (\S+) BuiltIn HelperInvocation"
LOAD = r"(\S+) = OpLoad (\S+) (\S+)\n(?=.*OpSelect)"


def reds(shader):
    return values_of(shader)[::4]


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (HELPER, r"\g<0>\nOpDecorate \1 Volatile"),
        (LOAD, r"\1 = OpLoad \2 \3 Volatile\n"),
        (LOAD, r"\1 = OpLoad \2 \3 Volatile|Aligned 4\n"),
    ],
)
def test_a_volatile_load_sees_a_demote(pattern, replacement):
    shader = fragment(AROUND_A_DEMOTE, size=(2, 2))
    assert interpret(shader).rule == Rule.HELPER
    volatile = with_replaced(shader, pattern, replacement)
    assert values_of(volatile)[:8] == [255, 0, 0, 255, 0, 0, 0, 255]
    assert interpret(volatile, trace=True).status == "defined"


def test_an_invocation_that_is_not_demoted_may_load_plainly():
    body = "if (gl_FragCoord.x > 1.0) demote; colour = vec4(!gl_HelperInvocation);"
    assert reds(fragment(body, size=(2, 1))) == [255, 0]


def test_the_only_helpers_are_beyond_the_image():
    body = "colour = vec4(dFdxFine(float(helperInvocationEXT())));"
    assert reds(fragment(body, size=(3, 1))) == [0, 0, 255]


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_driver_has_no_helpers_within_the_image(driver):
    body = "colour = vec4(fwidthFine(float(gl_HelperInvocation)), 0, 0, 1);"
    shaders = [fragment(body, size=size) for size in ((16, 16), (256, 256), (70, 6))]
    for shader, outputs in zip(shaders, on_driver(driver, shaders), strict=True):
        execution = interpret(shader)
        assert execution.outputs[0].compared.all()
        assert len(outputs) == 1
        assert list(mismatches(execution, outputs)) == []


def test_a_sample_mask_outlasts_a_demote_and_is_unknown_in_a_helper():
    body = (
        "if (gl_FragCoord.x < 1.0) demote; colour = vec4(1 + dFdxFine(float(gl_SampleMaskIn[0])));"
    )
    assert reds(fragment(body, size=(3, 2)))[:3] == [0, 255, None]


@pytest.mark.parametrize("value", ["vec4(dFdx(gl_FragCoord.x))", "texture(image, vec2(0.22))"])
@pytest.mark.parametrize("start", ["if (gl_FragCoord.x < ?)", "if (gl_FragCoord.x > ?) discard;"])
def test_control_flow_that_is_uniform_only_in_quads_gives_nothing_to_compare(start, value):
    def first_red(edge):
        body = f"colour = vec4(0); {start.replace('?', edge)} colour = {value};"
        return reds(fragment(body, TEXTURE))[0]

    assert first_red("2.0") is None
    assert first_red("4.0") is not None


@pytest.mark.parametrize(
    "condition", ["max(gl_FragCoord.x, gl_FragCoord.y) < 2.0", "gl_FragCoord.y < 100.0"]
)
def test_control_flow_must_be_uniform_between_batches(condition):
    body = f"colour = vec4(dFdx(gl_FragCoord.x)); if ({condition}) colour.r = dFdy(uv.y);"
    values = values_of(fragment(body, size=(128, 128)))
    assert values[:2] == [None, 255]


def test_a_derivative_after_a_merge_is_compared():
    body = "float x = 0.0; if (gl_FragCoord.x > 1.0) x = 1.0; colour = vec4(dFdxFine(x));"
    assert reds(fragment(body, size=(4, 2)))[:4] == [255, 255, 0, 0]


def test_quad_derivatives_need_only_the_quad():
    body = "colour = vec4(0); if (gl_FragCoord.x < 2.0) colour.r = dFdx(gl_FragCoord.x);"
    mode = r"\g<0>\nOpExecutionMode \1 QuadDerivativesKHR"
    shader = with_replaced(fragment(body), r"OpExecutionMode (\S+) OriginUpperLeft", mode)
    assert reds(shader)[:4] == [255, 255, 0, 0]
