"""Deleting the code that the wrong value does not depend on."""

from collections.abc import Iterator

from spirv_ir import Instruction
from spirv_reducer.module.defined.draft import DefinedDraft, Facts, TracePass
from spirv_reducer.module.edit import Edit, View
from spirv_reducer.search.guesses import ALONE, UNLIKELY


def _halves(view: View, facts: Facts) -> Iterator[Edit]:
    """If the check does not say which output is wrong, it is found by bisection."""
    roots, start = facts.slice.roots, 0
    while start < len(roots) > 1 and facts.run.memory.is_complete:
        count = max(1, (len(roots) - start) // 2)
        yield Edit(_keep_roots, roots[start], ALONE, (count,))
        start += count


def _keep_roots(draft: DefinedDraft, first: Instruction, count: int) -> None:
    if first in draft.roots:
        draft.roots = draft.roots[draft.roots.index(first) :][:count]


def _releases(view: View, facts: Facts, have_run: bool) -> list[Edit]:
    """Each edit comes before those of what its code depends on, so any first few are a gain."""
    sliced = facts.slice
    kept = facts.guesses(view).kept
    cycles = ([i for i in c if i in sliced.outside and i not in kept] for c in sliced.cycles[::-1])
    leaders = [pieces[0] for pieces in cycles if pieces]
    return [
        Edit(_release, piece, UNLIKELY / len(leaders), deletes=True)
        for piece in leaders
        if have_run == facts.run.has_run(piece)
    ]


def _release(draft: DefinedDraft, piece: Instruction) -> None:
    for each in draft.facts.slice.cycle_of.get(piece, ()):
        draft.held.pop(each, None)


OUTPUTS = TracePass(
    "outputs", "keep half of the outputs, if the check does not say which is wrong", _halves
)
UNREACHED = TracePass(
    "unreached",
    "delete code that never ran",
    lambda view, facts: _releases(view, facts, have_run=False),
)
SLICE = TracePass(
    "slice",
    "delete code that the wrong value does not depend on",
    lambda view, facts: _releases(view, facts, have_run=True),
)
