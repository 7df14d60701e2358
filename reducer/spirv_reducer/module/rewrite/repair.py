"""Making a function valid again after its branches have changed."""

from spirv_ir import Block, Function, Instruction, Module, Op
from spirv_ir.analysis.blocks import header_continuing_at, predecessors
from spirv_ir.analysis.graphs import closure
from spirv_ir.editing import phi_pairs, set_phi_pairs
from spirv_ir.merging import merge_obstacle, merge_with_successor
from spirv_reducer.module.rewrite.draft import Draft


def unreachable_blocks(function: Function) -> set[int]:
    """Returns the blocks to which no path of branches and merge instructions leads."""
    named = {block.id: block.merge_labels + block.successors for block in function.blocks}
    return named.keys() - closure([function.entry.id], lambda label: named.get(label, ()))


def reshape(draft: Draft, function: Function) -> set[int]:
    """Notes that a function's branches will change. Returns the blocks already unreachable."""
    if function not in draft.reshaped:
        draft.reshaped[function] = unreachable_blocks(function)
    return draft.reshaped[function]


def repair(draft: Draft) -> None:
    """Finish all edits so far, which leaves the module valid."""
    functions = {f: blocks for f, blocks in draft.reshaped.items() if draft.has(f.definition)}
    draft.reshaped.clear()
    draft.earlier_flows.clear()
    for function, already_unreachable in functions.items():
        _drop_blocks(draft, function, already_unreachable)
        _match_phis(draft, function)
    draft.flush()
    for function in functions:
        if len(function.blocks) > 1:
            _order_blocks(draft, function)
            _replace_unavailable(draft, function)
    draft.flush()
    for block in draft.blocks_to_join:
        join(draft, block.label)
    draft.blocks_to_join.clear()


def can_join(module: Module, block: Block) -> bool:
    if merge_obstacle(module, block):
        return False
    # A loop that nothing enters has its back edge for its only predecessor.
    successor = module.block(block.successors[0])
    if successor.is_loop_header and successor.position < block.position:
        return False
    # Only a block of a loop may branch to its continue target, and an unreachable one is in none.
    sources = predecessors(module, block.id) if header_continuing_at(module, successor.id) else []
    return len(sources) < 2 or all(each.id in block.flow.structural_dominators for each in sources)


def join(draft: Draft, label: Instruction) -> None:
    """Let a block absorb its successor, if it can."""
    module, block = draft.module, label.home
    if draft.has(label) and can_join(module, block):
        successor = module.block(block.successors[0])
        draft.replaced.update((block.terminator, successor.label, *successor.phis))
        for phi in successor.phis:
            draft.replace(phi, phi.operands[0])
        for user in module.users(successor.id):
            if user.block is None:
                draft.delete(user)
        draft.flush()
        merge_with_successor(module, block)


def _drop_blocks(draft: Draft, function: Function, already_unreachable: set[int]) -> None:
    """Delete the blocks that have become unreachable, and any others that lead to them."""
    unreachable = unreachable_blocks(function)
    gone, staying = unreachable - already_unreachable, unreachable & already_unreachable
    kept = {b.id: {*b.merge_labels, *b.successors} for b in function.blocks if b.id in staying}
    while leading := [label for label in kept if label not in gone and gone & kept[label]]:
        gone.update(leading)
    for block in function.blocks:
        if block.id in gone:
            draft.delete_block(block)


def _match_phis(draft: Draft, function: Function) -> None:
    blocks = [block for block in function.blocks if draft.has(block.label)]
    sources: dict[int, dict[int, None]] = {block.id: {} for block in blocks}
    for block in blocks:
        for label in block.successors:
            sources.get(label, {})[block.id] = None
    for block in blocks:
        for phi in filter(draft.has, block.phis):
            values = {label: value for value, label in phi_pairs(phi)}
            if values.keys() != sources[block.id].keys():
                pairs = [
                    (values.get(s) or draft.replacement(phi.type_id, phi), s)
                    for s in sources[block.id]
                ]
                if pairs and all(value for value, _ in pairs):
                    set_phi_pairs(draft.module, phi, pairs)
                else:
                    draft.delete(phi)


def _order_blocks(draft: Draft, function: Function) -> None:
    """Reorders the blocks if any comes before one of its dominators."""
    flow = function.flow
    places = {block.id: place for place, block in enumerate(function.blocks)}
    if any(places[above] > places[below] for below, above in flow.dominators.parents.items()):
        for place, label in enumerate(flow.structured_order):
            if function.blocks[place].id != label:
                draft.module.move_block(flow.blocks[label], function, place)


def _replace_unavailable(draft: Draft, function: Function) -> None:
    module, flow = draft.module, function.flow
    places = {block: place for place, block in enumerate(function.blocks)}

    def reaches(value: Instruction, block: Block, is_phi: bool) -> bool:
        home = value.block
        if home is None or home is block or value.opcode == Op.Label or home not in places:
            return True
        if flow.is_reachable(block.id):
            return flow.dominates(home.id, block.id)
        return is_phi or places[home] < places[block]

    for block in function.blocks:
        for user in block.instructions:
            is_phi = user.opcode == Op.Phi
            for position in user.id_positions:
                value = module.get(user.operands[position])
                if value is None or not value.type_id:
                    continue
                where = flow.blocks.get(user.operands[position + 1], block) if is_phi else block
                if reaches(value, where, is_phi):
                    continue
                if replacement := draft.replacement(value.type_id, value):
                    module.set_operand(user, position, replacement)
                else:
                    draft.delete(value)
