"""Deleting code: the pass that finds where the bug is."""

from collections import Counter
from collections.abc import Callable

from spirv_ir import Instruction, Op, Section
from spirv_ir.analysis.blocks import is_merge_or_continue
from spirv_ir.opcodes import BRANCHES, MERGES
from spirv_reducer.module.edit import Edit, Pass, View
from spirv_reducer.module.passes.pieces import Pieces
from spirv_reducer.module.passes.relevance import Relevance
from spirv_reducer.module.rewrite.branching import branch_to, delete_construct, return_from
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.opaque import used_ids
from spirv_reducer.module.rewrite.repair import reshape
from spirv_reducer.module.rewrite.replacements import has_replacement

_RISK_OF_ALL = 1.2
_RISK_OF_UNRELATED = 0.25


def _edits(view: View) -> list[Edit]:
    """Last piece first until one is known to be needed; from then on, least relevant first."""
    pieces = Pieces(view)
    needed = [piece for piece in view.needed if piece in pieces.owners]
    held = _holding(view, pieces, needed)
    deletable = [
        piece
        for piece, owner in reversed(pieces.owners.items())
        # Without its exit a loop would cut off all that follows, so that goes with the loop.
        if piece not in held and not (_ends_loop(piece, owner) and owner not in held)
    ]
    # An opcode that is rare in this module is more often to blame than a common one.
    counts = Counter(piece.opcode for piece in deletable)
    weights = {opcode: count**-0.5 for opcode, count in counts.items()}
    total = sum(count**0.5 for count in counts.values())
    if not needed:
        budget = _RISK_OF_ALL if len(deletable) > 4 else _RISK_OF_UNRELATED
        risks = {piece: budget * weights[piece.opcode] / total for piece in deletable}
    else:
        sources = [(piece, 1.0 if piece in view.needed else 0.3) for piece in held]
        relevance = Relevance(view.module, pieces).spread(sources)
        deletable.sort(key=lambda piece: relevance.get(piece, 0))
        risks = {
            piece: _RISK_OF_UNRELATED * weights[piece.opcode] / total
            + 0.6 * relevance.get(piece, 0)
            for piece in deletable
        }
    return [deletion(piece, pieces.owners[piece], risks[piece]) for piece in deletable]


def _ends_loop(piece: Instruction, owner: Instruction | None) -> bool:
    if piece.opcode != Op.BranchConditional or owner is None:
        return False
    return owner.opcode == Op.LoopMerge and owner.operands[0] in piece.labels


def _holding(view: View, pieces: Pieces, needed: list[Instruction]) -> dict[Instruction, None]:
    """The needed pieces, and those whose deletion would take one of them along."""
    module = view.module
    held: dict[Instruction, None] = {}
    pending: list[Instruction | None] = list(needed)
    entry_points = {entry.operands[1] for entry in module.section(Section.ENTRY_POINTS)}
    if view.only:
        pending.append(view.only.definition)
    elif len(entry_points) == 1:
        pending.append(module.get(*entry_points))
    while pending:
        piece = pending.pop()
        if piece is None or piece in held:
            continue
        held[piece] = None
        pending.append(pieces.owners.get(piece))
        for operand in filter(None, map(module.get, used_ids(module, piece))):
            is_held = piece.is_opaque or not has_replacement(module, operand.type_id)
            if (is_held and operand in pieces.owners) or operand.opcode == Op.Function:
                pending.append(operand)
    return held


def deletion(piece: Instruction, owner: Instruction | None, risk: float) -> Edit:
    """The edit that deletes a piece. `owner` is the construct or function around it."""
    opcode = piece.opcode
    if piece.is_terminator and opcode not in BRANCHES:
        onward = owner.labels[-1:] if owner else ()
        return Edit(_replace_exit, piece, risk, onward, deletes=True)
    return Edit(_ACTIONS.get(opcode, Draft.delete), piece, risk, deletes=True)


def _delete_unreachable(draft: Draft, label: Instruction) -> None:
    reshape(draft, label.home.function).discard(label.result_id)


def _delete_function(draft: Draft, definition: Instruction) -> None:
    assert definition.function
    entry_points = [e for e in draft.module.section(Section.ENTRY_POINTS) if draft.has(e)]
    own = [entry for entry in entry_points if entry.operands[1] == definition.result_id]
    if not own or len(own) < len(entry_points):
        for entry in own:
            draft.delete(entry)
        draft.delete_function(definition.function)


def _make_unconditional(draft: Draft, branch: Instruction) -> None:
    """Make a branch unconditional, in the direction that leaves the fewest constructs."""
    module, block = draft.module, branch.home

    def leaves(label: int) -> tuple[bool, bool]:
        merges = [user for user in module.users(label) if user.opcode == Op.LoopMerge]
        return any(m.operands[0] == label for m in merges), is_merge_or_continue(module, label)

    if branch.opcode != Op.Branch and not block.is_selection_header:
        back_edges = [t for t in branch.labels if _is_back_edge(draft, branch, t)]
        branch_to(draft, block, min(back_edges or branch.labels, key=leaves))


def _is_back_edge(draft: Draft, branch: Instruction, target: int) -> bool:
    """Only a loop's back edge can be paired with its merge block in a branch to its header."""
    header = draft.module.block(target)
    return header.is_loop_header and header.merge_target in branch.labels


def _replace_exit(draft: Draft, ending: Instruction, onward: int = 0) -> None:
    """Instead of leaving from inside a construct, go on to its end or its continue target."""
    if not onward:
        return_from(draft, ending.home)
    elif onward in draft.module:
        branch_to(draft, ending.home, onward)


_ACTIONS: dict[int, Callable[[Draft, Instruction], None]] = {
    Op.Function: _delete_function,
    Op.Label: _delete_unreachable,
    **dict.fromkeys(MERGES, delete_construct),
    **dict.fromkeys(BRANCHES, _make_unconditional),
}

CODE = Pass(
    "code",
    "delete entry points, functions, calls, constructs, branches, stores and other instructions",
    _edits,
    is_local=True,
)
