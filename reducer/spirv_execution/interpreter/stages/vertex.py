"""Vertex shaders. An invocation's number is its vertex's."""

import numpy as np

from spirv_execution.interface.locations import channels_of, width_of
from spirv_execution.interface.plan import VERTICES
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    floats_from_bits,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.stages.stage import Stage, constants
from spirv_execution.interpreter.types import Type
from spirv_ir.enums import BuiltIn

_ZEROS = (BuiltIn.InstanceIndex, BuiltIn.BaseVertex, BuiltIn.BaseInstance, BuiltIn.DrawIndex)


class Vertex(Stage):
    invocations = VERTICES

    def name(self, invocation: int) -> str:
        return f"vertex {invocation}"

    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        if kind == BuiltIn.VertexIndex:
            return constants(held, self.machine.batch.invocations)
        return constants(held, 0) if kind in _ZEROS else None

    def varying(self, site: Site, held: Type) -> Value:
        return attributes_of(site, held, self.machine.batch.invocations)

    def collect(self) -> None:
        batch = self.machine.batch
        for memory in self.outputs.values():
            self._emit(memory, batch.invocations, EVERYWHERE, batch.unknown_path)


def attributes_of(site: Site, held: Type, vertices: Array) -> Value:
    """What the input variable at `site` holds for one vertex in each lane."""
    planned, value = site.machine.planned, held.zeros(CLEAN)
    located = channels_of(planned.interface.inputs)
    for attribute in planned.plan.attributes:
        channels = located[attribute.location]
        first = vertices * width_of(channels)
        for channel in channels:
            if channel.variable == site.instruction.result_id:
                at = held.locate(channel.path).start
                data = np.frombuffer(attribute.data, held.scalars[at].dtype)[first + channel.number]
                value[at] = floats_from_bits(data) if data.dtype.kind == "f" else Lanes(data)
    return value
