"""Types as flat lists of scalars, and where those scalars lie in memory."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.shapes import Decorations, members_of
from spirv_execution.interpreter.lanes import Array, Lanes, Value
from spirv_ir import Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import is_block, pointee_type
from spirv_ir.enums import Decoration, Scope, StorageClass
from spirv_ir.grammar import op_name

PACKED_SIZE = 8
"""The bytes that each scalar takes in workgroup memory, which has no layout of its own."""

_SEQUENCES = (Op.TypeVector, Op.TypeMatrix, Op.TypeArray, Op.TypeRuntimeArray)
_OF_RAYS = (Op.TypeAccelerationStructureKHR, Op.TypeRayQueryKHR)
_OPAQUE = (Op.TypePointer, Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage)


@attrs.frozen(eq=False)
class Type:
    id: int
    opcode: int
    count: int
    """How many parts a `Value` of this type has."""
    dtype: np.dtype[Any] = attrs.field(default=np.dtype(np.bool_))
    """That of a scalar, or of the scalars of a vector, matrix or array."""
    is_signed: bool = False
    parts: tuple["Type", ...] = ()
    """A struct's members, or the one element type of a vector, matrix or array."""
    length: int = 0
    matrix: tuple[int, int] | None = None
    """The rows and columns of a cooperative matrix, of which a `Value` has one lane's share."""

    @cached_property
    def scalars(self) -> list["Type"]:
        if self.opcode == Op.TypeStruct:
            return [scalar for member in self.parts for scalar in member.scalars]
        return self.parts[0].scalars * self.length if self.parts else [self] * self.count

    def locate(self, indices: tuple[int, ...]) -> slice:
        """Where the member that these indices name lies in a `Value`."""
        start, inner = 0, self
        for index in indices:
            if index >= inner.length:
                raise IndexError(f"%{inner.id} has no member {index}")
            if inner.opcode == Op.TypeStruct:
                start += sum(member.count for member in inner.parts[:index])
                inner = inner.parts[index]
            else:
                inner = inner.parts[0]
                start += index * inner.count
        return slice(start, start + inner.count)

    def zeros(self, taint: Array) -> Value:
        zero = {each: Lanes(np.zeros(1, each.dtype), taint) for each in set(self.scalars)}
        return [zero[scalar] for scalar in self.scalars]


@attrs.frozen(eq=False)
class Layout:
    """A type in memory."""

    type: Type
    parts: tuple["Layout", ...] = ()
    offsets: tuple[int, ...] = ()
    """Those of a struct's members."""
    stride: int = 0
    is_relaxed: bool = False
    qualifiers: frozenset[int] = frozenset()
    """Decorations such as Coherent and NonWritable, with those of what it is a part of."""
    variable: int = 0
    """The id of the variable that it is a part of, if that has a binding."""

    @cached_property
    def scalars(self) -> list[tuple[int, "Layout"]]:
        """Each scalar with its offset."""
        if self.type.opcode == Op.TypeStruct:
            placed = list(zip(self.offsets, self.parts, strict=True))
        elif self.parts:
            placed = [(index * self.stride, self.parts[0]) for index in range(self.type.length)]
        else:
            return [(0, self)]
        return [(start + at, scalar) for start, part in placed for at, scalar in part.scalars]

    @cached_property
    def has_relaxed(self) -> bool:
        return self.is_relaxed or any(part.has_relaxed for part in self.parts)


