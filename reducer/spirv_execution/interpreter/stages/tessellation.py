"""Tessellation control and evaluation shaders."""

import numpy as np

from spirv_execution.interpreter.lanes import Array, Value
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.group_outputs import group_output
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.private import Scope
from spirv_execution.interpreter.stages.made_up import MadeUp
from spirv_execution.interpreter.stages.primitives import PRIMITIVES, Primitives, mode_number
from spirv_execution.interpreter.stages.stage import constants
from spirv_execution.interpreter.stages.variables import GroupRows, output_slots, private_columns
from spirv_execution.interpreter.types import Type
from spirv_ir.enums import BuiltIn, ExecutionMode, StorageClass

_POINTS = 4  # of a patch, at which it is evaluated


class Control(Primitives):
    shared_classes = (StorageClass.Output,)

    def __init__(self, machine: Machine) -> None:
        vertices = mode_number(machine, ExecutionMode.OutputVertices)
        super().__init__(machine, vertices)
        self.group_size = self.batch_unit = vertices

    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        if kind == BuiltIn.PatchVertices:
            return constants(held, self.group_size)
        return super().built_in(site, kind, held)

    def own_variable(self, site: Site, scope: Scope, *initializer: Value) -> Pointer | None:
        is_output = site.instruction.operands[0] == StorageClass.Output
        return group_output(site, *initializer) if is_output else None

    def collect(self) -> None:
        for slot in output_slots(self.machine):
            each = self.group_size if slot.is_arrayed else 1
            GroupRows(self.handed, PRIMITIVES, each).put_slot(slot)


class Evaluation(Primitives):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine, _POINTS)

    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        if kind == BuiltIn.TessCoord:
            return constants(held, *self._coordinates())
        if kind in (BuiltIn.TessLevelOuter, BuiltIn.TessLevelInner):
            drawn = MadeUp(self.machine, f"level {kind}", self.primitives)
            return constants(held, *(2 + drawn.below(24, held.count) / 4))
        if kind == BuiltIn.PatchVertices:
            is_triangle = ExecutionMode.Triangles in self.machine.planned.interface.modes
            return constants(held, 3 if is_triangle else 4)
        return super().built_in(site, kind, held)

    def collect(self) -> None:
        for slot in output_slots(self.machine):
            self.handed.put_lanes(slot.name, private_columns(self.machine, slot))

    def _coordinates(self) -> tuple[Array, Array, Array]:
        modes = self.machine.planned.interface.modes
        u, v = MadeUp(self.machine, "coordinates", self.machine.batch.invocations).fractions(2)
        if ExecutionMode.Triangles in modes:
            return u, v, 1 - u - v
        # If only the control shader names the domain, these must lie in any of them.
        is_square = ExecutionMode.Quads in modes or ExecutionMode.Isolines in modes
        return 2 * u, 2 * v if is_square else 1 - 2 * u, np.zeros(1)
