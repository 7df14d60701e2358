"""What instructions do with a buffer's address. `address_marks.py` says how one is held."""

from collections.abc import Callable
from functools import partial

import numpy as np

from spirv_execution.interface.address_sources import is_address_type
from spirv_execution.interface.addresses import REGION_ALIGNMENT
from spirv_execution.interpreter.address_marks import (
    HIGH,
    WHOLE,
    AddressSpace,
    as_number,
    is_marked,
    marked,
    marks_of,
    part_of,
)
from spirv_execution.interpreter.instructions.table import Meaning, instruction
from spirv_execution.interpreter.lanes import Lanes, Value, signed, unknown_where, worse
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.dereferencing import WITH_ELEMENT, layout_behind
from spirv_ir import Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration, StorageClass
from spirv_ir.opcodes import ACCESS_CHAINS

_MOVES = (
    *(Op.CompositeConstruct, Op.CompositeExtract, Op.CompositeInsert, Op.VectorShuffle),
    *(Op.CopyObject, Op.CopyLogical, Op.ConvertUToPtr, Op.ConvertPtrToU),
)
_Rule = Callable[[AddressSpace, Lanes, Lanes, Lanes], Lanes]
"""From two operands, and the result that their offsets give, to the true result."""

instruction(Op.ConvertUToPtr, Op.ConvertPtrToU)(lambda site, value: list(value))


def with_addresses(site: Site, meaning: Meaning, space: AddressSpace) -> Meaning:
    """An instruction's meaning in a module that has addresses."""
    module, made = site.machine.module, site.instruction
    if made.opcode in _MOVES or (
        made.opcode == Op.Store
        and module.type_of(made.operands[0]).operands[0] != StorageClass.Output
    ):
        return meaning
    if made.opcode in ACCESS_CHAINS and is_address_type(module, made.type_id):
        return _access_chain
    types = (module[each].type_id for each in site.operand_ids)
    are_pointers = [bool(each) and is_address_type(module, each) for each in types]

    def run(site: Site, *operands: Value) -> Value:
        if not any(is_marked(scalar) for value in operands for scalar in value):
            return meaning(site, *operands)
        if (result := _by_rule(site, meaning, space, operands)) is not None:
            return result
        given = []
        for value, is_pointer in zip(operands, are_pointers, strict=True):
            is_kept = is_pointer and made.opcode != Op.Bitcast
            space.is_exposed |= not is_kept and any(map(is_marked, value))
            given.append(value if is_kept else list(map(as_number, value)))
        return meaning(site, *given)

    return run


