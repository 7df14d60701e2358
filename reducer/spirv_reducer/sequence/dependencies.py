"""Which earlier steps each step of a recording needs in order to apply. It costs no check."""

from bisect import bisect_left
from collections.abc import Collection, Container, Iterable, Sequence
from contextlib import suppress

from spirv_ir import IdError, Module
from spirv_ir.analysis.graphs import closure
from spirv_ir.module import ORIGINAL
from spirv_reducer.sequence.repair.site import descriptors
from spirv_transformations import Inapplicable, Transformation
from spirv_transformations.replay import Replayer, ReplayError


class Dependencies:
    """Finds the steps that each step needs, by their indices in a sequence that applies in full.

    Most dependencies show in one replay, after which the replayer holds the whole variant. The
    rest, such as facts and edges, are found by replaying parts of the sequence.
    """

    def __init__(self, replayer: Replayer, steps: Sequence[Transformation]) -> None:
        self._replayer = replayer
        self._steps = steps
        module, authors = replayer.module, []
        replayer.replay(())
        applying = replayer.stepwise(steps)
        for step in steps:
            authors.append(_authors_of_site(step, module))
            next(applying)
        for found, edits in zip(authors, replayer.edits, strict=True):
            # Many steps look up the types and constants that they need, and do not name them.
            used = (module.get(i) for edited in edits for i in edited.used_ids)
            declarations = (each for each in used if each and not each.function)
            found.update(each.created_by for each in (*edits, *declarations))
        self.direct = [
            {n for n in found if n is not None and ORIGINAL < n < number}
            for number, found in enumerate(authors)
        ]
        """For each step, those that it is known or likely to depend on."""

    def closure(self, numbers: Iterable[int], within: Container[int]) -> set[int]:
        starts = (number for number in numbers if number in within)
        return set(closure(starts, lambda number: (n for n in self.direct[number] if n in within)))

    def support(self, best: tuple[int, ...], needed: set[int]) -> set[int]:
        items = self.complete(best, self.closure(needed, set(best)), needed, remember=True)
        in_use: set[int] = set()
        for number in sorted(items, reverse=True):
            step = self._steps[number]
            may_go = number not in needed and in_use.isdisjoint(step.fresh_ids())
            if may_go and not self._skipped(items - {number}, needed):
                items = items - {number}
            else:
                in_use |= step.used_ids()
        return items

    def complete(
        self, best: tuple[int, ...], items: set[int], needed: set[int], remember: bool = False
    ) -> set[int]:
        """Adds to `items` what `needed` lacks. Candidates drawn ahead must not `remember` it."""
        present = set(best)
        while skipped := self._skipped(items, needed):
            # The first step that fails is the cheapest to replay, and may be why the others do.
            first = min(skipped | self._skipped(items, self.closure(skipped, items | needed)))
            if not (rest := [number for number in best if number < first and number not in items]):
                break
            missing = self._last_missing(rest, items, first)
            if remember:
                self.direct[first].add(missing)
            items = items | self.closure([missing], present)
        return items

    def applying(self, items: Collection[int]) -> set[int]:
        order = sorted(items)
        try:
            applied = self._replayer.replay([self._steps[number] for number in order])
        except ReplayError:
            return set()
        return {number for number, done in zip(order, applied, strict=True) if done}

    def _skipped(self, items: set[int], wanted: set[int]) -> set[int]:
        last = max(wanted, default=-1)
        return wanted and wanted - self.applying([number for number in items if number <= last])

    def _last_missing(self, rest: list[int], items: set[int], skipped: int) -> int:
        def is_enough(last: int) -> bool:
            return not self._skipped(items.union(rest[: last + 1]), {skipped})

        return rest[bisect_left(range(len(rest) - 1), True, key=is_enough)]


def _authors_of_site(step: Transformation, module: Module) -> set[int | None]:
    """The steps that made the ids that a step names, or made or changed what it points at."""
    authors = {module[i].created_by for i in step.used_ids() if i in module}
    for descriptor in descriptors(step).values():
        with suppress(Inapplicable, IdError):
            target = descriptor.resolve(module)
            authors |= {target.created_by, target.changed_by}
    return authors
