"""Guesses at which steps trigger a bug. A wrong guess costs checks, and nothing else."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence, Set

from spirv_ir import Instruction
from spirv_reducer.search import guesses
from spirv_transformations import Transformation

Features = Sequence[Set[Hashable]]


def priors(steps: Sequence[Transformation], edits: Sequence[Sequence[Instruction]]) -> list[float]:
    """For each step, a weight. The search finds the earliest of a bug's triggers, so each
    step of a kind is less likely than the one before. Declarations seldom trigger anything.
    """
    seen: Counter[str] = Counter()
    weights = []
    for step, edited in zip(steps, edits, strict=True):
        seen[step.kind] += 1
        declares = step.supporting and not any(each.function for each in edited)
        weights.append((guesses.DECLARATION_WEIGHT if declares else 1) / seen[step.kind])
    return weights


def relatedness(
    features: Features, wanted: Collection[Hashable], rest: Sequence[int], prior: Sequence[float]
) -> dict[int, float]:
    """Shares one unit of weight among the steps that have one of the wanted features.

    Each such feature gets an equal part, so one that few steps have counts for much.
    """
    holders: dict[Hashable, list[int]] = defaultdict(list)
    for number in rest:
        for feature in features[number]:
            if feature in wanted:
                holders[feature].append(number)
    shares = dict.fromkeys(rest, 0.0)
    for group in holders.values():
        whole = sum(prior[number] for number in group) * len(holders)
        for number in group:
            shares[number] += prior[number] / whole
    return shares
