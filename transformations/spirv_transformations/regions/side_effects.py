"""Keeping an instruction with side effects conditional, when the code around it no longer is."""

from typing import Self

import attrs

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.editing import split_block
from spirv_ir.opcodes import PURE
from spirv_transformations import Context, FreshId, Id, InstructionDescriptor, Record, require
from spirv_transformations.common.constants import zero_constant
from spirv_transformations.common.phis import can_be_phi
from spirv_transformations.common.values import require_usable
from spirv_transformations.regions.results import require_movable_decorations

_BARRIERS = frozenset(
    {Op.ControlBarrier, Op.MemoryBarrier, Op.NamedBarrierInitialize, Op.MemoryNamedBarrier}
)


def side_effects(block: Block) -> list[Instruction]:
    """The instructions, short of the terminator, that must not run more often than they do."""
    return [i for i in block.instructions[:-1] if i.opcode not in PURE]


def require_wrappable(module: Module, instruction: Instruction) -> None:
    require(instruction.opcode not in _BARRIERS, "an arm has a barrier")
    result = instruction.result_id
    if gives_value(module, instruction):
        require(can_be_phi(module, instruction.type_id), f"%{result} cannot go through a phi")
        require_movable_decorations(module, result)
    elif result:
        require(not module.users(result), f"the void result %{result} is named or used")


@attrs.frozen
class SideEffectWrapperInfo(Record):
    """The ids for an if-else around one instruction.

    If the instruction gives a value, the other arm makes a placeholder, and a phi joins the two.
    """

    instruction: InstructionDescriptor
    merge_block_id: FreshId
    execute_block_id: FreshId
    actual_result_id: FreshId = 0
    alternative_block_id: FreshId = 0
    placeholder_result_id: FreshId = 0
    value_to_copy_id: Id = 0

    @classmethod
    def from_overflow_ids(cls, module: Module, context: Context, instruction: Instruction) -> Self:
        descriptor, type_id = InstructionDescriptor.of(instruction), instruction.type_id
        if not gives_value(module, instruction):
            return cls(descriptor, context.overflow_id(), context.overflow_id())
        zero = zero_constant(module, context, type_id, irrelevant=True)
        zero = zero or zero_constant(module, context, type_id)
        merge, execute, actual, alternative, placeholder = (context.overflow_id() for _ in range(5))
        return cls(descriptor, merge, execute, actual, alternative, placeholder, zero)

    def ids_to_define(self, module: Module, instruction: Instruction) -> list[int]:
        ids = [self.merge_block_id, self.execute_block_id]
        if gives_value(module, instruction):
            ids += [self.actual_result_id, self.alternative_block_id, self.placeholder_result_id]
        return ids

    def check_placeholder(self, module: Module, instruction: Instruction) -> None:
        if gives_value(module, instruction):
            require_usable(module, instruction, self.value_to_copy_id, instruction.type_id)

    def wrap(
        self, module: Module, instruction: Instruction, condition: int, outcome: bool
    ) -> list[Block]:
        """Make an instruction run only for one outcome. Returns the new blocks, in order."""
        block = instruction.home
        rest = split_block(
            module, block.instructions[instruction.position + 1], self.merge_block_id
        )
        added = [split_block(module, instruction, self.execute_block_id), rest]
        module.append(added[0], Instruction(Op.Branch, 0, 0, (rest.id,)))
        if gives_value(module, instruction):
            added.insert(1, self._add_alternative(module, instruction, rest))
        taken, skipped = added[0].id, added[1].id
        targets = (taken, skipped) if outcome else (skipped, taken)
        module.append(
            block,
            Instruction(Op.SelectionMerge, 0, 0, (rest.id, 0)),
            Instruction(Op.BranchConditional, 0, 0, (condition, *targets)),
        )
        return added

    def _add_alternative(self, module: Module, instruction: Instruction, rest: Block) -> Block:
        type_id, result = instruction.type_id, instruction.result_id
        placeholder, source = self.placeholder_result_id, self.value_to_copy_id
        alternative = module.add_block(rest.function, rest.position, self.alternative_block_id)
        module.append(
            alternative,
            Instruction(Op.CopyObject, type_id, placeholder, (source,))
            if source
            else Instruction(Op.Undef, type_id, placeholder),
            Instruction(Op.Branch, 0, 0, (rest.id,)),
        )
        module.update(instruction, result_id=self.actual_result_id)
        pairs = (self.actual_result_id, self.execute_block_id, placeholder, alternative.id)
        module.insert(rest, 0, Instruction(Op.Phi, type_id, result, pairs))
        return alternative


def gives_value(module: Module, instruction: Instruction) -> bool:
    return instruction.type_id != 0 and module[instruction.type_id].opcode != Op.TypeVoid
