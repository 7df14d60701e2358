"""Later steps may replace an irrelevant id at any one of its uses, and leave the others."""

from collections.abc import Iterator

from spirv_ir import Instruction
from spirv_transformations.facts import Facts


def reliance_hazards(facts: Facts, point: Instruction | None, *value_ids: int) -> Iterator[str]:
    """Yields the hazards of values that a step relies on, at a point or in a new function."""
    if any(map(facts.is_irrelevant, value_ids)) and not (point and facts.is_dead(point.home.id)):
        yield "it relies on a value that is irrelevant, which a later step may change"
