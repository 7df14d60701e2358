import pytest

from spirv_transformations.declarations.add_constant_boolean import AddConstantBoolean
from spirv_transformations.declarations.add_constant_composite import AddConstantComposite
from spirv_transformations.declarations.add_constant_null import AddConstantNull
from spirv_transformations.declarations.add_constant_scalar import AddConstantScalar
from spirv_transformations.declarations.add_global_undef import AddGlobalUndef
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

HEADER = """
    OpCapability Int64
    OpCapability Int16
    OpCapability StorageBuffer8BitAccess
    {}
    OpExtension "SPV_KHR_8bit_storage"
"""
TYPES = """
    %20 = OpTypeVector %9 2
    %21 = OpTypeStruct %8 %9
    %22 = OpTypeStruct %8
    %23 = OpTypeArray %8 %11
    %24 = OpSpecConstant %8 1
    %25 = OpTypeArray %8 %24
    %26 = OpTypeInt 64 0
    %27 = OpTypeInt 16 1
    %28 = OpTypeInt 8 0
    %29 = OpTypeVector %28 2
    %30 = OpUndef %9
    %31 = OpTypePointer Workgroup %8
    %32 = OpTypePointer StorageBuffer %8
    %33 = OpTypeSampler
    %34 = OpTypeArray %33 %11
    %35 = OpConstant %8 70000
    %36 = OpTypeArray %8 %35
    %37 = OpConstant %26 1
    %38 = OpTypeArray %8 %37
"""


def declaring(added="", capability=""):
    return shader(
        "%40 = OpUndef %8\nOpReturn",
        types=TYPES + added,
        annotations="OpDecorate %22 Block",
        header=HEADER.format(capability and f"OpCapability {capability}"),
    )


CASES = {
    "OpConstantTrue %5": AddConstantBoolean(50, True),
    "OpConstantFalse %5": AddConstantBoolean(50, False),
    "OpConstant %9 2": AddConstantScalar(50, 9, (0x40000000,)),
    "OpConstant %26 8589934593": AddConstantScalar(50, 26, (1, 2)),
    "OpConstant %27 -2": AddConstantScalar(50, 27, (0xFFFFFFFE,)),
    "OpConstantComposite %20 %12 %30": AddConstantComposite(50, 20, (12, 30)),
    "OpConstantComposite %21 %10 %13": AddConstantComposite(50, 21, (10, 13)),
    "OpConstantComposite %23 %11": AddConstantComposite(50, 23, (11,)),
    "OpConstantNull %21": AddConstantNull(50, 21),
    "OpUndef %20": AddGlobalUndef(50, 20),
}
IRRELEVANT = {
    "OpConstantTrue %5": AddConstantBoolean(50, True, is_irrelevant=True),
    "OpConstant %8 7": AddConstantScalar(50, 8, (7,), is_irrelevant=True),
    "OpConstantComposite %23 %11": AddConstantComposite(50, 23, (11,), is_irrelevant=True),
}
REJECTIONS = [
    ("%5 is not fresh", AddConstantBoolean(5, True)),
    ("%5 is not fresh", AddConstantScalar(5, 8, (1,))),
    ("%5 is not an OpTypeInt", AddConstantScalar(50, 5, (1,))),
    ("number of words", AddConstantScalar(50, 8, ())),
    ("number of words", AddConstantScalar(50, 26, (1,))),
    ("does not fit", AddConstantScalar(50, 27, (0x8000,))),
    ("storage only", AddConstantScalar(50, 28, (1,))),
    ("%5 is not fresh", AddConstantComposite(5, 23, (11,))),
    ("no composite", AddConstantComposite(50, 8, (11,))),
    ("block has no constants", AddConstantComposite(50, 22, (11,))),
    ("storage only", AddConstantComposite(50, 29, ())),
    ("no fixed length", AddConstantComposite(50, 25, (11,))),
    ("no fixed length", AddConstantComposite(50, 38, (11,))),
    ("too long", AddConstantComposite(50, 36, (11,) * 70_000)),
    ("number of constituents", AddConstantComposite(50, 20, (12,))),
    ("%99 is not defined", AddConstantComposite(50, 23, (99,))),
    ("another type", AddConstantComposite(50, 21, (13, 10))),
    ("no constant", AddConstantComposite(50, 23, (40,))),
    ("can be specialised", AddConstantComposite(50, 23, (24,))),
    ("%5 is not fresh", AddConstantNull(5, 8)),
    ("no null value", AddConstantNull(50, 10)),
    ("no null value", AddConstantNull(50, 34)),
    ("storage only", AddConstantNull(50, 29)),
    ("needs variable pointers", AddConstantNull(50, 32)),
    ("%5 is not fresh", AddGlobalUndef(5, 8)),
    ("not a type of data", AddGlobalUndef(50, 1)),
    ("not a type of data", AddGlobalUndef(50, 2)),
    ("pointer cannot be undefined", AddGlobalUndef(50, 31)),
    ("storage only", AddGlobalUndef(50, 28)),
]


@pytest.mark.parametrize("added", CASES)
def test_declares(added):
    facts = check_applies(CASES[added], declaring(), declaring(f"%50 = {added}"))
    assert not facts.is_irrelevant(50)


@pytest.mark.parametrize("added", IRRELEVANT)
def test_declares_irrelevant_constants(added):
    facts = check_applies(IRRELEVANT[added], declaring(), declaring(f"%50 = {added}"))
    assert facts.is_irrelevant(50)


@pytest.mark.parametrize(
    ("capability", "pointer"),
    [("VariablePointers", 31), ("VariablePointers", 32), ("VariablePointersStorageBuffer", 32)],
)
def test_declares_null_pointers(capability, pointer):
    after = declaring(f"%50 = OpConstantNull %{pointer}", capability)
    check_applies(AddConstantNull(50, pointer), declaring("", capability), after)


def test_the_lesser_capability_allows_null_buffer_pointers_alone():
    text = declaring("", "VariablePointersStorageBuffer")
    check_rejects(AddConstantNull(50, 31), text, "needs variable pointers")


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, declaring(), reason)


def test_rejects_a_boolean_without_its_type():
    check_rejects(AddConstantBoolean(50, True), shader(basics=""), "no boolean type")
