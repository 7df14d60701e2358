import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.enums import Capability, StorageClass
from spirv_ir.opcodes import COMPOSITE_TYPES, SCALAR_TYPES
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.type_parts import contained_types
from spirv_transformations.declarations.rules import require_values_allowed

_NULLABLE = (
    SCALAR_TYPES
    | COMPOSITE_TYPES
    | {Op.TypeEvent, Op.TypeDeviceEvent, Op.TypeReserveId, Op.TypeQueue}
)


@attrs.frozen
class AddConstantNull(Transformation):
    """Declare a null constant."""

    supporting = True

    fresh_id: FreshId
    type_id: Id

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        parts = contained_types(module, self.type_id)
        require(all(map(_is_nullable, parts)), "the type has no null value")
        require_values_allowed(module, self.type_id)
        declaration = module[self.type_id]
        if declaration.opcode == Op.TypePointer:
            in_buffer = declaration.operands[0] == StorageClass.StorageBuffer
            needed = (
                Capability.VariablePointersStorageBuffer
                if in_buffer
                else Capability.VariablePointers
            )
            require(has_capability(module, needed), "a null pointer needs variable pointers")

    def apply(self, module: Module, context: Context) -> None:
        module.declare(Instruction(Op.ConstantNull, self.type_id, self.fresh_id))


def _is_nullable(declaration: Instruction) -> bool:
    if declaration.opcode == Op.TypePointer:
        return declaration.operands[0] != StorageClass.PhysicalStorageBuffer
    return declaration.opcode in _NULLABLE
