"""Vertex shaders. An invocation's number is its vertex's."""

import numpy as np

from spirv_execution.interface.locations import channels_of, vertex_outputs, width_of
from spirv_execution.interface.plan import VERTICES
from spirv_execution.interface.shapes import size_of
from spirv_execution.interpreter.lanes import (
    CLEAN,
    UNKNOWN,
    Lanes,
    Value,
    floats_from_bits,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.stages.stage import Stage, constants
from spirv_execution.interpreter.types import Type
from spirv_ir.enums import BuiltIn

_ZEROS = (BuiltIn.InstanceIndex, BuiltIn.BaseVertex, BuiltIn.BaseInstance, BuiltIn.DrawIndex)


class Vertex(Stage):
    invocations = VERTICES

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.channels = vertex_outputs(machine.planned.interface)
        for name, channels in self.channels.items():
            data = bytes(size_of(machine.planned.shapes[name]))
            self.outputs[name] = SharedMemory(machine, name, data, channels[0].scalar.size, None)

    def name(self, invocation: int) -> str:
        return f"vertex {invocation}"

    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        if kind == BuiltIn.VertexIndex:
            return constants(held, self.machine.batch.invocations)
        return constants(held, 0) if kind in _ZEROS else None

    def varying(self, site: Site, held: Type) -> Value:
        planned, value = self.machine.planned, held.zeros(CLEAN)
        located = channels_of(planned.interface.inputs)
        for attribute in planned.plan.attributes:
            channels = located[attribute.location]
            first = self.machine.batch.invocations * width_of(channels)
            for channel in channels:
                if channel.variable == site.instruction.result_id:
                    at = held.locate(channel.path).start
                    data = np.frombuffer(attribute.data, held.scalars[at].dtype)[
                        first + channel.number
                    ]
                    value[at] = floats_from_bits(data) if data.dtype.kind == "f" else Lanes(data)
        return value

    def collect(self) -> None:
        """A scalar that is never written is just unknown, since later stages need not read it."""
        batch = self.machine.batch
        for name, channels in self.channels.items():
            for channel in channels:
                scalar = self._final(channel)
                is_unwritten = self._is_unwritten(channel.variable, scalar)
                taint = np.where(is_unwritten, UNKNOWN, scalar.taint)
                taint = worse(taint, unknown_where(batch.unknown_path))
                words = batch.invocations * width_of(channels) + channel.number
                everyone = np.ones(batch.size, np.bool_)
                self._emit(name, Lanes(scalar.data, taint, scalar.error), everyone, words)