class Types:
    """A module's types, each read when it is first needed."""

    def __init__(
        self, module: Module, constant: Callable[[int], int], subgroup_size: int, has_rays: bool
    ) -> None:
        """Without `has_rays`, the types of ray tracing are refused."""
        self._has_rays = has_rays
        self._module = module
        self._constant = constant
        self._subgroup_size = subgroup_size
        self._known: dict[int, Type] = {}
        self._packed: dict[tuple[int, int, bool], Layout] = {}

    def __getitem__(self, type_id: int) -> Type:
        if type_id not in self._known:
            self._known[type_id] = self._read(type_id)
        return self._known[type_id]

    @cached_property
    def has_matrices(self) -> bool:
        """Whether the module declares a cooperative matrix."""
        declared = self._module.section(Section.GLOBALS)
        return any(each.opcode == Op.TypeCooperativeMatrixKHR for each in declared)

    @cached_property
    def packs_workgroup_memory(self) -> bool:
        """False if it is made of blocks, which have an explicit layout."""
        module = self._module
        return not any(
            is_block(module, pointee_type(module, each.type_id))
            for each in module.section(Section.GLOBALS)
            if each.opcode == Op.Variable and each.operands[0] == StorageClass.Workgroup
        )

    def of(self, value_id: int) -> Type:
        return self[self._module[value_id].type_id]

    def pointee(self, pointer_id: int) -> Type:
        return self[self._module.type_of(pointer_id).operands[1]]

    def packed(self, held: Type, unit: int, is_relaxed: bool) -> Layout:
        """A layout without gaps, in which each scalar takes `unit` addresses."""
        key = (held.id, unit, is_relaxed)
        if key not in self._packed:
            parts = tuple(
                self.packed(part, unit, is_relaxed or Decoration.RelaxedPrecision in member)
                for part, member in zip(held.parts, self._members(held), strict=True)
            )
            sizes = [unit * part.count for part in held.parts]
            offsets = tuple(sum(sizes[:index]) for index in range(len(sizes)))
            self._packed[key] = Layout(held, parts, offsets, sum(sizes), is_relaxed)
        return self._packed[key]

    def explicit(self, held: Type, is_relaxed: bool, member: Decorations) -> Layout:
        """The layout that decorations give. `member` has those of the enclosing struct member."""
        is_relaxed |= Decoration.RelaxedPrecision in member
        if held.opcode == Op.TypeStruct:
            members = self._members(held)
            pairs = zip(held.parts, members, strict=True)
            parts = tuple(self.explicit(part, is_relaxed, own) for part, own in pairs)
            return Layout(held, parts, tuple(own[Decoration.Offset][0] for own in members))
        if not held.parts:
            return Layout(held, is_relaxed=is_relaxed)
        element, stride = self.explicit(held.parts[0], is_relaxed, member), held.dtype.itemsize
        if held.opcode == Op.TypeMatrix and Decoration.RowMajor in member:
            element = attrs.evolve(element, stride=member[Decoration.MatrixStride][0])
        elif held.opcode == Op.TypeMatrix:
            stride = member[Decoration.MatrixStride][0]
        elif held.opcode != Op.TypeVector:
            (stride,) = decoration(self._module, held.id, Decoration.ArrayStride) or ()
        return Layout(held, (element,), (), stride)

    def _members(self, held: Type) -> list[Decorations]:
        if held.opcode == Op.TypeStruct:
            return members_of(self._module, held.id)
        return [{} for _ in held.parts]

    def _read(self, type_id: int) -> Type:
        declaration = self._module[type_id]
        opcode, operands = declaration.opcode, declaration.operands
        if opcode == Op.TypeInt and operands[0] in (8, 16, 32, 64):
            return Type(type_id, opcode, 1, np.dtype(f"u{operands[0] // 8}"), bool(operands[1]))
        if opcode == Op.TypeFloat and operands in ((16,), (32,), (64,)):
            return Type(type_id, opcode, 1, np.dtype(f"f{operands[0] // 8}"))
        if opcode == Op.TypePointer and operands[0] == StorageClass.PhysicalStorageBuffer:
            return Type(type_id, opcode, 1, np.dtype("u8"))  # Memory holds it as an address.
        if opcode in _OF_RAYS and self._has_rays:
            return Type(type_id, opcode, 1, np.dtype("u8"))  # A number tells them apart.
        if opcode in _SEQUENCES:
            element = self[operands[0]]
            length = 0 if opcode == Op.TypeRuntimeArray else operands[1]
            length = self._constant(length) if opcode == Op.TypeArray else length
            count = length * element.count
            return Type(
                type_id, opcode, count, element.dtype, element.is_signed, (element,), length
            )
        if opcode == Op.TypeCooperativeMatrixKHR and self._constant(operands[1]) == Scope.Subgroup:
            element, (rows, columns) = self[operands[0]], map(self._constant, operands[2:4])
            count = -(-rows * columns // self._subgroup_size)
            held = element.dtype, element.is_signed, (element,)
            return Type(type_id, opcode, count, *held, count, (rows, columns))
        if opcode == Op.TypeStruct:
            members = tuple(self[member] for member in operands)
            count = sum(member.count for member in members)
            return Type(type_id, opcode, count, parts=members, length=len(members))
        if opcode in (Op.TypeBool, Op.TypeVoid, *_OPAQUE):
            return Type(type_id, opcode, int(opcode != Op.TypeVoid))
        raise UnsupportedError(f"it uses the type {op_name(opcode)} (%{type_id})")
