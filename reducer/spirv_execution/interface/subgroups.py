"""What the interpreter takes subgroups to be, and what a device is asked to confirm."""

import math
from collections.abc import Sequence

from spirv_execution.interface.constants import constant_value
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.reflection import capabilities_of
from spirv_ir import Instruction, Op
from spirv_ir.enums import Scope
from spirv_ir.grammar import op_name


def uses_subgroups(planned: Planned) -> bool:
    """Whether the module's capabilities allow it to."""
    starts = ("Group", "Subgroup", "CooperativeMatrix")
    return any(name.startswith(starts) for name in capabilities_of(planned.module))


def depends_on_subgroups(planned: Planned) -> bool:
    """Whether their size may matter. A barrier or an atomic needs no capability for their scope."""
    module = planned.module
    return uses_subgroups(planned) or any(
        constant_value(module, scope) == Scope.Subgroup
        for each in module.walk()
        for scope in _scopes_of(each)
    )


def _scopes_of(instruction: Instruction) -> Sequence[int]:
    if op_name(instruction.opcode).startswith("OpAtomic"):
        return instruction.operands[1:2]
    is_barrier = instruction.opcode in (Op.ControlBarrier, Op.MemoryBarrier)
    return instruction.operands[:-1] if is_barrier else ()


def is_split_in_runs(workgroup_size: Sequence[int], subgroup_size: int) -> bool:
    """Whether each subgroup is taken to be a run of consecutive local invocation indices.

    Drivers differ in how they split rows that do not fill subgroups.
    """
    width, *others = workgroup_size
    return width % subgroup_size == 0 or math.prod(others) == 1
