"""Finding the options of a tool that a reduced module needs in order to fail.

The module is reduced first, under all the options, so that it fails the user's own command too.
"""

from collections.abc import Collection, Iterable

import attrs

from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.search.bisection import bisect
from spirv_reducer.search.ddmin import delete_chunks
from spirv_reducer.targets.template import Template
from spirv_reducer.targets.tool_options import ToolOptions, opened

PASS = "tool-options"

Items = tuple[int, ...]


def reduce_tool_options(problem: ReductionProblem, template: Template) -> ToolOptions | None:
    """None if the user gave no list, and a preset of spirv-opt does not act as its passes do."""
    problem.begin(PASS)
    given = template.options
    options = opened(given, template.spirv_opt) if template.spirv_opt else given
    if options != given and not _acts_alike(problem, options):
        options = given
    if options == given and template.is_preset_implied:
        return None
    search = _OptionProblem(problem, options)
    if options and search.adopt_first([()]) is None:
        bisect(search, _AllAlike())
        while delete_chunks(search, 1):  # A bisection does not know that one may hide another.
            pass
    return tuple(options[each] for each in search.best)


def _acts_alike(problem: ReductionProblem, options: ToolOptions) -> bool:
    variant = attrs.evolve(problem.best, tool_options=options, escapes_from=None)
    is_interesting = problem.first_interesting([variant]) is not None
    before, after = problem.outcome(problem.best), problem.outcome(variant)
    return is_interesting and bool(before and after and before.tool_output == after.tool_output)


class _OptionProblem:
    def __init__(self, problem: ReductionProblem, options: ToolOptions) -> None:
        self.best: Items = tuple(range(len(options)))
        self.with_one_retry = problem.with_one_retry
        self._problem, self._options = problem, options

    def adopt_first(self, candidates: Iterable[Items], ahead: Iterable[Items] = ()) -> int | None:
        listed = list(candidates)
        found = self._problem.first_interesting(map(self._build, listed), map(self._build, ahead))
        if found:
            self.best = listed[found[0]]
        return found and found[0]

    def doubt(self, items: Items, repeats: int) -> None:
        self._problem.doubt([self._build(items)] * repeats)

    def _build(self, items: Items) -> Variant:
        options = tuple(self._options[each] for each in items)
        return attrs.evolve(self._problem.best, tool_options=options, escapes_from=None)


class _AllAlike:
    """Nothing is known of an option without a check, and none depends on another."""

    def order_by_prior(self, best: Items, kept: set[int]) -> list[tuple[int, float]]:
        return [(each, 1.0) for each in best if each not in kept]

    def support(self, best: Items, needed: set[int]) -> set[int]:
        return needed

    def complete(self, best: Items, items: set[int], needed: set[int]) -> set[int]:
        return items

    def applying(self, items: Collection[int]) -> set[int]:
        return set(items)
