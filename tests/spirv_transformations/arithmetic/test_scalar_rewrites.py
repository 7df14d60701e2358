import pytest

from spirv_ir import Op
from spirv_transformations import InstructionDescriptor
from spirv_transformations.arithmetic.invert_comparison_operator import InvertComparisonOperator
from spirv_transformations.arithmetic.replace_add_sub_mul_with_carrying_extended import (
    ReplaceAddSubMulWithCarryingExtended,
)
from spirv_transformations.arithmetic.swap_commutable_operands import SwapCommutableOperands
from tests.support.steps import check_applies, check_rejects
from tests.support.values import straight

PAIRS = "%60 = OpTypeStruct %20 %20\n%61 = OpTypeStruct %21 %21"
INVERT, EXTEND = InvertComparisonOperator(40, 50), ReplaceAddSubMulWithCarryingExtended(50, 40)
CASES = {
    "invert integers": (
        INVERT,
        "%40 = OpSLessThanEqual %5 %10 %11",
        "%50 = OpSGreaterThan %5 %10 %11\n%40 = OpLogicalNot %5 %50",
    ),
    "invert floats": (
        INVERT,
        "%40 = OpFOrdLessThan %5 %12 %13",
        "%50 = OpFUnordGreaterThanEqual %5 %12 %13\n%40 = OpLogicalNot %5 %50",
    ),
    "swap": (
        SwapCommutableOperands(InstructionDescriptor(4, Op.FMul)),
        "%40 = OpFMul %9 %12 %13",
        "%40 = OpFMul %9 %13 %12",
    ),
    "borrow": (
        EXTEND,
        "%40 = OpISub %20 %30 %31",
        "%50 = OpISubBorrow %60 %30 %31\n%40 = OpCompositeExtract %20 %50 0",
    ),
    "signed vector product": (
        EXTEND,
        "%40 = OpIMul %21 %32 %32",
        "%50 = OpSMulExtended %61 %32 %32\n%40 = OpCompositeExtract %21 %50 0",
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, straight(before, PAIRS), straight(after, PAIRS))


def test_an_extended_operation_loses_its_decorations():
    check_applies(
        EXTEND,
        straight("%40 = OpIAdd %20 %30 %31", PAIRS, annotations="OpDecorate %40 RelaxedPrecision"),
        straight("%50 = OpIAddCarry %60 %30 %31\n%40 = OpCompositeExtract %20 %50 0", PAIRS),
    )


REJECTIONS = [
    ("not fresh", InvertComparisonOperator(40, 11), "OpIEqual %5 %10 %11"),
    ("not a comparison", INVERT, "OpLogicalEqual %5 %6 %7"),
    ("stale", SwapCommutableOperands(InstructionDescriptor(4, Op.IAdd)), "OpISub %8 %10 %11"),
    ("commutative", SwapCommutableOperands(InstructionDescriptor(4, Op.ISub)), "OpISub %8 %10 %11"),
    ("not fresh", ReplaceAddSubMulWithCarryingExtended(11, 40), "OpIAdd %20 %30 %31"),
    ("not an OpIAdd", EXTEND, "OpUDiv %20 %30 %31"),
    ("differ in sign", EXTEND, "OpIAdd %20 %30 %11"),
    ("no extended form", EXTEND, "OpIAdd %21 %32 %32"),
    ("no struct type", EXTEND, "OpIMul %8 %10 %11"),
]


@pytest.mark.parametrize(("reason", "step", "code"), REJECTIONS)
def test_rejects(reason, step, code):
    check_rejects(step, straight(f"%40 = {code}", PAIRS), reason)
