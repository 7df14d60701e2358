"""From objects in Fossilize's form to the calls that create them, with Vulkan's own structs."""

import base64
import re
from functools import cache
from typing import Any

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.pipelines.objects import MODULE, Object, State, objects_in
from spirv_execution.pipelines.states import GENERAL_LAYOUT
from spirv_execution.pipelines.structs import (
    POINTER,
    Call,
    Created,
    Member,
    Struct,
    described,
    enum_type,
    is_handle,
    parts_of,
    struct_type,
)

_KEYS = {
    "pVertexBindingDescriptions": "bindings",
    "pVertexAttributeDescriptions": "attributes",
    "pDynamicStates": "dynamicState",
}
"""Where Fossilize's key is not the member's name, less any leading p."""
_RANGES = {
    "uint16_t": range(1 << 16),
    "uint32_t": range(1 << 32),
    "int32_t": range(-1 << 31, 1 << 31),
    **dict.fromkeys(("uint64_t", "size_t"), range(1 << 64)),
}
_SINGLE = frozenset({"pDepthInputAttachmentIndex", "pStencilInputAttachmentIndex"})
# A layout does not change a pipeline, and these would need a window system.
_PRESENT_LAYOUTS = (1000001002, 1000111000)
_LARGEST_FLOAT = 3.4028235e38


def calls_for(root: Object) -> list[Call]:
    """The last creates `root`. Raises `UnsupportedError`, with the name of any unknown state."""
    created: dict[Object, Created] = {}
    calls: list[Call] = []
    for each in objects_in(root):
        if each.kind is MODULE:
            code = each.state["code"]
            info = Struct(MODULE.struct, {"codeSize": len(code), "pCode": code})
        else:
            info = _Translation(created).struct(each.kind.struct, each.state)
        created[each] = Created(len(calls))
        calls.append(Call(each.kind.function, info))
    return calls


class _Translation:
    def __init__(self, created: dict[Object, Created]) -> None:
        self._created = created

    def struct(self, name: str, state: Any) -> Struct:
        if (members := _members_by_key(name)) is None:
            raise _unknown(name)
        given = _regular(name, state)
        values: dict[str, Any] = {}
        for key, value in given.items():
            if key == "pNext":
                values[key] = [self._chained(name, each) for each in _listed(name, key, value)]
            elif key in members:
                values[members[key].name] = self._member(name, members[key], value)
            elif key != "sType":
                raise _unknown(f"{name}::{key[:80]}")
        for member in members.values():
            if member.counter and values.get(member.name):
                length = len(values[member.name])
                if values.setdefault(member.counter, length) != length:
                    raise _malformed(name, member.counter)
        return Struct(name, values)

    def _chained(self, base: str, state: Any) -> Struct:
        number = state.get("sType") if isinstance(state, dict) else None
        for name in described(base).chained:
            if (described(name).structure_type or [None])[0] == number:
                return self.struct(name, state)
        raise _unknown(f"the structure type {str(number)[:20]} under {base}")

    def _member(self, owner: str, member: Member, value: Any) -> Any:
        if member.type in ("char", "void"):
            return _bytes(owner, member, value)
        if member.shape == POINTER and not member.counter and member.name != "pSampleMask":
            if member.name in _SINGLE or struct_type(member.type):
                return [self._value(owner, member, value)]
            raise _unknown(f"{owner}::{member.name}")
        if not member.shape:
            return self._value(owner, member, value)
        values = [self._value(owner, member, each) for each in _listed(owner, member.name, value)]
        if member.shape not in (POINTER, len(values)):
            raise _malformed(owner, member.name)
        return values

    def _value(self, owner: str, member: Member, value: Any) -> Any:
        if struct_type(member.type):
            return self.struct(member.type, value)
        if is_handle(member.type):
            if not (value is None or isinstance(value, Object)):
                raise _unknown(f"{owner}::{member.name}")
            return value and self._created[value]
        if member.type == "float":
            if type(value) not in (int, float) or not abs(value) <= _LARGEST_FLOAT:
                raise _malformed(owner, member.name)
            return float(value)
        if type(value) is not int or value not in _RANGES.get(member.type, _RANGES["uint64_t"]):
            raise _malformed(owner, member.name)
        if member.type == "VkImageLayout" and value in _PRESENT_LAYOUTS:
            return GENERAL_LAYOUT
        if enum := enum_type(member.type):
            for part in parts_of(enum, value):
                if part not in enum.values:
                    raise _unknown(f"the value {part:#x} of {owner}::{member.name}")
        return value


def _regular(name: str, state: Any) -> State:
    """The few structs that Fossilize writes in another shape, in their own."""
    if name == "VkMutableDescriptorTypeListEXT":
        return {"descriptorTypes": state}
    if not isinstance(state, dict):
        raise _malformed(name, "")
    if name == "VkRect2D":
        parts = {"offset": ("x", "y"), "extent": ("width", "height")}
        return {part: {key: state.get(key) for key in keys} for part, keys in parts.items()}
    return state


@cache
def _members_by_key(name: str) -> dict[str, Member] | None:
    if (members := described(name).members) is None:
        return None
    plain = (re.sub("^p([A-Z])", lambda first: first[1].lower(), each.name) for each in members)
    return {_KEYS.get(each.name, key): each for each, key in zip(members, plain, strict=True)}


def _bytes(owner: str, member: Member, value: Any) -> bytes:
    try:
        if member.type == "char":
            return bytes(value.encode(errors="surrogateescape"))
        return base64.b64decode(value, validate=True)
    except (AttributeError, TypeError, ValueError) as error:
        raise _malformed(owner, member.name) from error


def _listed(owner: str, member: str, value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise _malformed(owner, member)
    return value


def _unknown(what: str) -> UnsupportedError:
    return UnsupportedError(f"it has state that shrink does not know: {what}")


def _malformed(owner: str, member: str) -> UnsupportedError:
    return UnsupportedError(f"its {'::'.join(filter(None, [owner, member]))} is malformed")
