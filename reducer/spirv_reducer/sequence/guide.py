"""Tells the bisection what each step depends on, and in which order to try the steps."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

from spirv_ir import Module, Op
from spirv_reducer.sequence.priors import priors, relatedness
from spirv_transformations import Transformation
from spirv_transformations.replay import Replayer, ReplayError

# What the next needed step is expected to share with the kept ones, as weights.
_SAME_IDS, _SAME_BLOCKS, _SAME_FUNCTIONS, _ANYWHERE = 0.5, 0.25, 0.1, 0.15
_PASSED_TO_DEPENDANTS = 0.3


class StepGuide:
    """Steps are named by their indices in a sequence that applies in full."""

    def __init__(self, replayer: Replayer, steps: Sequence[Transformation]) -> None:
        self._replayer = replayer
        self._steps = steps
        replayer.replay(steps)
        module = replayer.module
        self._priors = priors(steps, replayer.edits)
        self._dependencies: list[list[int]] = []
        self._named: dict[int, set[int]] = {}
        producers: dict[int, int] = {}
        for number, (step, edits) in enumerate(zip(steps, replayer.edits, strict=True)):
            named, fresh = step.used_ids(), step.fresh_ids()
            # Many steps look up the types and constants that they need, and do not name them.
            used = {i for edited in edits for i in edited.used_ids if i in producers}
            used = named.union(i for i in used if _is_declaration(module, i))
            self._dependencies.append(sorted({producers[i] for i in used if i in producers}))
            self._named[number] = {i for i in named | fresh if _is_distinctive(module, i)}
            for i in fresh:
                producers.setdefault(i, number)

    def order_by_prior(self, best: tuple[int, ...], kept: set[int]) -> list[tuple[int, float]]:
        rest = [number for number in best if number not in kept]
        whole = sum(self._priors[number] for number in rest)
        weights = {number: _ANYWHERE * self._priors[number] / whole for number in rest}
        if not kept:
            return list(weights.items())  # every prefix applies, and is cheap to replay
        for number, share in self._relatedness(best, kept, rest).items():
            weights[number] += share
        ordered: list[int] = []
        waiting = set(rest)
        for number in sorted(rest, key=lambda number: -weights[number]):
            group = self._closure([number], waiting)
            ordered += sorted(group)
            waiting -= group
        return [(number, weights[number]) for number in ordered]

    def support(self, best: tuple[int, ...], needed: set[int]) -> set[int]:
        items = self.complete(best, self._closure(needed, set(best)), needed)
        in_use: set[int] = set()
        for number in sorted(items, reverse=True):
            step = self._steps[number]
            may_go = number not in needed and in_use.isdisjoint(step.fresh_ids())
            if may_go and self._all_apply(items - {number}, needed):
                items = items - {number}
            else:
                in_use |= step.used_ids()
        return items

    def complete(self, best: tuple[int, ...], items: set[int], needed: set[int]) -> set[int]:
        """Ids do not show all that a step depends on, so the rest is found by replay."""
        while needed and not self._all_apply(items, needed) and not items.issuperset(best):
            missing = self._last_missing([n for n in best if n not in items], items, needed)
            items = items | self._closure([missing], set(best))
        return items

    def _last_missing(self, rest: list[int], items: set[int], needed: set[int]) -> int:
        def is_enough(last: int) -> bool:
            return self._all_apply(items.union(rest[: last + 1]), needed)

        return rest[bisect_left(range(len(rest) - 1), True, key=is_enough)]

    def _relatedness(
        self, best: tuple[int, ...], kept: set[int], rest: list[int]
    ) -> dict[int, float]:
        """Steps that trigger a bug together tend to touch the same things."""
        self._replayer.replay([self._steps[number] for number in best])
        edits = dict(zip(best, self._replayer.edits, strict=True))
        blocks = {n: {each.block.id for each in edits[n] if each.block} for n in best}
        functions = {n: {each.function.id for each in edits[n] if each.function} for n in best}
        shares = dict.fromkeys(rest, 0.0)
        for weight, traits in (
            (_SAME_IDS, self._named),
            (_SAME_BLOCKS, blocks),
            (_SAME_FUNCTIONS, functions),
        ):
            for number, share in relatedness(traits, kept, rest, self._priors).items():
                shares[number] += weight * share
        dependants = defaultdict(list)
        for number in rest:
            for base in self._dependencies[number]:
                dependants[base].append(number)
        for base in rest:
            for number in dependants[base]:
                shares[number] += _PASSED_TO_DEPENDANTS * shares[base] / len(dependants[base])
        return shares

    def _closure(self, numbers: Iterable[int], within: Container[int]) -> set[int]:
        closed, pending = set(), list(numbers)
        while pending:
            number = pending.pop()
            if number not in closed and number in within:
                closed.add(number)
                pending += self._dependencies[number]
        return closed

    def _all_apply(self, items: set[int], needed: set[int]) -> bool:
        last = max(needed, default=-1)
        order = sorted(number for number in items if number <= last)
        try:
            applied = self._replayer.replay([self._steps[number] for number in order])
        except ReplayError:
            return False
        return all(done for number, done in zip(order, applied, strict=True) if number in needed)


def _is_declaration(module: Module, result_id: int) -> bool:
    return result_id in module and module[result_id].function is None


def _is_distinctive(module: Module, result_id: int) -> bool:
    """Types and constants are shared by steps that have nothing to do with each other."""
    return not _is_declaration(module, result_id) or module[result_id].opcode == Op.Variable
