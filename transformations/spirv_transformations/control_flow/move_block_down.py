import attrs

from spirv_ir import Block, Module, Op
from spirv_transformations import Context, Id, Transformation, require


@attrs.frozen
class MoveBlockDown(Transformation):
    """Swap a block with the one that is laid out after it."""

    block_id: Id

    def check(self, module: Module, context: Context) -> None:
        block = module.block(self.block_id)
        blocks = block.function.blocks
        require(block is not blocks[0], "the block is the first of its function")
        require(block is not blocks[-1], "the block is the last of its function")
        require(block.is_reachable, "the block is unreachable")
        following = blocks[block.position + 1]
        require(not block.flow.dominates(block.id, following.id), "the block dominates the next")
        require(
            following.is_reachable or not _uses_results(module, following, block),
            "the next block uses a result of this one",
        )

    def apply(self, module: Module, context: Context) -> None:
        block = module.block(self.block_id)
        module.move_block(block, block.function, block.position + 1)


def _uses_results(module: Module, user: Block, source: Block) -> bool:
    """Whether one block uses another's results. Phis do not count, since they may look ahead."""
    used = (module[i] for u in user.instructions if u.opcode != Op.Phi for i in u.operand_ids)
    return any(value.parent is source and value.opcode != Op.Label for value in used)
