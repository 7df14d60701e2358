"""Which values a phi may choose between."""

from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.enums import Capability, StorageClass
from spirv_transformations.preconditions import require

_NEVER_IN_PHIS = frozenset({Op.TypeVoid, Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage})
_CAPABILITY_FOR_POINTERS = {
    StorageClass.StorageBuffer: Capability.VariablePointersStorageBuffer,
    StorageClass.Workgroup: Capability.VariablePointers,
    StorageClass.PhysicalStorageBuffer: Capability.PhysicalStorageBufferAddresses,
}


def can_be_phi(module: Module, type_id: int) -> bool:
    declaration = module[type_id]
    if declaration.opcode != Op.TypePointer:
        return declaration.opcode not in _NEVER_IN_PHIS
    capability = _CAPABILITY_FOR_POINTERS.get(declaration.operands[0], Capability.Addresses)
    return has_capability(module, capability)


def require_phi_type(module: Module, type_id: int) -> None:
    require(can_be_phi(module, type_id), f"no phi can have the type %{type_id}")
