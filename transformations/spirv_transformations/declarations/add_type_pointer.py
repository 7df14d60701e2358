import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability, has_extension
from spirv_ir.enums import Capability, StorageClass
from spirv_ir.grammar import ENUMS
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.declarations.rules import require_data_type

_STORAGE_BUFFER_EXTENSIONS = ("SPV_KHR_storage_buffer_storage_class", "SPV_KHR_variable_pointers")


@attrs.frozen
class AddTypePointer(Transformation):
    """Declare a pointer type."""

    supporting = True

    fresh_id: FreshId
    storage_class: int
    base_type_id: Id

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        if module[self.base_type_id].opcode != Op.TypeVoid:
            require_data_type(module, self.base_type_id)
        require(_may_use(module, self.storage_class), "the module cannot use that storage class")

    def apply(self, module: Module, context: Context) -> None:
        operands = (self.storage_class, self.base_type_id)
        module.declare(Instruction(Op.TypePointer, 0, self.fresh_id, operands))


def _may_use(module: Module, storage: int) -> bool:
    if storage == StorageClass.StorageBuffer and module.version < (1, 3):
        return any(has_extension(module, name) for name in _STORAGE_BUFFER_EXTENSIONS)
    entry = ENUMS[StorageClass.__name__].get(storage)
    if entry is None:
        return False
    numbers = ENUMS[Capability.__name__].numbers
    enabling = entry.capabilities
    return not enabling or any(has_capability(module, numbers[name]) for name in enabling)
