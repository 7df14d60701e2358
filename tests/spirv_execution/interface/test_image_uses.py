"""What is bound to an image or a sampler follows from what the module does with it."""

import re

import pytest

from spirv_execution.interpreter import interpret, mismatches
from spirv_ir import to_text
from tests.support.interpreting import compute, on_driver, values_of, with_replaced
from tests.support.tools import DRIVERS

pytestmark = pytest.mark.needs("glslangValidator")

APART = """layout(binding = 1) uniform texture2D depths;
    layout(binding = 2) uniform samplerShadow comparing;
    layout(binding = 3) uniform sampler plain;
    layout(binding = 4) uniform texture2D colours;
    float lit(texture2D t, samplerShadow s, float z) {
        return textureLod(sampler2DShadow(t, s), vec3(0.22, 0.41, z), 0.0);
    }"""
BOTH_WAYS = """f[0] = textureLod(sampler2D(depths, plain), vec2(0.22, 0.41), 0.0).r;
    f[1] = lit(depths, comparing, f[0] - 0.1);
    f[2] = lit(depths, comparing, f[0] + 0.1);
    f[3] = textureLod(sampler2D(colours, plain), vec2(0.22, 0.41), 0.0).g;"""
SHADOW = "layout(binding = 1) uniform sampler2DShadow depths;"
INTEGERS = "layout(binding = 1) uniform usampler2D numbers;"


def formats(shader):
    return [each.image.format for each in shader.plan.resources if each.image]


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_comparison_gets_a_depth_image_whatever_its_type_says(depth):
    shader = compute("f[0] = textureLod(depths, vec3(0.22), 0.0);", SHADOW)
    shader = with_replaced(shader, r"2D 1 0 0 1 Unknown", f"2D {depth} 0 0 1 Unknown")
    assert formats(shader) == ["D32_SFLOAT"]
    assert shader.plan.resources[1].compares


def test_an_image_is_followed_through_calls_to_each_of_its_samplers():
    shader = compute(BOTH_WAYS, APART)
    assert formats(shader) == ["D32_SFLOAT", "R8G8B8A8_UNORM"]
    assert [each.compares for each in shader.plan.resources[2:4]] == [True, False]
    assert values_of(shader)[9:11] == [1, 0]


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("driver", DRIVERS)
def test_drivers_agree_on_a_depth_image_that_is_read_both_ways(driver):
    shader = compute(BOTH_WAYS, APART)
    (outputs,), execution = on_driver(driver, [shader]), interpret(shader)
    assert execution.outputs[0].compared.all()
    assert outputs[0].name == "set 0 binding 0"
    assert list(mismatches(execution, outputs)) == []


def test_no_sampler_suits_comparing_and_not_comparing():
    shader = compute(BOTH_WAYS.replace("colours, plain", "colours, comparing"), APART)
    assert not shader.plan.runs
    assert "both with and without comparing" in interpret(shader).reason


def test_a_comparison_in_a_declared_colour_format_is_not_run():
    shader = compute("f[0] = textureLod(depths, vec3(0.22), 0.0);", SHADOW)
    shader = with_replaced(shader, r"1 Unknown", "1 R32f")
    assert not shader.plan.runs
    assert "whose format holds none" in interpret(shader).reason


def test_a_format_has_no_more_channels_than_a_write_gives():
    image = "layout(binding = 1) writeonly uniform image2D image;"
    shader = compute("imageStore(image, ivec2(0), vec4(f[0]));", image)
    first = re.search(r"(%\w+) = OpLoad", to_text(shader.module).split("OpAccessChain")[1])[1]
    narrow = with_replaced(shader, r"(OpImageWrite \S+ \S+) \S+", rf"\1 {first}")
    assert formats(shader) + formats(narrow) == ["R8G8B8A8_UNORM", "R32_SFLOAT"]
    assert interpret(narrow).status == "defined"


def test_the_sign_of_a_format_is_that_of_the_access():
    shader = compute("i[0] = int(texelFetch(numbers, ivec2(0), 0).x);", INTEGERS)
    extended = with_replaced(shader, r" Lod ", " Lod|SignExtend ")
    assert formats(shader) + formats(extended) == ["R32G32B32A32_UINT", "R32G32B32A32_SINT"]
    assert extended.plan.runs
    assert not with_replaced(extended, "1 Unknown", "1 Rgba8ui").plan.runs
