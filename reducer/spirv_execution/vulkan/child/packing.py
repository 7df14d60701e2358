"""Laying out a `Struct` in memory, as C does."""

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import Any

from spirv_execution.pipelines.structs import (
    POINTER,
    Created,
    Member,
    Struct,
    described,
    enum_type,
    struct_type,
)

_SCALARS: dict[str, Any] = {
    "uint16_t": ctypes.c_uint16,
    "uint32_t": ctypes.c_uint32,
    "int32_t": ctypes.c_int32,
    "size_t": ctypes.c_size_t,
    "float": ctypes.c_float,
}


class Packer:
    """What it packs is valid for as long as it lives."""

    def __init__(self, handles: Sequence[int]) -> None:
        self._handles = handles
        self._kept: list[Any] = []

    def address_of(self, struct: Struct) -> int:
        return self._keep(self._struct(struct))

    def _struct(self, struct: Struct) -> Any:
        own, packed = described(struct.type), _type(struct.type)()
        if own.structure_type:
            packed.sType, last = own.structure_type[0], packed
            for each in map(self._struct, struct.members.get("pNext", ())):
                last.pNext, last = self._keep(each), each
        for member in own.members or ():
            if value := struct.members.get(member.name):
                setattr(packed, member.name, self._member(member, value))
        return packed

    def _member(self, member: Member, value: Any) -> Any:
        if isinstance(value, bytes):
            return self._keep(ctypes.create_string_buffer(value))
        if not member.shape:
            return self._value(value)
        array = (_type(member.type) * len(value))(*map(self._value, value))
        return self._keep(array) if member.shape == POINTER else array

    def _value(self, value: Any) -> Any:
        if isinstance(value, Created):
            return self._handles[value.number]
        return self._struct(value) if isinstance(value, Struct) else value or 0

    def _keep(self, packed: Any) -> int:
        self._kept.append(packed)
        return ctypes.addressof(packed)


@cache
def _type(name: str) -> Any:
    if own := struct_type(name):
        header = [("sType", ctypes.c_uint32), ("pNext", ctypes.c_void_p)]
        fields = [(each.name, _field(each)) for each in own.members or ()]
        return type(
            name, (ctypes.Structure,), {"_fields_": header * bool(own.structure_type) + fields}
        )
    if (enum := enum_type(name)) and not enum.is_wide:
        return ctypes.c_uint32
    return _SCALARS.get(name, ctypes.c_uint64)


def _field(member: Member) -> Any:
    if member.shape == POINTER:
        return ctypes.c_void_p
    return _type(member.type) * member.shape if member.shape else _type(member.type)
