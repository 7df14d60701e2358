import pytest

from spirv_ir import Op
from spirv_transformations.common.instruction_records import OperandRecord
from spirv_transformations.declarations.add_spec_constant_op import AddSpecConstantOp
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

TYPES = """
    %20 = OpSpecConstant %8 3
    %21 = OpTypeVector %8 2
    %22 = OpSpecConstantComposite %21 %20 %11
    %23 = OpTypeInt 64 0
    %24 = OpTypeInt 32 0
    %25 = OpConstant %24 1
"""
NUMBER = OperandRecord(6, (1,))


def program(added="", version="1.3"):
    body = "%30 = OpIAdd %8 %10 %11 \n OpReturn"
    return shader(body, types=TYPES + added, header="OpCapability Int64", version=version)


def ids(*values):
    return tuple(OperandRecord(1, (value,)) for value in values)


CASES = {
    "%8 IAdd %20 %11": (AddSpecConstantOp(50, 8, Op.IAdd, ids(20, 11)), "1.3"),
    "%8 CompositeExtract %22 1": (
        AddSpecConstantOp(50, 8, Op.CompositeExtract, (*ids(22), NUMBER)),
        "1.3",
    ),
    "%9 QuantizeToF16 %13": (AddSpecConstantOp(50, 9, Op.QuantizeToF16, ids(13)), "1.3"),
    "%23 UConvert %25": (AddSpecConstantOp(50, 23, Op.UConvert, ids(25)), "1.4"),
}
REJECTIONS = {
    "%20 is not fresh": AddSpecConstantOp(20, 8, Op.IAdd, ids(20, 11)),
    "OpFAdd cannot make a constant": AddSpecConstantOp(50, 9, Op.FAdd, ids(12, 13)),
    "OpUConvert cannot make a constant": AddSpecConstantOp(50, 23, Op.UConvert, ids(25)),
    "%1 is not the type of a value": AddSpecConstantOp(50, 1, Op.IAdd, ids(20, 11)),
    "%10 is not the type of a value": AddSpecConstantOp(50, 10, Op.IAdd, ids(20, 11)),
    "%99 is not defined": AddSpecConstantOp(50, 8, Op.IAdd, ids(20, 99)),
    "%30 is not a constant": AddSpecConstantOp(50, 8, Op.IAdd, ids(20, 30)),
    "too few operands": AddSpecConstantOp(50, 8, Op.IAdd, ids(20)),
    "too many operands": AddSpecConstantOp(50, 8, Op.IAdd, ids(20, 11, 11)),
    "malformed operand": AddSpecConstantOp(50, 8, Op.IAdd, (*ids(20), NUMBER)),
    "too long": AddSpecConstantOp(50, 8, Op.CompositeExtract, (*ids(22), *[NUMBER] * 2**16)),
}


@pytest.mark.parametrize("text", CASES)
def test_declares_the_constant(text):
    step, version = CASES[text]
    check_applies(step, program("", version), program(f"%50 = OpSpecConstantOp {text}", version))


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(REJECTIONS[reason], program(), reason)
