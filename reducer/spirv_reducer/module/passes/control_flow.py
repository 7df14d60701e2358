"""Simplifying the control flow around code that has to stay."""

from collections.abc import Iterator

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.analysis.blocks import header_continuing_at, is_merge_or_continue, predecessors
from spirv_ir.editing import phi_pairs, set_phi_pairs
from spirv_reducer.module.edit import Edit, Pass, View, discounted
from spirv_reducer.module.rewrite import branching
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.repair import can_join, join, reshape


def _blocks(view: View) -> Iterator[Block]:
    return (block for function in view.functions for block in function.blocks)


def _unwrappings(view: View) -> Iterator[Edit]:
    for block in _blocks(view):
        merge = block.merge
        if merge is None or not block.flow.structural_dominators.subtree(block.id):
            continue
        inside = branching.construct_blocks(block)
        holds_needed = any(i in view.needed for each in inside for i in each.instructions)
        if merge in view.needed and not holds_needed:
            continue  # that would be much the same as deleting it
        if block.is_loop_header:
            yield Edit(_unwrap_loop, merge, 0.6)
            needed = [
                each for each in inside if not view.needed.keys().isdisjoint(each.instructions)
            ]
            in_body = not any(block.flow.nesting(each.id).in_continue for each in needed)
            if block.terminator in view.needed and needed and in_body:
                yield Edit(_loop_to_selection, merge, 1.0)
        else:
            for target in dict.fromkeys(block.successors):
                if target != block.merge_target:
                    yield Edit(_unwrap_selection, merge, 0.25, (target,))


def _unwrap_loop(draft: Draft, merge: Instruction) -> None:
    if merge.opcode == Op.LoopMerge:
        branching.unwrap_loop(draft, merge)


def _loop_to_selection(draft: Draft, merge: Instruction) -> None:
    if merge.opcode == Op.LoopMerge and merge.home.terminator.opcode == Op.BranchConditional:
        branching.unwrap_loop(draft, merge, as_selection=True)


def _unwrap_selection(draft: Draft, merge: Instruction, target: int) -> None:
    if target in merge.home.successors:
        branching.unwrap_selection(draft, merge, target)


def _cuts(view: View) -> Iterator[Edit]:
    """Where there are no constructs to delete, as in a kernel, branches go one at a time."""
    for function in view.functions:
        if any(block.merge for block in function.blocks):
            continue
        for block in function.blocks:
            targets = list(dict.fromkeys(block.successors))
            if len(targets) > 1:
                yield from (Edit(_take, block.terminator, 0.4, (each,)) for each in targets)
            elif targets and not can_join(view.module, block):
                yield Edit(_cut, block.terminator, 0.4)


def _take(draft: Draft, branch: Instruction, target: int) -> None:
    if target in branch.labels:
        branching.branch_to(draft, branch.home, target)


def _cut(draft: Draft, branch: Instruction) -> None:
    branching.return_from(draft, branch.home)


def _cases(view: View) -> Iterator[Edit]:
    for block in _blocks(view):
        switch = block.terminator
        if switch.opcode == Op.Switch:
            default, literals = switch.operands[1], switch.operands[2::2]
            cases = zip(literals, switch.operands[3::2], strict=True)
            yield from discounted(
                Edit(_delete_case, switch, 0.1 if target == default else 0.6, (literal,))
                for literal, target in cases
            )


def _delete_case(draft: Draft, switch: Instruction, literal: int) -> None:
    if switch.opcode == Op.Switch:
        reshape(draft, switch.home.function)
        cases = zip(switch.operands[2::2], switch.operands[3::2], strict=True)
        kept = [word for case in cases if case[0] != literal for word in case]
        draft.module.update(switch, operands=(*switch.operands[:2], *kept))


def _joins(view: View) -> list[Edit]:
    module, plain, doubtful = view.module, [], []
    blocks = list(_blocks(view))
    joinable = {b: module.block(b.successors[0]) for b in blocks if can_join(module, b)}
    followers = set(joinable.values())
    for block in blocks:
        if block in followers:
            continue
        if block not in joinable and _can_skip(module, block):
            plain.append(Edit(_skip, block.label, 0.15))
        # In a run of blocks, the bug may need two that matter to stay apart, but no more.
        follows_significant = _is_significant(view, block)
        while block in joinable:
            block = joinable[block]
            is_significant = _is_significant(view, block)
            if is_significant and follows_significant:
                doubtful.append(Edit(_join, block.label, 0.5))
            else:
                plain.append(Edit(_join, block.label, 0.02))
            follows_significant |= is_significant
    return discounted(plain) + discounted(doubtful, 0.4)


def _is_significant(view: View, block: Block) -> bool:
    if block.is_loop_header or header_continuing_at(view.module, block.id):
        return True
    if any(instruction in view.needed for instruction in block.instructions):
        return True
    return block.flow.nesting(block.id).loop in block.successors


def _join(draft: Draft, label: Instruction) -> None:
    for source in predecessors(draft.module, label.result_id)[:1]:
        join(draft, source.label)


def _can_skip(module: Module, block: Block) -> bool:
    """Whether a block is empty, and what branches to it could branch to its successor."""
    if len(block.instructions) > 1 or block.terminator.opcode != Op.Branch:
        return False
    target, sources = module.block(block.successors[0]), predecessors(module, block.id)
    if (
        not (sources and block.is_reachable)
        or is_merge_or_continue(module, block.id)
        or target.is_loop_header
    ):
        return False
    if any(s.terminator.opcode == Op.Switch and s.merge_target != target.id for s in sources):
        return False
    return not (target.phis and any(target.id in source.successors for source in sources))


def _skip(draft: Draft, label: Instruction) -> None:
    module, block = draft.module, label.home
    if not _can_skip(module, block):
        return
    target = module.block(block.successors[0])
    sources = list(dict.fromkeys(predecessors(module, block.id)))
    for phi in target.phis:
        pairs = phi_pairs(phi)
        pairs += [(v, source.id) for v, old in pairs if old == block.id for source in sources]
        set_phi_pairs(module, phi, pairs)
    for source in sources:
        branching.retarget(draft, source, {block.id: target.id})


UNWRAP = Pass(
    "unwrap", "turn a selection or a loop into straight code", _unwrappings, is_local=True
)
CUT = Pass(
    "cut", "cut a branch or a function short, where no construct holds it", _cuts, is_local=True
)
CASES = Pass("cases", "delete the cases of a switch", _cases, is_local=True)
BLOCKS = Pass("blocks", "join blocks, and branch past empty ones", _joins, is_local=True)
