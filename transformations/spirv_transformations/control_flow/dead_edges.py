"""Adding an edge that is never taken, as dead breaks and dead continues do."""

from collections.abc import Sequence

from spirv_ir import Block, Function, Module, Op
from spirv_ir.analysis.availability import dominates
from spirv_ir.analysis.control_flow import DominatorTree
from spirv_ir.editing import phi_pairs
from spirv_transformations.common.constants import bool_constant, require_bool_constant
from spirv_transformations.context import Context
from spirv_transformations.control_flow.branches import (
    require_equal_targets_allowed,
    sole_successor,
)
from spirv_transformations.preconditions import Refusal, require


def check_dead_edge(
    module: Module,
    context: Context,
    source: Block,
    target: Block,
    condition: bool,
    phi_ids: Sequence[int],
) -> None:
    """All that a new edge to a reachable block needs, apart from the rules of structure."""
    require_bool_constant(module, context, condition)
    if sole_successor(module, source) is target:
        require(not phi_ids, "the edge exists already, so phis need no more values")
        require_equal_targets_allowed(module)
    else:
        _check_phi_ids(module, source, target, phi_ids)
    check_phis_of_unreachable_edges(module, source.function)
    _check_dominance(module, source, target)


def add_dead_edge(
    module: Module,
    context: Context,
    source: Block,
    target: Block,
    condition: bool,
    phi_ids: Sequence[int],
) -> None:
    (taken,) = source.successors
    labels = (taken, target.id) if condition else (target.id, taken)
    operands = (bool_constant(module, context, condition), *labels)
    module.update(source.terminator, opcode=Op.BranchConditional, operands=operands, lines=())
    if taken != target.id:
        for phi, value in zip(target.phis, phi_ids, strict=False):
            module.update(phi, operands=(*phi.operands, value, source.id))


def _check_phi_ids(module: Module, source: Block, target: Block, phi_ids: Sequence[int]) -> None:
    phis = target.phis
    require(len(phi_ids) >= len(phis), "a phi has no value for the new edge")
    for phi, value_id in zip(phis, phi_ids, strict=False):
        value = module[value_id]
        require(value.type_id == phi.type_id, f"%{value_id} does not have the type of its phi")
        if value.block:
            available = dominates(value, source.terminator)
        else:
            available = value.opcode != Op.Function and value.function in (None, source.function)
        require(available, f"%{value_id} is not available on the new edge")


def check_phis_of_unreachable_edges(module: Module, function: Function) -> None:
    """spirv-fuzz changes no edge if a phi then takes a computed value from unreachable code."""
    flow = function.flow
    for label in flow.unreachable:
        for successor in filter(flow.is_reachable, flow.blocks[label].successors):
            for phi in flow.blocks[successor].phis:
                if any(module[value].block for value, edge in phi_pairs(phi) if edge == label):
                    raise Refusal(f"%{phi.result_id} takes a value from an unreachable block")


def _check_dominance(module: Module, source: Block, target: Block) -> None:
    """The edge must not let any use be reached without passing its definition."""
    flow = source.flow
    before, after = flow.dominators, flow.dominators_with_edge(source.id, target.id)
    if after is before:
        return
    for label in before.parents:
        if after.subtree_size(label) < before.subtree_size(label):
            for definition in flow.blocks[label].instructions:
                if not _dominates_uses(module, after, label, definition.result_id):
                    raise Refusal(f"%{definition.result_id} would no longer dominate its uses")


def _dominates_uses(module: Module, tree: DominatorTree, home: int, value_id: int) -> bool:
    for user, position in module.uses(value_id):
        if user.block and user.block.id in tree:
            where = user.operands[position + 1] if user.opcode == Op.Phi else user.block.id
            if not tree.dominates(home, where):
                return False
    return True
