import attrs

from spirv_ir import Module, Op
from spirv_ir.enums import Decoration
from spirv_transformations import Context, Id, Transformation, require
from spirv_transformations.declarations.decorating import (
    ARITHMETIC,
    decorate,
    opcodes_between,
    require_undecorated,
)

_OPERATIONS = ARITHMETIC | opcodes_between(Op.Any, Op.LogicalNot)


@attrs.frozen
class AddNoContractionDecoration(Transformation):
    """Forbid fusing an operation with others, by decorating it NoContraction."""

    result_id: Id

    def check(self, module: Module, context: Context) -> None:
        require(module[self.result_id].opcode in _OPERATIONS, "the operation is not arithmetic")
        require_undecorated(module, self.result_id, Decoration.NoContraction)

    def apply(self, module: Module, context: Context) -> None:
        decorate(module, self.result_id, Decoration.NoContraction)
