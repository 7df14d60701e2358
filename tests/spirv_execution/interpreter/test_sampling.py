"""Linear filtering and levels: values that follow from the pattern, and the drivers' own."""

from itertools import product

import numpy as np
import pytest

from spirv_execution.interpreter import interpret, mismatches
from tests.support.graphics import BOUND, shaded
from tests.support.interpreting import on_driver
from tests.support.tools import DRIVERS

pytestmark = pytest.mark.needs("glslangValidator")

SAMPLES = {
    "1D": ("sampler1D", "texture(image, p.x)"),
    "2D": ("sampler2D", "texture(image, p.xy)"),
    "minified": ("sampler2D", "texture(image, p.xy * p.z * 3)"),
    "bias": ("sampler2D", "texture(image, p.xy, p.z * 2)"),
    "lod": ("sampler2D", "textureLod(image, p.xy, 1.3)"),
    "lod by pixel": ("sampler2D", "textureLod(image, p.xy, 2 + p.z * 2)"),
    "offset": ("sampler2D", "textureLodOffset(image, p.xy, 0.8, ivec2(-3, 2))"),
    "gradients": ("sampler2D", "textureGrad(image, p.xy, vec2(0.2, 0), vec2(0.01, 0.1))"),
    "projection": ("sampler2D", "textureProj(image, vec3(p.xy, 3 + p.z))"),
    "array": ("sampler2DArray", "textureLod(image, p, 0.3)"),
    "3D": ("sampler3D", "textureLod(image, p, 1.7)"),
    "cube": ("samplerCube", "texture(image, p)"),
    "cube's seams": ("samplerCube", "textureLod(image, p, 2.0)"),
    "cube's corners": ("samplerCube", "textureLod(image, 3 + p, 3.0)"),
    "cube's gradients": (
        "samplerCube",
        "textureGrad(image, p, vec3(0.3, 0, 0), vec3(0, 0.1, 0.2))",
    ),
    "depths": ("sampler2DShadow", "vec4(textureLod(image, p, 1.0))"),
    "gather": ("sampler2D", "textureGather(image, p.xy, 1)"),
    "integers": ("usampler2D", "vec4(textureLod(image, p.xy, 2.0))"),
    "fetch": (
        "sampler2D",
        "texelFetch(image, ivec2(gl_FragCoord) % 4, int(gl_FragCoord.x) % 3)",
    ),
    "sizes": ("sampler3D", "vec4(textureSize(image, 3), textureQueryLevels(image))"),
    "query": ("sampler2D", "textureQueryLod(image, p.xy * 2).xyxy"),
}
SWIFTSHADER_FAULTS = {
    # It moves the second of two levels by the first one's offset as well as by its own.
    ("offset", "linear", True),
    # Its level is right only in the first pixel of each quad.
    ("cube's gradients", "linear", True),
    ("cube's gradients", "nearest", True),
}
P = "vec3 p = vec3(uv.x * 2.1 - 1, uv.y * 1.9 - 1 + uv.x * 0.13, sin(uv.x * 3 - uv.y * 2.9));"


def sampled(kind, expression, size=(1, 1), **inputs):
    declaration = f"{BOUND} {kind} image;"
    return shaded(f"{P} colour = {expression};", declaration, size=size, **inputs)


def red(kind, expression, **inputs):
    """The value and the error of the first pixel's red, in steps of 1/255."""
    expected = interpret(sampled(kind, expression, **inputs)).outputs[0]
    assert expected.compared[0]
    return 255 * expected.values()[0], 255 * expected.errors[0]


def stored(texel):
    """The red of a texel in the pattern, counting through layers and then levels."""
    return round(2.55 * ((37 * 4 * texel + 11) % 101))


def test_the_edge_between_texels_has_their_mean():
    expression = "texture(image, vec2(2, 0.5) / 16)"
    value, error = red("sampler2D", expression, filter="linear")
    assert value == pytest.approx((stored(1) + stored(2)) / 2, abs=0.01)
    assert error < 4


def test_the_nearest_texel_is_known_on_an_edge_but_not_just_beside_it():
    assert red("sampler2D", "texture(image, vec2(2, 0) / 16)")[0] == pytest.approx(stored(2))
    for x in ("1.999 / 16", "2.001 / 16", "uv.x / 4"):
        beside = sampled("sampler2D", f"texture(image, vec2({x}, 0))")
        assert not interpret(beside).outputs[0].compared.any()


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_driver_takes_the_texel_after_an_edge(driver):
    edges = "(floor(gl_FragCoord.xyx) - 20) * 0.0625"
    lookups = [
        ("sampler2D", f"textureLod(image, ({edges}).xy, 0)"),
        ("sampler2D", f"textureLodOffset(image, ({edges}).xy, 0, ivec2(-3, 2))"),
        ("sampler2D", f"textureLod(image, ({edges}).xy + 1000, 0)"),
        ("sampler3D", f"textureLod(image, {edges} * 4, 0)"),
    ]
    shaders = [sampled(*each, (40, 40)) for each in lookups]
    for lookup, shader, outputs in zip(lookups, shaders, on_driver(driver, shaders), strict=True):
        execution = interpret(shader)
        assert execution.outputs[0].compared.all(), lookup
        assert not any(mismatches(execution, outputs)), lookup


