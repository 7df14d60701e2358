"""Guesses at which steps trigger a bug. A wrong guess costs checks, and nothing else."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from spirv_ir import Instruction
from spirv_transformations import Transformation

P = dict(order=0, decay=1.0, c=1.0, decl=0.03, ids=0.5, blocks=0.25, funcs=0.1, base=0.15, inherit=0.3, cost=0.0, flat=0.0, root=0.5, kinds=0.0)
P.update(eval(os.environ.get("P", "{}")))

Traits = Mapping[int, set[object]]


def first_suspicion(
    steps: Sequence[Transformation], edits: Sequence[Sequence[Instruction]]
) -> list[float]:
    """For each step, a weight. The search finds the earliest of a bug's triggers, so each
    step of a kind is less likely than the one before. Declarations seldom trigger anything.
    """
    seen: Counter[str] = Counter()
    weights = []
    for step, edited in zip(steps, edits, strict=True):
        weight = (seen[step.kind] + P["c"]) ** -P["decay"]
        seen[step.kind] += 1
        declares = step.supporting and not any(each.function for each in edited)
        weights.append(weight * P["decl"] if declares else weight)
    floor = P["flat"] * sum(weights) / max(1, len(weights))
    return [weight + floor for weight in weights]


def kinship(
    traits: Traits, kept: Collection[int], rest: Sequence[int], suspicion: Sequence[float]
) -> dict[int, float]:
    """Shares one unit of weight among the steps that have a trait in common with a kept one.

    Each such trait gets an equal part, so one that few steps have counts for much.
    """
    wanted = set().union(*(traits[number] for number in kept))
    holders = defaultdict(list)
    for number in rest:
        for trait in sorted(traits[number] & wanted):
            holders[trait].append(number)
    shares = dict.fromkeys(rest, 0.0)
    for group in holders.values():
        weights = [suspicion[number] ** P["root"] for number in group]
        whole = sum(weights) * len(holders)
        for number, weight in zip(group, weights, strict=True):
            shares[number] += weight / whole
    return shares
