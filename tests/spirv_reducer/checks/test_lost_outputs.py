"""A tool that loses a store to an output of a graphics shader."""

import pytest

from spirv_execution.interpreter import interpret
from spirv_reducer.references.tool_output import lost_output, plan_like
from tests.support.interpreting import fragment, vertex

pytestmark = pytest.mark.needs("glslangValidator")


def lost(given, output):
    planned = plan_like(output.plan.code, given)
    return lost_output(planned, interpret(planned), given, interpret(given))


@pytest.mark.parametrize(
    ("stage", "kept", "dropped", "name"),
    [
        (fragment, "colour.r = 1;", "colour.g = 0;", "component 1 of location 0 in pixel 0"),
        (fragment, "", "gl_SampleMask[0] = 1;", "component 0 of sample mask in pixel 0"),
        (fragment, "", "gl_FragDepth = 2;", "the built-in FragDepth"),
        (vertex, "", "gl_PointSize = 0;", "component 0 of point size in vertex 0"),
        (
            vertex,
            "gl_ClipDistance[0] = 1;",
            "gl_ClipDistance[1] = 0;",
            "component 1 of clip distance in vertex 0",
        ),
    ],
)
def test_a_lost_store_is_named(stage, kept, dropped, name):
    given = stage(kept + dropped)
    assert lost(given, stage(kept)) == name
    assert lost(given, given) is None


def test_a_tool_that_drops_point_coord_is_still_given_a_point():
    given = fragment("vec2 unused = gl_PointCoord; colour = uv.xyxy;")
    planned = plan_like(fragment("colour = uv.xyxy;").plan.code, given)
    assert interpret(planned).outputs[0].values() == interpret(given).outputs[0].values()
