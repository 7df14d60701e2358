import json
from argparse import Namespace
from pathlib import Path

import pytest

from spirv_ir import Op
from spirv_reducer.cli.commands.run_amber import run_amber
from spirv_reducer.errors import UsageError
from spirv_reducer.options import Options
from spirv_reducer.targets.driver import Driver
from tests.support.amber import ADD_ONE, DRAW, RED, dispatching, drawing, glsl, result_of, verdicts
from tests.support.drivers import device_of
from tests.support.faulty_driver import fail_in_driver, plant_in_driver

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val")

PAINT = "colour = vec4(1, 0, 0, 1);"
RUN = "RUN p 1 1 1"


@pytest.fixture
def driver():
    pytest.importorskip("vulkan")
    return Driver(device_of("debian-lavapipe"))


@pytest.fixture(params=["interpreter", "driver"])
def executor(request):
    return request.getfixturevalue("driver") if request.param == "driver" else None


def area(x, y, width, height, colour):
    return f"EXPECT image IDX {x} {y} SIZE {width} {height} EQ_RGB {colour}"


def test_each_run_gets_what_the_one_before_it_left(executor):
    derived = "DERIVE_PIPELINE q FROM p\nATTACH add SPECIALIZE 3 AS int32 -50\nEND\n"
    more = f"{derived}RUN q 1 1 1\nRUN q 0 1 1\n{RUN}\nEXPECT data IDX 0 EQ -7 7"
    assert verdicts(ADD_ONE + more, executor) == ["holds", "holds"]


def test_a_later_run_inherits_the_bounds_of_an_earlier_one():
    lines = [f"EXPECT data IDX 4 {each}" for each in ("EQ 0.25", "TOLERANCE 0.001 EQ 0.25")]
    script = dispatching("y = x; x = 1.0 / x;", "float x, y;", "4 0", RUN, RUN, *lines)
    assert verdicts(script) == ["undecided", "holds"]
    assert verdicts(script.replace("1.0 / x", "sin(x)")) == ["undecided", "undecided"]


def test_the_bits_of_an_inexact_float_are_open():
    lines = "BUFFER bits DATA_TYPE int32 SIZE 1 FILL 0\nCOPY data TO bits"
    expect = "EXPECT bits IDX 0 EQ 0x3e800000"
    assert verdicts(dispatching("x = 1.0 / x;", "float x;", "4", RUN, lines, expect)) == [
        "undecided"
    ]
    assert verdicts(dispatching("x = 0.25;", "float x;", "4", RUN, lines, expect)) == ["holds"]


def test_a_runtime_array_is_as_long_as_its_buffer(executor):
    lines = RUN, "EXPECT data IDX 0 EQ 3"
    script = dispatching("n = all.length();", "int n, all[];", "0 0 0 0", *lines, element="int32")
    assert verdicts(script, executor) == ["holds"]


def test_a_draw_keeps_the_pixels_that_it_misses_or_discards(executor):
    script = drawing(
        "if (gl_FragCoord.x > 5.0) discard; colour = vec4(gl_FragCoord.x < 4.0, 0, 0, 1);",
        "RUN p DRAW_RECT POS 2 1 SIZE 6 3",
        *(area(2, 1, 2, 3, "255 0 0"), area(4, 1, 1, 3, "0 0 0"), area(5, 0, 3, 8, "0 0 255")),
        *(area(0, 0, 2, 8, "0 0 255"), area(0, 0, 8, 1, "0 0 255"), area(0, 4, 8, 4, "0 0 255")),
    )
    assert verdicts(script, executor) == ["holds"] * 6


def test_a_driver_tells_an_open_discard_unless_black_could_be_either(driver):
    body = "if (sin(99.0 + gl_FragCoord.x) < 9.0) discard; colour = vec4(0, 0, 0, 1);"
    script = drawing(body, DRAW, area(0, 0, 8, 8, "0 0 0"))
    assert verdicts(script, driver) == ["undecided"]
    assert verdicts(script.replace("p 0 0 255 255", "p 0 0 0 255"), driver) == ["holds"]


def test_a_vertex_shader_moves_the_rectangle_and_can_turn_it_over(executor):
    moved = "gl_Position = vec4(0.5 - 0.5 * corner.x, corner.yzw);"
    script = drawing(
        "colour = vec4(gl_FrontFacing, 0, 0, 1);",
        *(DRAW, area(4, 0, 4, 8, "255 0 0"), area(0, 0, 4, 8, "0 0 255")),
        vertex=glsl("vertex", "corners", "layout(location = 0) in vec4 corner;", moved),
    )
    assert verdicts(script, executor) == ["holds"] * 2


