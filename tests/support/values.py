"""A shader with values of many types, for the steps that compute with them."""

from spirv_ir import Op
from spirv_transformations import IdUseDescriptor, InstructionDescriptor
from tests.support.shaders import shader

TYPES = """
    %20 = OpTypeInt 32 0
    %21 = OpTypeVector %8 2
    %22 = OpTypeVector %9 2
    %23 = OpTypeVector %9 3
    %24 = OpTypeMatrix %22 2
    %25 = OpConstant %8 2
    %26 = OpTypeArray %9 %25
    %27 = OpTypeStruct %8 %22
    %28 = OpTypePointer Function %8
    %30 = OpConstant %20 0
    %31 = OpConstant %20 1
    %32 = OpConstantComposite %21 %11 %11
    %33 = OpConstantComposite %22 %12 %13
    %34 = OpConstantComposite %27 %11 %33
    %35 = OpUndef %8
"""

RETURN = InstructionDescriptor(4, Op.Return)


def straight(code="", types="", **parts):
    """One block that runs `code`. Ids from %40 on are free."""
    return shader(f"{code}\nOpReturn", types=TYPES + types, **parts)


def diamond(top="", left="", right="", bottom="", types="", **parts):
    """Block %4 goes to %90 or %91, which meet in %92."""
    body = f"""
              {top}
              OpSelectionMerge %92 None
              OpBranchConditional %6 %90 %91
        %90 = OpLabel
              {left}
              OpBranch %92
        %91 = OpLabel
              {right}
              OpBranch %92
        %92 = OpLabel
              {bottom}
    """
    return straight(body, types, **parts)


def sampling(code, types=""):
    """A `diamond` whose first block runs `code`. %83 is an image, and %88 is it with a sampler."""
    declarations = """
        %80 = OpTypeImage %9 2D 0 0 0 1 Unknown
        %81 = OpTypeSampler
        %82 = OpTypeSampledImage %80
        %83 = OpUndef %80
        %84 = OpUndef %81
        %85 = OpTypeVector %9 4
    """
    return diamond(f"%88 = OpSampledImage %82 %83 %84\n{code}", types=declarations + types)


def use(value, base, opcode, index):
    return IdUseDescriptor(value, InstructionDescriptor(base, opcode), index)


def knowing(*synonyms, irrelevant=(), dead=()):
    """The facts for a test, as `check_applies` takes them."""

    def add(facts):
        assert all(facts.mark_irrelevant(value) for value in irrelevant)
        assert all(facts.mark_dead(label) for label in dead)
        assert all(facts.add_synonym(*pair) for pair in synonyms)

    return add
