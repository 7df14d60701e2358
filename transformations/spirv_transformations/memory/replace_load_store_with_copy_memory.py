from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import ATOMICS
from spirv_transformations import Context, InstructionDescriptor, Transformation, require
from spirv_transformations.common.type_parts import holds_storage_only_numbers
from spirv_transformations.memory.hidden_writes import may_change_unseen
from spirv_transformations.memory.masks import require_droppable_masks
from spirv_transformations.memory.pointers import describe_pointer, require_plain_access

_WRITES = (ATOMICS - {Op.AtomicLoad}) | {Op.Store, Op.CopyMemory, Op.CopyMemorySized}
_BARRIERS = (Op.MemoryBarrier, Op.MemoryNamedBarrier)
_SAFE_ACROSS_BARRIERS = (
    StorageClass.UniformConstant,
    StorageClass.Input,
    StorageClass.Uniform,
    StorageClass.Private,
    StorageClass.Function,
)


@attrs.frozen
class ReplaceLoadStoreWithCopyMemory(Transformation):
    """Replace the store of a loaded value by an OpCopyMemory. The load stays."""

    load_instruction_descriptor: InstructionDescriptor
    store_instruction_descriptor: InstructionDescriptor

    def check(self, module: Module, context: Context) -> None:
        load = self.load_instruction_descriptor.resolve(module)
        store = self.store_instruction_descriptor.resolve(module)
        require(load.opcode == Op.Load, "the first instruction is not an OpLoad")
        require(store.opcode == Op.Store, "the second instruction is not an OpStore")
        require(store.operands[1] == load.result_id, "the store is of another value")
        require(load.home is store.home, "the load and the store are in different blocks")
        source, target = (describe_pointer(module, i.operands[0]) for i in (load, store))
        for access, pointer in ((load, source), (store, target)):
            require_droppable_masks(access)
            require_plain_access(pointer)
        is_narrow = holds_storage_only_numbers(module, source.pointee)
        require(not is_narrow, "storage-only numbers cannot be copied")

        stretch = load.home.instructions[load.position : store.position]
        require(all(i.opcode not in _WRITES for i in stretch), "memory is written in between")
        if source.storage not in _SAFE_ACROSS_BARRIERS:
            require(all(i.opcode not in _BARRIERS for i in stretch), "a barrier is in between")
        may_change = may_change_unseen(module, context, load.operands[0], stretch)
        require(not may_change, "the source may change in between")

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        load = self.load_instruction_descriptor.resolve(module)
        store = self.store_instruction_descriptor.resolve(module)
        stretch = load.home.instructions[load.position : store.position]
        # Irrelevant contents may be anything, but a stored value must equal the loaded one.
        is_irrelevant = context.facts.has_irrelevant_pointee(load.operands[0])
        if is_irrelevant and any(i.opcode in (Op.FunctionCall, Op.ExtInst) for i in stretch):
            yield "the source may change in between"

    def apply(self, module: Module, context: Context) -> None:
        load = self.load_instruction_descriptor.resolve(module)
        store = self.store_instruction_descriptor.resolve(module)
        copy = Instruction(Op.CopyMemory, 0, 0, (store.operands[0], load.operands[0]))
        module.insert_before(store, copy)
        module.remove(store)
