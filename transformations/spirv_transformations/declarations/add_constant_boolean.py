import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import find_type
from spirv_transformations import Context, FreshId, Transformation, require, require_fresh
from spirv_transformations.declarations.rules import declare_constant


@attrs.frozen
class AddConstantBoolean(Transformation):
    """Declare the constant true or false."""

    supporting = True

    fresh_id: FreshId
    is_true: bool
    is_irrelevant: bool = False

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require(find_type(module, Op.TypeBool), "there is no boolean type")

    def apply(self, module: Module, context: Context) -> None:
        opcode = Op.ConstantTrue if self.is_true else Op.ConstantFalse
        constant = Instruction(opcode, find_type(module, Op.TypeBool), self.fresh_id)
        declare_constant(module, context, constant, self.is_irrelevant)
