"""The types of a module's interface, with the place of each scalar in memory."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from spirv_execution.interface.constants import constant_value
from spirv_execution.interface.plan import UnsupportedError
from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import decoration, decorations
from spirv_ir.analysis.types import is_block
from spirv_ir.enums import Decoration
from spirv_ir.grammar import op_name
from spirv_ir.numbers import display_float

_INTEGER_CODES = {8: "b", 16: "h", 32: "i", 64: "q"}
_FLOAT_CODES = {16: "e", 32: "f", 64: "d"}


class Scalar(NamedTuple):
    code: str
    """Its format character in `struct`."""

    @property
    def size(self) -> int:
        return struct.calcsize(f"<{self.code}")

    @property
    def is_float(self) -> bool:
        return self.code in _FLOAT_CODES.values()

    @property
    def is_signed(self) -> bool:
        return self.code.islower()


class Repeat(NamedTuple):
    """A vector, matrix or array. A runtime array has length 0."""

    opcode: int
    element: "Shape"
    length: int
    stride: int


class Member(NamedTuple):
    shape: "Shape"
    offset: int
    location: int | None
    component: int


class Struct(NamedTuple):
    members: tuple[Member, ...]
    is_block: bool


Shape = Scalar | Repeat | Struct
Decorations = dict[int, tuple[int, ...]]


class Leaf(NamedTuple):
    path: tuple[int, ...]
    offset: int
    scalar: Scalar

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + self.scalar.size)

    def text_in(self, data: bytes) -> str:
        bits = data[self.span]
        if self.scalar.is_float:
            return display_float(int.from_bytes(bits, "little"), 8 * self.scalar.size)
        return str(int.from_bytes(bits, "little", signed=self.scalar.is_signed))


def shape_of(module: Module, type_id: int, member: Decorations | None = None) -> Shape:
    """`member` has the decorations of the enclosing struct member, which lay out matrices."""
    declaration = module[type_id]
    opcode, operands = declaration.opcode, declaration.operands
    if opcode == Op.TypeInt:
        code = _INTEGER_CODES[operands[0]]
        return Scalar(code if operands[1] else code.upper())
    if opcode == Op.TypeFloat and len(operands) == 1:
        return Scalar(_FLOAT_CODES[operands[0]])
    if opcode == Op.TypePointer:
        return Scalar("Q")
    if opcode == Op.TypeVector and operands[1]:
        scalar = shape_of(module, operands[0])
        return Repeat(opcode, scalar, operands[1], size_of(scalar))
    if opcode == Op.TypeMatrix:
        return _matrix(shape_of(module, operands[0]), operands[1], member or {})
    if opcode in (Op.TypeArray, Op.TypeRuntimeArray):
        element = shape_of(module, operands[0], member)
        if not scalar_count(element):
            raise UnsupportedError(f"the elements of the array %{type_id} are empty")
        (stride,) = decoration(module, type_id, Decoration.ArrayStride) or (size_of(element),)
        length = constant_value(module, operands[1]) if opcode == Op.TypeArray else 0
        return Repeat(Op.TypeArray, element, length, stride)
    if opcode == Op.TypeStruct:
        pairs = zip(operands, members_of(module, type_id), strict=True)
        return Struct(tuple(_member(module, *pair) for pair in pairs), is_block(module, type_id))
    raise UnsupportedError(f"its interface has an {op_name(opcode)} (%{type_id})")


def members_of(module: Module, struct_id: int) -> list[Decorations]:
    """The decorations of each member of a struct."""
    members: list[Decorations] = [{} for _ in module[struct_id].operands]
    for found in decorations(module, struct_id):
        if found.opcode == Op.MemberDecorate:
            members[found.operands[1]][found.operands[2]] = found.operands[3:]
    return members


def leaves(shape: Shape, path: tuple[int, ...] = (), offset: int = 0) -> Iterator[Leaf]:
    """Every scalar, in the order of declaration; matrices go column by column."""
    if isinstance(shape, Scalar):
        yield Leaf(path, offset, shape)
    elif isinstance(shape, Repeat):
        for index in range(shape.length):
            yield from leaves(shape.element, (*path, index), offset + index * shape.stride)
    else:
        for index, member in enumerate(shape.members):
            yield from leaves(member.shape, (*path, index), offset + member.offset)


def values_in(shape: Shape, data: bytes) -> list[str]:
    return [leaf.text_in(data) for leaf in leaves(shape)]


def scalar_count(shape: Shape) -> int:
    if isinstance(shape, Scalar):
        return 1
    if isinstance(shape, Repeat):
        return shape.length * scalar_count(shape.element)
    return sum(scalar_count(member.shape) for member in shape.members)


def size_of(shape: Shape) -> int:
    """In bytes, counting the padding of an array's last element, as `OpArrayLength` does."""
    if isinstance(shape, Scalar):
        return shape.size
    if isinstance(shape, Struct):
        return max((member.offset + size_of(member.shape) for member in shape.members), default=0)
    to_last_scalar = shape.length and (shape.length - 1) * shape.stride + size_of(shape.element)
    padded = shape.length * shape.stride if shape.opcode == Op.TypeArray else 0
    return max(to_last_scalar, padded)


def runtime_array(shape: Shape) -> Repeat | None:
    """The runtime array that a block ends in."""
    last = shape.members[-1].shape if isinstance(shape, Struct) and shape.members else None
    return last if isinstance(last, Repeat) and last.length == 0 else None


def with_length(block: Shape, length: int) -> Shape:
    """A block whose runtime array, if it has one, has this length."""
    array = runtime_array(block)
    if array is None or not isinstance(block, Struct):
        return block
    last = block.members[-1]._replace(shape=array._replace(length=length))
    return block._replace(members=(*block.members[:-1], last))


def _member(module: Module, type_id: int, decorated: Decorations) -> Member:
    (offset,) = decorated.get(Decoration.Offset, (0,))
    (location,) = decorated.get(Decoration.Location, (None,))
    (component,) = decorated.get(Decoration.Component, (0,))
    return Member(shape_of(module, type_id, decorated), offset, location, component)


def _matrix(column: Shape, columns: int, member: Decorations) -> Repeat:
    if not isinstance(column, Repeat):
        raise UnsupportedError("a matrix's columns are not vectors")
    (stride,) = member.get(Decoration.MatrixStride, (size_of(column),))
    if Decoration.RowMajor in member:
        return Repeat(Op.TypeMatrix, column._replace(stride=stride), columns, column.stride)
    return Repeat(Op.TypeMatrix, column, columns, stride)
