import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import (
    can_insert_before,
    first_insertion_point,
    splits_sampled_image,
)
from spirv_ir.editing import split_block
from spirv_transformations import (
    Context,
    FreshId,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)


@attrs.frozen
class SplitBlock(Transformation):
    """Split a block in two."""

    supporting = True

    instruction_to_split_before: InstructionDescriptor
    fresh_id: FreshId

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        point = self.instruction_to_split_before.resolve(module)
        require(not point.home.is_loop_header, "the block is a loop header")
        require(_can_start_block(point), "no block can start with that instruction")
        require(not splits_sampled_image(point), "a sampled image would be parted from its use")

    def apply(self, module: Module, context: Context) -> None:
        point = self.instruction_to_split_before.resolve(module)
        block = point.home
        rest = split_block(module, point, self.fresh_id)
        module.append(block, Instruction(Op.Branch, operands=[rest.id]))
        for phi in rest.phis:
            module.set_operand(phi, 1, block.id)
        if context.facts.is_dead(block.id):
            context.facts.mark_dead(rest.id)


def _can_start_block(point: Instruction) -> bool:
    if point.opcode == Op.Phi:
        return len(point.operands) == 2  # the new block has one predecessor
    if point.opcode == Op.ExtInst:  # debug information may come before variables and phis
        return point.position >= first_insertion_point(point.home.instructions).position
    return can_insert_before(point)
