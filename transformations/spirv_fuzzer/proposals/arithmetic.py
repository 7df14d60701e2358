"""Proposals that rewrite one arithmetic operation."""

from spirv_fuzzer import declare, sample
from spirv_fuzzer.builder import Builder
from spirv_ir import Op
from spirv_transformations import InstructionDescriptor, Transformation
from spirv_transformations.arithmetic.invert_comparison_operator import (
    OPPOSITES,
    InvertComparisonOperator,
)
from spirv_transformations.arithmetic.linear_algebra import EXPANSIONS
from spirv_transformations.arithmetic.replace_add_sub_mul_with_carrying_extended import (
    ReplaceAddSubMulWithCarryingExtended,
)
from spirv_transformations.arithmetic.replace_linear_algebra_instruction import (
    ReplaceLinearAlgebraInstruction,
)
from spirv_transformations.arithmetic.swap_commutable_operands import (
    COMMUTATIVE,
    SwapCommutableOperands,
)

_COMPARISONS = sorted(OPPOSITES)
_COMMUTATIVE = sorted(COMMUTATIVE)


def invert_comparison_operator(builder: Builder) -> Transformation:
    comparison = sample.instruction(builder, *_COMPARISONS)
    return InvertComparisonOperator(comparison.result_id, builder.fresh_id())


def replace_add_sub_mul_with_carrying_extended(builder: Builder) -> Transformation:
    operation = sample.instruction(builder, Op.IAdd, Op.ISub, Op.IMul)
    declare.type_(builder, Op.TypeStruct, operation.type_id, operation.type_id)
    return ReplaceAddSubMulWithCarryingExtended(builder.fresh_id(), operation.result_id)


def replace_linear_algebra_instruction(builder: Builder) -> Transformation:
    operation = sample.instruction(builder, *EXPANSIONS)
    step = ReplaceLinearAlgebraInstruction((), InstructionDescriptor.of(operation))
    fresh_ids = builder.fresh_ids(step.ids_needed(builder.module))
    return ReplaceLinearAlgebraInstruction(fresh_ids, step.instruction_descriptor)


def swap_commutable_operands(builder: Builder) -> Transformation:
    operation = sample.instruction(builder, *_COMMUTATIVE)
    return SwapCommutableOperands(InstructionDescriptor.of(operation))
