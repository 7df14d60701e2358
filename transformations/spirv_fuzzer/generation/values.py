"""Types, and values with the range that they are known to lie in."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from spirv_ir import Op

# The least and the greatest value of any component, read as signed whatever the type says.
Range = tuple[int, int]


class Layout(NamedTuple):
    """How an array or a structure lies in a buffer."""

    is_extended: bool = False  # by the rules for uniform buffers
    is_row_major: bool = False
    padding: int = 0  # in multiples of the alignment


class Type(NamedTuple):
    opcode: int
    width: int = 0  # of a number, or of a vector's components
    signed: bool = False
    members: tuple[Type, ...] = ()  # one for each component, column, element or member
    layout: Layout | None = None

    @property
    def in_buffer(self) -> bool:
        return self.layout is not None

    @property
    def is_vector(self) -> bool:
        return self.opcode == Op.TypeVector

    @property
    def scalar(self) -> Type:
        """A vector's component type, or else the type itself."""
        return self.members[0] if self.opcode == Op.TypeVector else self

    @property
    def is_integer(self) -> bool:
        """Whether this is an integer or a vector of them."""
        return self.scalar.opcode == Op.TypeInt

    @property
    def full_range(self) -> Range:
        half = 1 << self.width >> 1
        return -half, half - 1

    @property
    def scalar_count(self) -> int:
        return sum(member.scalar_count for member in self.members) or 1

    def with_scalar(self, scalar: Type) -> Type:
        """A type of this shape with other components."""
        return vector(scalar, len(self.members)) if self.members else scalar

    def with_sign(self, signed: bool) -> Type:
        return self.with_scalar(integer(self.width, signed))

    def wrap(self, number: int) -> int:
        """The number's low bits, read as signed."""
        half = 1 << self.width >> 1
        return (number + half) % (2 * half) - half


def integer(width: int, signed: bool) -> Type:
    return Type(Op.TypeInt, width, signed)


def vector(scalar: Type, length: int) -> Type:
    return Type(Op.TypeVector, scalar.width, scalar.signed, (scalar,) * length)


def floating(width: int) -> Type:
    return Type(Op.TypeFloat, width)


def matrix(rows: int, columns: int, width: int = 32) -> Type:
    return Type(Op.TypeMatrix, members=(vector(floating(width), rows),) * columns)


def array(element: Type, length: int, layout: Layout | None = None) -> Type:
    return Type(Op.TypeArray, members=(element,) * length, layout=layout)


def structure(*members: Type, layout: Layout | None = None) -> Type:
    return Type(Op.TypeStruct, members=members, layout=layout)


def address_of(pointee: Type) -> Type:
    return Type(Op.TypePointer, 64, members=(pointee,))


def scalars_in(type_: Type) -> list[Type]:
    """Each distinct scalar type, in order."""
    parts = dict.fromkeys(type_.members)
    return list(dict.fromkeys(each for part in parts for each in scalars_in(part))) or [type_]


@lru_cache(maxsize=4096)
def contains(whole: Type, part: Type) -> bool:
    return whole == part or any(contains(member, part) for member in whole.members)


VOID = Type(Op.TypeVoid)
BOOL = Type(Op.TypeBool)
INT = integer(32, True)
UINT = integer(32, False)
FLOAT = floating(32)
PACKED = Layout()

FLOAT_LIMIT = 127
"""Every float in a variable is a whole number of at most this magnitude."""


class Value(NamedTuple):
    """An id. `low` and `high` are its `Range`, and mean something only for integers."""

    id: int
    type: Type
    low: int
    high: int
    is_constant: bool = False

    def is_within(self, low: int, high: int) -> bool:
        return low <= self.low and self.high <= high

    def may_be(self, number: int) -> bool:
        return self.low <= number <= self.high


def hull(*values: Value) -> Range:
    return min(value.low for value in values), max(value.high for value in values)
