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


def complaint(binary, *flags):
    """What spirv-val has against a module, or "" if nothing."""
    run = subprocess.run(["spirv-val", *flags, "-"], input=binary, capture_output=True)
    return (run.stderr + run.stdout).decode() if run.returncode else ""


def assert_valid(binary):
    """For tests that mean something without the validator too. CI must have it."""
    if os.environ.get("CI") or shutil.which("spirv-val"):
        assert complaint(binary) == ""
