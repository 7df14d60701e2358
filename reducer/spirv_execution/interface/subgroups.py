"""What the interpreter takes subgroups to be, and what a device is asked to confirm."""

import math
from collections.abc import Sequence

from spirv_execution.interface.planning import Planned
from spirv_execution.interface.reflection import capabilities_of


def uses_subgroups(planned: Planned) -> bool:
    """Whether the module's capabilities allow it to."""
    starts = ("Group", "Subgroup", "CooperativeMatrix")
    return any(name.startswith(starts) for name in capabilities_of(planned.module))


def is_split_in_runs(workgroup_size: Sequence[int], subgroup_size: int) -> bool:
    """Whether each subgroup is taken to be a run of consecutive local invocation indices.

    Drivers differ in how they split rows that do not fill subgroups.
    """
    width, *others = workgroup_size
    return width % subgroup_size == 0 or math.prod(others) == 1
