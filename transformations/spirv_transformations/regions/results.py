"""What it takes for a phi, or another new instruction, to take over a result."""

from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import decorations, has_capability
from spirv_ir.enums import Capability, Decoration, StorageClass
from spirv_transformations import Refusal

_NEVER_IN_PHIS = frozenset({Op.TypeVoid, Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage})
_CAPABILITY_FOR_POINTER_PHIS = {
    StorageClass.StorageBuffer: Capability.VariablePointersStorageBuffer,
    StorageClass.Workgroup: Capability.VariablePointers,
    StorageClass.PhysicalStorageBuffer: Capability.PhysicalStorageBufferAddresses,
}
_TIED_TO_OPCODE = (Decoration.NoSignedWrap, Decoration.NoUnsignedWrap, Decoration.FPRoundingMode)


def can_be_phi(module: Module, type_id: int) -> bool:
    declaration = module[type_id]
    if declaration.opcode != Op.TypePointer:
        return declaration.opcode not in _NEVER_IN_PHIS
    capability = _CAPABILITY_FOR_POINTER_PHIS.get(declaration.operands[0], Capability.Addresses)
    return has_capability(module, capability)


def require_movable_decorations(module: Module, value_id: int) -> None:
    for found in decorations(module, value_id):
        if found.opcode == Op.Decorate and found.operands[1] in _TIED_TO_OPCODE:
            raise Refusal(f"%{value_id} has a decoration that only suits its present instruction")
