import attrs

from spirv_ir import Module
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.merging import merge_obstacle, merge_with_successor
from spirv_transformations import Context, Id, Refusal, Transformation, require


@attrs.frozen
class MergeBlocks(Transformation):
    """Join a block to its only predecessor."""

    block_id: Id

    def check(self, module: Module, context: Context) -> None:
        sources = predecessors(module, module.block(self.block_id).id)
        require(len(sources) == 1, "the block does not have exactly one incoming edge")
        if obstacle := merge_obstacle(module, sources[0]):
            raise Refusal(obstacle)
        require(sources[0].is_reachable, "the predecessor is unreachable")

    def apply(self, module: Module, context: Context) -> None:
        merge_with_successor(module, predecessors(module, self.block_id)[0])