def test_uniforms_push_constants_and_textures_reach_a_fragment_shader(executor):
    script = drawing(
        "colour = vec4(texture(tex, vec2(0.75, 0.5)).r, table[1] - 2.0, pushed - 3.0, 1);",
        *(DRAW, RED),
        declarations="""layout(set = 1, binding = 2) uniform U { float table[2]; };
            layout(push_constant) uniform P { float pushed; };
            layout(binding = 0) uniform sampler2D tex;""",
        before="""BUFFER u DATA_TYPE float[] STD140 DATA 1 2 END
            BUFFER c DATA_TYPE float DATA 3 END
            IMAGE t FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 0 0 0 0 0 0 255 0 END
            SAMPLER s""",
        state="""BIND BUFFER u AS uniform DESCRIPTOR_SET 1 BINDING 2
            BIND BUFFER c AS push_constant
            BIND BUFFER t AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 0 BINDING 0""",
    )
    assert verdicts(script, executor) == ["holds"]


def test_a_texture_that_was_drawn_is_known_only_to_a_level():
    script = drawing(
        "colour = vec4(0.5, 0, 0, 1);",
        DRAW,
        glsl(
            "compute",
            "reader",
            "layout(binding = 0) uniform sampler2D t; layout(binding = 1) buffer D { float x; };",
            "x = 255.0 * texelFetch(t, ivec2(0), 0).r;",
        ),
        "SAMPLER s\nBUFFER data DATA_TYPE float DATA 0 END\nPIPELINE compute q\nATTACH reader",
        "BIND BUFFER image AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 0 BINDING 0",
        "BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 1\nEND\nRUN q 1 1 1",
        *(f"EXPECT data IDX 0 TOLERANCE {each} EQ 128" for each in (0.5, 1.5)),
    )
    assert verdicts(script) == ["undecided", "holds"]


def test_attachments_of_floats_integers_and_depths(executor):
    script = drawing(
        f"{PAINT} reals = vec2(-2, 300); whole = -5; gl_FragDepth = 0.25;",
        *("CLEAR_DEPTH p 0.5\nCLEAR p\nEXPECT z IDX 0 EQ 0.5", DRAW, RED),
        *("EXPECT f IDX 4 EQ -2 300", "EXPECT i IDX 2 EQ -5", "EXPECT z IDX 0 EQ 0.25"),
        "EXPECT unwritten IDX 0 EQ 0",
        declarations="layout(location = 1) out vec2 reals; layout(location = 2) out int whole;",
        before="""BUFFER f FORMAT R16G16_SFLOAT\nBUFFER i FORMAT R16_SINT
            BUFFER z FORMAT D32_SFLOAT\nBUFFER unwritten FORMAT R8_UNORM""",
        state="""BIND BUFFER f AS color LOCATION 1\nBIND BUFFER i AS color LOCATION 2
            BIND BUFFER unwritten AS color LOCATION 3
            BIND BUFFER z AS depth_stencil\nDEPTH\nTEST on\nWRITE on\nEND""",
    )
    assert verdicts(script, executor) == [*["holds"] * 5, "undecided"]


_SAMPLING = {
    "declarations": "layout(binding = 0) uniform sampler2D tex;",
    "state": "BIND BUFFER t AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 0 BINDING 0",
}
_SAMPLE = "colour = texture(tex, vec2(2));"
_TEXTURE = "IMAGE t FORMAT {} DIM_2D WIDTH 1 HEIGHT 1 FILL 0\nSAMPLER s {}".format
_UNIFORM = "layout(binding = 0) uniform U { vec4 given; };"
_BOUND = "BIND BUFFER u AS {} DESCRIPTOR_SET 0 BINDING 0".format
_FLOATS = "BUFFER u DATA_TYPE float SIZE {} FILL 1.0".format


