import pytest

from spirv_ir import Op, to_binary
from spirv_ir.grammar import op_name
from spirv_ir.numbers import float_value
from spirv_transformations import InstructionDescriptor
from spirv_transformations.arithmetic.replace_linear_algebra_instruction import (
    ReplaceLinearAlgebraInstruction,
)
from tests.support.shaders import assert_valid
from tests.support.steps import check_applies, check_rejects, prepare
from tests.support.values import straight

# By columns, %70 is [[2, 3, 5], [5, 1, 2]], and %71 is [[0, 1], [2, 3]].
TYPES = """
    %60 = OpConstant %9 2
    %61 = OpConstant %9 3
    %62 = OpConstant %9 5
    %63 = OpConstantComposite %22 %60 %61
    %64 = OpConstantComposite %23 %60 %61 %62
    %65 = OpConstantComposite %23 %62 %13 %60
    %66 = OpTypeMatrix %23 2
    %67 = OpTypeMatrix %22 3
    %70 = OpConstantComposite %66 %64 %65
    %71 = OpConstantComposite %24 %33 %63
"""


def replacing(opcode, count):
    return ReplaceLinearAlgebraInstruction(
        tuple(range(100, 100 + count)), InstructionDescriptor(4, opcode)
    )


def test_the_last_sum_of_a_dot_product_keeps_the_id():
    after = """
        %100 = OpCompositeExtract %9 %33 0
        %101 = OpCompositeExtract %9 %63 0
        %102 = OpFMul %9 %100 %101
        %103 = OpCompositeExtract %9 %33 1
        %104 = OpCompositeExtract %9 %63 1
        %105 = OpFMul %9 %103 %104
         %40 = OpFAdd %9 %102 %105
    """
    before = "%40 = OpDot %9 %33 %63"
    check_applies(replacing(Op.Dot, 6), straight(before, TYPES), straight(after, TYPES))


def evaluate(module, value_id):
    value = module[value_id]
    parts = [evaluate(module, operand) for operand in value.operand_ids]
    match value.opcode:
        case Op.Constant:
            return float_value(value.operands[0], 32)
        case Op.CompositeExtract:
            return parts[0][value.operands[1]]
        case Op.FMul:
            return parts[0] * parts[1]
        case Op.FAdd:
            return parts[0] + parts[1]
    assert value.opcode in (Op.ConstantComposite, Op.CompositeConstruct)
    return parts


OPERATIONS = [
    (Op.Transpose, "%67 %70", 15, [[2, 5], [3, 1], [5, 2]]),
    (Op.VectorTimesScalar, "%23 %64 %60", 6, [4, 6, 10]),
    (Op.MatrixTimesScalar, "%66 %70 %61", 16, [[6, 9, 15], [15, 3, 6]]),
    (Op.VectorTimesMatrix, "%22 %64 %70", 21, [38, 23]),
    (Op.MatrixTimesVector, "%23 %70 %63", 19, [19, 9, 16]),
    (Op.MatrixTimesMatrix, "%66 %70 %71", 58, [[5, 1, 2], [19, 9, 16]]),
    (Op.OuterProduct, "%66 %64 %63", 16, [[4, 6, 10], [6, 9, 15]]),
    (Op.Dot, "%9 %64 %65", 10, 23),
]


@pytest.mark.parametrize(("opcode", "operands", "id_count", "result"), OPERATIONS)
def test_the_scalar_code_computes_the_result(opcode, operands, id_count, result):
    module, context = prepare(straight(f"%40 = {op_name(opcode)} {operands}", TYPES))
    step = replacing(opcode, id_count)
    assert step.skip_reason(module, context) is None
    step.apply(module, context)
    assert_valid(to_binary(module))
    assert evaluate(module, 40) == result


DOT = InstructionDescriptor(4, Op.Dot)
REJECTIONS = {
    "stale descriptor": replacing(Op.Transpose, 6),
    "not linear algebra": replacing(Op.Return, 0),
    "takes 6 fresh ids": replacing(Op.Dot, 7),
    "not fresh": ReplaceLinearAlgebraInstruction((50, 51, 52, 53, 54, 40), DOT),
    "given twice": ReplaceLinearAlgebraInstruction((50,) * 6, DOT),
}


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(REJECTIONS[reason], straight("%40 = OpDot %9 %33 %33"), reason)
