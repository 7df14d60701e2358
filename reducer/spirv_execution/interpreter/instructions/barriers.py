"""Barriers. Lanes run in step, so all that a barrier does here is to order accesses."""

from spirv_execution.interpreter.instructions.subgroups import Subgroups
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import Value
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.ordering import RELEASING, Level, level_of
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op
from spirv_ir.enums import MemorySemantics


@instruction(Op.MemoryBarrier)
def memory_barrier(site: Site, scope: Value, semantics: Value) -> Value:
    _pass(site, Level.INVOCATION, scope, semantics)
    return []


@instruction(Op.ControlBarrier)
def control_barrier(site: Site, execution: Value, scope: Value, semantics: Value) -> Value:
    batch, meeting = site.machine.batch, min(level_of(site.constant(execution)), Level.WORKGROUP)
    if meeting is Level.WORKGROUP:
        site.forbid(Rule.DIVERGENT_BARRIER, batch.any_in_group(~batch.active, batch.group_size))
        if batch.convergence:
            batch.convergence.meet(batch.active)
    elif batch.first_active(Subgroups(site).taint != 0) is not None:
        batch.ordering.has_unsure_barrier, meeting = True, Level.INVOCATION
    _pass(site, meeting, scope, semantics)
    return []


def _pass(site: Site, meeting: Level, scope: Value, semantics: Value) -> None:
    machine, batch = site.machine, site.machine.batch
    memory, bits = level_of(site.constant(scope)), site.constant(semantics)
    if not bits & (RELEASING | MemorySemantics.Acquire) and not machine.has_vulkan_memory_model:
        bits |= MemorySemantics.AcquireRelease  # Early compilers named only the storage classes.
    if memory is Level.SUBGROUP:
        machine.uses_subgroups = True
        if not machine.has_known_subgroups:
            batch.ordering.has_unsure_barrier, memory = True, Level.INVOCATION
    is_partial = batch.active_count < batch.size and bool(
        (batch.active & batch.any_in_group(~batch.active, batch.group_size)).any()
    )
    batch.ordering.barrier(batch.active, meeting, memory, bits, is_partial)
