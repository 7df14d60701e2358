import attrs

from spirv_ir import Block, Instruction, Module
from spirv_ir.analysis.blocks import is_merge_or_continue
from spirv_ir.editing import phi_pairs
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.constants import bool_constant, require_bool_constant
from spirv_transformations.control_flow.branches import (
    add_forwarding_block,
    open_selection,
    sole_successor,
)


@attrs.frozen
class AddDeadBlock(Transformation):
    """Add an empty block that never runs, as one arm of a new selection."""

    supporting = True

    fresh_id: FreshId
    existing_block: Id
    condition_value: bool

    def alternatives(self) -> list[Transformation]:
        return [attrs.evolve(self, condition_value=not self.condition_value)]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require_bool_constant(module, context, self.condition_value)
        block = module.block(self.existing_block)
        require(not block.is_loop_header, "the block is a loop header")
        successor = sole_successor(module, block)
        require(not is_merge_or_continue(module, successor.id), "the successor ends a construct")
        require(not successor.is_loop_header, "the successor is a loop header")
        require(
            block.flow.dominates(block.id, successor.id),
            "the block does not dominate its successor",
        )

    def apply(self, module: Module, context: Context) -> None:
        block = module.block(self.existing_block)
        successor = sole_successor(module, block)
        for phi in successor.phis:
            value = _value_for_new_edge(module, phi, block)
            module.update(phi, operands=(*phi.operands, value, self.fresh_id))
        add_forwarding_block(module, self.fresh_id, block.position + 1, successor)
        arms = (successor.id, self.fresh_id)
        condition = bool_constant(module, context, self.condition_value)
        open_selection(
            module, block, successor.id, condition, arms if self.condition_value else arms[::-1]
        )
        context.facts.mark_dead(self.fresh_id)


def _value_for_new_edge(module: Module, phi: Instruction, block: Block) -> int:
    """The phi's first value, unless that one is only available to an unreachable predecessor."""
    return next(
        value
        for value, edge in phi_pairs(phi)
        if edge == block.id
        or (home := module[value].block) is None
        or block.flow.dominates(home.id, block.id)
    )
