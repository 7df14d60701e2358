"""Task and mesh shaders. Their workgroups are those of a compute shader."""

import numpy as np

from spirv_execution.interface.payloads import variables_used
from spirv_execution.interface.reflection import PER_VERTEX, has_decoration
from spirv_execution.interpreter.instructions.table import Meaning
from spirv_execution.interpreter.lanes import Lanes, Value, taint_of, unknown_where
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.group_outputs import group_output
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.private import Scope, merged, private_variable
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.stages.compute import Compute
from spirv_execution.interpreter.stages.handed import Column
from spirv_execution.interpreter.stages.made_up import MadeUp
from spirv_execution.interpreter.stages.primitives import mode_number
from spirv_execution.interpreter.stages.stage import constants
from spirv_execution.interpreter.stages.variables import GroupRows, output_slots
from spirv_execution.interpreter.types import Type
from spirv_ir import Op
from spirv_ir.enums import BuiltIn, Decoration, ExecutionMode, StorageClass


class _Counting(Compute):
    """A stage in which each workgroup says how much comes after it."""

    def __init__(self, machine: Machine, name: str, counts: int) -> None:
        super().__init__(machine)
        self._name = name
        self.groups = self.invocations // self.group_size
        self._counts = self._zeros = [Lanes(np.zeros(1, np.uint32))] * counts
        self._has_counted = np.zeros(self.invocations, np.bool_)

    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        return (
            constants(held, 0) if kind == BuiltIn.DrawIndex else super().built_in(site, kind, held)
        )

    def _set_counts(self, site: Site, counts: Value) -> None:
        """Vulkan wants the same from the whole workgroup, once. A repeat can mean nothing else."""
        batch = self.machine.batch
        batch.require_defined(taint_of(counts), "a count", site.position)
        lanes = np.arange(batch.size)
        is_open = batch.varies(counts, lanes - lanes % self.group_size)
        is_open |= batch.any_in_group(~batch.active, self.group_size)
        for new, old in zip(counts, self._counts, strict=True):
            is_open |= self._has_counted[batch.invocations] & (new.data != old.data)
        batch.lose_track(np.maximum(taint_of(counts), unknown_where(is_open)))
        self._has_counted[batch.invocations] |= batch.active
        self.machine.touch(self._name, 0, 4 * len(counts), writes=True)
        self._counts = merged(counts, batch.active, self._counts)

    def _put_counts(self) -> Value:
        """Returns them for each workgroup of the batch. They are zeros until they are set."""
        batch = self.machine.batch
        firsts = np.arange(0, batch.size, self.group_size)
        counts = [Lanes(np.broadcast_to(each.data, batch.size)[firsts]) for each in self._counts]
        is_written = self._has_counted[batch.invocations[firsts]]
        GroupRows(self.handed, self.groups).put(
            self._name, [Column(x, False, is_written) for x in counts]
        )
        self._counts = self._zeros
        return counts


class Task(_Counting):
    shared_classes = (StorageClass.TaskPayloadWorkgroupEXT,)

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine, "mesh workgroups", 3)

    def meanings(self) -> dict[int, Meaning]:
        return {Op.EmitMeshTasksEXT: self._emit_tasks}

    def collect(self) -> None:
        counts = self._put_counts()
        is_read = np.logical_and.reduce([each.data != 0 for each in counts])
        rows = GroupRows(self.handed, self.groups, 1, is_read.astype(np.intp))
        for each in variables_used(self.machine.planned, *self.shared_classes)[:1]:
            rows.put_variable("task payload", self.machine.values[each.result_id][0])

    def _emit_tasks(self, site: Site, x: Value, y: Value, z: Value, *payload: Value) -> Value:
        self._set_counts(site, [*x, *y, *z])
        return []


class Mesh(_Counting):
    shared_classes = (StorageClass.Output,)

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine, "vertices and primitives", 2)
        modes = (ExecutionMode.OutputVertices, ExecutionMode.OutputPrimitivesEXT)
        self._most = [mode_number(machine, each) for each in modes]

    def meanings(self) -> dict[int, Meaning]:
        return {Op.SetMeshOutputsEXT: self._set_outputs}

    def own_variable(self, site: Site, scope: Scope, *initializer: Value) -> Pointer | None:
        if (storage := site.instruction.operands[0]) == StorageClass.TaskPayloadWorkgroupEXT:
            held = self.machine.types.pointee(site.instruction.result_id)
            return private_variable(site, scope, MadeUp(self.machine, "task payload").value(held))
        return group_output(site, *initializer) if storage == StorageClass.Output else None

    def collect(self) -> None:
        pairs = zip(self._most, self._put_counts(), strict=True)
        vertices, primitives = (GroupRows(self.handed, self.groups, n, x.data) for n, x in pairs)
        for slot in output_slots(self.machine):
            is_per_primitive = slot.built_in not in (None, *PER_VERTEX) or has_decoration(
                self.machine.module, slot.variable, Decoration.PerPrimitiveEXT
            )
            (primitives if is_per_primitive else vertices).put_slot(slot)

    def _set_outputs(self, site: Site, vertices: Value, primitives: Value) -> Value:
        for count, most in zip(counts := [*vertices, *primitives], self._most, strict=True):
            detail = f"a count is over its execution mode's {most}"
            site.forbid(Rule.OUT_OF_BOUNDS, count.data > most, count.taint, detail)
        self._set_counts(site, counts)
        return []
