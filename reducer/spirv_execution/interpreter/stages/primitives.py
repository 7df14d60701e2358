"""The inputs of geometry and tessellation shaders: a few primitives, made from one vertex list."""

import numpy as np

from spirv_execution.interface.plan import PRIMITIVE_VERTICES, UnsupportedError
from spirv_execution.interface.reflection import PER_VERTEX, is_arrayed
from spirv_execution.interpreter.lanes import Array, Value
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.stages.made_up import MadeUp
from spirv_execution.interpreter.stages.stage import Stage, constants
from spirv_execution.interpreter.stages.vertex import attributes_of
from spirv_execution.interpreter.types import Type
from spirv_ir.enums import BuiltIn
from spirv_ir.grammar import ENUMS

PRIMITIVES = 4


class Primitives(Stage):
    """Invocations are numbered primitive by primitive."""

    unit = "patch"

    def __init__(self, machine: Machine, each: int) -> None:
        """A primitive has `each` invocations."""
        super().__init__(machine)
        self._each, self.invocations = each, PRIMITIVES * each
        self._vertex = 0
        """The vertex whose inputs are being made."""

    @property
    def primitives(self) -> Array:
        """That of each lane."""
        return self.machine.batch.invocations // self._each

    def name(self, invocation: int) -> str:
        primitive, own = divmod(int(invocation), self._each)
        return f"invocation {own} of {self.unit} {primitive}"

    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        if kind in PER_VERTEX:
            drawn = MadeUp(self.machine, f"vertex {kind}", self._vertices())
            return drawn.value(held, has_fractions=kind == BuiltIn.PointSize)
        known: dict[int, Array] = {
            BuiltIn.PrimitiveId: self.primitives,
            BuiltIn.InvocationId: self.machine.batch.invocations % self._each,
        }
        return constants(held, known[kind]) if kind in known else None

    def varying(self, site: Site, held: Type) -> Value:
        return attributes_of(site, held, self._vertices())

    def _input(self, site: Site, held: Type) -> Value:
        self._vertex, value = 0, []
        if not is_arrayed(self.machine.module, self.machine.planned.plan.stage, site.instruction):
            return super()._input(site, held)
        for vertex in range(min(held.length, PRIMITIVE_VERTICES)):
            self._vertex = vertex
            value += super()._input(site, held.parts[0])
        return (value * -(-held.length // PRIMITIVE_VERTICES))[: held.count]

    def _vertices(self) -> Array:
        first = self.primitives * (PRIMITIVE_VERTICES // PRIMITIVES)
        return np.asarray((first + self._vertex) % PRIMITIVE_VERTICES)


def mode_number(machine: Machine, mode: int, default: int | None = None) -> int:
    """The operand of an execution mode."""
    if found := machine.planned.interface.modes.get(mode):
        return int(found.operands[2])
    if default is None:
        raise UnsupportedError(f"it lacks the execution mode {ENUMS['ExecutionMode'][mode].name}")
    return default
