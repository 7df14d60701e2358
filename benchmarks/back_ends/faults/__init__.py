"""The faults, by family. Each is a function that edits a shader wherever its trigger is met.

They are modelled on kinds of mistake that back ends make, and are no copies of particular bugs.
"""

from benchmarks.back_ends.faults import (
    control_flow,
    divergence,
    floats,
    images,
    layouts,
    registers,
    shared_memory,
    stages,
    subgroups,
)

_FAMILIES = (
    divergence,
    shared_memory,
    subgroups,
    registers,
    layouts,
    images,
    floats,
    stages,
    control_flow,
)
FAULTS = {f.__name__.replace("_", "-"): f for family in _FAMILIES for f in family.FAULTS}
