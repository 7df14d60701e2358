"""The structs that describe a pipeline, as scripts/generate_vulkan_registry.py condensed them."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

POINTER = "*"


class Member(NamedTuple):
    name: str
    type: str
    shape: int | str
    """`POINTER`, the length of an array, or 0."""
    counter: str | None
    """The member that says how many elements a pointer has."""


class StructType(NamedTuple):
    providers: list[str]
    """The versions and extensions that have it."""
    members: list[Member] | None
    """Without `sType` and `pNext`. None if it holds something that no recording can."""
    structure_type: tuple[int, str] | None
    chained: list[str]
    """The structs that may be under its `pNext`."""


class EnumType(NamedTuple):
    is_mask: bool
    is_wide: bool
    values: dict[int, list[str]]
    """The name of each, and then what has it, unless all that have the type do."""


class Struct(NamedTuple):
    """A value. A member that it lacks is zero, and `pNext` is a list."""

    type: str
    members: dict[str, Any]


class Created(NamedTuple):
    """Stands for the handle that an earlier call gave."""

    number: int


class Call(NamedTuple):
    function: str
    info: Struct


_TABLE = json.loads(Path(__file__).with_name("structs.json").read_bytes())


@cache
def struct_type(name: str) -> StructType | None:
    if (entry := _TABLE["structs"].get(name)) is None:
        return None
    members = entry["members"] and [Member(*each) for each in entry["members"]]
    return StructType(entry["from"], members, entry.get("type"), entry["chained"])


def described(name: str) -> StructType:
    found = struct_type(name)
    assert found, name
    return found


@cache
def enum_type(name: str) -> EnumType | None:
    if (entry := _TABLE["enums"].get(name)) is None:
        return None
    values = {int(number): each for number, each in entry["values"].items()}
    return EnumType(entry["is_mask"], entry["is_wide"], values)


def is_handle(name: str) -> bool:
    return name.startswith("Vk") and not (struct_type(name) or enum_type(name))


def parts_of(enum: EnumType, value: int) -> list[int]:
    """The values of the type that make up this one. They need not all be known."""
    if not enum.is_mask or (value and value in enum.values):
        return [value]
    return [1 << n for n in range(value.bit_length()) if value >> n & 1]


@cache
def _formats() -> dict[str, int]:
    return {names[0]: int(n) for n, names in _TABLE["enums"]["VkFormat"]["values"].items()}


def format_number(name: str) -> int:
    return _formats()[f"VK_FORMAT_{name}"]
