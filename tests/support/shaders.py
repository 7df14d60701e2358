"""Small shaders in assembly text, and the validator."""

import os
import shutil
import subprocess

BASICS = """
    %5 = OpTypeBool
    %6 = OpConstantTrue %5
    %7 = OpConstantFalse %5
    %8 = OpTypeInt 32 1
    %9 = OpTypeFloat 32
   %10 = OpConstant %8 0
   %11 = OpConstant %8 1
   %12 = OpConstant %9 0
   %13 = OpConstant %9 1
"""


def shader(
    body="OpReturn",
    *,
    types="",
    functions="",
    annotations="",
    header="",
    interface="",
    basics=BASICS,
    stage="Fragment",
    version="1.3",
):
    """Wrap `body` in the entry point %3, whose first block is %4. Ids from %20 on are free.

    %1 is void and %2 the type of %3. `header` holds capabilities, extensions and imports.
    """
    mode = "OriginUpperLeft" if stage == "Fragment" else "LocalSize 1 1 1"
    return f"""
        ; Version: {version}
        OpCapability Shader
        {header}
        OpMemoryModel Logical GLSL450
        OpEntryPoint {stage} %3 "main" {interface}
        OpExecutionMode %3 {mode}
        {annotations}
        %1 = OpTypeVoid
        %2 = OpTypeFunction %1
        {basics}
        {types}
        %3 = OpFunction %1 None %2
        %4 = OpLabel
        {body}
        OpFunctionEnd
        {functions}
    """


# Each sort of operand that is more than one id or one number.
UNUSUAL = shader(
    """
    OpLine %30 7 1
    %40 = OpVariable %29 Function
    OpNoLine
    %41 = OpExtInst %9 %28 FMax %12 %13
    OpStore %40 %10 Volatile|Aligned 4
    OpSelectionMerge %43 DontFlatten
    OpSwitch %23 %43 -1 %42 4294967296 %42
    %42 = OpLabel
    OpBranch %43
    %43 = OpLabel
    OpReturn
    """,
    header='OpCapability Int64 \n OpCapability Int16 \n %28 = OpExtInstImport "GLSL.std.450"',
    annotations='%30 = OpString "a \\"b\\" ; é\\\\ \n c" \n OpName %3 "" \n OpName %4 "four"',
    types="""
    %20 = OpTypeInt 64 1
    %21 = OpTypeInt 16 1
    %22 = OpConstant %21 -2
    %23 = OpConstant %20 -9223372036854775808
    %24 = OpConstant %9 -0x1.8p+128
    %25 = OpSpecConstantOp %8 IAdd %10 %11
    %29 = OpTypePointer Function %8
    """,
)


def complaint(binary, *flags):
    """What spirv-val has against a module, or "" if nothing."""
    run = subprocess.run(["spirv-val", *flags, "-"], input=binary, capture_output=True)
    return (run.stderr + run.stdout).decode() if run.returncode else ""


def assert_valid(binary):
    """For tests that mean something without the validator too. CI must have it."""
    if os.environ.get("CI") or shutil.which("spirv-val"):
        assert complaint(binary) == ""
