"""Each pass alone, with assembly before and after. Ids that a pass adds start at the bound."""

import re

import pytest

from spirv_ir import from_binary, to_text
from spirv_reducer.module.schedule import FOR_A_CRASH
from tests.support.modules import assembled, names_in, reduced
from tests.support.shaders import assert_valid, shader

INT = "%8 = OpTypeInt 32 1\n%10 = OpConstant %8 0\n"
BOOL = "%5 = OpTypeBool\n%6 = OpConstantTrue %5\n"
POINTER = INT + "%20 = OpTypePointer Function %8\n"
CULPRIT = "%50 = OpBitReverse %8 %10\n"
LOOP = """OpBranch %21
    %21 = OpLabel
    OpLoopMerge %24 %23 None
    OpBranchConditional %6 %22 %24
    %22 = OpLabel
    {body}
    OpBranch %23
    %23 = OpLabel
    OpBranch %21
    %24 = OpLabel
    OpReturn"""
BLOCK = """OpDecorate %30 Block
    OpDecorate %32 DescriptorSet 0
    OpDecorate %32 Binding 0
    """
KERNEL = """OpCapability Addresses
    OpCapability Kernel
    OpMemoryModel Physical32 OpenCL
    OpEntryPoint Kernel %3 "main"
    %1 = OpTypeVoid
    %2 = OpTypeFunction %1
    %5 = OpTypeBool
    %6 = OpConstantTrue %5
    %3 = OpFunction %1 None %2
    %4 = OpLabel
    {}
    OpFunctionEnd"""


def bare(body="OpReturn", basics="", **parts):
    return shader(body, basics=basics, **parts)


def function(body, returned=1, signature=2):
    return f"%40 = OpFunction %{returned} None %{signature}\n{body}\nOpFunctionEnd"


ARRAY = INT + "%11 = OpConstant %8 1\n%12 = OpConstant %8 3\n"
INPUT_ARRAY = bare(basics=ARRAY + "%30 = OpTypeArray %8 %12\n%31 = OpTypePointer Input %30")

PRIVATE_STRUCT = INT + "%30 = OpTypeStruct %8\n%31 = OpTypePointer Private %30"
HOLDING_CULPRIT = function(f"%41 = OpLabel\n{CULPRIT}OpReturn")
UNCALLED_KILL = bare(functions=function("%41 = OpLabel\nOpKill"), stage="GLCompute")

