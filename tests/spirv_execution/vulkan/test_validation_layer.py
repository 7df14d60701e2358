"""Our use of Vulkan, as the Khronos validation layer judges it. Any message is a failure."""

import struct
import subprocess
from contextlib import suppress

import pytest

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.outputs import outputs_in
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.vulkan.capture import captured_outputs, capturing
from spirv_execution.vulkan.jobs import contents_from, jobs_for
from spirv_execution.vulkan.protocol import ListDevices
from tests.support.drivers import device_of
from tests.support.glsl import SHADERS, compile_glsl, compute, fragment, shader_file
from tests.support.graphics import CASES
from tests.support.kernels import kernel
from tests.support.tools import DRIVERS

pytestmark = pytest.mark.needs("vulkan", "glslangValidator")

DATA = "layout(binding = 0) buffer Data { int data[4]; float real; };"
COLOUR = "layout(location = 0) out vec4 colour;"
SMALL = Feed({}, Inputs(size=(4, 4)))


def using(extension, declarations=DATA):
    return f"#extension GL_{extension} : require\n{declarations}"


def vertex(body, declarations):
    return compile_glsl("vert", f"#version 450\n{declarations}\nvoid main() {{ {body} }}")


def modules_that_need_features():
    scalar = "layout(binding = 0, scalar) buffer Data { float a; vec3 b[2]; };"
    shared = f"{DATA} shared float total;"
    return [
        compute("a = b[1].x;", using("EXT_scalar_block_layout", scalar)),
        compute("atomicAdd(real, 1.0);", using("EXT_shader_atomic_float")),
        compute("real = atomicExchange(total, 1.0);", using("EXT_shader_atomic_float", shared)),
        compute("atomicMax(real, 1.0);", using("EXT_shader_atomic_float2")),
        compute("data[0] = int(clockRealtime2x32EXT().x);", using("EXT_shader_realtime_clock")),
        compute("data[0] = int(clock2x32ARB().x);", using("ARB_shader_clock")),
        compute(
            "data[0] = zero;", using("EXT_null_initializer", f"{DATA} shared int zero = {{}};")
        ),
        fragment("demote;", using("EXT_demote_to_helper_invocation", COLOUR)),
        fragment("colour = vec4(gl_ShadingRateEXT);", using("EXT_fragment_shading_rate", COLOUR)),
        fragment("colour.rgb = gl_BaryCoordEXT;", using("EXT_fragment_shader_barycentric", COLOUR)),
        fragment("colour = vec4(gl_Layer);"),
        vertex("gl_Layer = 0; gl_ViewportIndex = 0;", using("ARB_shader_viewport_layer_array", "")),
        vertex("gl_Position = vec4(gl_BaseVertexARB);", using("ARB_shader_draw_parameters", "")),
    ]


@pytest.mark.parametrize("driver", DRIVERS)
def test_what_is_not_refused_runs_without_a_message(driver, ask_validated):
    files = [shader_file(path.name) for path in sorted(SHADERS.iterdir())]
    jobs, refused = [], 0
    for module in (*files, *modules_that_need_features()):
        refused += 1
        with suppress(UnsupportedError):
            jobs += jobs_for(plan_for(module, SMALL), device_of(driver))
            refused -= 1
    assert 0 < refused <= 12
    assert ask_validated(jobs)[1] == ""


@pytest.mark.parametrize("driver", DRIVERS)
def test_fixed_function_state_gives_no_message(driver, ask_validated):
    lacking = "robust" if driver == "swiftshader" else ""
    shaders = [make() for name, make in CASES.items() if name != lacking]
    jobs = [job for shader in shaders for job in jobs_for(shader, device_of(driver))]
    assert ask_validated(jobs)[1] == ""


def test_listing_devices_gives_no_message(ask_validated):
    device = device_of("debian-lavapipe")
    assert ask_validated([ListDevices(device.icd_file)]) == ([[device]], "")


def test_the_layer_notices_a_feature_that_is_left_off(ask_validated):
    job, _ = jobs_for(plan_for(shader_file("widths.comp"), SMALL), device_of("debian-lavapipe"))
    _, printed = ask_validated([job._replace(features=(), plan=job.plan._replace(runs=False))])
    assert "(Int64)" in printed


@pytest.mark.parametrize("driver", DRIVERS)
def test_reads_a_vertex_shaders_outputs(driver, ask_validated):
    attributes = {1: (1, 2, 3, 4, 5, 6, 7, 8), 2: (0.5,) * 8, 5: tuple(range(12))}
    planned = plan_for(shader_file("outputs.vert"), Feed({}, Inputs(attributes=attributes)))
    jobs = jobs_for(planned, device_of(driver))
    answers, printed = ask_validated(jobs)
    outputs = outputs_in(planned, contents_from(planned, jobs, answers))
    assert (printed, jobs[0].plan.code) == ("", shader_file("outputs.vert"))
    assert {output.name: output.text() for output in outputs} == {
        "position": "1 2 -7 0 3 4 -7 0 5 6 -7 0 7 8 -7 0",
        "location 0": " ".join(["0.5 0.5 0 9"] * 4),
        "location 1": "0 -1 -2 -3",
        "location 2": "0 0 0 0",
        "location 3": "2 5 8 11",
        "location 6": "0 0 0 0 0 0 0 0",
    }


def test_reads_doubles_from_a_vertex_shader(ask_validated):
    module = vertex("wide = dvec3(0.1LF, 2, 3);", "layout(location = 2) out dvec3 wide;")
    planned = plan_for(module, SMALL)
    jobs = jobs_for(planned, device_of("conda-lavapipe"))
    answers, printed = ask_validated(jobs)
    assert printed == ""
    assert contents_from(planned, jobs, answers)["location 2"] == struct.pack("<3d", 0.1, 2, 3) * 4


@pytest.mark.needs("spirv-val")
def test_narrow_outputs_are_widened_validly():
    """No driver here has 16-bit outputs, so the words that one would store are made up."""
    outputs = "layout(location = 0) out float16_t real; layout(location = 1) out int16_t whole;"
    body = "real = float16_t(float(gl_VertexIndex)); whole = int16_t(gl_VertexIndex);"
    planned = plan_for(vertex(body, using("EXT_shader_explicit_arithmetic_types", outputs)), SMALL)
    plan = capturing(planned).plan
    subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=plan.code, check=True)
    stored = struct.pack("<f4x", 0.5) * 4 + struct.pack("<i4x", -3) * 4
    assert captured_outputs(planned, plan, {"set 0 binding 0": stored}) == {
        "location 0": struct.pack("<e", 0.5) * 4,
        "location 1": struct.pack("<h", -3) * 4,
    }


@pytest.mark.parametrize("driver", DRIVERS)
def test_subgroup_control_and_its_probe_give_no_message(driver, ask_validated):
    shaders = [kernel("o[n] = subgroupAdd(n);", size=(width, 1)) for width in (16, 3)]
    jobs = [job for shader in shaders for job in jobs_for(shader, device_of(driver))]
    assert [job.subgroups.is_full for job in jobs] == [True, True, False, False]
    assert ask_validated(jobs)[1] == ""
