"""What replay alone tells about steps: what each rests on, and which are worth suspecting."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from spirv_transformations import Transformation
from spirv_transformations.replay import Replayer, ReplayError

P = dict(
    order=0,
    decay=1.0,
    c=1.0,
    decl=0.03,
    ids=0.5,
    blocks=0.25,
    funcs=0.1,
    base=0.15,
    inherit=0.3,
    cost=0.0,
    pos=0.0,
)
P.update(eval(os.environ.get("P", "{}")))


class StepGuide:
    def __init__(self, replayer: Replayer, steps: Sequence[Transformation]) -> None:
        self._replayer = replayer
        self._steps = steps
        replayer.replay(steps)
        self._producers: dict[int, int] = {}
        self.needs: list[list[int]] = []
        self._mentions: list[set[int]] = []
        self._suspicion: list[float] = []
        seen: Counter[str] = Counter()
        module = replayer.module
        for index, (step, edits) in enumerate(zip(steps, replayer.edits, strict=True)):
            used, fresh = step.used_ids(), step.fresh_ids()
            declarations = {
                i
                for e in edits
                for i in e.used_ids
                if i in self._producers and (d := module.get(i)) and not d.function
            }
            self.needs.append(
                sorted({self._producers[i] for i in used | declarations if i in self._producers})
            )
            self._mentions.append(
                {
                    i
                    for i in used | fresh
                    if not (d := module.get(i)) or d.function or d.opcode == 59
                }
            )
            for i in fresh:
                self._producers.setdefault(i, index)
            weight = (seen[step.kind] + P["c"]) ** -P["decay"]
            seen[step.kind] += 1
            if step.supporting and not any(e.function for e in edits):
                weight *= P["decl"]
            weight *= (index + 30) ** -P["pos"]
            self._suspicion.append(weight)

    def closure(self, items: Iterable[int], within: set[int]) -> set[int]:
        closed, pending = set(), list(items)
        while pending:
            item = pending.pop()
            if item not in closed and item in within:
                closed.add(item)
                pending += self.needs[item]
        return closed

    def line_up(self, best: tuple[int, ...], kept: set[int]) -> list[tuple[int, float]]:
        rest = [i for i in best if i not in kept]
        total = sum(self._suspicion[i] for i in rest)
        weights = {i: P["base"] * self._suspicion[i] / total for i in rest}
        if not kept:
            if not P["order"]:
                return list(weights.items())
        else:
            self._replayer.replay([self._steps[i] for i in best])
            edits = dict(zip(best, self._replayer.edits))
            blocks = {i: {e.block.id for e in edits[i] if e.block} for i in best}
            functions = {i: {e.function.id for e in edits[i] if e.function} for i in best}
            related = dict.fromkeys(rest, 0.0)
            for share, features in (
                (P["ids"], self._mentions),
                (P["blocks"], blocks),
                (P["funcs"], functions),
            ):
                wanted = set().union(*(features[i] for i in kept))
                holders = defaultdict(list)
                for i in rest:
                    for f in sorted(features[i] & wanted):
                        holders[f].append(i)
                for group in holders.values():
                    mass = sum(self._suspicion[i] ** 0.5 for i in group)
                    for i in group:
                        related[i] += share / len(holders) * self._suspicion[i] ** 0.5 / mass
            children = defaultdict(list)
            for i in rest:
                for n in self.needs[i]:
                    if n in related:
                        children[n].append(i)
            for i in rest:
                for c in children[i]:
                    related[c] += P["inherit"] * related[i] / len(children[i])
                weights[i] += related[i]
        lined, placed, within = [], set(kept), set(best)
        for i in sorted(rest, key=lambda i: -weights[i]):
            if i not in placed:
                group = sorted(self.closure([i], within))
                lined += [(j, weights[j]) for j in group if j not in placed]
                placed.update(group)
        return lined

    def support(self, best: tuple[int, ...], needed: set[int]) -> set[int]:
        items = self.complete(best, self.closure(needed, set(best)), needed)
        for item in sorted(items - needed, reverse=True):
            if self._stands(items - {item}, needed):
                items = items - {item}
        return items

    def complete(self, best: tuple[int, ...], items: set[int], needed: set[int]) -> set[int]:
        while needed and not self._stands(items, needed):
            rest = [i for i in best if i not in items]
            if not rest:
                break
            low, high = 1, len(rest)
            while low < high:
                middle = (low + high) // 2
                if self._stands(items.union(rest[:middle]), needed):
                    high = middle
                else:
                    low = middle + 1
            items = items | self.closure([rest[high - 1]], set(best))
        return items

    def _stands(self, items: set[int], needed: set[int]) -> bool:
        order = sorted(items)
        try:
            applied = self._replayer.replay([self._steps[i] for i in order])
        except ReplayError:
            return False
        return all(done for i, done in zip(order, applied, strict=True) if i in needed)
