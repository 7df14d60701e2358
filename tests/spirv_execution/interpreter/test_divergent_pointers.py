"""Descriptors and pointers that differ between invocations, and accesses under robust access."""

import re

import pytest

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter import interpret
from spirv_execution.vulkan.jobs import jobs_for
from spirv_ir import to_text
from tests.support.drivers import device_of
from tests.support.interpreting import assembly, fragment, planned, with_replaced
from tests.support.kernels import compared, verdict
from tests.support.memory_kernels import assert_agreement, kernel

pytestmark = pytest.mark.needs("glslangValidator")

ARRAYS = """
layout(binding = 1) buffer B { uint v[2]; } b[2];
layout(binding = 2) uniform utexture2D t[2];
"""
VALUES = {(0, 1, 0): (10, 11), (0, 1, 1): (20, 21), (0, 2, 0): (30,), (0, 2, 1): (40,)}
ROW = "layout(binding = 1) buffer R { uint first; uint r[]; };"


def indexing(body, size=4, **inputs):
    return kernel(body, ARRAYS, size, VALUES, **inputs)


def robust(body, size=1, is_robust=True):
    return kernel(body, ROW, size, {1: (9, 10, 11)}, robust=is_robust)


CASES = {
    "buffers": (lambda: indexing("o[n] = b[nonuniformEXT(n % 2)].v[n / 2]++;"), [10, 20, 11, 21]),
    "images": (
        lambda: indexing("o[n] = texelFetch(t[nonuniformEXT(n % 2)], ivec2(0), 0).x;"),
        [30, 40, 30, 40],
    ),
    "by workgroup": (
        lambda: indexing("o[n] = b[n].v[1];", 1, workgroups=(2, 1, 1)),
        [11, 21, 0, 0],
    ),
    "robust reads": (lambda: robust("o[n] = r[n] + 1;", 4), [11, 12, 1, 1]),
    "robust writes": (lambda: robust("r[n] = n; atomicAdd(r[n + 2], 1); o[n] = 1;", 4), [1] * 4),
    "a read of a dropped write": (lambda: robust("r[o[1] + 5] = 3; o[0] = r[5];"), [None, 0, 0, 0]),
    "an offset that may wrap": (
        lambda: robust("o[0] = r[o[2] - 1]; o[1] = r[o[2] - 2];"),
        [None, 0, 0, 0],
    ),
}


@pytest.mark.parametrize(("make", "values"), CASES.values(), ids=list(CASES))
def test_values(make, values):
    assert compared(make()) == values


@pytest.mark.needs("vulkan")
def test_a_driver_agrees(monkeypatch):
    assert_agreement("conda-lavapipe", [make() for make, _ in CASES.values()], monkeypatch)


def test_a_descriptor_that_differs_needs_non_uniform():
    assert verdict(indexing("o[n] = b[n % 2].v[0];")) == "non-uniform"
    assert verdict(indexing("if (b[n / 8].v[0] == 0) o[0] = 1;", 16)) == "unsupported"


def test_invocations_race_only_in_one_buffer():
    assert verdict(indexing("b[nonuniformEXT(n)].v[0] = n;", 2)) == "defined"
    assert verdict(indexing("b[nonuniformEXT(n % 2)].v[0] = n;")) == "data-race"


@pytest.mark.parametrize(("pixels", "share"), [(2, 1), (1, 0)])
def test_an_implicit_level_needs_one_image_in_a_quad(pixels, share):
    images = "\n#extension GL_EXT_nonuniform_qualifier : enable\n"
    images += "layout(binding = 0) uniform sampler2D s[2];"
    body = f"colour = texture(s[nonuniformEXT(int(gl_FragCoord.x) / {pixels} % 2)], vec2(0.03));"
    execution = interpret(fragment(body, images))
    assert execution.outputs[0].compared.mean() == share


def test_robust_access_covers_only_the_end_of_a_buffer():
    assert verdict(robust("o[0] = r[2];", is_robust=False)) == "out-of-bounds"
    assert verdict(robust("o[r[0]] = 1;")) == "out-of-bounds"
    assert verdict(robust("o[0] = atomicAdd(r[2], 1);")) == "out-of-bounds"
    assert compared(robust("r[n] = n + 1;", 4), output=1) == [9, 1, 2]


@pytest.mark.needs("vulkan")
def test_a_device_needs_the_second_kind_of_robust_access():
    device = device_of("conda-lavapipe")
    lacking = device._replace(offers=device.offers - {"robustBufferAccess2"})
    with pytest.raises(UnsupportedError, match="robustBufferAccess2"):
        jobs_for(robust("o[0] = r[2];"), lacking)


@pytest.mark.parametrize(("step", "expected"), [("%one", [6, 6]), ("%two", None)])
def test_a_variable_pointer_steps_within_its_array(step, expected):
    body = f"""%first = OpAccessChain %to_int %data %zero %zero
        %next = OpPtrAccessChain %to_int %first {step}
        %result = OpLoad %int %next"""
    shader = assembly(body, decorations="OpDecorate %to_int ArrayStride 4")
    shader = planned(shader.plan.code, buffers={(0, 0, 0): (5, 6)})
    assert compared(shader) == expected if expected else not interpret(shader).is_safe


def test_a_selected_pointer_is_into_the_variable_of_each_invocation():
    body = "if (n == 0) { a = 1; b = 2; } barrier(); o[n] = mix(b, a, n % 2 == 0);"
    shader = kernel(body, "shared uint a, b;", 4)
    text = to_text(shader.module)
    a, b, pointer = (
        *re.findall(r"(\S+) = OpVariable \S+ Workgroup", text),
        re.search(r"(\S+) = OpTypePointer Workgroup", text)[1],
    )
    chosen = rf"%chosen = OpSelect {pointer} \3 {a} {b}\n\1 = OpLoad \2 %chosen"
    selecting = with_replaced(shader, r"(\S+) = OpSelect (\S+) (\S+) .*", chosen)
    assert compared(selecting) == [1, 2, 1, 2]
