import re
import struct
import subprocess
from pathlib import Path

import pytest

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.outputs import outputs_in
from spirv_execution.interface.planning import plan_for
from spirv_ir import Op, Section, from_binary, from_text, to_binary
from spirv_ir.literals import string_literal, string_value
from spirv_reducer.amber.reader.reading import parse_script
from spirv_reducer.errors import UsageError
from spirv_reducer.export import amber
from spirv_reducer.export.amber_expectations import Known
from tests.support.commands import shrink
from tests.support.glsl import (
    NO_FACTS,
    compile_glsl,
    compute,
    fragment,
    shader_file,
    uniform_facts,
    write_inputs,
)
from tests.support.interpreting import on_driver, planned
from tests.support.tools import DRIVERS

pytestmark = pytest.mark.needs("glslangValidator")

CLASHING = """layout(binding = 0, r32f) uniform image2D a;
    layout(binding = 0, r32f) uniform image1D b;"""
NAN, INF = float("nan"), float("inf")
# As Amber's parser does, this ends a shader at the first END, wherever that is.
SHADER = re.compile(r"(?ms)^SHADER [^\n]*\n(.*?)END")


def amber_test(*arguments, **options):
    """Whatever is exported must be readable too."""
    script = amber.amber_test(*arguments, **options)
    parse_script(script.encode())
    return script


def commands(script):
    """The lines of a script, without comments and the text of shaders."""
    lines = SHADER.sub(lambda found: found[0].partition("\n")[0], script).split("\n")
    return [line.strip() for line in lines if line and not line.startswith("#")]


def test_a_compute_case_compares_buffers(tmp_path):
    blocks = """layout(binding = 0) buffer Data { int data[2]; };
        layout(set = 1, binding = 2) uniform Settings { float one; };"""
    facts = uniform_facts((1, 2, [0], [0x3F800000]))
    inputs = write_inputs(
        tmp_path, workgroups=[2, 1, 1], buffers=[{"binding": 0, "values": [4, -5]}]
    )
    original, variant = compute("data[0]++;", blocks), compute("data[0] += int(one);", blocks)
    script = amber_test(original, variant, facts, inputs, "wrong result")
    case = """SHADER compute NAME_shader SPIRV-ASM TARGET_ENV spv1.3
        BUFFER NAME_set_0_binding_0 DATA_TYPE int32 DATA
          4 -5
        END
        BUFFER NAME_set_1_binding_2 DATA_TYPE int32 DATA
          1065353216
        END
        PIPELINE compute NAME_pipeline
          ATTACH NAME_shader ENTRY_POINT main
          BIND BUFFER NAME_set_0_binding_0 AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER NAME_set_1_binding_2 AS uniform DESCRIPTOR_SET 1 BINDING 2
        END
        RUN NAME_pipeline 2 1 1"""
    assert script.startswith("#!amber\n")
    assert commands(script) == [
        *map(str.strip, case.replace("NAME", "reference").splitlines()),
        *map(str.strip, case.replace("NAME", "variant").splitlines()),
        "EXPECT reference_set_0_binding_0 EQ_BUFFER variant_set_0_binding_0",
    ]


def test_a_fragment_case_compares_each_output():
    module = shader_file("varyings.frag")
    lines = commands(amber_test(module, module, NO_FACTS, None, ""))
    assert lines[0] == "DEVICE_FEATURE shaderFloat64"
    assert "BIND BUFFER variant_location_1 AS color LOCATION 1" in lines  # Amber allows no gap.
    assert lines[-3:] == [
        "RUN variant_pipeline DRAW_RECT POS 0 0 SIZE 256 256",
        "EXPECT reference_location_0 EQ_HISTOGRAM_EMD_BUFFER variant_location_0 TOLERANCE 0.005",
        "EXPECT reference_location_2 EQ_BUFFER variant_location_2",
    ]


def test_asks_for_scalar_layout():
    blocks = """#extension GL_EXT_scalar_block_layout : require
        layout(binding = 0, scalar) buffer Data { int value; vec3 packed[2]; };"""
    lines = commands(amber_test(None, compute("value = 1;", blocks), NO_FACTS, None, ""))
    assert "DEVICE_EXTENSION VK_EXT_scalar_block_layout" in lines


def test_a_test_that_would_follow_a_stray_address_is_refused():
    blocks = """#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Far { int value; };
        layout(binding = 0) buffer Data { Far far; };"""
    with pytest.raises(UsageError, match="memory behind buffer addresses"):
        amber_test(None, compute("far.value = 1;", blocks), NO_FACTS, None, "")


def test_specialisation_values_are_given_as_amber_gives_them():
    blocks = """layout(constant_id = 3) const int N = 1; layout(constant_id = 4) const double D = 1;
        layout(binding = 0) buffer Data { int whole; double wide; };"""
    module, inputs = compute("whole = N; wide = D;", blocks), Inputs(specialization={3: -2, 4: 0.5})
    text = amber_test(None, module, NO_FACTS, inputs, "")
    assert "ATTACH variant_shader ENTRY_POINT main SPECIALIZE 3 AS uint32 4294967294" in commands(
        text
    )
    assert re.findall(r"OpSpecConstant %\w+ (\S+)", text) == ["1", "0.5"]


