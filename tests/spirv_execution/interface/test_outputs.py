import struct
from math import inf, nan

import pytest

from spirv_execution.interface.comparison import uses_relaxed_precision
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.outputs import Output, compare, outputs_in
from spirv_execution.interface.planning import plan_for
from spirv_execution.interface.shapes import Scalar
from tests.support.glsl import compute, fragment, write_inputs

pytestmark = pytest.mark.needs("glslangValidator")


def test_padding_is_not_compared():
    module = compute("", "layout(binding = 0) buffer Data { int a; layout(offset = 8) int b; };")
    outputs = outputs_in(plan_for(module, Feed({}, None)), {"set 0 binding 0": b"aaaa....bbbb"})
    assert compare(outputs, {"set 0 binding 0": b"aaaa????bbbb"}) == (None, "")
    assert compare(outputs, {"set 0 binding 0": b"aaaa....bbbc"})[0] == "wrong result"


def test_channels_without_an_output_show_the_background(tmp_path):
    module = fragment("colour = vec2(1);", "layout(location = 0) out vec2 colour;")
    planned = plan_for(module, Feed({}, write_inputs(tmp_path, size=[2, 1])))
    (output,) = outputs_in(planned, {"location 0": b"rg??RG??"})
    assert output.data == b"rg\0\xffRG\0\xff"


@pytest.mark.parametrize(
    ("code", "actual", "expected", "tolerance", "error"),
    [
        ("f", 0.95460004, 0.9546, None, 0),
        ("f", 0.95460004, 0.9546, 0, 6e-8),
        ("f", 1e-8, 0, None, 0),
        ("f", 1e9, 1.0005e9, None, 0),
        ("f", 0.502, 0.5, None, 0.002),
        ("f", 0.502, 0.5, 0.01, 0),
        ("f", -0.00011, 0.00011, None, 1),
        ("f", -(2.0**-24), 2.0**-23, None, 0),
        ("e", 0.51, 0.5, None, 0),
        ("d", 200, 100, None, 0.5),
        ("f", -0.0, 0.0, 0, 0),
        ("f", nan, -nan, 0, 0),
        ("f", nan, 1, 0.9, 1),
        ("f", inf, 3e38, 0.9, 1),
        ("f", inf, -inf, 0.9, 1),
        ("i", 1000001, 1000000, 0.9, 1),
    ],
)
def test_measures_errors_beyond_the_tolerance(code, actual, expected, tolerance, error):
    output = Output("out", struct.pack(f"<{code}", actual), Scalar(code), tolerance=tolerance)
    expected = struct.pack(f"<{code}", expected)
    assert output.error_from(expected) == pytest.approx(error, rel=0.01)
    assert (output.difference_from(expected) is None) == (error == 0)


@pytest.mark.parametrize(
    ("declared", "rounded", "wrong"),
    [("rgba8_snorm", 0x01FF, 0x0300), ("rgb10_a2", 1 << 10, 3 << 10)],
)
def test_the_channels_of_any_normalised_image_may_be_rounded(declared, rounded, wrong):
    module = compute("", f"layout(binding = 0, {declared}) uniform image1D line;")
    (output,) = outputs_in(plan_for(module, Feed({})), {"set 0 binding 0": bytes(64)})
    assert output.error_from(rounded.to_bytes(64, "little")) == 0
    assert output.error_from(wrong.to_bytes(64, "little")) > 0


def test_relaxed_precision_gets_the_tolerance_of_half_floats():
    relaxed = compute("", "layout(binding = 0) buffer Data { mediump float real; };")
    modules = [plan_for(each, Feed({})).module for each in (relaxed, compute(""))]
    assert list(map(uses_relaxed_precision, modules)) == [True, False]
