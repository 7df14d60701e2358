"""A compute shader with memory of every sort, for the steps that access it."""

from spirv_ir import Op
from spirv_transformations import InstructionDescriptor
from tests.support.shaders import shader

END = InstructionDescriptor(4, Op.Return)
AMONG_VARIABLES = InstructionDescriptor(70, Op.Variable)

_HEADER = """
    OpCapability Int64
    OpCapability VariablePointers
    OpCapability StorageBuffer16BitAccess
    %19 = OpExtInstImport "GLSL.std.450"
"""
_ANNOTATIONS = """
    OpDecorate %23 ArrayStride 4
    OpDecorate %24 Block
    OpMemberDecorate %24 0 Offset 0
    OpDecorate %25 Block
    OpMemberDecorate %25 0 Offset 0
    OpDecorate %28 Block
    OpMemberDecorate %28 0 Offset 0
    OpDecorate %57 NonWritable
"""
_TYPES = """
    %14 = OpConstant %8 4
    %15 = OpConstant %8 256
    %16 = OpTypeInt 64 1
    %17 = OpConstant %16 0
    %18 = OpTypeFunction %8
    %20 = OpTypeVector %9 2
    %21 = OpTypeStruct %8 %20
    %22 = OpTypeArray %8 %14
    %23 = OpTypeRuntimeArray %8
    %24 = OpTypeStruct %23
    %25 = OpTypeStruct %8
    %27 = OpTypeInt 16 1
    %28 = OpTypeStruct %27
    %30 = OpTypePointer Function %8
    %31 = OpTypePointer Function %9
    %32 = OpTypePointer Function %21
    %33 = OpTypePointer Private %8
    %34 = OpTypePointer Private %22
    %35 = OpTypePointer Workgroup %8
    %36 = OpTypePointer Workgroup %20
    %37 = OpTypePointer StorageBuffer %24
    %38 = OpTypePointer Uniform %25
    %39 = OpTypePointer Input %8
    %40 = OpTypePointer StorageBuffer %25
    %41 = OpTypePointer StorageBuffer %28
    %42 = OpTypeSampler
    %43 = OpTypePointer UniformConstant %42
    %44 = OpTypePointer Workgroup %16
    %45 = OpConstantNull %35
    %46 = OpUndef %8
    %47 = OpConstantNull %21
    %48 = OpConstant %8 0
"""
_GLOBALS = """
    %50 = OpVariable %33 Private
    %51 = OpVariable %34 Private
    %52 = OpVariable %35 Workgroup
    %53 = OpVariable %36 Workgroup
    %54 = OpVariable %37 StorageBuffer
    %55 = OpVariable %38 Uniform
    %56 = OpVariable %39 Input
    %57 = OpVariable %40 StorageBuffer
    %58 = OpVariable %41 StorageBuffer
    %59 = OpVariable %43 UniformConstant
    %60 = OpVariable %44 Workgroup
"""
_CALLEE = """
    %80 = OpFunction %8 None %18
    %81 = OpLabel
    %82 = OpVariable %30 Function
    %83 = OpIAdd %8 %11 %11
    {}
    OpReturnValue %83
    OpFunctionEnd
"""


def memory_shader(body="", *, variables="", types="", annotations="", callee="", **options):
    """The locals are %70 (an integer) and %71 (a struct). Ids from %100 on are free."""
    locals_ = "%70 = OpVariable %30 Function\n%71 = OpVariable %32 Function"
    return shader(
        f"{variables}\n{locals_}\n{body}\nOpReturn",
        header=_HEADER,
        annotations=_ANNOTATIONS + annotations,
        types=_TYPES + _GLOBALS + types,
        functions=_CALLEE.format(callee),
        stage="GLCompute",
        **options,
    )
