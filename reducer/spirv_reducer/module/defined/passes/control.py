"""Simplifying branches and deleting effects, as far as the trace suggests."""

from collections.abc import Iterator

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.analysis.blocks import header_merging_at, predecessors
from spirv_ir.opcodes import ABORTS, RETURNS
from spirv_reducer.module.defined.dependences import BARRIERS
from spirv_reducer.module.defined.draft import DefinedDraft, Facts, TracePass
from spirv_reducer.module.edit import Edit, View
from spirv_reducer.module.passes.code import deletion
from spirv_reducer.module.rewrite import branching

_EFFECTS = ABORTS | BARRIERS | {Op.FunctionCall, Op.DemoteToHelperInvocation}


def kept_blocks(view: View, facts: Facts) -> Iterator[Block]:
    kept = facts.guesses(view).kept
    blocks = (block for function in view.functions for block in function.blocks)
    return (block for block in blocks if block.terminator in kept)


def _branches(view: View, facts: Facts) -> Iterator[Edit]:
    """A branch that went one way goes that way. One that went several ways tries each."""
    module, guesses = view.module, facts.guesses(view)
    for block in kept_blocks(view, facts):
        targets, branch = list(dict.fromkeys(block.successors)), block.terminator
        if len(targets) < 2 and not block.is_selection_header:
            continue
        taken = [
            each for each in targets if each in facts.run.trace.branches.get(block.id, targets)
        ]
        for target in taken:
            if _is_only_exit(module, block, target) or (
                len(taken) > 1 and _leaves_loop(module, target)
            ):
                continue
            weight = max(guesses.relevance(branch), guesses.relevance(block.merge or branch))
            risk = 0.01 + 0.6 * weight if len(taken) == 1 else 0.15 + 1.0 * weight
            yield Edit(_take, branch, risk, (target,))


def _leaves_loop(module: Module, label: int) -> bool:
    header = header_merging_at(module, label)
    return header is not None and header.is_loop_header


def _is_only_exit(module: Module, block: Block, target: int) -> bool:
    """Whether a loop would be endless if this block always went to `target`."""
    exits = (each for each in block.successors if each != target and _leaves_loop(module, each))
    return any(len(predecessors(module, each)) == 1 for each in exits)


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


def _effects(view: View, facts: Facts) -> Iterator[Edit]:
    sliced, guesses, written = facts.slice, facts.guesses(view), facts.run.memory.written
    for effect in reversed(facts.run.instructions):
        if effect not in sliced.inside or effect in guesses.carriers or sliced.roots == [effect]:
            continue
        owner, is_store = sliced.graph.owners.get(effect), effect in written and not effect.type_id
        is_early_return = effect.opcode in RETURNS and owner and owner.opcode != Op.Function
        if is_store or is_early_return or effect.opcode in _EFFECTS:
            yield deletion(effect, owner, 0.02 + guesses.relevance(effect) ** 1.5)


BRANCHES = TracePass("branches", "make a branch always go a way that it went", _branches)
EFFECTS = TracePass("effects", "delete stores, calls, barriers and early returns", _effects)
