"""Stepping a variable pointer from one element of an array to another."""

from collections.abc import Iterator

import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.lanes import Array, Lanes, signed
from spirv_execution.interpreter.machine import HazardError, Site
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.punned import PunnedMemory
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.types import Layout, Type
from spirv_ir import Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration, StorageClass


def neighbour(site: Site, pointer: Pointer, element: Lanes) -> Pointer:
    """The pointer that is `element` elements further on, in the same array."""
    machine, batch, memory = site.machine, site.machine.batch, pointer.memory
    batch.require_defined(element.taint, "an address", site.position)
    if batch.first_active(element.taint != 0) is not None:
        raise HazardError(f"an index of {machine.text(site.instruction)} is unknown")
    if batch.first_active(element.data != 0) is None:
        return pointer
    if not isinstance(memory, SharedMemory):
        raise UnsupportedError("it steps a pointer that is not into a buffer or workgroup memory")
    base_type = machine.module.type_of(site.operand_ids[0])
    declared = decoration(machine.module, base_type.result_id, Decoration.ArrayStride)
    is_workgroup = base_type.operands[0] == StorageClass.Workgroup
    is_packed = is_workgroup and not isinstance(memory, PunnedMemory)
    steps, offset = signed(element.data).astype(np.int64), np.atleast_1d(pointer.offset)
    moved, is_found = offset, steps == 0
    for root in memory.variables.values():
        for array, start, lanes in _arrays(*root, offset, pointer.layout.type):
            if is_packed or declared == (array.stride,):
                length = array.type.length or (memory.size - start) // array.stride
                index = (offset - start) // array.stride + steps
                lanes = lanes & (index >= 0) & (index < length)
                moved = np.where(lanes, start + index * array.stride, moved)
                is_found = is_found | lanes
    if batch.first_active(~is_found) is not None:
        # A pointer may rest one past the end, and the specifications differ on what else it may do.
        raise HazardError(f"{machine.text(site.instruction)} leaves the array of its base")
    return pointer._replace(offset=moved)


def _arrays(
    layout: Layout, start: int | Array, offset: Array, element: Type
) -> Iterator[tuple[Layout, Array, Array]]:
    """Each array of such elements in a layout at `start`, its start, and the lanes within it."""
    if layout.type.opcode == Op.TypeStruct:
        for at, part in zip(layout.offsets, layout.parts, strict=True):
            yield from _arrays(part, start + at, offset, element)
    elif layout.type.opcode in (Op.TypeArray, Op.TypeRuntimeArray):
        index, rest = np.divmod(offset - start, layout.stride)
        is_inside = (index >= 0) & ((index < layout.type.length) | (layout.type.length == 0))
        if layout.parts[0].type is element:
            yield layout, np.atleast_1d(start), is_inside & (rest == 0)
        for array, inner, lanes in _arrays(layout.parts[0], offset - rest, offset, element):
            yield array, inner, lanes & is_inside
