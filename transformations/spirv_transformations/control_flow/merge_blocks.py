from collections.abc import Iterator

import attrs

from spirv_ir import Module
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.merging import merge_obstacle, merge_with_successor
from spirv_transformations import Context, Id, Inapplicable, Transformation, require
from spirv_transformations.hazards.irrelevance import reliance_hazards


@attrs.frozen
class MergeBlocks(Transformation):
    """Join a block to its only predecessor."""

    block_id: Id

    def check(self, module: Module, context: Context) -> None:
        sources = predecessors(module, module.block(self.block_id).id)
        require(len(sources) == 1, "the block does not have exactly one incoming edge")
        if obstacle := merge_obstacle(module, sources[0]):
            raise Inapplicable(obstacle)
        require(sources[0].is_reachable, "the predecessor is unreachable")

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        # Each use of a phi gets the phi's one value.
        block = module.block(self.block_id)
        return reliance_hazards(
            context.facts, block.label, *(phi.operands[0] for phi in block.phis)
        )

    def apply(self, module: Module, context: Context) -> None:
        merge_with_successor(module, predecessors(module, self.block_id)[0])
