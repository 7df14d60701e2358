import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.literals import word_count
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.declarations.rules import require_members


@attrs.frozen
class AddTypeArray(Transformation):
    """Declare an array type."""

    supporting = True

    fresh_id: FreshId
    element_type_id: Id
    size_id: Id

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require_members(module, self.element_type_id)
        size = module.expect(self.size_id, Op.Constant)
        module.expect(size.type_id, Op.TypeInt)
        require(word_count(size.operands[0]) == 1, "the size is wider than 32 bits")
        require(0 < size.operands[0] < 2**31, "the size is not positive")

    def apply(self, module: Module, context: Context) -> None:
        operands = (self.element_type_id, self.size_id)
        module.declare(Instruction(Op.TypeArray, 0, self.fresh_id, operands))
