import pytest

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.outputs import compare, outputs_in
from spirv_execution.interface.planning import plan_for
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
