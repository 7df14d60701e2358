"""The scalars of a module's buffers, as places to keep a value in."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import attrs

from spirv_execution.interface.addresses import PUSH_CONSTANTS
from spirv_execution.interface.inputs import Inputs, Slot, Value, Values
from spirv_execution.interface.shapes import leaves, runtime_array, shape_of, size_of, with_length
from spirv_execution.interface.slots import BOUND, slot_of
from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decorations
from spirv_ir.enums import Decoration, StorageClass
from spirv_reducer.module.defined.memory import Cell
from spirv_reducer.module.defined.run import TracedRun

_MOST_SCALARS = 256


class Place(NamedTuple):
    """One scalar of a buffer."""

    cell: Cell
    variable: Instruction
    path: tuple[int, ...]
    type_id: int
    is_readable: bool
    is_writable: bool


def places(module: Module, run: TracedRun) -> Iterator[Place]:
    """The first scalars of each buffer that the entry point uses."""
    planned = run.planned
    resources = {(each.set, each.binding): each for each in planned.plan.resources}
    for variable in module.section(Section.GLOBALS):
        if variable.opcode != Op.Variable or variable.result_id not in planned.interface.used:
            continue
        block = module[module[variable.type_id].operands[1]]
        is_bound = variable.operands[0] in BOUND and variable.result_id in planned.module
        slot = slot_of(planned.module, variable.result_id) if is_bound else None
        if variable.operands[0] == StorageClass.PushConstant:
            name, shape, is_writable = PUSH_CONSTANTS, planned.interface.push_constants, False
        elif block.opcode == Op.TypeStruct and (resource := slot and resources.get(slot)):
            name, is_writable = resource.name(0), resource.is_output
            # The buffer's shape may be that of another variable at the binding.
            shape = shape_of(module, block.result_id)
            if array := runtime_array(shape):
                room = len(resource.contents[0]) - size_of(shape)
                shape = with_length(shape, room // array.stride)
        else:
            continue
        limits = _limits(module, variable) | _limits(module, block)
        is_readable = Decoration.NonReadable not in limits
        is_writable &= Decoration.NonWritable not in limits
        for path, offset, _ in islice(leaves(shape), _MOST_SCALARS) if shape else ():
            type_id = _type_at(module, block, path)
            yield Place(Cell(name, offset), variable, path, type_id, is_readable, is_writable)


def _limits(module: Module, target: Instruction) -> set[int]:
    found = decorations(module, target.result_id)
    return {each.operands[2 if each.opcode == Op.MemberDecorate else 1] for each in found}


def _type_at(module: Module, composite: Instruction, path: tuple[int, ...]) -> int:
    for index in path:
        composite = module[composite.operands[index if composite.opcode == Op.TypeStruct else 0]]
    return composite.result_id


class Contents:
    """Reads and changes the inputs of a run by cell, as far as they list their values."""

    def __init__(self, run: TracedRun) -> None:
        self._run = run
        self._slots: dict[int | str, Slot] = {
            resource.name(element): (resource.set, resource.binding, element)
            for resource in run.planned.plan.resources
            for element in range(len(resource.contents))
        }
        plan = run.planned.plan
        self._data: dict[int | str, memoryview] = {
            resource.name(element): memoryview(data)
            for resource in plan.resources
            for element, data in enumerate(resource.contents)
        }
        self._data[PUSH_CONSTANTS] = memoryview(plan.push_constants)
        self._indices: dict[int | str, dict[int, int]] = {}

    def get(self, cell: Cell) -> str | None:
        """The bits that a cell starts with, as an input file gives bits."""
        values = self.values(self._run.inputs, cell.memory)
        index = self.index(cell) if values else None
        if index is None or index >= len(values):
            return None
        size = struct.calcsize(self._run.scalars(str(cell.memory))[1][index])
        return hex(int.from_bytes(self._data[cell.memory][cell.address :][:size], "little"))

    def changed(self, inputs: Inputs, changes: dict[Cell, Value]) -> Inputs:
        for name in dict.fromkeys(cell.memory for cell in changes):
            values = list(self.values(inputs, name))
            for cell, value in changes.items():
                if cell.memory == name and (index := self.index(cell)) is not None:
                    values[index] = value
            inputs = self.with_values(inputs, name, tuple(values))
        return inputs

    def names(self) -> list[str]:
        return [*map(str, self._slots), PUSH_CONSTANTS]

    def values(self, inputs: Inputs, name: int | str) -> Values:
        if name == PUSH_CONSTANTS:
            return inputs.push_constants
        return inputs.buffers.get(self._slots[name], ()) if name in self._slots else ()

    def with_values(self, inputs: Inputs, name: int | str, values: Values) -> Inputs:
        if name == PUSH_CONSTANTS:
            return attrs.evolve(inputs, push_constants=values)
        buffers = {**inputs.buffers, self._slots[name]: values}
        return attrs.evolve(inputs, buffers={slot: each for slot, each in buffers.items() if each})

    def index(self, cell: Cell) -> int | None:
        if cell.memory not in self._indices:
            offsets = self._run.offsets(str(cell.memory))
            self._indices[cell.memory] = {offset: n for n, offset in enumerate(offsets)}
        return self._indices[cell.memory].get(cell.address)
