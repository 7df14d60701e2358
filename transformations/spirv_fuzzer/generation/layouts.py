"""Offsets and strides in buffers, by Vulkan's rules of base and extended alignment."""

from collections.abc import Iterator

from spirv_fuzzer.generation.values import PACKED, Layout, Type, vector
from spirv_ir import Op
from spirv_ir.enums import Decoration

_EXTENDED_ALIGNMENT = 16


def decorations(type_id: int, type_: Type) -> Iterator[tuple[int, ...]]:
    """The opcode and operands of each decoration of an array or a structure with a layout."""
    layout = type_.layout or PACKED
    if type_.opcode == Op.TypeArray:
        yield Op.Decorate, type_id, Decoration.ArrayStride, _stride(type_, layout)
        return
    for index, (member, offset) in enumerate(zip(type_.members, _offsets(type_), strict=False)):
        yield Op.MemberDecorate, type_id, index, Decoration.Offset, offset
        while member.opcode == Op.TypeArray:
            member = member.members[0]
        if member.opcode == Op.TypeMatrix:
            order = Decoration.RowMajor if layout.is_row_major else Decoration.ColMajor
            yield Op.MemberDecorate, type_id, index, order
            stride = _stride(member, layout)
            yield Op.MemberDecorate, type_id, index, Decoration.MatrixStride, stride


def size_of(type_: Type, outer: Layout = PACKED) -> int:
    """In bytes. A matrix takes its layout from what it lies in."""
    layout = type_.layout or outer
    match type_.opcode:
        case Op.TypeStruct:
            return _rounded_up(_offsets(type_)[-1], _alignment(type_, layout))
        case Op.TypeArray | Op.TypeMatrix:
            return len(_parts(type_, layout)) * _stride(type_, layout)
        case Op.TypeVector:
            return len(type_.members) * type_.width // 8
    return (type_.width or 32) // 8


def _parts(type_: Type, layout: Layout) -> tuple[Type, ...]:
    if type_.opcode == Op.TypeMatrix and layout.is_row_major:
        column = type_.members[0]
        return (vector(column.scalar, len(type_.members)),) * len(column.members)
    return type_.members


def _alignment(type_: Type, outer: Layout) -> int:
    layout = type_.layout or outer
    if type_.is_vector:
        return size_of(type_.scalar) * (2 if len(type_.members) == 2 else 4)
    if type_.opcode not in (Op.TypeStruct, Op.TypeArray, Op.TypeMatrix):
        return size_of(type_)
    parts = type_.members if type_.opcode == Op.TypeStruct else _parts(type_, layout)[:1]
    widest = max(_alignment(part, layout) for part in parts)
    return _rounded_up(widest, _EXTENDED_ALIGNMENT) if layout.is_extended else widest


def _stride(type_: Type, layout: Layout) -> int:
    alignment, size = _alignment(type_, layout), size_of(_parts(type_, layout)[0], layout)
    return _rounded_up(size, alignment) + layout.padding * alignment


def _offsets(type_: Type) -> list[int]:
    """Those of the members, and then where the last one ends."""
    layout, offsets, end = type_.layout or PACKED, [], 0
    for index, member in enumerate(type_.members):
        alignment = _alignment(member, layout)
        offsets.append(_rounded_up(end, alignment) + index % 2 * layout.padding * alignment)
        end = offsets[-1] + size_of(member, layout)
    return [*offsets, end]


def _rounded_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
