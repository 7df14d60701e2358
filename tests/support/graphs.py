"""Shaders with the usual shapes of control flow. Other options go to `shader`."""

from tests.support.shaders import shader


def blocks(entry, others, **options):
    """The first block's text, and that of the others by label. Semicolons end instructions."""
    labelled = (f"%{label} = OpLabel; {text}" for label, text in others.items())
    return shader(";".join((entry, *labelled)).replace(";", "\n"), **options)


def diamond(entry="", left="OpBranch %23", right="OpBranch %23", merge="", **options):
    """Header %4, arms %21 and %22, merge block %23."""
    header = f"{entry}; OpSelectionMerge %23 None; OpBranchConditional %6 %21 %22"
    return blocks(header, {21: left, 22: right, 23: f"{merge}; OpReturn"}, **options)


def loop(first="OpBranch %24", second="OpBranch %22", latch="", control="None", **options):
    """Header %20, body %21 then %24, continue construct %22 then %25, merge block %23."""
    others = {
        20: f"OpLoopMerge %23 %22 {control}; OpBranch %21",
        21: f"%30 = OpIAdd %8 %10 %11; {first}",
        24: f"%31 = OpIAdd %8 %30 %11; {second}",
        22: f"{latch}; OpBranch %25",
        25: "OpBranchConditional %7 %20 %23",
        23: "OpReturn",
    }
    return blocks("OpBranch %20", others, **options)


def sampling(body, others=None):
    """`body` follows the OpSampledImage %52, made of the image %50. %45 is a coordinate."""
    types = """
        %40 = OpTypeImage %9 2D 0 0 0 1 Unknown
        %41 = OpTypeSampler
        %42 = OpTypeSampledImage %40
        %43 = OpTypeVector %9 2
        %44 = OpTypeVector %9 4
        %45 = OpConstantComposite %43 %12 %12
        %46 = OpTypePointer UniformConstant %40
        %47 = OpTypePointer UniformConstant %41
        %48 = OpVariable %46 UniformConstant
        %49 = OpVariable %47 UniformConstant
    """
    start = "%50 = OpLoad %40 %48; %51 = OpLoad %41 %49; %52 = OpSampledImage %42 %50 %51"
    return blocks(f"{start}; {body}", others or {}, types=types)
