"""Frozen classes that mirror protobuf messages, field for field.

A field's annotation says whether it holds ids, and of which sort. That is all it takes to read
and write the message, to list the ids, and to replace them.
"""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Annotated, Any, NamedTuple, Self, get_args, get_origin

import attrs
from google.protobuf.message import Message


class Role(Enum):
    USED = "used"
    FRESH = "fresh"
    KEY = "key"  # a used id that comes first in a pair; the entry is void if the id is gone


Id = Annotated[int, Role.USED]
"""Something that the module already has. 0 means none."""
FreshId = Annotated[int, Role.FRESH]
"""An id set aside for something new, whether or not it gets used."""


class Record:
    """Fields are numbers, ids, other records, pairs (`tuple[A, B]`) or lists (`tuple[A, ...]`)."""

    __slots__ = ()

    @classmethod
    def from_message(cls, message: Message) -> Self:
        return cls(*[shape.read(getattr(message, _key(name))) for name, shape in _fields(cls)])

    def message_fields(self) -> dict[str, Any]:
        """The keyword arguments that build the message."""
        fields = _fields(type(self))
        return {_key(name): shape.write(getattr(self, name)) for name, shape in fields}

    def ids(self, role: Role) -> list[int]:
        """The ids of one sort, in field order, with repeats and zeros."""
        fields = _fields(type(self))
        return [i for name, shape in fields for i in shape.ids(getattr(self, name), role)]

    def substitute(self, new_ids: Mapping[int, int]) -> Self:
        """A copy that uses other ids. Fresh ids stay as they are."""
        fields = _fields(type(self))
        return type(self)(*[shape.rename(getattr(self, name), new_ids) for name, shape in fields])


class _Shape(NamedTuple):
    read: Callable[[Any], Any]
    write: Callable[[Any], Any]
    ids: Callable[[Any, Role], Iterable[int]]
    rename: Callable[[Any, Mapping[int, int]], Any]


_known_fields: dict[type[Record], list[tuple[str, _Shape]]] = {}


def _fields(record: Any) -> list[tuple[str, _Shape]]:
    if record not in _known_fields:
        _known_fields[record] = [(field.name, _shape(field.type)) for field in attrs.fields(record)]
    return _known_fields[record]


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