@pytest.mark.parametrize(
    ("body", "parts", "cause"),
    [
        ("colour = v;", {"declarations": "layout(location = 0) in vec4 v;"}, "reads varyings"),
        ("colour = vec4(gl_PrimitiveID);", {}, "PrimitiveId, which depends on the triangles"),
        ("colour = given;", {"declarations": _UNIFORM}, "binds nothing there"),
        (
            "colour = given;",
            {"declarations": _UNIFORM, "before": _FLOATS(3), "state": _BOUND("uniform")},
            "has 12 bytes, and needs 16",
        ),
        (
            "colour = given;",
            {"declarations": _UNIFORM, "before": _FLOATS(4), "state": _BOUND("storage")},
            "a STORAGE_BUFFER in the pipeline",
        ),
        (_SAMPLE, {**_SAMPLING, "before": _TEXTURE("R8_SNORM", "")}, "its format is R8_SNORM"),
        (
            _SAMPLE,
            {**_SAMPLING, "before": _TEXTURE("R8G8B8A8_UNORM", "ADDRESS_MODE_U clamp_to_border")},
            "does not repeat",
        ),
        (PAINT, {"state": "VIEWPORT 0.5 0 SIZE 8 8"}, "through the centres of pixels"),
        (
            PAINT,
            {
                "before": "BUFFER z FORMAT D32_SFLOAT",
                "state": "BIND BUFFER z AS depth_stencil\nDEPTH\nTEST on\nCOMPARE_OP never\nEND",
            },
            "depth test",
        ),
    ],
)
def test_a_run_that_cannot_be_followed_leaves_its_outputs_open(body, parts, cause):
    result = result_of(drawing(body, DRAW, RED, **parts))
    assert (result.runs[0].ending, result.expectations[0].verdict) == ("unsupported", "undecided")
    assert cause in result.runs[0].reason


def test_a_buffer_that_is_written_through_one_of_two_bindings_is_open():
    script = dispatching(
        "x = 1.0; x = y;", "float x; }; layout(binding = 1) buffer B { float y;", "4"
    )
    again = "DERIVE_PIPELINE q FROM p\nBIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 1\nEND"
    assert verdicts(f"{script}\n{again}\nRUN q 1 1 1\nEXPECT data IDX 0 EQ 4") == ["undecided"]


def test_an_undefined_shader_ends_the_script_and_is_not_run_on_a_device(
    executor, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    fail_in_driver(monkeypatch, Op.SDiv, "vkQueueSubmit")
    lines = RUN, "EXPECT data IDX 0 EQ 1"
    result = result_of(dispatching("n = 1 / n;", "int n;", "0", *lines, element="int32"), executor)
    assert (result.conclusion, result.expectations) == ("undefined", [])
    assert "division by zero" in result.runs[0].reason


def test_a_faulty_driver_fails_the_test(driver, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    plant_in_driver(monkeypatch, Op.IAdd, Op.ISub)
    (checked,) = result_of(ADD_ONE, driver).expectations
    assert checked.reason.startswith("the value at byte 0 of data is 38, and should be EQ 42")
    assert result_of(ADD_ONE, driver, compile_only=True).conclusion == "passed"


def test_a_driver_that_crashes_fails_the_test(driver, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    fail_in_driver(monkeypatch, Op.IAdd, "vkCreateComputePipelines")
    (ran,) = result_of(ADD_ONE, driver).steps
    assert (ran.ending, ran.reason) == ("failed", "SIGSEGV while compiling")


def test_a_shader_that_does_not_compile_or_is_invalid_is_bad_input(monkeypatch):
    with pytest.raises(UsageError, match=r":5: shader: 'oops' : undeclared"):
        result_of(dispatching("oops = 1;", "float x;", "0", RUN))
    with pytest.raises(UsageError, match=r"spirv-val rejects add \(the script:3\)"):
        result_of(ADD_ONE.replace("OpIAdd", "OpFAdd"))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UsageError, match="GLSL needs glslangValidator or glslc"):
        result_of(dispatching("", "float x;", "0", RUN))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, **arguments):
        (path := Path("my.amber")).write_text(text)
        status = run_amber(path, Options(), Namespace(**{"json": False, **arguments}))
        return status, capsys.readouterr().out

    return run


def test_the_command_says_what_does_not_hold_and_has_a_status_for_each_conclusion(command):
    assert command(ADD_ONE) == (0, "passed: 2 of 2 RUNs ran, and 1 of 1 EXPECT held\n")
    status, out = command(ADD_ONE + "EXPECT data IDX 4 GT 7")
    assert (status, out.splitlines()[0]) == (
        1,
        "my.amber:43: EXPECT does not hold: the value at byte 4 of data is 7, and should be GT 7",
    )
    assert (
        command(dispatching("x = sin(x);", "float x;", "9", RUN, "EXPECT data IDX 0 EQ 0"))[0] == 2
    )
    assert command(dispatching("n = 1 / n;", "int n;", "0", RUN))[0] == 7
    with pytest.raises(UsageError, match="--search does not go with an Amber test"):
        command(ADD_ONE, search=True)


def test_the_command_prints_json(command):
    assert json.loads(command(ADD_ONE, json=True)[1]) == {
        "version": 1,
        "status": "passed",
        "device": None,
        "runs": [{"line": 40, "pipeline": "p", "ending": "ran", "reason": ""}] * 2,
        "expectations": [{"line": 42, "verdict": "holds", "reason": "", "is_met": False}],
    }
