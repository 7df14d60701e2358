from collections.abc import Iterator

import attrs

from spirv_ir import Module, Op
from spirv_ir.analysis.blocks import is_merge_or_continue, predecessors
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.layout import require_defined_by_end
from spirv_transformations.control_flow.branches import (
    add_forwarding_block,
    open_selection,
    sole_successor,
)
from spirv_transformations.hazards.definedness import value_hazards


@attrs.frozen
class ReplaceOpSelectWithConditionalBranch(Transformation):
    """Replace an OpSelect that starts a block with a selection and a phi."""

    select_id: Id
    # 0 for an arm that leads straight to the phi.
    true_block_id: FreshId
    false_block_id: FreshId

    def simpler_forms(self, module: Module) -> list[Transformation]:
        return [attrs.evolve(self, true_block_id=0), attrs.evolve(self, false_block_id=0)]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, *require(self._new_labels(), "neither arm has a block"))
        select = module.expect(self.select_id, Op.Select)
        block, condition = select.home, select.operands[0]
        require(module.type_of(condition).opcode == Op.TypeBool, "the condition is a vector")
        require(select is block.instructions[0], "the OpSelect does not start its block")
        require(not is_merge_or_continue(module, block.id), "the block ends a construct already")
        sources = predecessors(module, block.id)
        require(len(sources) == 1, "the block does not have exactly one incoming edge")
        require(not sources[0].merge, "the predecessor is a header")
        sole_successor(module, sources[0])
        require_defined_by_end(module, sources[0], [condition])

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        select = module[self.select_id]
        return value_hazards(module, context.facts, select, select.operands[0])

    def apply(self, module: Module, context: Context) -> None:
        select = module[self.select_id]
        block, (condition, if_true, if_false) = select.home, select.operands
        (header,) = predecessors(module, block.id)
        for label in self._new_labels():
            add_forwarding_block(module, label, block.position, block)
        module.update(header.terminator, lines=())
        arms = (self.true_block_id or block.id, self.false_block_id or block.id)
        open_selection(module, header, block.id, condition, arms)
        true_edge, false_edge = self.true_block_id or header.id, self.false_block_id or header.id
        module.update(select, opcode=Op.Phi, operands=(if_true, true_edge, if_false, false_edge))

    def _new_labels(self) -> list[int]:
        return [label for label in (self.true_block_id, self.false_block_id) if label]
