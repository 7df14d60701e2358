"""Running loops fewer times."""

from collections.abc import Iterator

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.editing import phi_pairs
from spirv_reducer.module.defined.draft import Analysis, DefinedDraft, trace_pass
from spirv_reducer.module.defined.passes.control import kept_blocks
from spirv_reducer.module.edit import Edit, View
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.rewrite import branching
from spirv_reducer.module.rewrite.draft import code_users
from spirv_reducer.search.guesses import ALONE, HARMLESS

_FEWER_TRIPS = (2, 3, 4, 8, 16)
_FEW_TRIPS = 16  # too few to be worth another constant


def _loops(view: View, analysis: Analysis) -> Iterator[tuple[Instruction, int]]:
    """The merge instruction of each loop, with the most times that it went round."""
    for block in kept_blocks(view, analysis):
        if block.merge and block.is_loop_header:
            yield block.merge, analysis.run.trace.trips.get(block.id, 0)


def _unwrappings(view: View, analysis: Analysis) -> Iterator[Edit]:
    for merge, trips in _loops(view, analysis):
        weight = analysis.guesses(view).relevance(merge)
        yield Edit(_run_once, merge, HARMLESS + ALONE * weight, (trips > 0,), defers_repair=True)


def _early_unwrappings(view: View, analysis: Analysis) -> Iterator[Edit]:
    """Every later candidate pays for a long run. But if slicing takes most code, it comes first."""
    sliced = analysis.slice
    if analysis.run.is_long and len(sliced.outside) < len(sliced.inside):
        yield from _unwrappings(view, analysis)


def _run_once(draft: DefinedDraft, merge: Instruction, goes_round: int) -> None:
    """Unwraps a loop. What follows it sees the values that its phis have after one trip."""
    module, header = draft.module, merge.home
    if merge.opcode != Op.LoopMerge:
        return
    last = branching.back_edge_block(draft, header)
    if last and goes_round and header.merge_target not in last.successors:
        dominates = branching.earlier_flow(draft, header).structural_dominators.dominates
        later = {p.result_id: v for p in header.phis for v, at in phi_pairs(p) if at == last.id}
        users = dict.fromkeys(user for phi in header.phis for user in code_users(module, phi))
        for user in users:
            if dominates(header.merge_target, user.home.id):
                module.update(user, operands=user.renamed_operands(later))
    branching.unwrap_loop(draft, merge)


def _shortenings(view: View, analysis: Analysis) -> Iterator[Edit]:
    """Lists bounds nearer to each counter's first value, as if each trip added as much."""
    module = view.module
    for merge, trips in _loops(view, analysis):
        for test, position in _bounds(module, merge.home):
            counter, bound = module[test.operands[1 - position]], module[test.operands[position]]
            is_shared = len(module.uses(bound.result_id)) > 1
            if not (bits := analysis.run.bits(counter)) or (is_shared and trips <= _FEW_TRIPS):
                continue
            modulus = 1 << module[bound.type_id].operands[0]
            distance = (bound.operands[0] - bits[0] + modulus // 2) % modulus - modulus // 2
            nearer = [round(distance * n / trips) for n in _FEWER_TRIPS if n < trips]
            yield from (
                Edit(_set_bound, test, ALONE, (position, (bits[0] + each) % modulus))
                for each in nearer
                if abs(each) < abs(distance)
            )


def _bounds(module: Module, header: Block) -> Iterator[tuple[Instruction, int]]:
    """Each comparison with an integer constant that ends a loop, and where that constant is."""
    for block in predecessors(module, header.merge_target):
        deciding = [block] if len(block.successors) > 1 else predecessors(module, block.id)
        for branch in (each.terminator for each in deciding):
            test = module[branch.operands[0]]
            if (
                branch.opcode == Op.BranchConditional
                and Op.IEqual <= test.opcode <= Op.SLessThanEqual
            ):
                yield from (
                    (test, n) for n in (0, 1) if module[test.operands[n]].opcode == Op.Constant
                )


def _set_bound(draft: DefinedDraft, test: Instruction, position: int, bits: int) -> None:
    type_id = draft.module[test.operands[position]].type_id
    draft.module.set_operand(test, position, draft.constant(type_id, [bits]))
    draft.escapes.add(Escape.TRIPS)


ONCE = trace_pass("once", "run the body of a loop once, as straight code", _unwrappings)
ONCE_IF_LONG = trace_pass(ONCE.name, ONCE.description, _early_unwrappings)
TRIPS = trace_pass("trips", "lower the constant bound of a loop", _shortenings)
