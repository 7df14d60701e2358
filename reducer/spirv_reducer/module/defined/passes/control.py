"""Simplifying branches and deleting effects, as far as the trace suggests."""

from collections.abc import Iterator
from functools import partial

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.analysis.blocks import header_merging_at, predecessors
from spirv_ir.opcodes import ABORTS, RETURNS
from spirv_reducer.module.defined.dependences import BARRIERS
from spirv_reducer.module.defined.draft import Analysis, DefinedDraft, trace_pass
from spirv_reducer.module.edit import Edit, View
from spirv_reducer.module.passes.code import deletion
from spirv_reducer.module.rewrite import branching
from spirv_reducer.search.guesses import ALONE, HARMLESS, UNLIKELY

_EFFECTS = ABORTS | BARRIERS | {Op.FunctionCall, Op.DemoteToHelperInvocation}


def kept_blocks(view: View, analysis: Analysis) -> Iterator[Block]:
    kept = analysis.guesses(view).kept
    return (block for block in view.blocks if block.terminator in kept)


def _branches(view: View, analysis: Analysis) -> Iterator[Edit]:
    """Lists an edit for each way that a branch went, which makes it always go that way."""
    module, guesses = view.module, analysis.guesses(view)
    for block in kept_blocks(view, analysis):
        targets, branch = list(dict.fromkeys(block.successors)), block.terminator
        if len(targets) < 2 and not block.is_selection_header:
            continue
        taken = [
            each for each in targets if each in analysis.run.trace.branches.get(block.id, targets)
        ]
        for target in filter(partial(_can_take, module, block, len(taken) > 1), taken):
            weight = max(guesses.relevance(branch), guesses.relevance(block.merge or branch))
            risk = (HARMLESS if len(taken) == 1 else UNLIKELY) + ALONE * weight
            yield Edit(_take, branch, risk, (target,))


def _can_take(module: Module, block: Block, went_both_ways: bool, target: int) -> bool:
    """Whether a branch can always go to a target, and leave its loop a back edge and an exit."""
    for label in block.successors:
        header = header_merging_at(module, label)
        if header and header.is_loop_header:
            if label == target:
                return not went_both_ways and header.id not in block.successors
            return len(predecessors(module, label)) > 1
    return True


def _take(draft: DefinedDraft, branch: Instruction, target: int) -> None:
    block = branch.home
    if target not in branch.labels:
        return
    if not (block.merge and block.is_selection_header):
        branching.branch_to(draft, block, target)
    elif target == block.merge_target:
        branching.delete_construct(draft, block.merge)
    else:
        branching.unwrap_selection(draft, block.merge, target)


def _effects(view: View, analysis: Analysis) -> Iterator[Edit]:
    sliced, guesses, written = (
        analysis.slice,
        analysis.guesses(view),
        {*analysis.run.memory.written, *analysis.slice.roots},
    )
    for effect in reversed(analysis.run.instructions):
        if effect not in sliced.inside or effect in guesses.protected or sliced.roots == [effect]:
            continue
        owner, is_store = sliced.graph.owners.get(effect), effect in written and not effect.type_id
        is_early_return = effect.opcode in RETURNS and owner and owner.opcode != Op.Function
        if is_store or is_early_return or effect.opcode in _EFFECTS:
            yield deletion(effect, owner, HARMLESS + ALONE * guesses.relevance(effect))


BRANCHES = trace_pass("branches", "make a branch always go a way that it went", _branches)
EFFECTS = trace_pass("effects", "delete stores, calls, barriers and early returns", _effects)
