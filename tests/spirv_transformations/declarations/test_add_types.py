import pytest

from spirv_ir.enums import StorageClass
from spirv_transformations.declarations.add_type_array import AddTypeArray
from spirv_transformations.declarations.add_type_boolean import AddTypeBoolean
from spirv_transformations.declarations.add_type_float import AddTypeFloat
from spirv_transformations.declarations.add_type_function import AddTypeFunction
from spirv_transformations.declarations.add_type_int import AddTypeInt
from spirv_transformations.declarations.add_type_matrix import AddTypeMatrix
from spirv_transformations.declarations.add_type_pointer import AddTypePointer
from spirv_transformations.declarations.add_type_struct import AddTypeStruct
from spirv_transformations.declarations.add_type_vector import AddTypeVector
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects, prepare

TYPES = """
    %20 = OpTypeVector %9 2
    %21 = OpTypeVector %8 2
    %22 = OpTypeMatrix %20 2
    %23 = OpTypeStruct %8
    %24 = OpTypeStruct %9
    %25 = OpSpecConstant %8 3
    %26 = OpConstant %8 -1
    %27 = OpTypeInt 64 1
    %28 = OpConstant %27 2
    %29 = OpTypePointer Private %8
"""
ANNOTATIONS = """
    OpDecorate %23 Block
    OpMemberDecorate %24 0 BuiltIn PointSize
"""
KERNEL = """
    OpCapability Kernel
    OpCapability Linkage
    OpMemoryModel Logical OpenCL
    %9 = OpTypeFloat 32
    %20 = OpTypeVector %9 2
"""


def declaring(added="", capability="Int64", **options):
    header = f"OpCapability Int64\nOpCapability {capability}"
    return shader(types=TYPES + added, annotations=ANNOTATIONS, header=header, **options)


CASES = {
    "OpTypeInt 32 0": AddTypeInt(50, 32, False),
    "OpTypeVector %5 4": AddTypeVector(50, 5, 4),
    "OpTypeMatrix %20 3": AddTypeMatrix(50, 20, 3),
    "OpTypeArray %22 %11": AddTypeArray(50, 22, 11),
    "OpTypeStruct %8 %20 %8": AddTypeStruct(50, (8, 20, 8)),
    "OpTypeStruct %8": AddTypeStruct(50, (8,)),
    "OpTypeStruct": AddTypeStruct(50, ()),
    "OpTypePointer Private %8": AddTypePointer(50, StorageClass.Private, 8),
    "OpTypePointer StorageBuffer %23": AddTypePointer(50, StorageClass.StorageBuffer, 23),
    "OpTypeFunction %1 %8 %29": AddTypeFunction(50, 1, (8, 29)),
    "OpTypeFunction %9": AddTypeFunction(50, 9),
}
WITH_CAPABILITY = [
    ("Int8", "OpTypeInt 8 1", AddTypeInt(50, 8, True)),
    ("Int16", "OpTypeInt 16 0", AddTypeInt(50, 16, False)),
    ("Float16", "OpTypeFloat 16", AddTypeFloat(50, 16)),
    ("Float64", "OpTypeFloat 64", AddTypeFloat(50, 64)),
]
REJECTIONS = [
    ("declared already", AddTypeBoolean(50)),
    ("declared already", AddTypeInt(50, 32, True)),
    ("no such width", AddTypeInt(50, 24, True)),
    ("declared already", AddTypeFloat(50, 32)),
    ("no such width", AddTypeFloat(50, 8)),
    ("%99 is not defined", AddTypeVector(50, 99, 2)),
    ("no scalar", AddTypeVector(50, 20, 2)),
    ("that many components", AddTypeVector(50, 9, 1)),
    ("declared already", AddTypeVector(50, 9, 2)),
    ("not an OpTypeVector", AddTypeMatrix(50, 9, 2)),
    ("not an OpTypeFloat", AddTypeMatrix(50, 21, 2)),
    ("that many columns", AddTypeMatrix(50, 20, 5)),
    ("declared already", AddTypeMatrix(50, 20, 2)),
    ("%1 is not a type of data", AddTypeArray(50, 1, 11)),
    ("%2 is not a type of data", AddTypeArray(50, 2, 11)),
    ("block cannot be nested", AddTypeArray(50, 23, 11)),
    ("not an OpConstant", AddTypeArray(50, 8, 25)),
    ("not an OpTypeInt", AddTypeArray(50, 8, 13)),
    ("wider than 32 bits", AddTypeArray(50, 8, 28)),
    ("not positive", AddTypeArray(50, 8, 10)),
    ("not positive", AddTypeArray(50, 8, 26)),
    ("%10 is not a type of data", AddTypeStruct(50, (8, 10))),
    ("block cannot be nested", AddTypeStruct(50, (23,))),
    ("built-ins cannot be nested", AddTypeStruct(50, (24,))),
    ("too many members", AddTypeStruct(50, (8,) * 16_384)),
    ("%2 is not a type of data", AddTypePointer(50, StorageClass.Private, 2)),
    ("that storage class", AddTypePointer(50, 999, 8)),
    ("that storage class", AddTypePointer(50, StorageClass.Generic, 8)),
    ("%2 is not a type of data", AddTypeFunction(50, 2)),
    ("%1 is not a type of data", AddTypeFunction(50, 8, (1,))),
    ("too many parameters", AddTypeFunction(50, 1, (8,) * 256)),
    ("declared already", AddTypeFunction(50, 1)),
]


@pytest.mark.parametrize("added", CASES)
def test_declares(added):
    check_applies(CASES[added], declaring(), declaring(f"%50 = {added}"))


def test_declares_the_boolean_type():
    check_applies(AddTypeBoolean(50), shader(basics=""), shader(basics="%50 = OpTypeBool"))


@pytest.mark.parametrize(("capability", "added", "step"), WITH_CAPABILITY)
def test_some_types_need_a_capability(capability, added, step):
    check_applies(step, declaring("", capability), declaring(f"%50 = {added}", capability))
    check_rejects(step, declaring(), "needs a capability")


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, declaring(), reason)


@pytest.mark.parametrize("step", [AddTypeBoolean(50), AddTypeFloat(50, 16), *CASES.values()])
def test_rejects_an_id_in_use(step):
    assert step.skip_reason(*prepare(declaring("%50 = OpUndef %8"))) == "%50 is not fresh"


def test_long_vectors_need_a_capability():
    step, capable = AddTypeVector(50, 9, 8), "OpCapability Vector16" + KERNEL
    check_applies(step, capable, capable + "%50 = OpTypeVector %9 8")
    check_rejects(step, KERNEL, "that many components")


def test_rejects_what_kernels_lack():
    check_rejects(AddTypeInt(50, 32, True), KERNEL, "no signed types")
    check_rejects(AddTypeMatrix(50, 20, 2), KERNEL, "need a capability")


def test_rejects_storage_buffers_before_version_1_3():
    step = AddTypePointer(50, StorageClass.StorageBuffer, 23)
    check_rejects(step, declaring(version="1.2"), "that storage class")


def test_rejects_nesting_beyond_the_limit():
    chain = "\n".join(f"%{i + 1} = OpTypeStruct %{i}" for i in range(100, 355))
    text = shader(types=f"%100 = OpTypeInt 32 0\n{chain}")
    assert AddTypeStruct(50, (354,)).is_applicable(*prepare(text))
    check_rejects(AddTypeStruct(50, (355,)), text, "nested too deeply")
