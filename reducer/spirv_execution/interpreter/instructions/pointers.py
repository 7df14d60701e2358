"""Loads, stores and access chains."""

import numpy as np

from spirv_execution.interface.plan import COMPUTE, UnsupportedError
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.pointer import Descriptors, Pointer
from spirv_execution.interpreter.memory.resources import PUSH_CONSTANTS
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.relaxed import relax_members
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.types import Layout
from spirv_ir import Op


@instruction(Op.Load)
def load(site: Site, source: Value, *scopes: Value) -> Value:
    pointer = pointer_in(site, source)
    value = pointer.memory.load(site, pointer)
    return relax_members(value, pointer.layout) if pointer.layout.has_relaxed else value


@instruction(Op.Store)
def store(site: Site, target: Value, value: Value, *scopes: Value) -> Value:
    pointer = pointer_in(site, target)
    if site.machine.batch.is_probing:
        value = [
            old.tainted(unknown_where(EVERYWHERE)) for old in pointer.memory.load(site, pointer)
        ]
    elif pointer.layout.has_relaxed:
        value = relax_members(value, pointer.layout)
    pointer.memory.store(site, pointer, value)
    return []


@instruction(Op.CopyMemory)
def copy_memory(site: Site, target: Value, source: Value, *scopes: Value) -> Value:
    return store(site, target, load(site, source))


@instruction(Op.AccessChain, Op.InBoundsAccessChain)
def access_chain(site: Site, base: Value, *indices: Value) -> Value:
    pointer = pointer_in(site, base)
    if indices and isinstance(pointer.memory, Descriptors):
        pointer, indices = _descriptor(site, pointer.memory, indices[0][0]), indices[1:]
    memory, layout, offset, taint = pointer
    for (index,) in indices:
        if layout.type.opcode == Op.TypeStruct:
            member = index.data.item()
            offset, layout = offset + layout.offsets[member], layout.parts[member]
        else:
            length = layout.type.length or _runtime_length(memory, layout, offset)
            if len(index.data) > 1 and layout.type.opcode == Op.TypeArray and _is_pushed(memory):
                _require_uniform(site, index)
            offset = offset + layout.stride * _element(site, index, length)
            layout, taint = layout.parts[0], worse(taint, index.taint)
    return [Pointer(memory, layout, offset, taint)]


@instruction(Op.ArrayLength)
def array_length(site: Site, block: Value) -> Value:
    memory, layout, offset, _ = pointer_in(site, block)
    member = site.instruction.operands[1]
    length = _runtime_length(memory, layout.parts[member], offset + layout.offsets[member])
    return [Lanes(np.array([length], site.type.dtype))]


def pointer_in(site: Site, value: Value) -> Pointer:
    """The pointer or image that an operand holds, which must not be undefined or null."""
    pointer = value[0]
    if not isinstance(pointer, Pointer):
        site.machine.batch.require_defined(pointer.taint, "an address", site.position)
        raise UnsupportedError("it uses a null pointer or a buffer's address")
    return pointer


def _element(site: Site, index: Lanes, length: int) -> int | Array:
    """A checked index, as a plain integer if all lanes share it."""
    if len(index.data) > 1:
        return site.checked_index(index, length)
    number: int = index.data.item()
    if index.taint is CLEAN and number < min(length, 128):  # in bounds even as a signed byte
        return number
    return int(site.checked_index(index, length)[0])


def _is_pushed(memory: object) -> bool:
    return isinstance(memory, SharedMemory) and memory.name == PUSH_CONSTANTS


def _require_uniform(site: Site, index: Lanes) -> None:
    """An array of push constants needs the same index in a whole workgroup or draw."""
    batch, lanes = site.machine.batch, np.arange(site.machine.batch.size)
    size = batch.group_size if site.machine.planned.plan.stage == COMPUTE else batch.size
    differs = batch.varies([index], lanes - lanes % size)
    site.forbid(Rule.NON_UNIFORM, differs, detail="an index of an array of push constants")


def _descriptor(site: Site, array: Descriptors, index: Lanes) -> Pointer:
    batch = site.machine.batch
    chosen = np.broadcast_to(site.checked_index(index, len(array.elements)), batch.size)
    first, *others = np.unique(chosen[batch.active]).tolist()
    if others:
        raise UnsupportedError("it indexes an array of descriptors differently by invocation")
    batch.lose_track(index.taint)
    pointer: Pointer = array.elements[first]
    return pointer


def _runtime_length(memory: object, array: Layout, offset: int | Array) -> int:
    assert isinstance(memory, SharedMemory)
    return max(0, (memory.size - int(np.max(offset))) // array.stride)
