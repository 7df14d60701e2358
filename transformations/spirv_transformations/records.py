"""Frozen classes that mirror protobuf messages, field for field.

A field's annotation says whether it holds ids, and of which sort. That is all it takes to read
and write the message, to list the ids, and to replace them.
"""

from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum, auto
from functools import cache
from typing import Annotated, Any, NamedTuple, Self, TypeVar, cast, get_args, get_origin

import attrs
from google.protobuf.message import Message


class Role(IntEnum):
    USED = auto()
    FRESH = auto()
    KEY = auto()  # a used id that comes first in a pair; the entry is void if the id is gone


Id = Annotated[int, Role.USED]
"""Something that the module already has. 0 means none."""
FreshId = Annotated[int, Role.FRESH]
"""An id set aside for something new, whether or not it gets used."""


class Record:
    """Mirrors a message. Fields are numbers, ids, records, pairs or lists (`tuple[A, ...]`)."""

    __slots__ = ()

    @classmethod
    def from_message(cls, message: Message) -> Self:
        return cls(*[read(getattr(message, key)) for key, read in _readers(cls)])

    def message_fields(self) -> dict[str, Any]:
        """The keyword arguments that build the message."""
        fields = _fields(type(self))
        return {_key(name): shape.write(getattr(self, name)) for name, shape in fields}

    def ids(self, role: Role) -> list[int]:
        """The ids of one sort, in field order, with repeats and zeros."""
        found: list[int] = []
        for name, nested in _holders(type(self), role):
            if nested:
                found += nested(getattr(self, name), role)
            else:
                found.append(getattr(self, name))
        return found

    def substitute(self, new_ids: Mapping[int, int]) -> Self:
        """A copy that uses other ids. Fresh ids stay as they are."""
        fields = _fields(type(self))
        return type(self)(*[shape.rename(getattr(self, name), new_ids) for name, shape in fields])


F = TypeVar("F", bound=Callable[..., Any])
_IdLister = Callable[[Any, Role], Iterable[int]]


class _Shape(NamedTuple):
    read: Callable[[Any], Any]
    write: Callable[[Any], Any]
    ids: _IdLister
    rename: Callable[[Any, Mapping[int, int]], Any]


def _remembered(function: F) -> F:
    """Caches a function of a class. The stubs of `functools.cache` take no class for hashable."""
    return cast(F, cache(function))


@_remembered
def _fields(record: Any) -> list[tuple[str, _Shape]]:
    return [(field.name, _shape(field.type)) for field in attrs.fields(record)]


@_remembered
def _readers(record: Any) -> list[tuple[str, Callable[[Any], Any]]]:
    return [(_key(name), shape.read) for name, shape in _fields(record)]


@_remembered
def _holders(record: Any, role: Role) -> list[tuple[str, _IdLister | None]]:
    """The fields that can hold ids of one sort, each with how to list them unless it is one."""
    return [
        (name, None if role in get_args(field.type) else shape.ids)
        for field, (name, shape) in zip(attrs.fields(record), _fields(record), strict=True)
        if _can_hold(field.type, role)
    ]


def _can_hold(annotation: Any, role: Role) -> bool:
    if annotation in (int, bool, Id, FreshId):
        return role in get_args(annotation)
    if get_origin(annotation) is tuple:
        parts = [part for part in get_args(annotation) if part is not ...]
        return role is Role.KEY or any(_can_hold(part, role) for part in parts)
    return role is not Role.FRESH or bool(_holders(annotation, role))


@cache
def _key(name: str) -> str:
    """A field's name in the message. A final underscore keeps `fresh_ids` apart from the method."""
    return name.removesuffix("_")


def _shape(annotation: Any) -> _Shape:
    if annotation in (int, bool):
        return _number(annotation, None)
    if annotation in (Id, FreshId):
        return _number(int, get_args(annotation)[1])
    if get_origin(annotation) is tuple:
        first, second = get_args(annotation)
        if second is ...:
            return _list(_shape(first))
        return _pair(_number(int, Role.KEY) if first == Id else _shape(first), _shape(second))
    return _Shape(
        annotation.from_message, annotation.message_fields, annotation.ids, annotation.substitute
    )


def _number(convert: Callable[[Any], int], own: Role | None) -> _Shape:
    return _Shape(
        convert,
        convert,
        lambda value, role: (value,) if role is own else (),
        lambda value, new_ids: new_ids.get(value, value) if own in (Role.USED, Role.KEY) else value,
    )


def _list(item: _Shape) -> _Shape:
    return _Shape(
        lambda values: tuple(map(item.read, values)),
        lambda values: list(map(item.write, values)),
        lambda values, role: [i for value in values for i in item.ids(value, role)],
        lambda values, new_ids: tuple(item.rename(value, new_ids) for value in values),
    )


def _pair(first: _Shape, second: _Shape) -> _Shape:
    return _Shape(
        lambda pair: (pair.first, pair.second),
        lambda pair: {"first": pair[0], "second": pair[1]},
        lambda pair, role: (*first.ids(pair[0], role), *second.ids(pair[1], role)),
        lambda pair, new_ids: (first.rename(pair[0], new_ids), second.rename(pair[1], new_ids)),
    )
