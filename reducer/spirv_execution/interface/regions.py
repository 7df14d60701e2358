"""The memory behind buffer addresses: a region for each address that a module is given."""

import zlib
from collections import deque
from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

from spirv_execution.interface.address_sources import (
    address_sources,
    can_hold_address,
    is_address_type,
    makes_pointer,
)
from spirv_execution.interface.addresses import ADDRESS_SIZE
from spirv_execution.interface.plan import REGIONS
from spirv_execution.interface.shapes import (
    Member,
    Repeat,
    Shape,
    Struct,
    runtime_array,
    shape_of,
    size_of,
)
from spirv_execution.interface.slots import descriptor_type, slot_of, variables_in
from spirv_execution.interface.views import float_density, scalars_in
from spirv_ir import Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import AddressingModel, Decoration, StorageClass

MAX_REGIONS = 256

_MOST_NESTED = 4  # regions of one type on a path: the nodes of a list, or the levels of a tree
_DISTINCT, _DISTINCT_IN_REGION = 16, 2  # Further addresses of an array repeat the first ones.
_HASHED = range(1000, 10_000)

Repeats = tuple[tuple[int, int], ...]
"""A stride and a count for each enclosing array. A count of 0 runs to the end of the buffer."""
Holder = tuple[int, int] | None
"""A set and a binding, or None for the push constants."""


class Link(NamedTuple):
    """The places that hold one region's address."""

    holder: Holder
    offset: int
    repeats: Repeats
    region: int | None
    """None for a null pointer."""
    block: Shape

    def offsets(self, size: int) -> Iterator[int]:
        """The places within a holder of this size."""
        steps = (range(0, count * stride or size, stride) for stride, count in self.repeats)
        offsets = (self.offset + sum(each) for each in product(*steps))
        return (offset for offset in offsets if offset + ADDRESS_SIZE <= size)


def has_addresses(module: Module) -> bool:
    return module.section(Section.MEMORY_MODEL)[0].operands[0] != AddressingModel.Logical


def links_of(module: Module, used: Collection[int]) -> list[Link]:
    """Every address in the push constants and buffers in use, and in what those point to."""
    return list(_Linker(module, used).links()) if has_addresses(module) else []


class _Place(NamedTuple):
    offset: int
    repeats: Repeats
    pointer_types: list[int]


class _Linker:
    def __init__(self, module: Module, used: Collection[int]) -> None:
        code = [i for each in module.functions if each.id in used for i in each.walk()]
        self._module, self._used = module, used
        self._sources = address_sources(module, code)
        self._has_arithmetic = any(
            makes_pointer(module, i) or i.opcode in (Op.PtrAccessChain, Op.InBoundsPtrAccessChain)
            for i in code
        )
        self._numbers: set[int] = set()

    def links(self) -> Iterator[Link]:
        """Breadth first, so that the limit on regions cuts off the deepest."""
        module, seen = self._module, set()
        pending = deque[tuple[Holder, _Place, tuple[int, ...]]](
            (holder, place, ())
            for holder, type_id in self._roots()
            for place in self._places(type_id, shape_of(module, type_id), _DISTINCT)
        )
        while pending:
            holder, (offset, repeats, pointer_types), path = pending.popleft()
            if (holder, offset) in seen:  # Another view of the buffer has the same address.
                continue
            seen.add((holder, offset))
            pointer_type = max(pointer_types, key=lambda n: float_density(self._block(n)))
            pointee, block = pointee_type(module, pointer_type), self._block(pointer_type)
            if path.count(pointee) >= _MOST_NESTED or len(self._numbers) >= MAX_REGIONS:
                yield Link(holder, offset, repeats, None, block)
                continue
            number, shape = self._number(holder, offset), shape_of(module, pointee)
            yield Link(holder, offset, repeats, number, block)
            array = None if runtime_array(shape) or shape == runtime_array(block) else block
            outer = ((each.stride, 0),) if array and (each := runtime_array(array)) else ()
            for place in self._places(pointee, shape, _DISTINCT_IN_REGION):
                place = place._replace(repeats=(*outer, *place.repeats))
                pending.append(((REGIONS, number), place, (*path, pointee)))

    def _roots(self) -> Iterator[tuple[Holder, int]]:
        module = self._module
        for storage in (
            StorageClass.PushConstant,
            StorageClass.Uniform,
            StorageClass.StorageBuffer,
            StorageClass.ShaderRecordBufferKHR,
        ):
            for each in variables_in(module, storage):
                if each.result_id in self._used:
                    is_pushed = storage == StorageClass.PushConstant
                    holder = None if is_pushed else slot_of(module, each.result_id)
                    yield holder, descriptor_type(module, each).result_id

    def _number(self, holder: Holder, offset: int) -> int:
        """It depends on where the address lies, and not on what else the module has."""
        number = offset
        if holder is not None:
            number = _HASHED[zlib.crc32(f"{holder} {offset}".encode()) % len(_HASHED)]
        while number in self._numbers:
            number += 1
        self._numbers.add(number)
        return number

    def _block(self, pointer_type: int) -> Shape:
        """What a pointer points to, or an array of that if the module can step to a neighbour."""
        shape = shape_of(self._module, pointee_type(self._module, pointer_type))
        is_unsized = runtime_array(shape) or (isinstance(shape, Repeat) and not shape.length)
        if self._has_arithmetic and not is_unsized and (size := size_of(shape)):
            size += -size % max(scalar.size for scalar in scalars_in(shape))
            (stride,) = decoration(self._module, pointer_type, Decoration.ArrayStride) or (size,)
            shape = Repeat(Op.TypeArray, shape, 0, max(stride, size))
        return shape if isinstance(shape, Struct) else Struct((Member(shape, 0, None, 0),), True)

    def _places(
        self, type_id: int, shape: Shape, distinct: int, casts: Collection[int] = ()
    ) -> Iterator[_Place]:
        """`casts` has the pointer types that the enclosing member is turned into."""
        declared = self._module[type_id]
        if can_hold_address(self._module, type_id):
            if types := [type_id] if is_address_type(self._module, type_id) else list(casts):
                yield _Place(0, (), types)
        elif isinstance(shape, Struct):
            for index, member in enumerate(shape.members):
                own = self._sources.get((type_id, index), ())
                for place in self._places(declared.operands[index], member.shape, distinct, own):
                    yield place._replace(offset=member.offset + place.offset)
        elif isinstance(shape, Repeat) and shape.opcode == Op.TypeArray:
            inner = list(self._places(declared.operands[0], shape.element, 1, casts))
            for index in range(min(shape.length or distinct, distinct)):
                count = len(range(index, shape.length, distinct))
                for offset, repeats, types in inner:
                    repeats = ((distinct * shape.stride, count), *repeats)
                    yield _Place(offset + index * shape.stride, repeats, types)
