"""The stages that only the interpreter runs. Each value is worked out from the shader's text."""

import numpy as np
import pytest

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter import Rule, interpret
from spirv_execution.vulkan.needs import needs_of
from tests.support.interpreting import planned
from tests.support.stages import LINES, QUERY, SCENE, TRIANGLE_MESH, shader

_PATCH = "layout(vertices = 2) out; layout(location = 0) out int v[];"
_PAYLOAD = "layout(location = 0) rayPayloadInEXT float p[3];"


def outputs(stage, declarations, body, **inputs):
    """The values of each output by its name, with None for those that are not compared."""
    execution = interpret(planned(shader(stage, declarations, body), **inputs))
    assert execution.status == "defined", execution.reason
    return {
        each.name: [v if c else None for v, c in zip(each.values(), each.compared, strict=True)]
        for each in execution.outputs
    }


def test_each_emitted_vertex_is_an_output_and_leaves_the_variables_unset():
    declarations = f"{LINES} layout(location = 0) in int a[]; layout(location = 1) out int b;"
    body = """b = a[1]; EmitVertex(); EmitVertex(); EndPrimitive(); EndPrimitive();
        if (gl_PrimitiveIDIn == 2) { b = 7; EmitVertex(); }"""
    assert outputs("geom", declarations, body, attributes={0: tuple(range(16))}) == {
        "emitted vertices": [2, 2, 3, 2],
        "vertex 0 location 1": [1, 5, 9, 13],
        "vertex 0 starts a strip": [1, 1, 1, 1],
        "vertex 1 starts a strip": [0, 0, 0, 0],
        "vertex 2 location 1": [None, None, 7, None],
        "vertex 2 starts a strip": [None, None, 1, None],
    }


@pytest.mark.parametrize(
    "body",
    [
        "for (int i = 0; i < 5; i++) EmitVertex();",
        "float x = gl_in[0].gl_Position.x; if (x / 3.0 * 3.0 < x) EmitVertex();",
    ],
    ids=["too many", "after a close branch"],
)
def test_an_open_number_of_vertices_is_not_compared(body):
    assert outputs("geom", LINES, body)["emitted vertices"] == [None] * 4


_OWN, _OTHER = "v[gl_InvocationID]", "v[1 - gl_InvocationID]"
_LEVEL = "gl_TessLevelInner[0]"
PATCHES = {
    "one value from all": (f"{_LEVEL} = 3;", 3),
    "two values": (f"{_LEVEL} = gl_InvocationID;", None),
    "two values in turn": (f"if (gl_InvocationID == 0) {_LEVEL} = 1; else {_LEVEL} = 2;", None),
    "a barrier between": (f"{_LEVEL} = gl_InvocationID; barrier(); {_LEVEL} = 2;", 2),
    "a read after a barrier": (
        f"{_OWN} = 4 + gl_InvocationID; barrier(); if (gl_InvocationID == 0) {_LEVEL} = {_OTHER};",
        5,
    ),
    "a read without one": (f"{_OWN} = 4; if (gl_InvocationID == 0) {_LEVEL} = {_OTHER};", None),
    "a read before a store": (
        f"{_OWN} = 4; barrier(); if (gl_InvocationID == 0) {_LEVEL} = {_OTHER}; {_OWN} = 5;",
        None,
    ),
    "its own store": (f"{_OWN} = 4; if (gl_InvocationID == 0) {_LEVEL} = {_OWN};", 4),
}


@pytest.mark.parametrize(("body", "level"), PATCHES.values(), ids=list(PATCHES))
def test_the_invocations_of_a_patch_share_its_outputs(body, level):
    assert outputs("tesc", _PATCH, body)["tess level inner"] == [level, None] * 4


@pytest.mark.parametrize("domain", ["triangles", "quads"])
def test_tessellation_coordinates_lie_in_the_domain(domain):
    declarations = f"layout({domain}) in; layout(location = 0) out vec3 at;"
    at = np.reshape(outputs("tese", declarations, "at = gl_TessCoord;")["location 0"], (-1, 3))
    assert ((at >= 0) & (at <= 1)).all()
    assert (at.sum(axis=1) == 1).all() if domain == "triangles" else not at[:, 2].any()
    assert len(np.unique(at, axis=0)) > 8


def test_a_mesh_is_compared_within_its_counts():
    declarations = f"""{TRIANGLE_MESH} layout(location = 0) out uint v[];
        layout(location = 1) perprimitiveEXT out uint p[];"""
    body = """uint i = gl_LocalInvocationIndex; SetMeshOutputsEXT(3, 1 + gl_WorkGroupID.x);
        v[i] = 10 + i;
        if (i < 2) { p[i] = 20 + i; gl_PrimitiveTriangleIndicesEXT[i] = uvec3(i); }"""
    assert outputs("mesh", declarations, body, workgroups=(2, 1, 1)) == {
        "vertices and primitives": [3, 1, 3, 2],
        "primitive triangle indices": [0, 0, 0, None, None, None, 0, 0, 0, 1, 1, 1],
        "location 0": [10, 11, 12, None] * 2,
        "location 1": [20, None, 20, 21],
    }


def test_a_task_hands_on_its_counts_and_its_payload():
    declarations = "layout(local_size_x = 2) in; taskPayloadSharedEXT uint p[3];"
    body = "p[gl_LocalInvocationIndex] = 8 + gl_LocalInvocationIndex; EmitMeshTasksEXT(4, 2, 1);"
    assert outputs("task", declarations, body) == {
        "mesh workgroups": [4, 2, 1],
        "task payload": [8, 9, None],
    }


