"""Geometry shaders."""

from collections import defaultdict

import numpy as np

from spirv_execution.interpreter.instructions.table import Meaning
from spirv_execution.interpreter.lanes import Array, Lanes, Value, unknown_where
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.stages.handed import Column
from spirv_execution.interpreter.stages.primitives import Primitives, mode_number
from spirv_execution.interpreter.stages.variables import output_slots, private_columns
from spirv_ir import Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration, ExecutionMode


class Geometry(Primitives):
    unit = "primitive"

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine, mode_number(machine, ExecutionMode.Invocations, 1))
        self._most = mode_number(machine, ExecutionMode.OutputVertices)
        self._slots = list(output_slots(machine))
        self._emitted = np.zeros(self.invocations, np.intp)
        self._has_ended: defaultdict[int, Array] = defaultdict(
            lambda: np.ones(self.invocations, np.bool_)
        )
        """By stream, whether an invocation's next vertex starts a strip."""
        self.handed.count("emitted vertices")

    def meanings(self) -> dict[int, Meaning]:
        return {
            **dict.fromkeys((Op.EmitVertex, Op.EmitStreamVertex), self._emit_vertex),
            **dict.fromkeys((Op.EndPrimitive, Op.EndStreamPrimitive), self._end_primitive),
        }

    def _emit_vertex(self, site: Site, *operands: Value) -> Value:
        machine, batch = self.machine, self.machine.batch
        stream = site.constant(operands[0]) if operands else 0
        self._emitted[batch.invocations] += batch.active
        batch.lose_track(unknown_where(self._emitted[batch.invocations] > self._most))
        prefix = f"stream {stream} " * bool(stream)
        numbers = self.handed.next_event(f"{prefix}emitted vertices")
        outputs = {
            slot.name: private_columns(machine, slot)
            for slot in self._slots
            if (decoration(machine.module, slot.variable.result_id, Decoration.Stream) or (0,))
            == (stream,)
        }
        # Only where strips start can be seen, since a primitive that is ended twice is the same.
        if ExecutionMode.OutputPoints not in machine.planned.interface.modes:
            outputs["starts a strip"] = [Column(Lanes(self._has_ended[stream][batch.invocations]))]
        self._has_ended[stream][batch.invocations] &= ~batch.active
        for name, columns in outputs.items():
            self.handed.record(f"{prefix}vertex {{}} {name}", numbers, columns, self._most)
        unset = site.undefined(Rule.UNINITIALISED)
        for variable in dict.fromkeys(c.variable for slot in self._slots for c in slot.channels):
            (pointer,) = machine.values[variable]
            pointer.memory.store(site, pointer, pointer.layout.type.zeros(unset))
        return []

    def _end_primitive(self, site: Site, *operands: Value) -> Value:
        batch, stream = self.machine.batch, site.constant(operands[0]) if operands else 0
        self._has_ended[stream][batch.invocations] |= batch.active
        return []
