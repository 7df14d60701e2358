"""Barriers. Lanes run in step, so all that a barrier does here is to order accesses."""

import numpy as np

from spirv_execution.interpreter.instructions.subgroups import Subgroups
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import CLEAN, Value
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op
from spirv_ir.enums import MemorySemantics, Scope

_CLASSES = (
    MemorySemantics.UniformMemory,
    MemorySemantics.WorkgroupMemory,
    MemorySemantics.ImageMemory,
)


@instruction(Op.MemoryBarrier)
def memory_barrier(site: Site, scope: Value, semantics: Value) -> Value:
    batch = site.machine.batch
    if site.constant(scope) not in (Scope.Subgroup, Scope.Invocation):
        batch.fenced = batch.fenced | batch.active * np.int32(site.constant(semantics))
    return []


@instruction(Op.ControlBarrier)
def control_barrier(site: Site, execution: Value, scope: Value, semantics: Value) -> Value:
    machine, batch = site.machine, site.machine.batch
    if site.constant(execution) != Scope.Workgroup:
        Subgroups(site)
        machine.unmodelled_ordering = "a subgroup barrier"
        return []
    site.forbid(Rule.DIVERGENT_BARRIER, batch.any_in_group(~batch.active, batch.group_size))
    memory_barrier(site, scope, semantics)
    batch.barriers = batch.barriers + batch.active
    for memory_class in _CLASSES:
        is_fenced = batch.any_in_group(batch.fenced & memory_class != 0, batch.group_size)
        # In GLSL's memory model, a barrier orders workgroup memory whatever its semantics.
        is_ordered = batch.active & (is_fenced | (memory_class == MemorySemantics.WorkgroupMemory))
        before = batch.published.get(memory_class, CLEAN)
        batch.published[memory_class] = np.where(is_ordered, batch.barriers, before)
    batch.fenced = batch.fenced * ~batch.active
    return []
