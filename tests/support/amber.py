"""Small Amber tests, and ways to run them."""

from spirv_reducer.amber.reader.reading import parse_script
from spirv_reducer.amber.running import run_script
from spirv_reducer.options import Options

RED = "EXPECT image IDX 0 0 SIZE 8 8 EQ_RGBA 255 0 0 255"
DRAW = "RUN p DRAW_RECT POS 0 0 SIZE 8 8"

ADD_ONE = """\
#!amber
DEVICE_EXTENSION VK_KHR_storage_buffer_storage_class
SHADER compute add SPIRV-ASM TARGET_ENV spv1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpMemberDecorate %block 0 Offset 0
OpDecorate %block BufferBlock
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
OpDecorate %step SpecId 3
%void = OpTypeVoid
%signature = OpTypeFunction %void
%int = OpTypeInt 32 1
%block = OpTypeStruct %int
%to_block = OpTypePointer Uniform %block
%to_int = OpTypePointer Uniform %int
%zero = OpConstant %int 0
%step = OpSpecConstant %int 1
%data = OpVariable %to_block Uniform
%main = OpFunction %void None %signature
%entry = OpLabel
%place = OpAccessChain %to_int %data %zero
%old = OpLoad %int %place
%new = OpIAdd %int %old %step
OpStore %place %new
OpReturn
OpFunctionEnd
END
BUFFER data DATA_TYPE int32 DATA
  40 7  # The shader does not see the second.
END
PIPELINE compute p
  ATTACH add
  BIND BUFFER data AS storage \\
    DESCRIPTOR_SET 0 BINDING 0
END
REPEAT 2
  RUN p 1 1 1
END
EXPECT data IDX 0 EQ 42 7
"""

