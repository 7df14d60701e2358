"""Reducing a module itself: freely for a crash, and keeping it defined for a wrong result."""

from spirv_reducer.module.defined.schedule import FOR_A_WRONG_RESULT
from spirv_reducer.module.schedule import FOR_A_CRASH, reduce_module

SCHEDULES = {"crash": FOR_A_CRASH, "wrong result": FOR_A_WRONG_RESULT}
PASSES = tuple(
    {p.name: p for phases in SCHEDULES.values() for phase in phases for p in phase.passes}.values()
)
"""One pass of each name, in the order in which they first run."""


def describe_passes() -> list[str]:
    """Returns a line for each pass: its name, what it does, and which schedules run it."""
    width = max(len(each.name) for each in PASSES)
    lines = []
    for each in PASSES:
        schedules = ", ".join(
            name
            for name, phases in SCHEDULES.items()
            if any(p.name == each.name for phase in phases for p in phase.passes)
        )
        lines.append(f"{each.name:{width}}  {each.description} ({schedules})")
    return lines


__all__ = ["PASSES", "SCHEDULES", "describe_passes", "reduce_module"]
