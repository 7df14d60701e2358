"""Watches a reduction, to see what it had to choose from and what the bug needed."""

from unittest import mock

import attrs

from benchmarks.search.faults import Fault
from benchmarks.search.fitting import Item
from benchmarks.search.reducing import OPTIONS, reduce
from spirv_reducer.case.loading import Case
from spirv_reducer.module.passes import code
from spirv_reducer.sequence import priors, strategies
from spirv_reducer.sequence.guide import StepGuide


def of_recording(case: Case, fault: Fault) -> list[list[Item]]:
    rounds = []

    class WatchedGuide(StepGuide):
        def __init__(self, replayer, steps, *more):
            super().__init__(replayer, steps, *more)
            self._described = list(priors.describe(steps, replayer.edits))
            self._support, self.support = self.support, self._note_needed

        def order_by_prior(self, best, kept):
            self._undecided = [number for number in best if number not in kept]
            return super().order_by_prior(best, kept)

        def _note_needed(self, best, needed):
            if len(needed.intersection(self._undecided)) == 1:
                rounds.append([Item(*self._described[n], n in needed) for n in self._undecided])
            return self._support(best, needed)

    with mock.patch.object(strategies, "StepGuide", WatchedGuide):
        reduce(case, fault, options=attrs.evolve(OPTIONS, whole_steps=True))
    return rounds


def of_module(case: Case, fault: Fault) -> list[list[Item]]:
    """A round begins whenever the needed pieces change."""
    rounds, needed, describe = {}, set(), code.describe

    def watched(view, *more):
        described = list(describe(view, *more))
        rounds.setdefault(frozenset(view.needed), described)
        needed.update(view.needed)
        return described

    with mock.patch.object(code, "describe", watched):
        reduce(case, fault)
    return [[Item(*rest, piece in needed) for piece, *rest in each] for each in rounds.values()]
