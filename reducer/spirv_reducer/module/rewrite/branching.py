"""Edits of control flow. Each must be followed by `repair`."""

from spirv_ir import Block, Instruction, Op
from spirv_ir.analysis.blocks import is_merge_or_continue, predecessors
from spirv_ir.analysis.control_flow import ControlFlow
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.repair import reshape


def branch_to(draft: Draft, block: Block, label: int) -> None:
    reshape(draft, block.function)
    draft.module.update(block.terminator, opcode=Op.Branch, operands=(label,))


def retarget(draft: Draft, block: Block, new_labels: dict[int, int]) -> None:
    module, branch = draft.module, block.terminator
    reshape(draft, block.function)
    module.update(branch, operands=branch.renamed_operands(new_labels))
    # From SPIR-V 1.6 on, the two targets of a conditional branch must differ.
    is_idle = branch.opcode == Op.BranchConditional and len(set(branch.labels)) == 1
    if is_idle and module.version >= (1, 6):
        if block.merge and block.is_selection_header:
            module.remove(block.merge)
        branch_to(draft, block, branch.labels[0])


def return_from(draft: Draft, block: Block) -> None:
    """End a block in a return, with any value."""
    module, function = draft.module, block.function
    reshape(draft, function)
    if module[function.return_type].opcode == Op.TypeVoid:
        module.update(block.terminator, opcode=Op.Return, operands=())
    elif value := draft.replacement(function.return_type):
        module.update(block.terminator, opcode=Op.ReturnValue, operands=(value,))
    else:
        module.update(block.terminator, opcode=Op.Unreachable, operands=())


def delete_construct(draft: Draft, merge: Instruction) -> None:
    """Go from a header straight to its merge block."""
    header = merge.home
    branch_to(draft, header, merge.operands[0])
    draft.module.remove(merge)
    draft.blocks_to_join.append(header)


def unwrap_selection(draft: Draft, merge: Instruction, target: int) -> None:
    """Keep one arm of a selection, as straight code."""
    header, end = merge.home, merge.operands[0]
    reshape(draft, header.function)
    for block, inner_end in _exits(draft, header, {end}):
        others = [label for label in block.successors if label != end]
        if inner_end:
            retarget(draft, block, {end: inner_end})
        elif not others or not is_merge_or_continue(draft.module, others[0]):
            branch_to(draft, block, (*others, end)[0])
    branch_to(draft, header, target)
    draft.replaced.add(merge)
    draft.module.remove(merge)


def unwrap_loop(draft: Draft, merge: Instruction, as_selection: bool = False) -> None:
    """Run a loop's body and its continue construct once, or at most once."""
    header, (end, latch) = merge.home, merge.operands[:2]
    reshape(draft, header.function)
    back_edge = back_edge_block(draft, header)
    exits = {end} if latch == header.id else {end, latch}
    for block, inner_end in _exits(draft, header, exits):
        if inner_end:
            retarget(draft, block, dict.fromkeys(exits, inner_end))
        elif block is not back_edge:
            branch_to(draft, block, _onward(block, exits, latch))
    if back_edge:
        branch_to(draft, back_edge, end)
    draft.replaced.add(merge)
    if as_selection and header is not back_edge:
        draft.module.update(merge, opcode=Op.SelectionMerge, operands=(end, 0))
        return
    if header is not back_edge:
        branch_to(draft, header, _onward(header, exits, latch))
    draft.module.remove(merge)


def back_edge_block(draft: Draft, header: Block) -> Block | None:
    tree = earlier_flow(draft, header).structural_dominators
    sources = predecessors(draft.module, header.id)
    return next((b for b in sources if tree.dominates(header.continue_target, b.id)), None)


def earlier_flow(draft: Draft, block: Block) -> ControlFlow[Block]:
    """Returns the control flow at the last repair. Unwrapping leaves other constructs alone."""
    if block.function not in draft.earlier_flows:
        flow = draft.earlier_flows[block.function] = block.flow
        flow.nesting(block.id)  # The analysis is lazy, and must see the blocks before they change.
    return draft.earlier_flows[block.function]


def _onward(block: Block, exits: set[int], latch: int) -> int:
    return next((label for label in block.successors if label not in exits), latch)


def _exits(draft: Draft, header: Block, targets: set[int]) -> list[tuple[Block, int]]:
    """The blocks that branch to `targets`, each with the end of the inner construct it is in."""
    flow, exits = earlier_flow(draft, header), {}
    dominates = flow.structural_dominators.dominates
    for block in (b for target in sorted(targets) for b in predecessors(draft.module, target)):
        is_inside = dominates(header.id, block.id) and not dominates(header.merge_target, block.id)
        if is_inside and block is not header:
            inner = block
            while not inner.merge:
                inner = flow.blocks[flow.nesting(inner.id).construct]
            exits[block] = 0 if inner is header else inner.merge_target
    return list(exits.items())