# The name starts with the pass. Then come the module before and after, and what the bug needs.
CASES = {
    "debug": (
        bare(
            "OpLine %20 3 1\nOpReturn",
            annotations='%20 = OpString "a.frag"\nOpSource GLSL 450 %20 "text"\nOpName %3 "f"',
        ).replace('"main"', '"secretEntry"'),
        bare(),
    ),
    "debug: a name that is needed is blanked": (
        bare(annotations='OpName %3 "secret"\nOpName %1 "other"'),
        bare(annotations='OpName %3 "x"'),
        "OpName %3",
    ),
    "code: what a value was made from": (
        bare("%49 = OpNot %8 %10\n%50 = OpBitReverse %8 %49\n%51 = OpNot %8 %50\nOpReturn", INT),
        bare("%50 = OpBitReverse %8 %52\nOpReturn", INT + "%52 = OpUndef %8"),
        "OpBitReverse",
    ),
    "code: a loop": (
        bare(CULPRIT + LOOP.format(body=""), INT + BOOL),
        bare(CULPRIT + "OpBranch %21\n%21 = OpLabel\nOpReturn", INT + BOOL),
        "OpBitReverse",
    ),
    "code: a call with its function": (
        bare("%20 = OpFunctionCall %1 %40\nOpReturn", functions=function("%41 = OpLabel\nOpKill")),
        bare(),
    ),
    "code: an entry point": (
        bare(basics=INT, functions=function(f"%41 = OpLabel\n{CULPRIT}OpReturn")).replace(
            "OpExecutionMode", 'OpEntryPoint Vertex %40 "other"\nOpExecutionMode'
        ),
        f"""OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %40 "other"
        %1 = OpTypeVoid
        %2 = OpTypeFunction %1
        {INT}"""
        + function(f"%41 = OpLabel\n{CULPRIT}OpReturn"),
        "OpBitReverse",
    ),
    "unused: with decorations and interface": (
        bare(
            basics=INT + "%20 = OpTypePointer Output %8\n%21 = OpVariable %20 Output",
            annotations="OpDecorate %21 Location 0",
            interface="%21",
            header='%22 = OpExtInstImport "GLSL.std.450"',
        ),
        bare(),
    ),
    "inline": (
        bare(
            "%20 = OpFunctionCall %8 %40 %10\n%21 = OpNot %8 %20\nOpReturn",
            INT + "%30 = OpTypeFunction %8 %8",
            functions=function(
                "%42 = OpFunctionParameter %8\n%41 = OpLabel\n"
                "%50 = OpBitReverse %8 %42\nOpReturnValue %50",
                8,
                30,
            ),
        ),
        bare(CULPRIT + "%21 = OpNot %8 %50\nOpReturn", INT + "%30 = OpTypeFunction %8 %8"),
    ),
    "inline: an early return leaves the caller": (
        bare(
            "%20 = OpFunctionCall %1 %40\nOpKill",
            BOOL,
            functions=function(
                """%41 = OpLabel
                OpSelectionMerge %43 None
                OpBranchConditional %6 %42 %43
                %42 = OpLabel
                OpReturn
                %43 = OpLabel
                OpReturn"""
            ),
        ),
        bare(
            """OpSelectionMerge %43 None
            OpBranchConditional %6 %42 %43
            %42 = OpLabel
            OpReturn
            %43 = OpLabel
            OpKill""",
            BOOL,
        ),
    ),
    "unwrap: a loop": (
        bare(LOOP.format(body=CULPRIT), INT + BOOL),
        bare(
            f"""OpBranch %21
            %21 = OpLabel
            OpBranch %22
            %22 = OpLabel
            {CULPRIT}OpBranch %23
            %23 = OpLabel
            OpBranch %24
            %24 = OpLabel
            OpReturn""",
            INT + BOOL,
        ),
    ),
    "cut": (
        KERNEL.format(
            """OpBranchConditional %6 %20 %21
            %20 = OpLabel
            OpReturn
            %21 = OpLabel
            %22 = OpLogicalNot %5 %6
            OpBranchConditional %22 %21 %20"""
        ),
        KERNEL.format(
            "OpBranch %21\n%21 = OpLabel\n%22 = OpLogicalNot %5 %6\nOpReturn",
        ),
        "OpLogicalNot",
    ),
    "cases": (
        bare(
            f"""OpSelectionMerge %22 None
            OpSwitch %10 %22 1 %20 2 %21 3 %22
            %20 = OpLabel
            OpBranch %22
            %21 = OpLabel
            {CULPRIT}OpBranch %22
            %22 = OpLabel
            OpReturn""",
            INT,
        ),
        bare(
            f"""OpSelectionMerge %22 None
            OpSwitch %10 %22 2 %21
            %21 = OpLabel
            {CULPRIT}OpBranch %22
            %22 = OpLabel
            OpReturn""",
            INT,
        ),
        "OpBitReverse",
    ),
    "blocks": (
        bare(
            "OpBranch %20\n%20 = OpLabel\n%21 = OpPhi %8 %10 %4\n"
            "%50 = OpBitReverse %8 %21\nOpReturn",
            INT,
        ),
        bare(CULPRIT + "OpReturn", INT),
    ),
    "signatures": (
        bare(
            "%20 = OpFunctionCall %8 %40 %10\nOpReturn",
            INT + "%30 = OpTypeFunction %8 %8",
            functions=function(
                "%42 = OpFunctionParameter %8\n%41 = OpLabel\nOpReturnValue %10", 8, 30
            ),
        ),
        bare(
            "%20 = OpFunctionCall %1 %40\nOpReturn",
            INT + "%30 = OpTypeFunction %8 %8\n%43 = OpTypeFunction %8",
            functions=function("%41 = OpLabel\nOpReturn"),
        ),
    ),
    "bypass: a load": (
        bare(
            f"%21 = OpVariable %20 Function\n{CULPRIT}OpStore %21 %50\n"
            "%22 = OpLoad %8 %21\n%23 = OpNot %8 %22\nOpReturn",
            POINTER,
        ),
        bare(
            f"%21 = OpVariable %20 Function\n{CULPRIT}OpStore %21 %50\n"
            "%23 = OpNot %8 %50\nOpReturn",
            POINTER,
        ),
    ),
    "copies": (
        bare(CULPRIT + "%51 = OpIEqual %5 %50 %10\nOpReturn", INT + BOOL),
        bare(CULPRIT + "%51 = OpCopyObject %8 %50\nOpReturn", INT + BOOL),
    ),
    "variables": (
        bare(
            "OpStore %22 %10\nOpReturn",
            POINTER + "%21 = OpTypePointer Output %8\n%22 = OpVariable %21 Output",
            annotations="OpDecorate %22 Location 0",
            interface="%22",
        ),
        bare(
            "%23 = OpVariable %20 Function\nOpStore %23 %10\nOpReturn",
            POINTER + "%21 = OpTypePointer Output %8",
        ),
    ),
    "variables: a private one if a local one will not do": (
        bare(
            "OpStore %22 %10\nOpReturn",
            INT + "%21 = OpTypePointer Output %8\n%22 = OpVariable %21 Output",
            annotations="OpDecorate %22 Location 0",
            interface="%22",
        ),
        bare(
            "OpStore %24 %10\nOpReturn",
            INT + "%21 = OpTypePointer Output %8\n"
            "%23 = OpTypePointer Private %8\n%24 = OpVariable %23 Private",
        ),
        "OpVariable .* (Output|Private)",
    ),
    "decorations: the layout of what is in no buffer": (
        bare(
            basics=PRIVATE_STRUCT,
            annotations="OpDecorate %30 Block\nOpMemberDecorate %30 0 Offset 0",
        ),
        bare(basics=PRIVATE_STRUCT),
    ),
    "promote": (
        bare(
            "%21 = OpVariable %20 Function\nOpStore %21 %10\n%22 = OpLoad %8 %21\n"
            "%50 = OpBitReverse %8 %22\nOpReturn",
            POINTER,
        ),
        bare(CULPRIT + "OpReturn", POINTER + "%51 = OpUndef %8"),
    ),
    "enter: a function that nothing calls": (
        bare("%20 = OpNot %8 %10\nOpReturn", INT, functions=HOLDING_CULPRIT),
        bare(CULPRIT + "%20 = OpNot %8 %10\nOpReturn", INT),
    ),
    "enter: not one that may not suit the stage": (UNCALLED_KILL, UNCALLED_KILL),
    "constants": (
        bare(
            "%50 = OpIAdd %8 %10 %11\nOpReturn",
            INT + "%11 = OpConstant %8 7",
        ),
        bare("%50 = OpIAdd %8 %10 %10\nOpReturn", INT),
    ),
    "constants: a specialisation is fixed": (
        bare(
            CULPRIT + "OpReturn",
            INT.replace("OpConstant", "OpSpecConstant"),
            annotations="OpDecorate %10 SpecId 0",
        ),
        bare(CULPRIT + "OpReturn", INT),
    ),
    "members": (
        bare(
            "%34 = OpAccessChain %33 %32 %11\nOpReturn",
            INT + "%11 = OpConstant %8 1\n%30 = OpTypeStruct %8 %8\n"
            "%31 = OpTypePointer Uniform %30\n%32 = OpVariable %31 Uniform\n"
            "%33 = OpTypePointer Uniform %8",
            annotations=BLOCK + "OpMemberDecorate %30 0 Offset 0\nOpMemberDecorate %30 1 Offset 4",
        ),
        bare(
            "%34 = OpAccessChain %33 %32 %10\nOpReturn",
            INT + "%11 = OpConstant %8 1\n%30 = OpTypeStruct %8\n"
            "%31 = OpTypePointer Uniform %30\n%32 = OpVariable %31 Uniform\n"
            "%33 = OpTypePointer Uniform %8",
            annotations=BLOCK + "OpMemberDecorate %30 0 Offset 4",
        ),
    ),
    "types: a composite": (
        bare(
            "%21 = OpCompositeConstruct %20 %10 %10\n%22 = OpCompositeExtract %8 %21 1\n"
            "%50 = OpBitReverse %8 %22\nOpReturn",
            INT + "%20 = OpTypeVector %8 2",
        ),
        bare(CULPRIT + "OpReturn", INT),
    ),
    "types: a scalar": (
        bare("%20 = OpCopyObject %5 %6\n" + CULPRIT + "OpReturn", BOOL + INT),
        bare(
            "%20 = OpCopyObject %8 %6\n" + CULPRIT + "OpReturn",
            "%8 = OpTypeInt 32 1\n%6 = OpConstantNull %8\n%10 = OpConstant %8 0",
        ),
    ),
    "decorations": (
        bare(
            CULPRIT + "OpReturn",
            INT,
            annotations="OpExecutionMode %3 EarlyFragmentTests\nOpDecorate %50 RelaxedPrecision",
        ),
        bare(CULPRIT + "OpReturn", INT),
    ),
    "entry-points": (
        bare().replace("OpExecutionMode", 'OpEntryPoint Fragment %3 "other"\nOpExecutionMode'),
        bare(),
    ),
    "features": (
        bare(
            basics="%20 = OpTypeFloat 64",
            header="OpCapability Float64\nOpCapability Int64\nOpCapability DrawParameters\n"
            'OpExtension "SPV_KHR_shader_draw_parameters"',
        ),
        bare(basics="%20 = OpTypeFloat 64", header="OpCapability Float64"),
    ),
    "required": (
        bare(stage="GLCompute"),
        bare(stage="GLCompute").replace("OpExecutionMode %3 LocalSize 1 1 1", ""),
        "OpCapability",
    ),
    "stage": (
        bare(),
        bare(stage="Vertex").replace("OpExecutionMode %3 LocalSize 1 1 1", ""),
    ),
    "hints": (
        bare(LOOP.format(body="").replace("None", "Unroll").replace("%24\n", "%24 3 1\n"), BOOL),
        bare(LOOP.format(body=""), BOOL),
    ),
    "hints: each goes by itself": (
        bare(LOOP.format(body="").replace("None", "Unroll"), BOOL).replace(
            "%1 None", "%1 DontInline|Pure"
        ),
        bare(LOOP.format(body=""), BOOL).replace("%1 None", "%1 DontInline"),
        "DontInline",
    ),
    "members: one that the bug needs keeps no other": (
        bare(basics=INT + BOOL + "%30 = OpTypeStruct %8 %8 %5 %8 %8"),
        bare(basics=INT + BOOL + "%30 = OpTypeStruct %5"),
        "OpTypeStruct.* %5",
    ),
    "lengths: with constants and indices": (
        bare(
            "%32 = OpCompositeExtract %8 %31 2\nOpReturn",
            ARRAY + "%30 = OpTypeArray %8 %12\n%31 = OpConstantComposite %30 %10 %11 %12",
        ),
        bare(
            "%32 = OpCompositeExtract %8 %31 0\nOpReturn",
            ARRAY + "%30 = OpTypeArray %8 %11\n%31 = OpConstantComposite %30 %10",
        ),
    ),
    "lengths: not of the pipeline's arrays": (INPUT_ARRAY, INPUT_ARRAY),
    "undefs": (
        bare("%21 = OpUndef %8\n%22 = OpNot %8 %21\nOpReturn", INT + BOOL + "%20 = OpUndef %5"),
        bare("%22 = OpNot %8 %10\nOpReturn", INT + BOOL),
    ),
    "undefs: with no constant to share": (
        bare("%21 = OpUndef %8\n%22 = OpNot %8 %21\nOpReturn", "%8 = OpTypeInt 32 1"),
        bare("%22 = OpNot %8 %23\nOpReturn", "%8 = OpTypeInt 32 1\n%23 = OpConstantNull %8"),
    ),
    "undefs: no division by zero": (
        bare("%22 = OpSDiv %8 %10 %20\nOpReturn", INT + "%20 = OpUndef %8"),
        bare("%22 = OpSDiv %8 %10 %20\nOpReturn", INT + "%20 = OpSpecConstant %8 1"),
    ),
    "loops": (
        bare(LOOP.format(body=""), BOOL),
        bare(
            """OpBranch %21
            %21 = OpLabel
            OpLoopMerge %24 %23 None
            OpBranchConditional %6 %22 %24
            %22 = OpLabel
            OpBranch %24
            %23 = OpLabel
            OpBranch %21
            %24 = OpLabel
            OpReturn""",
            BOOL,
        ),
    ),
    "loops: at the back edge": (
        bare(LOOP.format(body=""), BOOL),
        bare(
            LOOP.format(body="").replace(
                "OpBranch %21\n    %24", "OpBranchConditional %6 %24 %21\n%24"
            ),
            BOOL,
        ),
        "OpBranch %23",
    ),
    "renumber": (
        bare(basics="%90 = OpTypeBool"),
        """OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %4 "main"
        OpExecutionMode %4 OriginUpperLeft
        %1 = OpTypeVoid
        %2 = OpTypeFunction %1
        %3 = OpTypeBool
        %4 = OpFunction %1 None %2
        %5 = OpLabel
        OpReturn
        OpFunctionEnd""",
    ),
}


def rows(binary):
    return [row.strip() for row in to_text(from_binary(binary)).splitlines()[3:]]


@pytest.mark.parametrize("name", CASES)
def test_a_pass_makes_its_edit(name):
    before, after, *needed = CASES[name]
    start, only = assembled(before), name.partition(":")[0]
    problem, _ = reduced(
        start,
        lambda binary: all(re.search(text, "\n".join(rows(binary))) for text in needed),
        only=[only],
        keep_valid=only != "required",
    )
    assert rows(problem.best.binary) == rows(assembled(after))
    assert set(problem.passes) == ({only} if before != after else set())
    assert_valid(start)
    assert_valid(problem.best.binary)


def test_every_pass_has_an_example():
    elsewhere = {"sources", "sinks", "shortcuts"}  # They act on what other passes could not do.
    assert {name.partition(":")[0] for name in CASES} | elsewhere == set(names_in(FOR_A_CRASH))