def test_a_trace_hands_on_the_bits_that_count_and_gets_a_payload_back():
    declarations = f"{SCENE} layout(location = 0) rayPayloadEXT int p;"
    trace = "traceRayEXT(scene, 1, 0x1ff, 17, 2, 3, vec3(4, 5, 6), 0.5, vec3(7, 8, 9), 10, 0);"
    found = outputs("rgen", declarations, f"p = 77; {trace} {trace}")
    assert found["traced rays"] == [2] * 32
    assert found["ray 1"][:14] == [3 << 16, 1, 255, 1, 2, 3, 4, 5, 6, 0.5, 7, 8, 9, 10]
    assert found["ray 0 payload (u32)"] == [77] * 32
    assert set(found["ray 1 payload (u32)"]) == {0, 1, 2, 3}


def test_a_loop_that_waits_for_a_payload_is_not_taken_for_endless():
    declarations = "layout(location = 0) callableDataEXT ivec3 p;"
    body = "do executeCallableEXT(0, 0); while (p != ivec3(0));"
    assert max(outputs("rgen", declarations, body)["executed callables"]) > 100


def test_the_built_ins_of_a_hit_agree_with_each_other():
    body = """
        p[0] = float(gl_ObjectToWorldEXT * vec4(gl_ObjectRayOriginEXT, 1) == gl_WorldRayOriginEXT);
        p[1] = float(gl_WorldToObjectEXT * vec4(gl_WorldRayOriginEXT, 1) == gl_ObjectRayOriginEXT);
        p[2] = float(gl_RayTminEXT < gl_RayTmaxEXT
            && all(lessThan(gl_LaunchIDEXT, gl_LaunchSizeEXT)));"""
    (payload, *_) = interpret(planned(shader("rchit", _PAYLOAD, body))).outputs
    assert payload.values() == [1] * 96


def test_an_any_hit_shader_may_end_in_a_callee():
    declarations = f"{_PAYLOAD} void end() {{ if (gl_PrimitiveID == 1) ignoreIntersectionEXT; }}"
    found = outputs("rahit", declarations, "p[0] = gl_PrimitiveID; end(); p[0] = 9;")
    assert found["ignored intersections"] == [int(each == 1) for each in found["payload"][::3]]
    assert set(found["payload"][::3]) == {1, 9}
    assert not any(found["terminated rays"])


def test_only_an_intersection_within_the_ray_is_accepted():
    body = """a = 1; if (reportIntersectionEXT(-1.0, 5)) a = 2;
        if (reportIntersectionEXT(0.125, 6)) a += 10; reportIntersectionEXT(1.0, 7);"""
    found = outputs("rint", "hitAttributeEXT int a;", body)
    assert found["intersection 0"] == [-1, 5] * 32
    assert set(found["intersection 2 attributes"]) == {1, 11}


def test_a_shader_record_is_fed_like_a_buffer():
    declarations = f"{_PAYLOAD} layout(shaderRecordEXT) buffer R {{ float a, b; }};"
    found = outputs("rmiss", declarations, "p[0] = b;", buffers={(255, 0, 0): (1.0, 2.5)})
    assert found["payload"][::3] == [2.5] * 32


def test_a_ray_query_commits_what_is_confirmed():
    declarations = (
        f"{SCENE} layout(local_size_x = 32) in; layout(binding = 0) buffer B {{ vec4 o[32]; }};"
    )
    body = f"""{QUERY} float last = -1;
        while (rayQueryProceedEXT(q)) if (rayQueryGetIntersectionTypeEXT(q, false) == 0) {{
            last = rayQueryGetIntersectionTEXT(q, false); rayQueryConfirmIntersectionEXT(q);
        }}
        o[gl_LocalInvocationIndex] = vec4(last, rayQueryGetIntersectionTypeEXT(q, true),
            rayQueryGetIntersectionTEXT(q, true), rayQueryGetWorldRayOriginEXT(q).y);"""
    found = outputs("comp", declarations, body)
    last, kind, distance, y = np.reshape(found["set 0 binding 0"], (-1, 4)).T
    assert 0 < (is_confirmed := last >= 0).sum() < 32
    assert (distance == last)[is_confirmed].all()
    assert (kind[is_confirmed] == 1).all()
    assert set(kind[~is_confirmed]) == {0, 1}
    assert ((distance >= 2) & (distance <= 6) & (y == 5)).all()
    assert "ray queries" not in found  # A tool may delete one.


@pytest.mark.parametrize(
    ("stage", "declarations", "body", "rule"),
    [
        ("mesh", TRIANGLE_MESH, "SetMeshOutputsEXT(5, 1);", Rule.OUT_OF_BOUNDS),
        ("rint", "", "reportIntersectionEXT(1.0, 128);", Rule.DOMAIN),
        ("comp", SCENE, QUERY.replace("2.0", "7.0"), Rule.DOMAIN),
        ("rmiss", _PAYLOAD, "p[0] = sqrt(-gl_RayTmaxEXT);", Rule.DOMAIN),
    ],
)
def test_broken_rules(stage, declarations, body, rule):
    assert interpret(planned(shader(stage, declarations, body))).rule is rule


@pytest.mark.parametrize(
    ("stage", "declarations", "body", "cause"),
    [
        ("geom", LINES, "", "a device only compiles a geometry shader"),
        ("rmiss", "", "", "a device only compiles a miss shader"),
        ("comp", SCENE, QUERY, "only compiles a shader with an acceleration structure"),
    ],
)
def test_no_device_runs_them(stage, declarations, body, cause):
    with pytest.raises(UnsupportedError, match=cause):
        needs_of(planned(shader(stage, declarations, body)))


def test_a_query_of_a_made_up_address_is_never_safe_for_a_device():
    body = QUERY.replace("scene", "accelerationStructureEXT(uvec2(8, 0))")
    execution = interpret(planned(shader("comp", "", body)))
    assert execution.status == "unsupported"
    assert not execution.is_safe
