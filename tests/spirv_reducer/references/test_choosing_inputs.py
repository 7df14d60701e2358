import pytest

from spirv_execution.interface.feed import Feed
from spirv_reducer.references.choosing_inputs import interpreter_for
from tests.support.glsl import compile_glsl

pytestmark = pytest.mark.needs("glslangValidator")

PICKS_A_PICTURE = """#version 450
layout(binding = 0) uniform sampler2D pictures[2];
layout(binding = 1) uniform Choice { int which; };
layout(location = 0) out vec4 colour;
void main() { colour = texture(pictures[which], vec2(%s)); }
"""


@pytest.mark.parametrize(("coordinate", "is_compared"), [("0.53", True), ("0.5", False)])
def test_an_index_is_brought_in_bounds_even_if_nothing_can_be_compared(coordinate, is_compared):
    module = compile_glsl("frag", PICKS_A_PICTURE % coordinate)
    reference = interpreter_for(module, Feed({}, None))
    assert "by 1 in every uniform and push constant" in reference.replaced_inputs
    assert reference.start.status == "defined"
    assert reference.start.outputs[0].compared.any() == is_compared
