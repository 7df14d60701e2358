"""Rules about accessing memory through a pointer."""

from typing import NamedTuple

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration, StorageClass
from spirv_ir.opcodes import ACCESS_CHAINS
from spirv_transformations import Inapplicable, require
from spirv_transformations.common.interfaces import STAGE_STORAGE, require_visible
from spirv_transformations.common.type_parts import contained_types, holds_storage_only_numbers
from spirv_transformations.common.values import require_available

# Instructions whose result points into the same object as their first operand.
DERIVATIONS = ACCESS_CHAINS | {Op.CopyObject, Op.ImageTexelPointer}

_NO_ADDRESS = frozenset({Op.ConstantNull, Op.Undef, Op.Function})
_READ_ONLY = frozenset(
    {
        StorageClass.UniformConstant,
        StorageClass.Input,
        StorageClass.PushConstant,
        StorageClass.ShaderRecordBufferKHR,
    }
)
_ARRAYS = (Op.TypeArray, Op.TypeRuntimeArray)


class Pointer(NamedTuple):
    definition: Instruction
    storage: int
    pointee: int


def describe_pointer(module: Module, pointer_id: int) -> Pointer:
    definition = module[pointer_id]
    declaration = module.get(definition.type_id)
    if declaration is None or declaration.opcode != Op.TypePointer:
        raise Inapplicable(f"%{pointer_id} is not a pointer")
    if definition.opcode in _NO_ADDRESS:
        raise Inapplicable(f"%{pointer_id} points to nothing")
    return Pointer(definition, *declaration.operands)


def usable_pointer(module: Module, pointer_id: int, point: Instruction) -> Pointer:
    """A pointer that an instruction before `point` may use, once `join_interfaces` has run."""
    pointer = describe_pointer(module, pointer_id)
    require_available(module, point, pointer_id)
    if pointer.storage in STAGE_STORAGE and pointer.definition.function is None:
        require_visible(module, pointer_id, point.home.function)
    return pointer


def require_plain_access(pointer: Pointer) -> None:
    """Reject a pointer that cannot be accessed without memory operands."""
    is_physical = pointer.storage == StorageClass.PhysicalStorageBuffer
    require(not is_physical, "an access to a physical buffer needs an alignment")


def require_loadable(module: Module, type_id: int) -> None:
    opcode = module[type_id].opcode
    require(opcode != Op.TypeVoid, "void cannot be loaded")
    if opcode == Op.TypeStruct or opcode in _ARRAYS:
        parts = contained_types(module, type_id)
        is_sized = all(part.opcode != Op.TypeRuntimeArray for part in parts)
        require(is_sized, "a runtime array cannot be loaded")
        is_narrow = holds_storage_only_numbers(module, type_id)
        require(not is_narrow, "storage-only numbers cannot be loaded in bulk")


def require_writable(module: Module, pointer: Pointer) -> None:
    is_writable = pointer.storage not in _READ_ONLY
    if pointer.storage == StorageClass.Uniform:
        # A pointer further into a BufferBlock is writable too, but not to spirv-fuzz.
        pointee = module[pointer.pointee]
        block = pointee.operands[0] if pointee.opcode in _ARRAYS else pointer.pointee
        is_writable = decoration(module, block, Decoration.BufferBlock) is not None
    marked = decoration(module, pointer.definition.result_id, Decoration.NonWritable)
    require(is_writable and marked is None, "the memory is read-only")


def root_of(module: Module, pointer_id: int) -> Instruction:
    """The variable or parameter that a pointer leads into, as far as that is plain to see."""
    definition = module[pointer_id]
    while definition.opcode in DERIVATIONS:
        definition = module[definition.operands[0]]
    return definition
