import attrs

from spirv_ir import Module, Op
from spirv_ir.enums import MemoryAccess
from spirv_transformations import Context, InstructionDescriptor, Transformation, require
from spirv_transformations.memory.masks import FIRST_MASK, HINTS, mask_positions


@attrs.frozen
class SetMemoryOperandsMask(Transformation):
    """Make a load, store or copy Volatile, or change whether it is Nontemporal."""

    memory_access_instruction: InstructionDescriptor
    memory_operands_mask: int
    memory_operands_mask_index: int = 0

    def check(self, module: Module, context: Context) -> None:
        access = self.memory_access_instruction.resolve(module)
        require(access.opcode in FIRST_MASK, "the instruction has no memory operands")
        index, positions = self.memory_operands_mask_index, mask_positions(access)
        # A copy's only mask applies to both its target and its source.
        old = access.operands[positions[min(index, len(positions) - 1)]] if positions else 0
        if index:
            is_copy = access.opcode in (Op.CopyMemory, Op.CopyMemorySized)
            require(index == 1 and is_copy and module.version >= (1, 4), "there is no such mask")
            require(len(positions) == 2 or not old & ~HINTS, "the only mask cannot be split")
        new = self.memory_operands_mask
        require(not old & ~new & MemoryAccess.Volatile, "a volatile access must stay so")
        require(not (old ^ new) & ~HINTS, "only Volatile and Nontemporal may change")

    def apply(self, module: Module, context: Context) -> None:
        access = self.memory_access_instruction.resolve(module)
        index, positions = self.memory_operands_mask_index, mask_positions(access)
        if index < len(positions):
            module.set_operand(access, positions[index], self.memory_operands_mask)
        else:
            padding = (MemoryAccess.NONE,) * (index - len(positions))
            module.update(access, operands=(*access.operands, *padding, self.memory_operands_mask))
