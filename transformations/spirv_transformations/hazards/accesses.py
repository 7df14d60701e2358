"""What can go wrong with a new variable, or a new use of a pointer."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decorations
from spirv_ir.analysis.types import is_plain_data, pointee_type
from spirv_ir.enums import Decoration, ExecutionModel, StorageClass
from spirv_transformations.common.interfaces import STAGE_STORAGE
from spirv_transformations.common.type_parts import contained_types
from spirv_transformations.facts import Facts
from spirv_transformations.hazards.bounds import is_in_bounds
from spirv_transformations.memory.pointers import describe_pointer, root_of

OWN_STORAGE = (StorageClass.Function, StorageClass.Private)
_READ_ONLY = (StorageClass.Input, StorageClass.UniformConstant, StorageClass.PushConstant)
_DESCRIPTORS = (StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.UniformConstant)
_ORDINARY = (*_READ_ONLY, *_DESCRIPTORS, StorageClass.Output, StorageClass.Workgroup)
_ARRAYS = (Op.TypeArray, Op.TypeRuntimeArray)
_SHARING_OUTPUTS = (
    ExecutionModel.TessellationControl,
    ExecutionModel.MeshEXT,
    ExecutionModel.MeshNV,
)


def variable_hazards(module: Module, pointee: int) -> Iterator[str]:
    has_layout = any(decorations(module, i.result_id) for i in contained_types(module, pointee))
    if has_layout or not is_plain_data(module, pointee):
        yield "Vulkan may forbid a variable of that type"


def struct_hazards(module: Module, struct_id: int) -> Iterator[str]:
    """Yields the hazards of using a struct that a step finds by its members alone."""
    if decorations(module, struct_id):
        yield "the first such struct type is decorated"


def mention_hazards(module: Module, pointer_id: int, point: Instruction) -> Iterator[str]:
    """Yields the hazards of naming a resource, which a pipeline needs even if no code runs."""
    pointer = describe_pointer(module, pointer_id)
    if pointer.storage in OWN_STORAGE:
        return
    if pointer.storage not in _ORDINARY or (
        pointer.storage == StorageClass.Output
        and any(i.operands[0] in _SHARING_OUTPUTS for i in module.section(Section.ENTRY_POINTS))
    ):
        yield "the stage has rules of its own for that memory"
    if pointer.definition.function:
        return
    has_one_entry_point = len(module.section(Section.ENTRY_POINTS)) == 1
    if not any(
        user.block and (has_one_entry_point or user.function is point.function)
        for user in module.users(pointer_id)
    ):
        yield "the pipeline may not provide the variable"
    is_aggregate = module[pointer.pointee].opcode in (Op.TypeStruct, *_ARRAYS)
    if is_descriptor_array(module, pointer_id) or (
        is_aggregate and pointer.storage in STAGE_STORAGE
    ):
        yield "using all of the variable may need a feature"


def access_hazards(
    module: Module, facts: Facts, pointer_id: int, point: Instruction, *, writes: bool = False
) -> Iterator[str]:
    """Yields the hazards of a new read or write before `point`."""
    yield from mention_hazards(module, pointer_id, point)
    storage = describe_pointer(module, pointer_id).storage
    root = root_of(module, pointer_id)
    if storage not in OWN_STORAGE and _is_marked(
        module, root, Decoration.NonWritable if writes else Decoration.NonReadable
    ):
        yield "the memory may not allow that access"
    if facts.is_dead(point.home.id):
        return
    if _is_shared(module, storage, root):
        yield "another invocation may use the memory at the same time"
    if not is_in_bounds(module, facts, pointer_id):
        yield "the pointer may be out of bounds"


def atomic_hazards(module: Module, pointer_id: int) -> Iterator[str]:
    """Yields the hazards of an atomic of Invocation scope, for which Vulkan has no semantics."""
    pointer = describe_pointer(module, pointer_id)
    if (
        pointer.storage != StorageClass.Uniform
        or module[pointer.pointee].opcode != Op.TypeInt
        or module[pointer.pointee].operands[0] != 32
        or not _is_marked(module, root_of(module, pointer_id), Decoration.BufferBlock)
    ):
        yield "Vulkan forbids that atomic access"


def is_descriptor_array(module: Module, pointer_id: int) -> bool:
    pointer = describe_pointer(module, pointer_id)
    return (
        pointer.definition.opcode == Op.Variable
        and pointer.storage in _DESCRIPTORS
        and module[pointer.pointee].opcode in _ARRAYS
    )


def _is_shared(module: Module, storage: int, root: Instruction) -> bool:
    """Whether other invocations can write to the memory."""
    if storage == StorageClass.Uniform:
        return root.opcode != Op.Variable or _is_marked(module, root, Decoration.BufferBlock)
    return storage not in (*OWN_STORAGE, *_READ_ONLY, StorageClass.Output)


def _is_marked(module: Module, variable: Instruction, kind: int) -> bool:
    """Whether a variable, its block or any member of that has a decoration."""
    block = module[pointee_type(module, variable.type_id)]
    block_id = block.operands[0] if block.opcode in _ARRAYS else block.result_id
    return any(
        found.operands[2 if found.opcode == Op.MemberDecorate else 1] == kind
        for target in (variable.result_id, block_id)
        for found in decorations(module, target)
    )