_FLOATS = "BUFFER b DATA_TYPE float DATA 1.0 100.0 nan END\n"
_WORDS = "BUFFER w DATA_TYPE float SIZE 1 FILL 0.0\nCOPY b TO w\n"
_PICTURE = "IMAGE {} FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA {} END\n"
_BLUE_RED = _PICTURE.format("b", "255 0 0 255 0 0 200 255")
_PAIR = "BUFFER a DATA_TYPE {0} DATA {1} END\nBUFFER b DATA_TYPE {0} DATA {2} END\n"
WITHOUT_SHADERS = [
    (_FLOATS + "EXPECT b IDX 0 EQ 1 100.0 nan", True),
    (_FLOATS + "EXPECT b IDX 0 EQ 1.0000001", False),
    (_FLOATS + "EXPECT b IDX 4 TOLERANCE 1% EQ 101", True),
    (_FLOATS + "EXPECT b IDX 4 TOLERANCE 1% EQ 99", False),  # It is 1% of what is expected.
    (_FLOATS + "EXPECT b IDX 0 TOLERANCE 0.5 9 EQ 1.5 101", False),  # Only the first counts.
    (_FLOATS + "EXPECT b IDX 8 TOLERANCE 9 EQ 0", False),
    (_FLOATS + "EXPECT b IDX 0 LT 2 101 0", True),  # A NaN passes.
    (_FLOATS + "EXPECT b IDX 0 LT 1", False),
    (_FLOATS + "EXPECT b IDX 0 LE 1", True),
    (_FLOATS + "EXPECT b IDX 0 GT 1", False),
    (_FLOATS + "EXPECT b IDX 0 GE 1", True),
    (_FLOATS + "EXPECT b IDX 0 NE 2 100", False),
    (_FLOATS + "EXPECT b IDX 0 NE 2 3 4", True),
    ("BUFFER b DATA_TYPE float DATA 0x10 END\nEXPECT b IDX 0 EQ 16", True),
    ("BUFFER b DATA_TYPE float SIZE 1 FILL 3\nEXPECT b IDX 0 EQ 0", True),
    ("BUFFER b DATA_TYPE vec2<float> SIZE 1 FILL 3.0\nEXPECT b IDX 0 EQ 3 3", True),
    ("BUFFER b DATA_TYPE R32G32_SFLOAT SIZE 1 FILL 3.0\nEXPECT b IDX 0 EQ 0 0", True),
    ("BUFFER b DATA_TYPE float SIZE 3 SERIES_FROM 1.0 INC_BY .5\nEXPECT b IDX 4 EQ 1.5 2", True),
    ("BUFFER b DATA_TYPE uint8 SIZE 3 SERIES_FROM 1 INC_BY -1\nEXPECT b IDX 0 EQ 1 0 255", True),
    ("BUFFER b DATA_TYPE float16 DATA 1.0009 END\nEXPECT b IDX 0 EQ 1", True),
    ("BUFFER b DATA_TYPE int8 DATA 0xff END\nEXPECT b IDX 0 LT 0", True),
    (
        "BUFFER b DATA_TYPE uint64 DATA 9007199254740993 END\nEXPECT b IDX 0 EQ 9007199254740992",
        False,
    ),
    ("BUFFER b DATA_TYPE vec3<int32> DATA 1 2 3 4 5 6 END\nEXPECT b IDX 16 EQ 4 5 6", True),
    ("BUFFER b DATA_TYPE float[] STD140 DATA 1 2 END\nEXPECT b IDX 16 EQ 2", True),
    ("BUFFER b DATA_TYPE float STD140 DATA 1 2 END\nEXPECT b IDX 4 EQ 2", True),
    ("BUFFER b DATA_TYPE double[] STD140 DATA 1 2 END\nEXPECT b IDX 32 EQ 2", True),
    ("BUFFER b DATA_TYPE int32 DATA 0x3f800000 END\n" + _WORDS + "EXPECT w IDX 0 EQ 1", True),
    (_BLUE_RED + "EXPECT b IDX 0 0 SIZE 1 1 EQ_RGBA 0 0 255 255", True),
    (_BLUE_RED + "EXPECT b IDX 0 0 SIZE 2 1 EQ_RGB 0 0 255", False),
    (_BLUE_RED + "EXPECT b IDX 1 0 SIZE 1 1 EQ_RGB 201 0 0", False),
    (_BLUE_RED + "EXPECT b IDX 1 0 SIZE 1 1 EQ_RGB 201 0 0 TOLERANCE 0.005", True),
    (_BLUE_RED + "EXPECT b IDX 1 0 SIZE 1 1 EQ_RGB 181 0 0 TOLERANCE 10%", True),  # of the pixel
    (_BLUE_RED + "EXPECT b IDX 1 0 SIZE 1 1 EQ_RGBA 200 0 0 0 TOLERANCE .001 0 0 1", True),
    (_BLUE_RED + "EXPECT b IDX 1 0 SIZE 1 1 EQ_RGBA 200 9 0 255 TOLERANCE 0.001 1", False),
    (_PAIR.format("float", "0.0", "-0.0") + "EXPECT a EQ_BUFFER b", False),
    (_PAIR.format("vec3<float>", "1 2 3", "1 2 3") + "EXPECT a EQ_BUFFER b", True),
    (_PAIR.format("float", "0 0", "3 4") + "EXPECT a RMSE_BUFFER b TOLERANCE 3.54", True),
    (_PAIR.format("float", "0 0", "3 4") + "EXPECT a RMSE_BUFFER b TOLERANCE 3.53", False),
    (_PAIR.format("float", "0 0", "9 nan") + "EXPECT a RMSE_BUFFER b TOLERANCE 0", True),
    (_PAIR.format("uint32", "1", "2") + "EXPECT a RMSE_BUFFER b TOLERANCE 9", False),  # It wraps.
    (_PAIR.format("uint8", "1", "2") + "EXPECT a RMSE_BUFFER b TOLERANCE 1", True),
    *(
        (
            _PICTURE.format("a", "0 0 200 255 255 64 0 255")
            + f"{_BLUE_RED}EXPECT a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE {tolerance}",
            holds,
        )
        for tolerance, holds in ((0.125, True), (0.124, False))
    ),
]
"""Scripts after their first line, and whether Amber passes each."""


def result_of(text, executor=None, **options):
    return run_script(parse_script(text.encode()), Options(**options), executor)


def verdicts(text, executor=None, **options):
    return [each.verdict for each in result_of(text, executor, **options).expectations]


def glsl(stage, name, declarations, body):
    return (
        f"SHADER {stage} {name} GLSL\n#version 450\n{declarations}\nvoid main() {{ {body} }}\nEND"
    )


def dispatching(body, members, values, *commands, element="float"):
    """A script whose pipeline `p` has a compute shader, with one block in the buffer `data`."""
    return "\n".join(
        [
            "#!amber",
            glsl("compute", "shader", f"layout(binding = 0) buffer Data {{ {members} }};", body),
            f"BUFFER data DATA_TYPE {element} DATA {values} END",
            "PIPELINE compute p\nATTACH shader",
            "BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0\nEND",
            *commands,
        ]
    )


def drawing(body, *commands, declarations="", before="", state="", vertex="", size=8):
    """A script whose pipeline `p` draws `colour` to `image`, which is cleared to blue."""
    output = "layout(location = 0) out vec4 colour;"
    return "\n".join(
        [
            "#!amber",
            vertex or "SHADER vertex corners PASSTHROUGH",
            glsl("fragment", "shader", output + declarations, body),
            before,
            "BUFFER image FORMAT B8G8R8A8_UNORM",
            f"PIPELINE graphics p\nATTACH corners\nATTACH shader\nFRAMEBUFFER_SIZE {size} {size}",
            f"BIND BUFFER image AS color LOCATION 0\n{state}\nEND",
            "CLEAR_COLOR p 0 0 255 255\nCLEAR p",
            *commands,
        ]
    )
