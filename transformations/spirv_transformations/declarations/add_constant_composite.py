import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import is_block, member_type
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import COMPOSITE_TYPES, CONSTANTS
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.type_parts import narrow_member_count
from spirv_transformations.declarations.rules import declare_constant, require_values_allowed

_MAX_CONSTITUENTS = 2**16 - 4  # what fits in one instruction


@attrs.frozen
class AddConstantComposite(Transformation):
    """Declare a constant vector, matrix, array or struct."""

    supporting = True

    fresh_id: FreshId
    type_id: Id
    constituent_id: tuple[Id, ...]
    is_irrelevant: bool = False

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        composite = module[self.type_id]
        require(composite.opcode in COMPOSITE_TYPES, "the type is no composite")
        require(not is_block(module, self.type_id), "a block has no constants")
        require_values_allowed(module, self.type_id)
        count = narrow_member_count(module, self.type_id)
        require(count or composite.opcode == Op.TypeStruct, "the array has no fixed length")
        require(count <= _MAX_CONSTITUENTS, "the constant would be too long")
        require(len(self.constituent_id) == count, "the number of constituents is wrong")
        for index, part_id in enumerate(self.constituent_id):
            part = module[part_id]
            expected = member_type(module, self.type_id, (index,))
            require(part.type_id == expected, "a constituent has another type")
            is_undefined = part.opcode == Op.Undef and part.block is None
            require(part.opcode in CONSTANTS or is_undefined, "a constituent is no constant")
            is_specialized = op_name(part.opcode).startswith("OpSpec")
            require(not is_specialized, "a constituent can be specialised")

    def apply(self, module: Module, context: Context) -> None:
        parts = self.constituent_id
        constant = Instruction(Op.ConstantComposite, self.type_id, self.fresh_id, parts)
        declare_constant(module, context, constant, self.is_irrelevant)
