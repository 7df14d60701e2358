"""What moving an instruction into the blocks before or after its own needs."""

from collections.abc import Collection

from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.enums import Capability, StorageClass
from spirv_ir.opcodes import PURE
from spirv_transformations.preconditions import Refusal, require, require_fresh

PROPAGATED = PURE - {Op.Phi}

# The capability that lets a phi choose between pointers into each storage class.
_POINTER_CAPABILITIES: dict[int, int] = {
    StorageClass.StorageBuffer: Capability.VariablePointersStorageBuffer,
    StorageClass.Workgroup: Capability.VariablePointers,
    StorageClass.PhysicalStorageBuffer: Capability.PhysicalStorageBufferAddresses,
}


def has_variable_pointers(module: Module) -> bool:
    return has_capability(module, Capability.VariablePointersStorageBuffer)


def require_phi_type(module: Module, type_id: int) -> None:
    declaration = module[type_id]
    if declaration.opcode == Op.TypePointer:
        needed = _POINTER_CAPABILITIES.get(declaration.operands[0], Capability.Addresses)
        allowed = has_capability(module, needed)
    else:
        allowed = declaration.opcode not in (Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage)
    require(allowed, f"no phi can have the type %{type_id}")


def require_spare(module: Module, offered: Collection[int], used: Collection[int]) -> None:
    """All the ids offered must be distinct and undefined. Only the used ones must be legal ids."""
    require(len(set(offered)) == len(offered), "a fresh id is given twice")
    for fresh_id in offered:
        if fresh_id in module:
            raise Refusal(f"%{fresh_id} is not fresh")
    require_fresh(module, *used)
