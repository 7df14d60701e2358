import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import Context, FreshId, Transformation, require_fresh
from spirv_transformations.declarations.rules import require_undeclared


@attrs.frozen
class AddTypeBoolean(Transformation):
    """Declare the boolean type."""

    supporting = True

    fresh_id: FreshId

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require_undeclared(module, Op.TypeBool)

    def apply(self, module: Module, context: Context) -> None:
        module.declare(Instruction(Op.TypeBool, 0, self.fresh_id))
