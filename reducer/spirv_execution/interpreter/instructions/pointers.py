"""Loads, stores and access chains."""

import numpy as np

from spirv_execution.interface.address_sources import is_address_type
from spirv_execution.interface.addresses import PUSH_CONSTANTS
from spirv_execution.interface.plan import WITH_WORKGROUPS, UnsupportedError
from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    signed,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.dereferencing import WITH_ELEMENT, dereferenced
from spirv_execution.interpreter.memory.divergence import common_choice
from spirv_execution.interpreter.memory.elements import neighbour
from spirv_execution.interpreter.memory.pointer import Choice, Descriptors, Pointer
from spirv_execution.interpreter.memory.qualifiers import qualified
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.memory.uniformity import require_uniform_descriptor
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
    return [_part(site, pointer, indices)]


@instruction(*WITH_ELEMENT)
def pointer_access_chain(site: Site, base: Value, element: Value, *indices: Value) -> Value:
    return [_part(site, neighbour(site, pointer_in(site, base), element[0]), indices)]


def _part(site: Site, pointer: Pointer, indices: tuple[Value, ...]) -> Pointer:
    memory, layout, offset, taint = pointer
    for number, (index,) in enumerate(indices):
        if layout.type.opcode == Op.TypeStruct:
            member = index.data.item()
            offset, layout = offset + layout.offsets[member], layout.parts[member]
        else:
            length = layout.type.length or _runtime_length(memory, layout, offset)
            if not layout.type.length and (
                past := _past_the_end(site, Pointer(memory, layout, offset, taint), index, length)
            ):
                return _part(site, past, indices[number + 1 :])
            if len(index.data) > 1 and layout.type.opcode == Op.TypeArray and _is_pushed(memory):
                _require_uniform(site, index)
            offset = offset + layout.stride * _element(site, index, length)
            layout, taint = layout.parts[0], worse(taint, index.taint)
    return Pointer(memory, layout, offset, taint)


def _past_the_end(site: Site, array: Pointer, index: Lanes, length: int) -> Pointer | None:
    """Under robust access, the pointer to an element that a runtime array does not have."""
    beyond = array.memory.beyond if isinstance(array.memory, SharedMemory) else None
    if beyond is None or site.instruction.opcode != Op.AccessChain:
        return None
    is_outside = (signed(index.data) < 0) | (index.data >= length)
    if common_choice(site.machine, is_outside & (index.taint == 0)):
        return beyond.element(array, index)
    return None


@instruction(Op.ArrayLength)
def array_length(site: Site, block: Value) -> Value:
    memory, layout, offset, _ = pointer_in(site, block)
    member = site.instruction.operands[1]
    length = _runtime_length(memory, layout.parts[member], offset + layout.offsets[member])
    return [Lanes(np.array([length], site.type.dtype))]


def pointer_in(site: Site, value: Value) -> Pointer:
    """The pointer or image that an operand holds, which must not be undefined or null."""
    pointer = value[0]
    if isinstance(pointer, Pointer) and not isinstance(pointer.memory, Choice):
        return pointer
    machine = site.machine
    pointer_id = next(each for each in site.operand_ids if machine.values[each] is value)
    if isinstance(pointer, Pointer):
        assert isinstance(pointer.memory, Choice)
        require_uniform_descriptor(site, pointer_id, pointer)
        option = pointer.memory.options[common_choice(machine, np.atleast_1d(pointer.offset))]
        return option._replace(layout=qualified(option.layout, pointer.layout.qualifiers))
    machine.batch.require_defined(pointer.taint, "an address", site.position)
    if not is_address_type(machine.module, machine.module[pointer_id].type_id):
        raise UnsupportedError("it uses a null pointer")
    return dereferenced(site, pointer_id, pointer)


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
    size = batch.group_size if site.machine.planned.plan.stage in WITH_WORKGROUPS else batch.size
    differs = batch.varies([index], lanes - lanes % size)
    site.forbid(Rule.NON_UNIFORM, differs, detail="an index of an array of push constants")


def _descriptor(site: Site, array: Descriptors, index: Lanes) -> Pointer:
    chosen = common_choice(site.machine, site.checked_index(index, len(array.elements)))
    site.machine.batch.lose_track(index.taint)
    return array.elements[chosen]


def _runtime_length(memory: object, array: Layout, offset: int | Array) -> int:
    assert isinstance(memory, SharedMemory)
    return max(0, (memory.size - int(np.max(offset))) // array.stride)
