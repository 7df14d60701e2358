"""Adding an edge that is never taken, as dead breaks and dead continues do."""

from collections.abc import Sequence

from spirv_ir import Block, Function, Module, Op
from spirv_ir.analysis.availability import dominates
from spirv_ir.editing import phi_pairs
from spirv_transformations.common.constants import bool_constant, require_bool_constant
from spirv_transformations.common.dominance import require_dominance_kept
from spirv_transformations.context import Context
from spirv_transformations.control_flow.branches import (
    require_equal_targets_allowed,
    sole_successor,
)
from spirv_transformations.preconditions import Inapplicable, require


def check_dead_edge(
    module: Module,
    context: Context,
    source: Block,
    target: Block,
    condition: bool,
    phi_ids: Sequence[int],
) -> None:
    """Checks all that a new edge to a reachable block needs, but for the rules of structure."""
    require_bool_constant(module, context, condition)
    if sole_successor(module, source) is target:
        require(not phi_ids, "the edge exists already, so phis need no more values")
        require_equal_targets_allowed(module)
    else:
        _check_phi_ids(module, source, target, phi_ids)
    check_phis_of_unreachable_edges(module, source.function)
    flow = source.flow
    require_dominance_kept(module, flow, flow.dominators_with_edges([(source.id, target.id)]))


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
    """Rejects a phi that takes a computed value from unreachable code, as spirv-fuzz does."""
    flow = function.flow
    for label in flow.unreachable:
        for successor in filter(flow.is_reachable, flow.blocks[label].successors):
            for phi in flow.blocks[successor].phis:
                if any(module[value].block for value, edge in phi_pairs(phi) if edge == label):
                    raise Inapplicable(f"%{phi.result_id} takes a value from an unreachable block")