def test_samplers_filter_as_the_inputs_say_and_levels_are_refused():
    blocks = "layout(binding = 0) uniform sampler2D picture; layout(location = 0) out vec4 colour;"
    module = fragment("colour = texture(picture, vec2(0.3));", blocks)
    text = amber_test(None, module, NO_FACTS, Inputs(filter="linear"), "")
    assert "_sampler MAG_FILTER linear MIN_FILTER linear" in text
    with pytest.raises(UsageError, match="levels of an image"):
        amber_test(None, module, NO_FACTS, Inputs(mipmaps=True), "")


def test_depths_are_compared():
    module = fragment("gl_FragDepth = 0.5;", "")
    lines = commands(amber_test(module, module, NO_FACTS, Inputs(size=(10, 10)), ""))
    assert "BIND BUFFER variant_depth AS depth_stencil" in lines
    assert "BUFFER depth_tolerances DATA_TYPE float SIZE 100 FILL 0.00102" in lines
    assert lines[-2:] == ["RUN depth_comparison 2 1 1", "EXPECT depth_first_difference IDX 0 EQ -1"]


def test_floats_are_compared_with_a_tolerance():
    module = compute("", "layout(binding = 0) buffer Data { int whole; float real; double wide; };")
    lines = commands(amber_test(module, module, NO_FACTS, None, ""))
    assert "0.00 0.00102 -1.00 -1.00" in lines
    assert lines[-1] == "EXPECT set_0_binding_0_first_difference IDX 0 EQ -1"


def test_two_runs_are_compared_within_the_bounds_that_are_known():
    module = compute("", "layout(binding = 0) buffer Data { int open; float real; double wide; };")
    data = {"set 0 binding 0": struct.pack("<ifd", 1, 1001, 0.5)}
    (output,) = outputs_in(plan_for(module, Feed({})), data)
    known = [Known(output, [None, 1, 0.25])]
    lines = commands(amber_test(module, module, NO_FACTS, None, "", expected=known))
    assert "-1.00 0.00102 -1.00 -1.00" in lines
    assert any(line.endswith("IDX 8 TOLERANCE 0.253 EQ 0.50000000000000000") for line in lines)


@pytest.mark.needs("vulkan", "spirv-val")
@pytest.mark.parametrize("driver", DRIVERS)
def test_the_comparing_shader_fails_a_nan_and_passes_rounding(driver):
    module = compute("", "layout(binding = 0) buffer Data { float real; };")
    text = SHADER.findall(amber_test(module, module, NO_FACTS, None, ""))[-1]
    code = to_binary(from_text(text, (1, 0)))
    subprocess.run(["spirv-val", "--target-env", "vulkan1.0", "-"], input=code, check=True)
    agreeing = [(2e4, 20000.002, 1e-3), (0.0, -0.0, 1e-30), (NAN, -NAN, 1e-3), (1, 2, -1)]
    differing = [(1, NAN, 1e-3), (NAN, 1, 1e-3), (2e4, 2.1e4, 1e-3), (0.0, -0.0, 0), (INF, 1, 1e-3)]

    def shader(*triples):
        words = [struct.pack(f"<{len(triples)}f", *each) for each in zip(*triples, strict=True)]
        buffers = {(0, n, 0): tuple(memoryview(each).cast("I")) for n, each in enumerate(words)}
        return planned(code, buffers=buffers | {(0, 3, 0): (99,)})

    shaders = [shader(*agreeing), *(shader(*agreeing, each) for each in differing)]
    assert [outputs[3].text() for outputs in on_driver(driver, shaders)] == ["99", *["4"] * 5]


def test_a_picture_is_drawn_by_one_triangle():
    lines = commands(amber_test(None, fragment(""), NO_FACTS, Inputs(size=(8, 6)), ""))
    assert "VIEWPORT 0 -6 SIZE 16 12" in lines
    assert "CLEAR_COLOR variant_pipeline 0 0 0 255" in lines


def test_integer_attachments_are_cleared_to_zero_and_pictures_to_black():
    module = fragment("", "layout(location = 0) out vec4 c; layout(location = 1) out uvec4 n;")
    assert commands(amber_test(None, module, NO_FACTS, Inputs(size=(8, 6)), ""))[-5:-1] == [
        "CLEAR_COLOR variant_pipeline 0 0 0 0",
        "CLEAR variant_pipeline",
        "IMAGE variant_location_0_black DATA_TYPE int32 DIM_2D WIDTH 8 HEIGHT 6 FILL -16777216",
        "COPY variant_location_0_black TO variant_location_0",
    ]


def stated(module, contents, errors, inputs=None, wrong=None):
    (output,) = outputs_in(plan_for(module, Feed({}, inputs)), contents)
    expected = [Known(output, errors, wrong)]
    lines = commands(amber_test(None, module, NO_FACTS, inputs, "", expected=expected))
    return [line.replace("variant_", "") for line in lines if line.startswith("EXPECT")]


