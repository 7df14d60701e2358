import attrs

from spirv_ir import Block, Module
from spirv_transformations import Context, Id, Transformation, require
from spirv_transformations.control_flow.dead_edges import add_dead_edge, check_dead_edge


@attrs.frozen
class AddDeadBreak(Transformation):
    """Add a branch that is never taken from a block to the merge block of its construct or loop."""

    from_block: Id
    to_block: Id
    break_condition_value: bool
    phi_id: tuple[Id, ...] = ()

    def alternatives(self) -> list[Transformation]:
        return [attrs.evolve(self, break_condition_value=not self.break_condition_value)]

    def check(self, module: Module, context: Context) -> None:
        source, target = module.block(self.from_block), module.block(self.to_block)
        require(target.is_reachable, "the target is unreachable")
        _check_structure(module, source, target)
        check_dead_edge(module, context, source, target, self.break_condition_value, self.phi_id)

    def apply(self, module: Module, context: Context) -> None:
        source, target = module.block(self.from_block), module.block(self.to_block)
        add_dead_edge(module, context, source, target, self.break_condition_value, self.phi_id)


def _check_structure(module: Module, source: Block, target: Block) -> None:
    if source.is_loop_header:
        require(source.merge_target == target.id, "a loop header can only leave its own loop")
        return
    nesting = source.flow.nesting(source.id)
    headers = [module.block(label) for label in (nesting.construct, nesting.loop) if label]
    header = next((header for header in headers if header.merge_target == target.id), None)
    header = require(header, "the target ends neither the block's construct nor its loop")
    if header.is_loop_header and nesting.in_continue:
        require(
            header.id in source.successors, "only its last block can leave a continue construct"
        )
