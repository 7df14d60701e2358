"""The rows of a schedule, and the one loop that runs them."""

import math
from collections.abc import Collection, Hashable, Iterable
from operator import attrgetter
from typing import NamedTuple, Protocol, TypeVar

from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.edit import Pass
from spirv_reducer.search.batches import BatchSearch, Editor, Risky
from spirv_reducer.search.guesses import REWRITE_SHARE


class Action(Risky, Protocol):
    """An edit, as far as a schedule looks at it."""

    @property
    def action(self) -> Hashable: ...


E = TypeVar("E", bound=Action)


class PhaseEditor(Editor[E, Variant], Protocol[E]):
    """What a schedule runs on: a `ModuleEditor`, or an editor that is made of several."""

    def use(self, passes: Iterable[Pass], tidying: Iterable[Pass], skip: Collection[str]) -> None:
        """Chooses the passes that list edits, and those that tidy up after each candidate."""

    def code_size(self) -> int:
        """The number of instructions in blocks."""


class Phase(NamedTuple):
    """Passes whose edits are tried together, until none is left."""

    passes: tuple[Pass, ...]
    tidying: tuple[Pass, ...] = ()
    """The passes whose harmless edits follow any edit that makes them possible."""
    until_stable: bool = False
    """Whether it is run again for as long as it gains."""
    revisits: bool = False
    """Whether refused edits are tried again if the bug seems erratic."""
    in_order: bool = False
    """Whether the edits of each pass come before those of the next, whatever their risks."""
    all_at_once: bool = False
    """Whether the first batch holds every edit."""
    most_checks: int | None = None
    """It ends once the schedule has made so many checks."""
    least_code: int = 0
    """It is skipped unless the blocks hold at least so many instructions."""
    most_code: int | None = None
    """It is skipped if they hold more."""
    for_silent_crash: bool = False
    """Whether it is skipped unless the failure is a crash with no message."""
    after_each_gain: tuple[Pass, ...] = ()
    """The passes for what a gain opens up. With these, the phase's own passes are rewrites.

    Those are for a fixed point, and get only a share of the checks so far.
    """


def run_phases(
    phases: Iterable[Phase],
    problem: ReductionProblem,
    editor: PhaseEditor[E],
    skip: Collection[str] = (),
    pass_name: str | None = None,
) -> None:
    """Reduces the editor's module by each phase in turn. All checks count for any `pass_name`.

    This ends. Each gain either spends from the finite budget of an `Escape`, or spends nothing and
    lowers `Variant.size`, which cannot fall for ever. Between two gains there are finitely many
    batches, since each refusal halves the suspects or rules out an edit.
    """
    search = BatchSearch(problem, editor, pass_name)

    def run(phase: Phase) -> bool:
        editor.use(phase.passes, phase.tidying, skip)
        search.most_checks, search.sorts_by_risk = phase.most_checks, not phase.in_order
        search.revisits_by = attrgetter("action") if phase.revisits else None
        gained = search.run(phase.all_at_once)
        while gained and phase.until_stable and search.run(phase.all_at_once):
            pass
        return gained

    def run_rewrites(phase: Phase) -> None:
        limit = search.checks + math.ceil(search.checks * REWRITE_SHARE)
        while run(phase._replace(most_checks=limit)):
            # The module now lacks code that was rightly found needed, which would look like misses.
            problem.look_for_a_miss()
            problem.refused.clear()
            left = limit - search.checks
            run(Phase(phase.after_each_gain, phase.tidying, until_stable=True))
            limit = search.checks + left

    for phase in phases:
        is_in_range = phase.least_code <= editor.code_size() <= (phase.most_code or math.inf)
        if not is_in_range or (phase.for_silent_crash and not problem.mentions().is_silent_crash):
            continue
        if phase.after_each_gain:
            run_rewrites(phase)
        else:
            run(phase)
