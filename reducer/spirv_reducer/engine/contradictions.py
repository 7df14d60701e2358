"""Refusals that a later result contradicts: the refused variant had all that the result has.

Few bugs go away when code is added. So either the check missed the bug, or the bug is erratic.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import attrs

from spirv_ir import from_binary
from spirv_reducer.case.variant import Variant

_MOST_INSTRUCTIONS = 2000  # Larger modules take long to parse, and there are smaller ones.


class Refusal(NamedTuple):
    variant: Variant
    best: Variant
    """The best at that time, from which the variant was made."""


def contradicted(refusals: Sequence[Refusal], result: Variant) -> Iterator[Variant]:
    """Yields the refused variants that had all that the result has, the largest first."""
    alike = [each for each in refusals if (each.variant.steps is None) == (result.steps is None)]
    by_size = sorted(alike, key=lambda each: each.variant.size, reverse=True)
    if needed := _steps(result):
        for variant, best in by_size:
            # Steps without fresh ids look alike, so see also that none of the result's was deleted.
            deleted = set(map(id, best.steps or ())) - set(map(id, variant.steps or ()))
            if needed <= _steps(variant) and deleted.isdisjoint(map(id, result.steps or ())):
                yield variant
    elif alike and result.steps is None:
        # Renumbering leaves no id to compare, so the last best before it stands for the result.
        sparse = (
            each.best for each in reversed(alike) if each.best.id_bound > each.best.instructions
        )
        last = next(sparse, alike[-1].best)
        left = _instructions(last) if last.instructions <= _MOST_INSTRUCTIONS else {}
        instructions_of_best = cache(_instructions)  # Many refusals share one.
        for variant, best in by_size:
            if last.size < best.size and best.instructions <= _MOST_INSTRUCTIONS:
                had, has = instructions_of_best(best), _instructions(variant)
                # It must not differ from its own best in any instruction that is left.
                if all(had.get(key) == has.get(key) for key in left):
                    yield variant


def worth_repeating(refusals: Sequence[Refusal], result: Variant) -> list[Variant]:
    """The refusals that are likeliest to have been misses."""
    doubted = list(contradicted(refusals, result))
    steps = result.steps or ()
    if not all(step.supporting for step in steps):
        # The last step supports no other, whatever its kind.
        telling = (*(step for step in steps[:-1] if not step.supporting), steps[-1])
        nearly = contradicted(refusals, attrs.evolve(result, steps=telling))
        doubted += (variant for variant in nearly if variant not in doubted)
    return doubted


def _steps(variant: Variant) -> set[Hashable]:
    """Identifies each step by what stays the same when it is edited."""
    return {(step.kind, step.highest_fresh_id) for step in variant.steps or ()}


def _instructions(variant: Variant) -> dict[Hashable, Hashable]:
    """Indexes a module's instructions by id, or else by opcode and first operand."""
    found: dict[Hashable, list[Hashable]] = defaultdict(list)
    for stage, module in variant.modules.items():
        for each in from_binary(module).walk():
            key = stage, each.result_id or (each.opcode, each.operands[:1])
            found[key].append((each.opcode, each.type_id, each.operands))
    return {key: tuple(alike) for key, alike in found.items()}
