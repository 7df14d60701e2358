"""The input file: what to put in buffers, and how much to run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

import attrs

VERSION = 1
MAX_FILE_BYTES = 4 << 20

Values = tuple[int | float, ...]
Slot = tuple[int, int, int]
"""A set, a binding, and an element of the array of descriptors there."""
_Index = Annotated[int, range(2**32)]


class InputsError(Exception):
    """The input file cannot be used. The message names it and gives the cause."""


@attrs.frozen
class Inputs:
    seed: Annotated[int, range(101)] = 0
    workgroups: Annotated[tuple[int, ...], range(1, 65536), 3] = (1, 1, 1)
    size: Annotated[tuple[int, ...], range(1, 1025), 2] = (256, 256)
    buffers: Mapping[Slot, Values] = attrs.field(factory=dict)
    push_constants: Values = ()


@attrs.frozen
class _Buffer:
    binding: _Index
    values: Values
    set: _Index = 0
    element: _Index = 0


def read_inputs(path: Path) -> Inputs:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        return _structure(json.loads(data.decode("utf-8-sig"), parse_float=_number))
    except OSError as error:
        raise InputsError(f"cannot read {path}: {error.strerror}") from error
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputsError(f"cannot read {path}: it is not JSON in UTF-8 ({error})") from error
    except ValueError as error:
        raise InputsError(f"cannot read {path}: {error}") from error


def _number(text: str) -> int | float:
    """Read 4.0 as 4, since JSON does not tell them apart. A negative zero keeps its sign."""
    value = float(text)
    return int(value) if value.is_integer() and str(value) != "-0.0" else value


def _structure(document: object) -> Inputs:
    import cattrs  # It is slow to import, and few runs have an input file.

    if not isinstance(document, dict) or document.pop("version", None) != VERSION:
        raise ValueError(f'it must be an object with "version": {VERSION}')
    converter = cattrs.Converter(forbid_extra_keys=True)
    # Left to itself, cattrs would take `true` or "1" for a number.
    converter.register_structure_hook_func(lambda kind: hasattr(kind, "__metadata__"), _integers)
    converter.register_structure_hook_func(lambda kind: kind == Values, _values)

    def buffers(entries: object, _: object) -> dict[Slot, Values]:
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise ValueError("must be a list of objects")
        listed = converter.structure(entries, list[_Buffer])
        by_slot = {(each.set, each.binding, each.element): each.values for each in listed}
        if len(by_slot) < len(listed):
            raise ValueError("lists one buffer twice")
        return by_slot

    converter.register_structure_hook_func(lambda kind: kind == Mapping[Slot, Values], buffers)
    try:
        return converter.structure(document, Inputs)
    except cattrs.BaseValidationError as error:
        cause, _, place = cattrs.transform_error(error, "", _cause)[0].rpartition(" @ ")
        raise ValueError(f"{place.lstrip('.') or 'the file'} {cause}") from None


def _integers(value: Any, kind: Any) -> Any:
    """An integer in the annotation's range or, if that gives a length too, a list of them."""
    _, allowed, *length = get_args(kind)
    items = value if length and isinstance(value, list) else [value]
    if [type(n) is int and n in allowed for n in items] != [True] * max(length, default=1):
        wanted = f"a list of {length[0]} integers" if length else "an integer"
        raise ValueError(f"must be {wanted} from {allowed[0]} to {allowed[-1]}")
    return tuple(items) if length else value


def _values(value: object, _: object) -> Values:
    if not isinstance(value, list) or not {*map(type, value)} <= {int, float}:
        raise ValueError("must be a list of numbers")
    return tuple(value)


def _cause(error: BaseException, kind: Any) -> str:
    if unknown := getattr(error, "extra_fields", None):
        return f"has the unknown key {min(unknown)[:40]!r}"
    return "is missing" if isinstance(error, KeyError) else str(error)
