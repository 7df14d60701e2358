"""Judging a tool's output in the stages that only the interpreter runs."""

import json
import subprocess

import pytest

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter import interpret
from spirv_reducer.checks.blame import judge_output
from spirv_reducer.checks.failure import Failure, NoFailure
from spirv_reducer.references.tool_output import plan_like
from tests.support.commands import shrink
from tests.support.interpreting import planned
from tests.support.stages import LINES, SCENE, TRIANGLE_MESH, shader

_AT = "gl_Position = gl_in[0].gl_Position;"
_TRACE = "traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(gl_LaunchIDEXT), 0.5, vec3(1), 9.0, 0);"
_OUTGOING = f"{SCENE} layout(location = 0) rayPayloadEXT vec2 p;"
_INCOMING = "layout(location = 0) rayPayloadInEXT vec2 p;"
_PATCH = "layout(vertices = 3) out; layout(location = 0) patch out float v;"
# A stage, declarations, a body, another that means the same, and one that does not.
CASES = {
    "a strip's end": (
        "geom",
        LINES,
        f"{_AT} EmitVertex(); EndPrimitive(); {_AT} EmitVertex(); EndPrimitive();",
        f"{_AT} EmitVertex(); EndPrimitive(); {_AT} EmitVertex(); gl_Position = vec4(1);",
        f"{_AT} EmitVertex(); {_AT} EmitVertex(); EndPrimitive();",
    ),
    "an unused input": (
        "tese",
        "layout(quads) in; layout(location = 0) in vec4 a[]; layout(location = 1) in vec4 b[];",
        "vec4 unused = a[0]; gl_Position = b[1];",
        "gl_Position = b[1];",
        "gl_Position = b[2];",
    ),
    "a patch output": ("tesc", _PATCH, "v = 2;", "if (gl_InvocationID == 1) v = 2;", ""),
    "a vertex past the count": (
        "mesh",
        f"{TRIANGLE_MESH} layout(location = 0) out int v[];",
        "SetMeshOutputsEXT(3, 0); v[gl_LocalInvocationIndex] = 1;",
        "SetMeshOutputsEXT(3, 0); if (gl_LocalInvocationIndex < 3) v[gl_LocalInvocationIndex] = 1;",
        "SetMeshOutputsEXT(3, 0); if (gl_LocalInvocationIndex < 2) v[gl_LocalInvocationIndex] = 1;",
    ),
    "an unset payload": ("rgen", _OUTGOING, _TRACE, f"p = vec2(0); {_TRACE}", _TRACE * 2),
    "a payload's own value": ("rmiss", _INCOMING, "p = p;", "", "p = p.yx;"),
    "a payload's store": ("rmiss", _INCOMING, "p.x = 9;", "p = vec2(9, p.y);", ""),
}


def judged(module, output):
    given = planned(module)
    made = plan_like(output, given)
    return judge_output(made, interpret(made), given, interpret(given), None, str)


@pytest.mark.parametrize("case", CASES.values(), ids=list(CASES))
def test_only_a_change_of_meaning_is_blamed(case):
    stage, declarations, *bodies = case
    module, same, other = (shader(stage, declarations, body) for body in bodies)
    optimised = subprocess.check_output(["spirv-opt", "-O", "-", "-o", "-"], input=module)
    assert not isinstance(judged(module, same), Failure)
    assert not isinstance(judged(module, optimised), Failure)
    assert isinstance(judged(module, other), Failure)


def test_a_payload_may_be_regrouped_but_not_trimmed():
    module = shader("rmiss", _INCOMING, "p.x = p.y;")
    members = "struct P {{ float {}; }}; layout(location = 0) rayPayloadInEXT P p;"
    assert isinstance(
        judged(module, shader("rmiss", members.format("x, y"), "p.x = p.y;")), NoFailure
    )
    with pytest.raises(UnsupportedError, match="has another type"):
        judged(module, shader("rmiss", members.format("y"), "p.y = 1;"))


def test_run_prints_what_is_handed_on_and_export_refuses(tmp_path):
    (path := tmp_path / "task.spv").write_bytes(shader("task", "", "EmitMeshTasksEXT(4, 2, 1);"))
    printed = json.loads(shrink("run", path, "--json")[1])
    assert printed["stage_outputs"] == [{"name": "mesh workgroups", "values": [4, 2, 1]}]
    status, _, complaint = shrink("export", path, "--amber", "-o", tmp_path / "test.amber")
    assert status
    assert "a task shader" in complaint
