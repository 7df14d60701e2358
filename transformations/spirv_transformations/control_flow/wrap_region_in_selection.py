import attrs

from spirv_ir import Module
from spirv_ir.analysis.blocks import header_continuing_at, header_merging_at
from spirv_transformations import Context, Id, Transformation, require
from spirv_transformations.common.constants import bool_constant, require_bool_constant
from spirv_transformations.control_flow.branches import (
    open_selection,
    require_equal_targets_allowed,
    sole_successor,
)


@attrs.frozen
class WrapRegionInSelection(Transformation):
    """Wrap a run of blocks in a selection whose two arms are the same."""

    region_entry_block_id: Id
    region_exit_block_id: Id
    branch_condition: bool

    def alternatives(self) -> list[Transformation]:
        return [attrs.evolve(self, branch_condition=not self.branch_condition)]

    def simpler_forms(self, module: Module) -> list[Transformation]:
        (successor,) = module.block(self.region_entry_block_id).successors
        return [attrs.evolve(self, region_exit_block_id=successor)]

    def check(self, module: Module, context: Context) -> None:
        first = module.block(self.region_entry_block_id)
        last = module.block(self.region_exit_block_id)
        require_bool_constant(module, context, self.branch_condition, irrelevant=True)
        require_equal_targets_allowed(module)
        require(not first.merge, "the entry block is a header already")
        sole_successor(module, first)
        require(not header_merging_at(module, last.id), "the exit block is a merge block already")
        require(
            header_continuing_at(module, last.id) in (None, last),
            "the exit block is a continue target",
        )
        flow = first.flow
        require(
            first is not last and flow.dominates(first.id, last.id),
            "the entry block does not strictly dominate the exit block",
        )
        require(
            flow.nesting(first.id).construct == flow.nesting(last.id).construct
            and flow.in_any_continue(first.id) == flow.in_any_continue(last.id),
            "the blocks are in different constructs",
        )
        require(flow.post_dominates(last.id, first.id), "a path leaves the region early")

    def apply(self, module: Module, context: Context) -> None:
        first = module.block(self.region_entry_block_id)
        (successor,) = first.successors
        condition = bool_constant(module, context, self.branch_condition, irrelevant=True)
        open_selection(module, first, self.region_exit_block_id, condition, (successor, successor))
