"""Vulkan's structs and enums as C, which compiles with any headers from 1.3.239 on.

What those may lack, or know by another name, is declared under a name of our own or is a number.
"""

from collections.abc import Sequence
from typing import Any

from spirv_execution.pipelines.structs import (
    POINTER,
    Created,
    Member,
    Struct,
    described,
    enum_type,
    is_handle,
    parts_of,
    struct_type,
)
from spirv_reducer.export.c import syntax
from spirv_reducer.export.c.source import Source

_IN_ALL_HEADERS = frozenset(
    {
        *(f"VK_VERSION_1_{minor}" for minor in range(4)),
        *("VK_KHR_acceleration_structure", "VK_KHR_ray_tracing_pipeline", "VK_KHR_ray_query"),
        *("VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library", "VK_EXT_mesh_shader"),
    }
)
_CREATED = (
    *("VkSampler", "VkDescriptorSetLayout", "VkPipelineLayout", "VkShaderModule", "VkRenderPass"),
    "VkPipeline",
)
"""A handle of any other type is null."""
_UNUSED = 0xFFFFFFFF


def is_in_all_headers(providers: Sequence[str]) -> bool:
    """The first of the versions and extensions that have a thing gives it its name."""
    return providers[0] in _IN_ALL_HEADERS


def own_type(source: Source, name: str, fields: Sequence[str], is_chained: bool = True) -> str:
    """Declares a struct that the headers may lack, and returns its name."""
    lines = ["VkStructureType sType;", "const void *pNext;"] * is_chained + list(fields)
    body, own = syntax.indented("\n".join(lines)), name.removeprefix("Vk")
    source.declare(f"/* {name}, which some headers lack. */\ntypedef struct {{\n{body}\n}} {own};")
    return own


def enum_text(type_name: str, value: int, has_names: bool = True) -> str:
    enum = enum_type(type_name)
    assert enum, type_name
    texts = []
    for part in parts_of(enum, value):
        name, *providers = enum.values[part]
        is_known = has_names and (not providers or is_in_all_headers(providers))
        number = f"{part:#x}" if enum.is_mask else str(part)
        texts.append(name if is_known else f"{number} /* {name} */")
    return " | ".join(texts) or "0"


class StructWriter:
    """`handles` has the variable for each `Created`, and `codes` the array for each module."""

    def __init__(self, source: Source, handles: Sequence[str], codes: dict[bytes, str]) -> None:
        self._source, self._handles, self._codes = source, handles, codes

    def type_of(self, name: str) -> str:
        own = described(name)
        if is_in_all_headers(own.providers):
            return name
        fields = [self._field(each) for each in own.members or ()]
        return own_type(self._source, name, fields, bool(own.structure_type))

    def initialiser(self, struct: Struct, following: Sequence[Struct] = (), room: int = 50) -> str:
        """Members that are zero are left out. `following` is the rest of its chain."""
        own, items = described(struct.type), []
        is_known = is_in_all_headers(own.providers)
        if own.structure_type:
            number, name = own.structure_type
            items.append(f".sType = {name if is_known else number}")
        if chain := [*struct.members.get("pNext", ()), *following]:
            first = self.initialiser(chain[0], chain[1:])
            items.append(f".pNext = &({self.type_of(chain[0].type)}){first}")
        for member in own.members or ():
            value = struct.members.get(member.name)
            if value or (value == 0 and _zero_has_a_name(member)):
                items.append(f".{member.name} = {self._member(member, value, is_known)}")
        return syntax.braces(items, room)

    def _member(self, member: Member, value: Any, is_known: bool) -> str:
        if member.name == "pCode":
            return self._codes[value]
        if member.type == "char":
            return syntax.string(value)
        if isinstance(value, bytes):
            return f"(uint8_t[]){syntax.braces(map(str, value))}"
        if not member.shape:
            return self._value(member, value, is_known)
        items = [self._value(member, each, is_known) for each in value]
        if member.shape != POINTER:
            return syntax.braces(items)
        kind = self._element_type(member, is_known)
        if len(items) == 1 and struct_type(member.type):
            return f"&({kind}){items[0]}"
        return f"({kind}[]){syntax.braces(items)}"

    def _value(self, member: Member, value: Any, is_known: bool) -> str:
        if isinstance(value, Created):
            return self._handles[value.number]
        if isinstance(value, Struct):
            return self.initialiser(value)
        if is_handle(member.type):
            return "VK_NULL_HANDLE" if is_known else "0"
        if enum_type(member.type):
            return enum_text(member.type, value, is_known)
        if member.type == "float":
            return syntax.real(float(value))
        return "~0u" if value == _UNUSED else syntax.integer(int(value))

    def _field(self, member: Member) -> str:
        kind = self._element_type(member, is_known=False)
        if member.shape == POINTER:
            return f"const {kind} *{member.name};"
        return f"{kind} {member.name}{f'[{member.shape}]' * bool(member.shape)};"

    def _element_type(self, member: Member, is_known: bool) -> str:
        if struct_type(member.type):
            return self.type_of(member.type)
        if (enum := enum_type(member.type)) and not is_known:
            return "uint64_t" if enum.is_wide else "uint32_t"
        is_own = is_known or member.type in _CREATED or not is_handle(member.type)
        return member.type if is_own else "uint64_t"


def _zero_has_a_name(member: Member) -> bool:
    """Most zeros are defaults that nobody reads, but these tell what a thing is."""
    return member.name in ("descriptorType", "topology", "binding", "location", "constantID")
