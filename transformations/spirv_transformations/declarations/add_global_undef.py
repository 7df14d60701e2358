import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.declarations.rules import require_data_type, require_values_allowed


@attrs.frozen
class AddGlobalUndef(Transformation):
    """Declare an undefined value."""

    supporting = True

    fresh_id: FreshId
    type_id: Id

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require_data_type(module, self.type_id)
        require(module[self.type_id].opcode != Op.TypePointer, "a pointer cannot be undefined")
        require_values_allowed(module, self.type_id)

    def apply(self, module: Module, context: Context) -> None:
        module.declare(Instruction(Op.Undef, self.type_id, self.fresh_id))
