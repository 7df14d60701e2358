from collections.abc import Iterator

import attrs

from spirv_ir import Block, Module, Op, Section
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.editing import forget_predecessor
from spirv_ir.enums import ExecutionModel
from spirv_transformations import Context, Id, Transformation, require
from spirv_transformations.common.values import require_usable, returns_void
from spirv_transformations.control_flow.branches import sole_successor
from spirv_transformations.control_flow.dead_edges import check_phis_of_unreachable_edges


@attrs.frozen
class ReplaceBranchFromDeadBlockWithExit(Transformation):
    """End a block that never runs with OpKill, OpUnreachable or a return instead of a branch."""

    block_id: Id  # any id in the block will do
    opcode: int
    return_value_id: Id = 0

    def check(self, module: Module, context: Context) -> None:
        block = module[self.block_id].home
        require(context.facts.is_dead(block.id), "the block is not known to be dead")
        successor = sole_successor(module, block)
        require(not block.is_loop_header, "the block is a loop header")
        require(len(predecessors(module, successor.id)) > 1, "the successor has no other edge")
        require(not block.flow.in_any_continue(block.id), "the block is in a continue construct")
        self._check_exit(module, block)
        _check_dominance_without_edge(module, block)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        block = module[self.block_id].home
        (successor,) = block.successors
        others = (source for source in predecessors(module, successor) if source is not block)
        if not any(i.is_reachable and not block.flow.dominates(successor, i.id) for i in others):
            yield "blocks would become unreachable, which older validators may reject"

    def apply(self, module: Module, context: Context) -> None:
        block = module[self.block_id].home
        forget_predecessor(module, sole_successor(module, block), block.id)
        operands = [self.return_value_id] if self.opcode == Op.ReturnValue else []
        module.update(block.terminator, opcode=self.opcode, operands=operands)

    def _check_exit(self, module: Module, block: Block) -> None:
        is_void = returns_void(module, block.function)
        if self.opcode == Op.Kill:
            models = {entry.operands[0] for entry in module.section(Section.ENTRY_POINTS)}
            require(models <= {ExecutionModel.Fragment}, "only fragment shaders have OpKill")
        elif self.opcode == Op.Return:
            require(is_void, "the function must return a value")
        elif self.opcode == Op.ReturnValue:
            require(not is_void, "the function returns no value")
            require_usable(
                module, block.terminator, self.return_value_id, block.function.return_type
            )
        else:
            require(self.opcode == Op.Unreachable, "the opcode is no exit")


def _check_dominance_without_edge(module: Module, block: Block) -> None:
    """Checks the blocks that gain dominators or become unreachable when the edge goes."""
    with module.journal.temporarily():
        if block.is_reachable:
            module.update(block.terminator, opcode=Op.Unreachable, operands=())
        check_phis_of_unreachable_edges(module, block.function)
        dominators = block.flow.dominators.parents
    positions = {each.id: index for index, each in enumerate(block.function.blocks)}
    require(
        all(positions[above] < positions[below] for below, above in dominators.items()),
        "a block would come before its dominator",
    )
