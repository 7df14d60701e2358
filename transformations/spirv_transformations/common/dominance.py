"""New edges must not let any use be reached without passing its definition."""

from spirv_ir import Block, Module, Op
from spirv_ir.analysis.control_flow import ControlFlow
from spirv_ir.analysis.graphs import DominatorTree
from spirv_transformations.preconditions import Inapplicable


def require_dominance_kept(module: Module, flow: ControlFlow[Block], after: DominatorTree) -> None:
    """Require that definitions still dominate their uses in `after`, the tree with new edges."""
    before = flow.dominators
    if after is before:
        return
    for label in before.parents:
        if after.subtree_size(label) < before.subtree_size(label):
            for definition in flow.blocks[label].instructions:
                if not _dominates_uses(module, after, label, definition.result_id):
                    raise Inapplicable(f"%{definition.result_id} would no longer dominate its uses")


def _dominates_uses(module: Module, tree: DominatorTree, home: int, value_id: int) -> bool:
    for user, position in module.uses(value_id):
        if user.block and user.block.id in tree:
            where = user.operands[position + 1] if user.opcode == Op.Phi else user.block.id
            if where in tree and not tree.dominates(home, where):
                return False
    return True
