from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import scalar_type, vector_size
from spirv_protos import pb
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.constants import composite_constant, scalar_constant
from spirv_transformations.common.values import can_have_synonym, insertion_point, require_available

_Way = pb.TransformationAddSynonym
_FLOAT_ONE = 0x3F800000
# For each way and sort of scalar, an operation and the bits of its neutral element.
IDENTITIES: dict[tuple[int, int], tuple[int, int]] = {
    (_Way.ADD_ZERO, Op.TypeInt): (Op.IAdd, 0),
    (_Way.ADD_ZERO, Op.TypeFloat): (Op.FAdd, 0),
    (_Way.SUB_ZERO, Op.TypeInt): (Op.ISub, 0),
    (_Way.SUB_ZERO, Op.TypeFloat): (Op.FSub, 0),
    (_Way.MUL_ONE, Op.TypeInt): (Op.IMul, 1),
    (_Way.MUL_ONE, Op.TypeFloat): (Op.FMul, _FLOAT_ONE),
    (_Way.LOGICAL_OR, Op.TypeBool): (Op.LogicalOr, 0),
    (_Way.LOGICAL_AND, Op.TypeBool): (Op.LogicalAnd, 1),
    (_Way.BITWISE_OR, Op.TypeInt): (Op.BitwiseOr, 0),
    (_Way.BITWISE_XOR, Op.TypeInt): (Op.BitwiseXor, 0),
}


@attrs.frozen
class AddSynonym(Transformation):
    """Compute a value again by an operation that changes nothing, such as adding zero."""

    result_id: Id
    synonym_type: int
    synonym_fresh_id: FreshId
    insert_before: InstructionDescriptor

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.synonym_fresh_id)
        value = module[self.result_id]
        require(
            value.opcode not in (Op.Undef, Op.ConstantNull, Op.Function)
            and can_have_synonym(module, context, value),
            "the value cannot have a synonym",
        )
        self._operation(module, context)
        point = insertion_point(module, self.insert_before)
        require(not context.facts.is_dead(point.home.id), "the block is dead")
        require_available(module, point, self.result_id)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        if self._operation(module, context)[0] == Op.FAdd:
            yield "adding zero changes a negative zero"

    def apply(self, module: Module, context: Context) -> None:
        opcode, *operands = self._operation(module, context)
        synonym = Instruction(
            opcode, module[self.result_id].type_id, self.synonym_fresh_id, operands
        )
        module.insert_before(self.insert_before.resolve(module), synonym)
        if context.facts.has_irrelevant_pointee(self.result_id):
            context.facts.mark_irrelevant_pointee(self.synonym_fresh_id)
        context.facts.add_synonym(self.result_id, self.synonym_fresh_id)

    def _operation(self, module: Module, context: Context) -> tuple[int, ...]:
        """Returns the opcode and the operands of the instruction that gives the synonym."""
        type_id = module[self.result_id].type_id
        if self.synonym_type == _Way.COPY_OBJECT:
            return Op.CopyObject, self.result_id
        scalar = module[scalar_type(module, type_id)]
        opcode, bits = require(
            IDENTITIES.get((self.synonym_type, scalar.opcode)),
            "the operation does not suit the value's type",
        )
        if self.synonym_type == _Way.MUL_ONE:
            require(scalar.operands[0] <= 32, "spirv-fuzz knows no 64-bit one")
        neutral = scalar_constant(module, context, scalar.result_id, bits)
        if type_id != scalar.result_id:
            parts = [neutral] * vector_size(module, type_id)
            neutral = composite_constant(module, context, type_id, parts)
        return opcode, self.result_id, require(neutral, "there is no suitable neutral constant")
