import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import Context, FreshId, Transformation, require_fresh
from spirv_transformations.declarations.rules import require_undeclared, require_width


@attrs.frozen
class AddTypeFloat(Transformation):
    """Declare a floating-point type."""

    supporting = True

    fresh_id: FreshId
    width: int

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require_width(module, Op.TypeFloat, self.width)
        require_undeclared(module, Op.TypeFloat, self.width)

    def apply(self, module: Module, context: Context) -> None:
        module.declare(Instruction(Op.TypeFloat, 0, self.fresh_id, (self.width,)))