def test_states_the_expected_values_that_are_known():
    module = compute("", "layout(binding = 0) buffer Data { int a, open; float b; double c; };")
    data = {"set 0 binding 0": struct.pack("<2if4xd", -5, 6, 250, 0.5)}
    assert stated(module, data, [0, None, 0.25, 0]) == [
        "EXPECT set_0_binding_0 IDX 0 EQ -5",
        "EXPECT set_0_binding_0_float IDX 8 TOLERANCE 0.253 EQ 250.000000",
        "EXPECT set_0_binding_0_double IDX 16 TOLERANCE 0.00 EQ 0.50000000000000000",
    ]


def test_of_many_values_the_wrong_one_is_stated():
    module = compute("", "layout(binding = 0) buffer Data { int data[1000]; };")
    lines = stated(module, {"set 0 binding 0": bytes(4000)}, [0] * 1000, wrong=999)
    assert (len(lines), lines[-1]) == (256, "EXPECT set_0_binding_0 IDX 3996 EQ 0")


def test_states_a_picture_as_rectangles():
    red, blue = b"\xff\0\0\xff", b"\0\0\xff\xff"
    picture = {"location 0": 4 * red + red + blue}
    assert stated(fragment("colour = vec4(1);"), picture, [1] * 24, Inputs(size=(2, 3))) == [
        "EXPECT location_0 IDX 0 0 SIZE 2 2 EQ_RGBA 255 0 0 255 TOLERANCE 0.008",
        "EXPECT location_0 IDX 0 2 SIZE 1 1 EQ_RGBA 255 0 0 255 TOLERANCE 0.008",
        "EXPECT location_0 IDX 1 2 SIZE 1 1 EQ_RGBA 0 0 255 255 TOLERANCE 0.008",
    ]


@pytest.mark.usefixtures("scratch")
def test_export_states_what_the_interpreter_computes_if_that_is_defined():
    Path("in.spv").write_bytes(compute("data[1] = data[0] * 3;"))
    assert shrink("export", "--amber", "in.spv", "-o", "test.amber").status == 0
    assert "EXPECT variant_set_0_binding_0 IDX 4 EQ 33" in Path("test.amber").read_text()

    Path("in.spv").write_bytes(compute("data[data[0]] = 3;"))
    assert shrink("export", "--amber", "in.spv", "-o", "test.amber").status == 0
    assert "# The test states no values" in Path("test.amber").read_text()
    assert "EXPECT" not in Path("test.amber").read_text()


def test_a_bare_module_is_only_run():
    script = amber_test(None, shader_file("images.comp"), NO_FACTS, None, "SIGSEGV")
    lines = commands(script)
    assert lines[-1] == "RUN variant_pipeline 1 1 1"
    assert "IMAGE variant_set_0_binding_1 FORMAT R8G8B8A8_UNORM DIM_1D WIDTH 16 DATA" in lines
    assert "SAMPLER variant_set_0_binding_5_sampler COMPARE on COMPARE_OP less" in lines
    assert "reference" not in script


@pytest.mark.needs("spirv-as")
def test_text_cannot_break_out(tmp_path):
    hostile = 'x"\nEND\nRUN other 1 1 1 \\END # ENDEND\\'
    module = from_binary(compute(""))
    module.set_operand(module.section(Section.ENTRY_POINTS)[0], 2, string_literal(hostile))
    module.set_operand(module.section(Section.NAMES)[0], 1, string_literal(hostile))
    script = amber_test(None, to_binary(module), NO_FACTS, None, f"{hostile}\rRUN\0\udcff")
    assert commands(script) == commands(amber_test(None, compute(""), NO_FACTS, None, ""))

    assembled = tmp_path / "assembled.spv"
    text = SHADER.search(script)[1].encode()
    subprocess.run(["spirv-as", "-", "-o", assembled], input=text, check=True)
    names = [i for i in from_binary(assembled.read_bytes()).walk() if i.opcode == Op.Name]
    assert string_value(names[0].operands[1]) == hostile


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: compile_glsl("vert", "#version 450\nvoid main() {}"), "vertex shader"),
        (lambda: shader_file("layers.comp"), "cannot fill a CUBE image"),
        (lambda: fragment("r = 1;", "layout(location = 0) out float r;"), "under 4 channels"),
        (
            lambda: fragment("demote;", "#extension GL_EXT_demote_to_helper_invocation : require"),
            "cannot ask for the feature shaderDemoteToHelperInvocation",
        ),
        (lambda: fragment("", ""), "no output that Amber can check"),
        (lambda: compute("imageSize(a); imageSize(b);", CLASHING), "different kinds of image"),
        (lambda: b"no module", "not SPIR-V"),
    ],
)
def test_says_what_amber_cannot_express(make, cause):
    with pytest.raises(UsageError, match=cause):
        amber_test(make(), make(), NO_FACTS, None, "")