def _by_rule(
    site: Site, meaning: Meaning, space: AddressSpace, operands: tuple[Value, ...]
) -> Value | None:
    """The result of an instruction that need not depend on where the regions are."""
    opcode = site.instruction.opcode
    if opcode == Op.Bitcast:
        return _bitcast(site, space, operands[0])
    if opcode == Op.Select:
        condition, a, b = operands
        conditions = condition * (len(a) // len(condition))
        return [
            x.tainted(unknown_where((c.taint != 0) & (p.error != q.error)))
            if is_marked(p) or is_marked(q)
            else x
            for x, c, p, q in zip(meaning(site, *operands), conditions, a, b, strict=True)
        ]
    if opcode not in _RULES:
        return None
    results = meaning(site, *([Lanes(x.data, x.taint) for x in value] for value in operands))
    a, b = operands
    found = list(map(partial(_RULES[opcode], space), a, b, results))
    found += map(partial(_carry, space), a, b, found[:], results[len(a) :])
    space.is_exposed |= any((x.taint != y.taint).any() for x, y in zip(found, results, strict=True))
    return found


def _access_chain(site: Site, base: Value, *indices: Value) -> Value:
    """Only an access checks the region's bounds, since an address may lie anywhere until then."""
    machine, base_id = site.machine, site.operand_ids[0]
    layout, (address,) = layout_behind(machine, base_id), base
    data, taint = address.data, address.taint
    for number, index in enumerate(as_number(value[0]) for value in indices):
        steps = signed(index.data)
        if number == 0 and site.instruction.opcode in WITH_ELEMENT:
            type_id = machine.module[base_id].type_id
            (stride,) = decoration(machine.module, type_id, Decoration.ArrayStride) or ()
        elif layout.type.opcode == Op.TypeStruct:
            member = index.data.item()
            data, layout = data + np.uint64(layout.offsets[member]), layout.parts[member]
            continue
        else:
            steps = site.checked_index(index, layout.type.length) if layout.type.length else steps
            stride, layout = layout.stride, layout.parts[0]
        data, taint = data + steps.astype(np.uint64) * np.uint64(stride), worse(taint, index.taint)
    return [Lanes(data, taint, address.error)]


def _bitcast(site: Site, space: AddressSpace, value: Value) -> Value | None:
    old, new = value[0].data.dtype, site.type.dtype
    if old == new:
        return list(value)
    if old == np.uint64 and new == np.uint32:
        return [half for scalar in value for half in space.split(scalar)]
    if old == np.uint32 and new == np.uint64:
        return list(map(space.joined, value[::2], value[1::2]))
    return None


def _add(space: AddressSpace, a: Lanes, b: Lanes, result: Lanes) -> Lanes:
    first, second = marks_of(a), marks_of(b)
    return marked(result.data, result.taint, first + second, (first != 0) & (second != 0))


def _subtract(space: AddressSpace, a: Lanes, b: Lanes, result: Lanes) -> Lanes:
    first, second = marks_of(a), marks_of(b)
    return marked(result.data, result.taint, first - second, (second != 0) & (first != second))


def _carry(space: AddressSpace, a: Lanes, b: Lanes, total: Lanes, carry: Lanes) -> Lanes:
    """A step within a region carries as its offsets do."""
    is_plain = (a.error == 0) & (b.error == 0)
    is_within = (space.is_inside(a) | space.is_inside(b)) & space.is_inside(total)
    return carry.tainted(unknown_where(~(is_plain | is_within)))


def _and(space: AddressSpace, a: Lanes, b: Lanes, result: Lanes) -> Lanes:
    """The lowest bits of an address are those of its offset, so they can be tested or cleared."""
    first, second = marks_of(a), marks_of(b)
    marks, mask = first + second, np.where(first != 0, b.data, a.data)
    tests, clears = mask < REGION_ALIGNMENT, ~mask < REGION_ALIGNMENT
    is_known = (tests | clears) & ((first == 0) | (second == 0)) & (part_of(marks) != HIGH)
    return marked(result.data, result.taint, marks * clears, (marks != 0) & ~is_known)


def _equality(if_apart: bool, space: AddressSpace, a: Lanes, b: Lanes, result: Lanes) -> Lanes:
    """An address within a region is neither null nor within another."""
    first, second = marks_of(a), marks_of(b)
    in_a, in_b = (space.is_inside(x, may_be_at_end=False) for x in (a, b))
    is_apart = in_a & in_b & (first != second) & (part_of(first) == WHOLE)
    is_apart = is_apart | in_a & (second == 0) & (b.data == 0) | in_b & (first == 0) & (a.data == 0)
    taint = worse(result.taint, unknown_where((first != second) & ~is_apart))
    return Lanes(np.where(is_apart, if_apart, result.data), taint)


def _order(space: AddressSpace, a: Lanes, b: Lanes, result: Lanes) -> Lanes:
    is_known = (a.error == b.error) & ((a.error == 0) | space.is_inside(a) & space.is_inside(b))
    return result.tainted(unknown_where(~is_known))


_RULES: dict[int, _Rule] = {
    Op.IAdd: _add,
    Op.IAddCarry: _add,
    Op.ISub: _subtract,
    Op.ISubBorrow: _subtract,
    Op.BitwiseAnd: _and,
    Op.IEqual: partial(_equality, False),
    Op.INotEqual: partial(_equality, True),
    **dict.fromkeys(
        (Op.ULessThan, Op.ULessThanEqual, Op.UGreaterThan, Op.UGreaterThanEqual), _order
    ),
}
