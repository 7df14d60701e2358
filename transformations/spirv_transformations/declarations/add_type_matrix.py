import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.enums import Capability
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.declarations.rules import require_undeclared


@attrs.frozen
class AddTypeMatrix(Transformation):
    """Declare a matrix type."""

    supporting = True

    fresh_id: FreshId
    column_type_id: Id
    column_count: int

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        column = module.expect(self.column_type_id, Op.TypeVector)
        module.expect(column.operands[0], Op.TypeFloat)
        require(2 <= self.column_count <= 4, "a matrix cannot have that many columns")
        require(has_capability(module, Capability.Matrix), "matrices need a capability")
        require_undeclared(module, Op.TypeMatrix, self.column_type_id, self.column_count)

    def apply(self, module: Module, context: Context) -> None:
        operands = (self.column_type_id, self.column_count)
        module.declare(Instruction(Op.TypeMatrix, 0, self.fresh_id, operands))
