"""Deleting the code that the wrong value does not depend on."""

from collections.abc import Iterator
from itertools import takewhile

from spirv_ir import Instruction
from spirv_reducer.module.defined.draft import Analysis, DefinedDraft, trace_pass
from spirv_reducer.module.defined.memory import Instructions
from spirv_reducer.module.edit import Edit, View
from spirv_reducer.search.guesses import ALONE, HARMLESS, UNLIKELY


def _halves(view: View, analysis: Analysis) -> Iterator[Edit]:
    """Lists edits that keep half of the stores which may give the wrong value."""
    roots, start = analysis.slice.roots, 0
    if analysis.mentioned and len(roots) > 1 and analysis.run.memory.is_complete:
        # The failure is likely to need only what it names, and any one output.
        first = Edit(_keep_roots, roots[0], ALONE, (1,))
        if first not in view.refused:
            yield first
            return
    while start < len(roots) > 1 and analysis.run.memory.is_complete:
        count = max(1, (len(roots) - start) // 2)
        yield Edit(_keep_roots, roots[start], ALONE, (count,))
        start += count


def _keep_roots(draft: DefinedDraft, first: Instruction, count: int) -> None:
    if first in draft.roots:
        draft.roots = draft.roots[draft.roots.index(first) :][:count]


def _releases(view: View, analysis: Analysis, have_run: bool) -> list[Edit]:
    """Lists deletions outside the slice, users first, so that any first few are a gain."""
    sliced = analysis.slice
    kept = analysis.guesses(view).kept | _held_by_mentioned(analysis)
    cycles = ([i for i in c if i in sliced.outside and i not in kept] for c in sliced.cycles[::-1])
    leaders = [pieces[0] for pieces in cycles if pieces]
    risks = _risks(analysis, leaders)
    return [
        Edit(_release, piece, risks[piece], deletes=True)
        for piece in leaders
        if have_run == analysis.run.has_run(piece)
    ]


def _held_by_mentioned(analysis: Analysis) -> Instructions:
    """What cannot go before the code that the failure's message names does."""
    graph, cycle_of = analysis.slice.graph, analysis.slice.cycle_of
    cycles = {cycle_of[each][0]: cycle_of[each] for each in analysis.mentioned}.values()
    links = ((cycle, linked) for cycle in cycles for each in cycle for linked in graph.links[each])
    return graph.closure(linked for cycle, linked in links if cycle_of[linked] is not cycle)


def _risks(analysis: Analysis, leaders: list[Instruction]) -> dict[Instruction, float]:
    sliced = analysis.slice
    risks = {piece: UNLIKELY / len(leaders) for piece in leaders}
    # What comes after the place of the failure can hardly have led to it.
    later = takewhile(lambda piece: piece not in analysis.mentioned, reversed(sliced.pieces))
    for piece in filter(risks.__contains__, later if analysis.mentioned else ()):
        risks[piece] *= HARMLESS
    for each in analysis.mentioned:
        risks.update(dict.fromkeys(sliced.cycle_of[each], 2 * ALONE))
    return risks


def _release(draft: DefinedDraft, piece: Instruction) -> None:
    for each in draft.analysis.slice.cycle_of.get(piece, ()):
        draft.held.pop(each, None)


OUTPUTS = trace_pass(
    "outputs", "keep half of the outputs, if several may be the wrong one", _halves
)
UNREACHED = trace_pass(
    "unreached",
    "delete code that never ran",
    lambda view, analysis: _releases(view, analysis, have_run=False),
)
SLICE = trace_pass(
    "slice",
    "delete code that the wrong value does not depend on",
    lambda view, analysis: _releases(view, analysis, have_run=True),
)
