"""Guesses at which steps trigger a bug. A wrong guess costs checks, and nothing else."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence, Set
from functools import cache

from spirv_ir import Block, Instruction
from spirv_ir.grammar import op_name
from spirv_reducer.search import guesses
from spirv_reducer.search.priors import Features, factor
from spirv_transformations import Transformation

Traits = Sequence[Set[Hashable]]


def priors(steps: Sequence[Transformation], edits: Sequence[Sequence[Instruction]]) -> list[float]:
    """For each step, a weight: a guess, corrected by what earlier bugs needed."""
    return [guess * factor("steps", features) for guess, features in describe(steps, edits)]


def describe(
    steps: Sequence[Transformation], edits: Sequence[Sequence[Instruction]]
) -> Iterator[tuple[float, Features]]:
    """Yields each step's guessed weight, and its features.

    The search finds the earliest of a bug's triggers, so each step of a kind is less likely than
    the one before. Declarations seldom trigger anything.
    """
    seen: Counter[str] = Counter()
    places_of = cache(_places)
    for step, edited in zip(steps, edits, strict=True):
        seen[step.kind] += 1
        code = [each for each in edited if each.function]
        # Sorted, since the order of a sum can change its last bit.
        opcodes = sorted({op_name(each.opcode) for each in code})
        places = sorted({place for each in code if each.block for place in places_of(each.block)})
        features = {
            step.kind: 1.0,
            "log of its rank in its kind": math.log(seen[step.kind]),
            **{name: 1 / math.sqrt(len(opcodes)) for name in opcodes},
            **dict.fromkeys(places, 1.0),
        }
        declares = step.supporting and not code
        yield (guesses.DECLARATION_WEIGHT if declares else 1) / seen[step.kind], features


def _places(block: Block) -> list[str]:
    """Where a block lies, in the whole variant."""
    if not block.enclosing_function:
        return []
    flow = block.flow
    loop = flow.nesting(block.id).loop
    leaves = loop and flow.blocks[loop].merge_target in block.successors
    places = {
        "in a loop": loop or block.is_loop_header,
        "in a loop's header": block.is_loop_header,
        "in a block that leaves a loop": leaves,
        "in a continue construct": flow.in_any_continue(block.id),
    }
    return [name for name, holds in places.items() if holds]


def relatedness(
    traits: Traits, wanted: Collection[Hashable], rest: Sequence[int], prior: Sequence[float]
) -> dict[int, float]:
    """Shares one unit of weight among the steps that have one of the wanted traits.

    Each such trait gets an equal part, so one that few steps have counts for much.
    """
    holders: dict[Hashable, list[int]] = defaultdict(list)
    for number in rest:
        for trait in traits[number]:
            if trait in wanted:
                holders[trait].append(number)
    shares = dict.fromkeys(rest, 0.0)
    for group in holders.values():
        whole = sum(prior[number] for number in group) * len(holders)
        for number in group:
            shares[number] += prior[number] / whole
    return shares
