"""Deleting code: the pass that finds where the bug is."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from math import sqrt

from spirv_ir import Instruction, Op, Section
from spirv_ir.analysis.blocks import is_merge_or_continue, predecessors
from spirv_ir.analysis.graphs import closure
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import BRANCHES, MERGES
from spirv_reducer.module.edit import Edit, Pass, View
from spirv_reducer.module.passes.pieces import Pieces
from spirv_reducer.module.passes.relevance import Relevance, mentioned_pieces
from spirv_reducer.module.rewrite.branching import branch_to, delete_construct, return_from
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.opaque import used_ids
from spirv_reducer.module.rewrite.repair import reshape
from spirv_reducer.module.rewrite.replacements import has_replacement
from spirv_reducer.search.guesses import ALONE, UNLIKELY
from spirv_reducer.search.priors import Features, factor

_FEW = 5
_LONG_CHAIN = 5


def _edits(view: View, spares_chains: bool = False) -> list[Edit]:
    """Lists deletions. A learned risk is capped, as one large one would outweigh all answers."""
    pieces, edits = Pieces(view), []
    for piece, guess, features in describe(view, pieces, spares_chains):
        risk = guess
        # Other failures need fewer pieces, and the guesses alone predict them as well.
        if view.mentions.is_silent_crash:
            risk = min(ALONE, guess * factor("pieces", features))
        edits.append(deletion(piece, pieces.owners[piece], risk))
    return edits


def describe(
    view: View, pieces: Pieces, spares_chains: bool
) -> Iterator[tuple[Instruction, float, Features]]:
    """Yields each piece that can be deleted, with its guessed risk and its features.

    They come from the last, or from the least relevant once one is needed.
    """
    needed = [piece for piece in view.needed if piece in pieces.owners]
    likely = [p for p in view.once_needed if p in pieces.owners and p not in view.needed]
    likely += [] if needed else mentioned_pieces(view, pieces)
    held = _holding(view, pieces, needed + likely)
    offered = set(likely) - _holding(view, pieces, needed).keys() if likely else set()
    deletable = [
        piece
        for piece, owner in reversed(pieces.owners.items())
        if piece in offered or piece not in held
        # Without its exit a loop would cut off all that follows, so that goes with the loop.
        if not _ends_loop(piece, owner) or (owner in held and not _would_return(view, piece, owner))
    ]
    related: dict[Instruction, float] = {}
    roles: dict[str, Collection[Instruction]] = {}
    if needed or likely:
        relevance = Relevance(view.module, pieces)
        related = relevance.risks(deletable, needed, likely)
        chains, roles = relevance.between(needed), relevance.roles(needed)
        related |= dict.fromkeys((*chains, *likely), ALONE)
        # A construct or a function is blamed only once all that it holds is gone.
        for piece, owner in reversed(pieces.owners.items()):
            if owner in related and piece in related:
                related[owner] = max(related[owner], related[piece])
        if spares_chains and len(chains) >= _LONG_CHAIN:
            spared = _holding(view, pieces, list(chains))
            deletable = [piece for piece in deletable if piece not in spared]
        deletable.sort(key=related.__getitem__)
    # Until a piece is known to be needed, one of these almost surely is.
    unrelated = UNLIKELY if related or len(deletable) < _FEW else 2 * ALONE
    # An opcode that is rare in this module is more often to blame than a common one.
    counts = Counter(piece.opcode for piece in deletable)
    total = sum(map(sqrt, counts.values()))
    shares = {opcode: unrelated / sqrt(count) / total for opcode, count in counts.items()}
    known = "a piece is needed" if needed else "a piece is likely" if likely else "nothing is known"
    for piece in deletable:
        names = (op_name(piece.opcode), known, *(role for role in roles if piece in roles[role]))
        yield piece, related.get(piece, 0) + shares[piece.opcode], dict.fromkeys(names, 1.0)


def _ends_loop(piece: Instruction, owner: Instruction | None) -> bool:
    if piece.opcode != Op.BranchConditional or owner is None:
        return False
    return owner.opcode == Op.LoopMerge and owner.operands[0] in piece.labels


def _would_return(view: View, branch: Instruction, merge: Instruction) -> bool:
    """Whether a loop's only exit is where the last passes would put one back."""
    module, header = view.module, merge.home
    if view.only or len(predecessors(module, header.merge_target)) > 1:
        return False
    return branch.home is header or header.id in branch.labels


def _holding(view: View, pieces: Pieces, needed: list[Instruction]) -> dict[Instruction, None]:
    """The needed pieces, and those whose deletion would take one of them along."""
    module = view.module
    entry_points = {entry.operands[1] for entry in module.section(Section.ENTRY_POINTS)}
    root = module.get(*entry_points) if len(entry_points) == 1 else None

    def holders(piece: Instruction) -> Iterator[Instruction]:
        yield from filter(None, [pieces.owners.get(piece)])
        for operand in filter(None, map(module.get, used_ids(module, piece))):
            is_held = piece.is_opaque or not has_replacement(module, operand.type_id)
            if (is_held and operand in pieces.owners) or operand.opcode == Op.Function:
                yield operand

    return closure(filter(None, [*needed, view.only.definition if view.only else root]), holders)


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
    """Whether a branch goes back to a loop's header, and otherwise to that loop's merge block."""
    header = draft.module.block(target)
    return header.is_loop_header and header.merge_target in branch.labels


def _replace_exit(draft: Draft, ending: Instruction, onward: int = 0) -> None:
    """Replaces a return or an abort by a branch to its construct's end or continue target."""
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
FIRST_CODE = CODE._replace(edits=partial(_edits, spares_chains=True))
"""It leaves a long chain between two needed pieces to the passes that shorten it."""
