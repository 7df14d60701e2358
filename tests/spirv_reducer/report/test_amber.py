import re
import subprocess

import pytest

from spirv_ir import Op, Section, from_binary, to_binary
from spirv_ir.literals import string_literal, string_value
from spirv_reducer.errors import UsageError
from spirv_reducer.report.amber import amber_test
from tests.support.glsl import (
    NO_FACTS,
    compile_glsl,
    compute,
    fragment,
    shader_file,
    uniform_facts,
    write_inputs,
)

pytestmark = pytest.mark.needs("glslangValidator")

# As Amber's parser does, this ends a shader at the first END, wherever that is.
SHADER = re.compile(r"(?ms)^SHADER [^\n]*\n(.*?)END")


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
        (lambda: b"no module", "not SPIR-V"),
    ],
)
def test_says_what_amber_cannot_express(make, cause):
    with pytest.raises(UsageError, match=cause):
        amber_test(make(), make(), NO_FACTS, None, "")
