"""For each kind, a function of that name that draws a likely step, in the file of its family.

A proposal may first take steps that support its own. It holds no rule of its kind: the
precondition has the last word. The synonym kinds that replace an operand are in `replacements`.
"""

from collections.abc import Callable

from spirv_fuzzer.builder import Builder
from spirv_fuzzer.proposals import (
    arithmetic,
    composites,
    control_flow,
    declarations,
    functions,
    memory,
    motion,
    regions,
    replacements,
    synonyms,
)
from spirv_transformations import Transformation
from spirv_transformations.registry import KINDS

_FAMILIES = (
    arithmetic,
    composites,
    control_flow,
    declarations,
    functions,
    memory,
    motion,
    regions,
    replacements,
    synonyms,
)

PROPOSALS: dict[str, Callable[[Builder], Transformation]] = {
    kind: getattr(family, kind) for family in _FAMILIES for kind in KINDS if hasattr(family, kind)
}
