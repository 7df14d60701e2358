"""Simplifying the control flow around code that has to stay."""

from collections import Counter
from collections.abc import Iterator

from spirv_ir import Block, Function, Instruction, Module, Op
from spirv_ir.analysis.blocks import header_continuing_at, is_merge_or_continue, predecessors
from spirv_ir.editing import phi_pairs, set_phi_pairs
from spirv_ir.opcodes import BRANCHES, MERGES
from spirv_reducer.module.edit import Edit, Pass, View, discounted
from spirv_reducer.module.passes.pieces import Pieces
from spirv_reducer.module.rewrite import branching
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.repair import can_join, join, reshape
from spirv_reducer.search.guesses import ALONE, DOUBTFUL, HARMLESS, UNLIKELY


def _constructs(view: View) -> Iterator[tuple[Instruction, set[int]]]:
    """Each merge instruction, with the first block of each part that holds needed instructions."""
    for function in view.functions:
        holding = _blocks_above_needed(view, function)
        for block in function.blocks:
            if block.merge and block.id in function.flow.structural_dominators:
                yield block.merge, holding.get(block.id, set()) - {block.merge_target}


def _needed_arms(module: Module, header: Block, parts: set[int]) -> set[int]:
    """The parts that only the header leads to, and that are lost if it stops doing so."""
    return {part for part in parts if set(predecessors(module, part)) == {header}}


def _blocks_above_needed(view: View, function: Function) -> dict[int, set[int]]:
    """For each block, its children in the dominator tree that lead to needed instructions."""
    parents = function.flow.structural_dominators.parents
    children: dict[int, set[int]] = {}
    for block in function.blocks:
        label = 0 if view.needed.keys().isdisjoint(block.instructions) else block.id
        while label in parents and label not in children.setdefault(parents[label], set()):
            children[parents[label]].add(label)
            label = parents[label]
    return children


def _unwrappings(view: View) -> Iterator[Edit]:
    owners = Pieces(view).owners if any(i.opcode in MERGES for i in view.needed) else {}
    filled = {owner for piece, owner in owners.items() if piece.opcode not in BRANCHES}
    for merge, parts in _constructs(view):
        header = merge.home
        if merge in view.needed and not parts and merge not in filled:
            continue  # that would be much the same as deleting it
        if header.is_loop_header:
            yield Edit(_unwrap_loop, merge, ALONE, defers_repair=True)
            if header.terminator in view.needed and parts and header.continue_target not in parts:
                yield Edit(_loop_to_selection, merge, ALONE, defers_repair=True)
        else:
            arms = _needed_arms(view.module, header, parts)
            for target in dict.fromkeys(header.successors):
                if target != header.merge_target and arms <= {target}:
                    yield Edit(_unwrap_selection, merge, UNLIKELY, (target,), defers_repair=True)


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
    """Lists edits of single branches, in functions without constructs such as a kernel's."""
    for function in view.functions:
        if any(block.merge for block in function.blocks):
            continue
        for block in function.blocks:
            targets = list(dict.fromkeys(block.successors))
            if len(targets) > 1:
                yield from (Edit(_take, block.terminator, DOUBTFUL, (each,)) for each in targets)
            elif targets and not can_join(view.module, block):
                yield Edit(_cut, block.terminator, DOUBTFUL)


def _take(draft: Draft, branch: Instruction, target: int) -> None:
    if target in branch.labels:
        branching.branch_to(draft, branch.home, target)


def _cut(draft: Draft, branch: Instruction) -> None:
    branching.return_from(draft, branch.home)


def _cases(view: View) -> Iterator[Edit]:
    parts = {merge.home: needed for merge, needed in _constructs(view)}
    for block in view.blocks:
        if (switch := block.terminator).opcode == Op.Switch:
            arms = _needed_arms(view.module, block, parts.get(block, set()))
            edges = Counter(switch.labels)
            cases = zip(switch.operands[2::2], switch.operands[3::2], strict=True)
            yield from discounted(
                Edit(_delete_case, switch, DOUBTFUL, (literal,), defers_repair=True)
                for literal, to in cases
                if to not in arms or edges[to] > 1
            )


def _delete_case(draft: Draft, switch: Instruction, literal: int) -> None:
    if switch.opcode == Op.Switch:
        reshape(draft, switch.home.function)
        cases = zip(switch.operands[2::2], switch.operands[3::2], strict=True)
        kept = [word for case in cases if case[0] != literal for word in case]
        draft.module.update(switch, operands=(*switch.operands[:2], *kept))


def _joins(view: View) -> list[Edit]:
    module, plain, doubtful = view.module, [], []
    blocks = view.blocks
    joinable = {b: module.block(b.successors[0]) for b in blocks if can_join(module, b)}
    followers = set(joinable.values())
    for block in blocks:
        if block in followers:
            continue
        if block not in joinable and block.is_reachable and _can_skip(module, block):
            plain.append(Edit(_skip, block.label, HARMLESS, defers_repair=True))
        # In a run of blocks, the bug may need two that matter to stay apart, but no more.
        follows_significant = _is_significant(view, block)
        while block in joinable:
            block = joinable[block]
            is_significant = _is_significant(view, block)
            if is_significant and follows_significant:
                doubtful.append(Edit(_join, block.label, DOUBTFUL))
            else:
                plain.append(Edit(_join, block.label, HARMLESS))
            follows_significant |= is_significant
    return discounted(plain) + discounted(doubtful)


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
    if not sources or is_merge_or_continue(module, block.id) or target.is_loop_header:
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
