import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.enums import Capability
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.declarations.rules import require_undeclared


@attrs.frozen
class AddTypeVector(Transformation):
    """Declare a vector type."""

    supporting = True

    fresh_id: FreshId
    component_type_id: Id
    component_count: int

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require(module[self.component_type_id].opcode in SCALAR_TYPES, "the component is no scalar")
        count = self.component_count
        require(
            2 <= count <= 4
            or (count in (8, 16) and has_capability(module, Capability.Vector16))
            or (count > 0 and has_capability(module, Capability.LongVectorEXT)),
            "a vector cannot have that many components",
        )
        require_undeclared(module, Op.TypeVector, self.component_type_id, count)

    def apply(self, module: Module, context: Context) -> None:
        operands = (self.component_type_id, self.component_count)
        module.declare(Instruction(Op.TypeVector, 0, self.fresh_id, operands))
