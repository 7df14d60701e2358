import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.enums import Capability
from spirv_transformations import Context, FreshId, Transformation, require, require_fresh
from spirv_transformations.declarations.rules import require_undeclared, require_width


@attrs.frozen
class AddTypeInt(Transformation):
    """Declare an integer type."""

    supporting = True

    fresh_id: FreshId
    width: int
    is_signed: bool

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require_width(module, Op.TypeInt, self.width)
        require_undeclared(module, Op.TypeInt, self.width, self.is_signed)
        if self.is_signed:
            require(not has_capability(module, Capability.Kernel), "kernels have no signed types")

    def apply(self, module: Module, context: Context) -> None:
        module.declare(Instruction(Op.TypeInt, 0, self.fresh_id, (self.width, int(self.is_signed))))
