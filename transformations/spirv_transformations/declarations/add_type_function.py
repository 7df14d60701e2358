import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.declarations.rules import require_data_type, require_undeclared

MAX_PARAMETERS = 255  # a universal limit of SPIR-V


@attrs.frozen
class AddTypeFunction(Transformation):
    """Declare a function type."""

    supporting = True

    fresh_id: FreshId
    return_type_id: Id
    argument_type_id: tuple[Id, ...] = ()

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        if module[self.return_type_id].opcode != Op.TypeVoid:
            require_data_type(module, self.return_type_id)
        require(len(self.argument_type_id) <= MAX_PARAMETERS, "there are too many parameters")
        for type_id in self.argument_type_id:
            require_data_type(module, type_id)
        require_undeclared(module, Op.TypeFunction, self.return_type_id, *self.argument_type_id)

    def apply(self, module: Module, context: Context) -> None:
        operands = (self.return_type_id, *self.argument_type_id)
        module.declare(Instruction(Op.TypeFunction, 0, self.fresh_id, operands))
