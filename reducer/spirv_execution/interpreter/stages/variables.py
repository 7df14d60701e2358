"""Reading the variables that a stage hands on, as the columns of its outputs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spirv_execution.interface.locations import (
    Channel,
    built_in_channels,
    built_in_name,
    channels_of,
    width_of,
)
from spirv_execution.interface.plan import location_name
from spirv_execution.interface.reflection import has_decoration, is_arrayed
from spirv_execution.interpreter.lanes import Array, Value, floats_from_bits, unknown_where
from spirv_execution.interpreter.machine import Machine
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.private import PrivateMemory
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.relaxed import relax_members
from spirv_execution.interpreter.stages.handed import Column, Handed, columns_of
from spirv_execution.interpreter.types import Layout
from spirv_ir import Instruction
from spirv_ir.enums import Decoration


class OutputSlot(NamedTuple):
    """A built-in output, or a location of the outputs."""

    name: str
    channels: list[Channel]
    variable: Instruction
    """That of the first channel."""
    is_arrayed: bool
    built_in: int | None = None


def output_slots(machine: Machine) -> Iterator[OutputSlot]:
    module, interface = machine.module, machine.planned.interface
    found: list[tuple[str, list[Channel], int | None]] = [
        (built_in_name(kind), built_in_channels(interface, kind), kind)
        for kind in interface.built_in_outputs
    ]
    for prefix in ("", "patch "):  # The two kinds may have the same locations.
        own = [
            each
            for each in interface.outputs
            if has_decoration(module, module[each.variable], Decoration.Patch) == bool(prefix)
        ]
        found += ((prefix + location_name(n), at, None) for n, at in channels_of(own).items())
    for name, channels, kind in found:
        variable = module[channels[0].variable]
        yield OutputSlot(
            name, channels, variable, is_arrayed(module, interface.stage, variable), kind
        )


def private_value(machine: Machine, variable: int) -> Value:
    """What a variable holds now, if each invocation has its own."""
    pointer: Pointer = machine.values[variable][0]
    assert isinstance(pointer.memory, PrivateMemory)
    machine.touch(variable, 0, len(pointer.memory.cells), writes=False)
    return relax_members(pointer.memory.cells, pointer.layout)


def private_columns(machine: Machine, slot: OutputSlot) -> list[Column | None]:
    columns: list[Column | None] = [None] * width_of(slot.channels)
    for variable in dict.fromkeys(each.variable for each in slot.channels):
        held = machine.types.pointee(variable)
        whole = columns_of(private_value(machine, variable), held)
        for channel in (each for each in slot.channels if each.variable == variable):
            columns[channel.number] = whole[held.locate(channel.path).start]
    return columns


class GroupRows:
    """Rows of an output whose variables are shared: `each` for a group, or its first `counts`."""

    def __init__(
        self, handed: Handed, groups: int, each: int = 1, counts: Array | None = None
    ) -> None:
        batch = handed.machine.batch
        self._handed, self._machine, self._height = handed, handed.machine, groups * each
        firsts = np.arange(0, batch.size, batch.group_size)
        is_kept = (
            np.arange(each) < (np.full(len(firsts), each) if counts is None else counts)[:, None]
        )
        group, self._elements = np.nonzero(is_kept)
        self._lanes = firsts[group]
        self._rows = batch.invocations[self._lanes] // batch.group_size * each + self._elements
        is_open = batch.any_in_group(batch.unknown_path, batch.group_size)
        self._doubt = unknown_where(is_open[self._lanes])

    def put(self, name: str, columns: Sequence[Column | None]) -> None:
        """Each column has a scalar for each row."""
        writers = self._machine.batch.invocations[self._lanes]
        doubted = [c and c._replace(scalar=c.scalar.tainted(self._doubt)) for c in columns]
        self._handed.put(name, self._height, self._rows, writers, doubted)

    def put_slot(self, slot: OutputSlot) -> None:
        columns: list[Column | None] = [None] * width_of(slot.channels)
        for channel in slot.channels:
            pointer: Pointer = self._machine.values[channel.variable][0]
            layout, start = pointer.layout, np.zeros(1, np.intp)
            if slot.is_arrayed:
                if self._elements.max(initial=0) >= layout.type.length:
                    raise IndexError(f"the array %{channel.variable} is too short")
                layout, start = layout.parts[0], self._elements * layout.stride
            offset, scalar = layout.scalars[layout.type.locate(channel.path).start]
            columns[channel.number] = self._column(pointer, start + offset, scalar)
        self.put(slot.name, columns)

    def put_variable(self, name: str, pointer: Pointer) -> None:
        self.put(name, [self._column(pointer, *each) for each in pointer.layout.scalars])

    def _column(self, pointer: Pointer, offset: Array | int, layout: Layout) -> Column:
        assert isinstance(pointer.memory, SharedMemory)
        self._handed.sources.add(pointer.memory.name)
        starts = np.broadcast_to(pointer.offset, self._machine.batch.size)[self._lanes]
        scalar = pointer.memory.peek(starts + offset, layout.type.dtype)
        if layout.type.dtype.kind == "f":
            scalar = floats_from_bits(scalar.data, scalar.taint, scalar.error)
        return Column(relax_members([scalar], layout)[0], layout.type.is_signed)
