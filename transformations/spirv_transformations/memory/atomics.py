"""The precondition that atomic loads and stores share."""

from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.enums import Capability, MemorySemantics, Scope, StorageClass
from spirv_transformations import require
from spirv_transformations.memory.pointers import Pointer
from spirv_transformations.memory.words import constant_word

# The storage classes that allow atomics, and the semantics that spirv-fuzz wants for each.
_SEMANTICS: dict[int, int] = {
    StorageClass.Workgroup: MemorySemantics.WorkgroupMemory,
    StorageClass.StorageBuffer: MemorySemantics.UniformMemory,
    StorageClass.PhysicalStorageBuffer: MemorySemantics.UniformMemory,
    StorageClass.CrossWorkgroup: MemorySemantics.CrossWorkgroupMemory,
    StorageClass.AtomicCounter: MemorySemantics.AtomicCounterMemory,
    StorageClass.Image: MemorySemantics.ImageMemory,
    StorageClass.Uniform: MemorySemantics.Relaxed,
    StorageClass.Generic: MemorySemantics.Relaxed,
    StorageClass.Function: MemorySemantics.Relaxed,
    StorageClass.TaskPayloadWorkgroupEXT: MemorySemantics.Relaxed,
}


def require_atomic_access(
    module: Module, pointer: Pointer, scope_id: int, semantics_id: int
) -> None:
    storage, pointee = pointer.storage, module[pointer.pointee]
    is_forbidden = storage == StorageClass.Function and has_capability(module, Capability.Shader)
    require(storage in _SEMANTICS and not is_forbidden, "the storage class allows no atomics")
    require(pointee.opcode in (Op.TypeInt, Op.TypeFloat), "only numbers can be atomic")
    if pointee.opcode == Op.TypeInt and pointee.operands[0] == 64:
        require(has_capability(module, Capability.Int64Atomics), "the width needs a capability")
    require(constant_word(module, scope_id) == Scope.Invocation, "the scope is not Invocation")
    is_fitting = constant_word(module, semantics_id) == _SEMANTICS[storage]
    require(is_fitting, "the semantics do not fit the storage class")
