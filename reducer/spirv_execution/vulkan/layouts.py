"""Vulkan's rules for laying out memory ("Offset and Stride Assignment")."""

from spirv_execution.interface.constants import constant_value
from spirv_execution.interface.shapes import Repeat, Scalar, Shape, Struct, shape_of, size_of
from spirv_ir import Module, Op
from spirv_ir.analysis.types import is_block

_EXTENDED = 16  # Arrays, matrices and structs of uniforms are aligned to this.
_POINTER_SIZE = 8
_BOOLEAN_SIZE = 4


def layout_feature(block: Shape, is_uniform: bool) -> tuple[str, ...]:
    """The features of which a block's layout needs one, if it needs any."""
    if not _is_standard(block, 0, 1):
        return ("scalarBlockLayout",)
    if is_uniform and not _is_standard(block, 0, _EXTENDED):
        return ("uniformBufferStandardLayout", "scalarBlockLayout")
    return ()


def shared_size(module: Module, type_ids: list[int]) -> int:
    """The bytes that variables of these types may take in shared memory. Blocks there overlap."""
    if blocks := [each for each in type_ids if is_block(module, each)]:
        return max(size_of(shape_of(module, each)) for each in blocks)
    return _end_of([_measure(module, each, {}) for each in type_ids])


def _is_standard(shape: Shape, offset: int, least: int) -> bool:
    """Whether a shape at this offset follows the rules, with vectors relaxed as in Vulkan 1.1."""
    if isinstance(shape, Repeat) and shape.opcode == Op.TypeVector:
        size = size_of(shape)
        return offset % 16 == 0 if size > 16 else offset % 16 + size <= 16
    if offset % _alignment(shape, least):
        return False
    if isinstance(shape, Repeat):
        element, stride = _as_array(shape)
        return stride % _alignment(shape, least) == 0 and _is_standard(element, offset, least)
    free_from = 0
    for member in (
        sorted(shape.members, key=lambda m: m.offset) if isinstance(shape, Struct) else ()
    ):
        part = member.shape
        if member.offset < free_from or not _is_standard(part, offset + member.offset, least):
            return False
        is_vector = isinstance(part, Repeat) and part.opcode == Op.TypeVector
        padded_to = 1 if is_vector else _alignment(part, least)
        free_from = _round_up(member.offset + size_of(part), padded_to)
    return True


def _alignment(shape: Shape, least: int) -> int:
    if isinstance(shape, Scalar):
        return shape.size
    if isinstance(shape, Struct):
        return max([least, *(_alignment(member.shape, least) for member in shape.members)])
    if shape.opcode == Op.TypeVector:
        return size_of(shape.element) * (2 if shape.length == 2 else 4)
    return max(least, _alignment(_as_array(shape)[0], least))


def _as_array(shape: Repeat) -> tuple[Shape, int]:
    """The element and the stride of an array, or of a matrix's columns or rows."""
    column = shape.element
    if (
        shape.opcode == Op.TypeMatrix
        and isinstance(column, Repeat)
        and column.stride > shape.stride
    ):
        return column._replace(length=shape.length, stride=shape.stride), column.stride
    return column, shape.stride


def _measure(module: Module, type_id: int, known: dict[int, tuple[int, int]]) -> tuple[int, int]:
    """The size and alignment of a type that has no offsets, by the rules for storage buffers."""
    if type_id in known:
        return known[type_id]
    opcode, operands = module[type_id].opcode, module[type_id].operands
    if opcode == Op.TypeStruct:
        members = [_measure(module, member, known) for member in operands]
        alignment = max((each for _, each in members), default=1)
        size = _round_up(_end_of(members), alignment)
    elif opcode == Op.TypeVector:
        scalar, _ = _measure(module, operands[0], known)
        size, alignment = scalar * operands[1], scalar * (2 if operands[1] == 2 else 4)
    elif opcode in (Op.TypeArray, Op.TypeMatrix):
        element, alignment = _measure(module, operands[0], known)
        length = constant_value(module, operands[1]) if opcode == Op.TypeArray else operands[1]
        size = length * _round_up(element, alignment)
    elif opcode in (Op.TypeInt, Op.TypeFloat):
        size = alignment = operands[0] // 8
    else:
        size = alignment = _BOOLEAN_SIZE if opcode == Op.TypeBool else _POINTER_SIZE
    known[type_id] = size, alignment
    return size, alignment


def _end_of(parts: list[tuple[int, int]]) -> int:
    end = 0
    for size, alignment in parts:
        end = _round_up(end, alignment) + size
    return end


def _round_up(value: int, multiple: int) -> int:
    return value + -value % multiple
