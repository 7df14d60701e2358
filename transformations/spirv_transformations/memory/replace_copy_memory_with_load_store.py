import attrs

from spirv_ir import Instruction, Module, Op
from spirv_transformations import (
    Context,
    FreshId,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.memory.masks import require_droppable_masks
from spirv_transformations.memory.pointers import (
    describe_pointer,
    require_loadable,
    require_plain_access,
)


@attrs.frozen
class ReplaceCopyMemoryWithLoadStore(Transformation):
    """Replace an OpCopyMemory by a load and a store."""

    fresh_id: FreshId
    copy_memory_instruction_descriptor: InstructionDescriptor

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        copy = self.copy_memory_instruction_descriptor.resolve(module)
        require(copy.opcode == Op.CopyMemory, "the instruction is not an OpCopyMemory")
        require_droppable_masks(copy)
        target, source = (describe_pointer(module, i) for i in copy.operands[:2])
        require_plain_access(target)
        require_plain_access(source)
        require_loadable(module, source.pointee)

    def apply(self, module: Module, context: Context) -> None:
        copy = self.copy_memory_instruction_descriptor.resolve(module)
        target, source = copy.operands[:2]
        pointee = module.type_of(source).operands[1]
        # The store is made first, so that it is the older user, as in spirv-fuzz.
        store = Instruction(Op.Store, 0, 0, (target, self.fresh_id))
        module.insert_before(copy, Instruction(Op.Load, pointee, self.fresh_id, (source,)), store)
        module.remove(copy)