def test_blending_wraps_around():
    value, _ = red("sampler1D", "texture(image, 0.25 / 16)", filter="linear")
    assert value == pytest.approx(0.75 * stored(0) + 0.25 * stored(15), abs=0.01)


def test_each_level_has_its_own_texels():
    for level, first in enumerate((0, 256, 320, 336, 340)):
        value, _ = red("sampler2D", f"texelFetch(image, ivec2(0), {level})", mipmaps=True)
        assert value == pytest.approx(stored(first), abs=0.01)


def test_a_fetch_must_lie_within_its_level():
    shader = sampled("sampler2D", "texelFetch(image, ivec2(4, 0), 2)", mipmaps=True)
    assert "index 4, length 4" in interpret(shader).reason


def test_levels_are_blended():
    expression = "textureLod(image, vec2(0.25), 3.25)"
    value, error = red("sampler2D", expression, mipmaps=True, filter="linear")
    assert value == pytest.approx(0.75 * stored(336) + 0.25 * stored(340), abs=0.01)
    assert error < 5


def test_a_gradient_allows_each_level_that_an_approximation_reaches():
    """Its length of 4 texels gives level 2, and may be taken as √2 times 4, which gives 2.5."""
    expression = "textureGrad(image, vec2(0.1), vec2(0.25, 0), vec2(0))"
    value, error = red("sampler2D", expression, mipmaps=True)
    assert value == pytest.approx(stored(320), abs=0.01)
    assert error == pytest.approx(abs(stored(336) - stored(320)), abs=0.1)


def test_a_cube_blends_across_a_seam():
    """The first column of +X meets the last of +Z."""
    expression = "textureLod(image, vec3(1, 1.0 / 16, 1), 0)"
    value, error = red("samplerCube", expression, filter="linear")
    assert value == pytest.approx((stored(7 * 16) + stored(4 * 256 + 7 * 16 + 15)) / 2, abs=0.01)
    assert error < 4


@pytest.mark.parametrize(("reference", "bounds"), [(0.1, (1, 1)), (0.3, (0, 1)), (0.9, (0, 0))])
def test_blended_comparisons_are_known_only_if_all_agree(reference, bounds):
    """The depths around the coordinate are 0.11 and 0.48."""
    expression = f"vec4(texture(image, vec3(1.0 / 16, 0, {reference})))"
    value, error = red("sampler1DShadow", expression, filter="linear")
    assert ((value - error) / 255, (value + error) / 255) == pytest.approx(bounds, abs=0.01)


def test_the_very_corner_of_a_cube_is_not_compared():
    shader = sampled("samplerCube", "texture(image, vec3(1, -1, 1))", filter="linear")
    assert not interpret(shader).outputs[0].compared.any()


def test_a_coordinate_that_is_too_loose_is_not_compared():
    shader = sampled("sampler2D", "texture(image, uv * 1e5)", filter="linear")
    assert not interpret(shader).outputs[0].compared.any()


def test_all_texels_are_resident():
    body = """int code = sparseTexelFetchARB(image, ivec2(1, 0), 0, colour);
        colour.a = float(sparseTexelsResidentARB(code));"""
    declarations = f"#extension GL_ARB_sparse_texture2 : require\n{BOUND} sampler2D image;"
    expected = interpret(shaded(body, declarations, size=(1, 1))).outputs[0]
    assert expected.compared.all()
    assert expected.values()[::3] == pytest.approx([stored(1) / 255, 1])


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_driver_stays_within_the_bounds(driver):
    modes = (("linear", False), ("linear", True), ("nearest", True))
    cases = [(name, *mode) for name, mode in product(SAMPLES, modes)]
    cases = [case for case in cases if case[2] or case[0] not in ("fetch", "sizes", "query")]
    shaders = [sampled(*SAMPLES[name], (24, 20), filter=f, mipmaps=m) for name, f, m in cases]
    wrong = set()
    for case, shader, outputs in zip(cases, shaders, on_driver(driver, shaders), strict=True):
        execution = interpret(shader)
        assert execution.status == "defined", (case, execution.reason)
        assert not isinstance(outputs, str), (case, outputs)
        assert execution.outputs[0].compared.mean() > 0.6, case
        if case[1:] == ("linear", False):
            assert np.median(execution.outputs[0].errors) < 0.02, case
        if any(mismatches(execution, outputs)):
            wrong.add(case)
    assert wrong == (SWIFTSHADER_FAULTS if driver == "swiftshader" else set())


@pytest.mark.parametrize("kind", ["sampler2D", "sampler2DMS"])
def test_a_fetch_at_an_inexact_place_is_not_compared(kind):
    """The one pixel's `uv` is about a half, so the texel may be either of two, or none."""
    exact, inexact = "ivec2(15, 0)", "ivec2(uv.x * 32, 0)"
    for place, is_compared in ((exact, True), (inexact, False)):
        expected = interpret(sampled(kind, f"texelFetch(image, {place}, 0)")).outputs[0]
        assert expected.compared.tolist() == [is_compared] * 4


@pytest.mark.parametrize(
    ("layer", "is_compared"), [(1000.0, True), (2.0**31, False), (-5e8, False)]
)
def test_a_layer_that_overflows_an_integer_is_not_compared(layer, is_compared):
    shader = sampled("sampler2DArray", f"textureLod(image, vec3(0.53, 0.53, {layer}), 0.0)")
    assert interpret(shader).outputs[0].compared.tolist() == [is_compared] * 4
