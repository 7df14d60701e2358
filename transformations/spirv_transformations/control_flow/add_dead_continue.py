import attrs

from spirv_ir import Block, Module
from spirv_ir.analysis.blocks import header_merging_at
from spirv_transformations import Context, Id, Transformation, require
from spirv_transformations.control_flow.dead_edges import add_dead_edge, check_dead_edge


@attrs.frozen
class AddDeadContinue(Transformation):
    """Add a branch that is never taken from a block to the continue target of its loop."""

    from_block: Id
    continue_condition_value: bool
    phi_id: tuple[Id, ...] = ()

    def alternatives(self) -> list[Transformation]:
        return [attrs.evolve(self, continue_condition_value=not self.continue_condition_value)]

    def check(self, module: Module, context: Context) -> None:
        source = module.block(self.from_block)
        target = _continue_target(module, source)
        require(target.is_reachable, "the continue target is unreachable")
        require(not _in_continue_construct(source), "the block is in the continue construct")
        require(not header_merging_at(module, target.id), "the continue target is a merge block")
        check_dead_edge(module, context, source, target, self.continue_condition_value, self.phi_id)

    def apply(self, module: Module, context: Context) -> None:
        source = module.block(self.from_block)
        target = _continue_target(module, source)
        add_dead_edge(module, context, source, target, self.continue_condition_value, self.phi_id)


def _continue_target(module: Module, block: Block) -> Block:
    header = block.id if block.is_loop_header else block.flow.nesting(block.id).loop
    return module.block(module.block(require(header, "the block is not in a loop")).continue_target)


def _in_continue_construct(block: Block) -> bool:
    if block.is_loop_header:
        return block.continue_target == block.id
    return block.flow.nesting(block.id).in_continue
