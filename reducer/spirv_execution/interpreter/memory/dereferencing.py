"""From a buffer's address to the memory behind it."""

import numpy as np

from spirv_execution.interface.addresses import REGION_ALIGNMENT
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.address_marks import index_of, marks_of
from spirv_execution.interpreter.lanes import Array, Lanes, pick, signed
from spirv_execution.interpreter.machine import HazardError, Machine, Site
from spirv_execution.interpreter.memory.access import memory_operands
from spirv_execution.interpreter.memory.divergence import common_choice
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.qualifiers import qualified, qualifiers_of, with_members
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.types import Layout
from spirv_ir import Instruction, Op
from spirv_ir.enums import Decoration, MemoryAccess
from spirv_ir.opcodes import ACCESS_CHAINS

WITH_ELEMENT = (Op.PtrAccessChain, Op.InBoundsPtrAccessChain)


def layout_behind(machine: Machine, pointer_id: int) -> Layout:
    """The layout of what an address points to. An access chain's is a part of its base's."""
    if pointer_id not in machine.address_layouts:
        machine.address_layouts[pointer_id] = _layout(machine, machine.module[pointer_id])
    return machine.address_layouts[pointer_id]


def dereferenced(site: Site, pointer_id: int, address: Lanes) -> Pointer:
    """The pointer for an access, which must be aligned and in bounds."""
    machine, batch = site.machine, site.machine.batch
    assert machine.addresses
    marks, layout = marks_of(address), layout_behind(machine, pointer_id)
    if batch.first_active(address.taint != 0) is not None:
        raise HazardError(f"the address of {machine.text(site.instruction)} is unknown")
    site.forbid(Rule.OUT_OF_BOUNDS, marks == 0, detail="no buffer has that address")
    region = machine.addresses.regions[common_choice(machine, index_of(marks))]
    offset, size = signed(address.data), len(region.contents[0])
    sizes = [(at, scalar.type.dtype.itemsize) for at, scalar in layout.scalars]
    outside = (offset < 0) | (offset > size - max((at + n for at, n in sizes), default=0))
    _forbid(site, Rule.OUT_OF_BOUNDS, outside, offset, f"{region.name(0)}, of {size} bytes")
    is_target = site.instruction.operands[0] == pointer_id
    (alignment,) = memory_operands(site, is_target).get(MemoryAccess.Aligned, [1])
    if alignment > REGION_ALIGNMENT:
        raise UnsupportedError(f"it promises an alignment of over {REGION_ALIGNMENT} bytes")
    alignment = max(alignment, *(n for _, n in sizes), 1)
    stray = offset % alignment != 0
    _forbid(site, Rule.MISALIGNED, stray, offset, f"{region.name(0)}, alignment {alignment}")
    offset = np.where(outside | stray, 0, offset)
    return Pointer(
        machine.region_memory(region), layout, offset if len(offset) > 1 else int(offset[0])
    )


def _forbid(site: Site, rule: Rule, where: Array, offset: Array, within: str) -> None:
    if (lane := site.machine.batch.first_active(where)) is not None:
        site.forbid(rule, where, detail=f"offset {pick(offset, np.array([lane]))[0]} of {within}")


def _layout(machine: Machine, made: Instruction) -> Layout:
    module, types = machine.module, machine.types
    if made.opcode in ACCESS_CHAINS or made.opcode == Op.CopyObject:
        layout = layout_behind(machine, made.operands[0])
        for index in made.operands[1 + (made.opcode in WITH_ELEMENT) :]:
            is_struct = layout.type.opcode == Op.TypeStruct
            layout = layout.parts[machine.values[index][0].data.item() if is_struct else 0]
        return layout
    # Addresses may alias, unless they come from a declaration that says otherwise.
    source = made.operands[0] if made.opcode == Op.Load else made.result_id
    kind = Decoration.RestrictPointer if made.opcode == Op.Load else Decoration.Restrict
    plain = types.explicit(types.pointee(made.result_id), False, {})
    layout = with_members(module, plain, qualifiers_of(module, made.result_id), source)
    is_restricted = machine.is_decorated(source, kind)
    return layout if is_restricted else qualified(layout, frozenset({Decoration.Aliased}))
