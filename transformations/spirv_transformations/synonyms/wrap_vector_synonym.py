import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import equal_up_to_sign, find_type
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.operands import (
    operand_type,
    require_defined_before,
    vector_shape,
)
from spirv_transformations.common.values import can_have_synonym

_OPERATIONS = (Op.IAdd, Op.ISub, Op.IMul, Op.FAdd, Op.FSub, Op.FMul)


@attrs.frozen
class WrapVectorSynonym(Transformation):
    """Repeat a scalar operation on two vectors that hold its operands in one component."""

    instruction_id: Id
    vector_operand1: Id
    vector_operand2: Id
    fresh_id: FreshId
    scalar_position: int

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        operation = module.expect(self.instruction_id, *_OPERATIONS)
        require(can_have_synonym(module, context, operation), "the result cannot have a synonym")
        type_id = require(self._result_type(module), "there is no vector of the result's type")
        vectors = (self.vector_operand1, self.vector_operand2)
        for vector, scalar in zip(vectors, operation.operands, strict=True):
            require(
                equal_up_to_sign(module, operand_type(module, vector), type_id),
                "a vector's type does not suit the operation",
            )
            require(
                context.facts.are_synonyms((vector, self.scalar_position), scalar),
                "a vector is not known to hold its operand at that position",
            )
        require_defined_before(module, operation, *vectors)

    def apply(self, module: Module, context: Context) -> None:
        operation = module[self.instruction_id]
        vectors = (self.vector_operand1, self.vector_operand2)
        module.insert_before(
            operation,
            Instruction(operation.opcode, self._result_type(module), self.fresh_id, vectors),
        )
        context.facts.add_synonym((self.fresh_id, self.scalar_position), self.instruction_id)

    def _result_type(self, module: Module) -> int:
        _, size = vector_shape(module, self.vector_operand1)
        return find_type(module, Op.TypeVector, module[self.instruction_id].type_id, size)
