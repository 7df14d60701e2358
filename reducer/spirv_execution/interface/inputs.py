"""The input file: what to put in buffers, and how much to run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

VERSION = 1
MAX_FILE_BYTES = 4 << 20
MAX_WORKGROUPS = 65535
MAX_SIDE = 1024
MAX_SEED = 100

Values = tuple[int | float, ...]
Slot = tuple[int, int, int]
"""A set, a binding, and an element of the array of descriptors there."""


class InputsError(Exception):
    """The input file cannot be used. The message names it and gives the cause."""


@attrs.frozen
class Inputs:
    seed: int = 0
    workgroups: tuple[int, ...] = (1, 1, 1)
    size: tuple[int, ...] = (256, 256)
    buffers: Mapping[Slot, Values] = attrs.field(factory=dict)
    push_constants: Values = ()


def read_inputs(path: Path) -> Inputs:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        return _inputs(json.loads(data.decode("utf-8-sig"), parse_float=_number))
    except OSError as error:
        raise InputsError(f"cannot read {path}: {error.strerror}") from error
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputsError(f"cannot read {path}: it is not JSON in UTF-8 ({error})") from error
    except ValueError as error:
        raise InputsError(f"cannot read {path}: {error}") from error


def _number(text: str) -> int | float:
    """To JSON, 4.0 is 4. But a negative zero must keep its sign."""
    value = float(text)
    return int(value) if value.is_integer() and str(value) != "-0.0" else value


def _inputs(document: object) -> Inputs:
    if not isinstance(document, dict) or document.get("version") != VERSION:
        raise ValueError(f'it must be an object with "version": {VERSION}')
    defaults = attrs.asdict(Inputs()) | {"version": VERSION, "buffers": []}
    fields = _fields(document, "the file", defaults)
    return Inputs(
        _integer(fields["seed"], "seed", 0, MAX_SEED),
        _extent(fields["workgroups"], "workgroups", 3, MAX_WORKGROUPS),
        _extent(fields["size"], "size", 2, MAX_SIDE),
        _buffers(fields["buffers"]),
        _values(fields["push_constants"], "push_constants"),
    )


def _buffers(entries: object) -> dict[Slot, Values]:
    if not isinstance(entries, list):
        raise ValueError("buffers must be a list")
    buffers = {}
    for index, entry in enumerate(entries):
        name = f"buffers[{index}]"
        fields = _fields(entry, name, {"set": 0, "binding": None, "element": 0, "values": None})
        set_number, binding, element = (
            _integer(fields[key], f"{name}.{key}", 0, 2**32 - 1)
            for key in ("set", "binding", "element")
        )
        if (set_number, binding, element) in buffers:
            raise ValueError(f"{name} repeats an earlier buffer")
        buffers[set_number, binding, element] = _values(fields["values"], f"{name}.values")
    return buffers


def _fields(value: object, name: str, defaults: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be an object")
    for key in value:
        if key not in defaults:
            known = ", ".join(sorted(defaults))
            raise ValueError(f"{name} has the unknown key {key[:40]!r} (known: {known})")
    return defaults | value


def _integer(value: object, name: str, least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{name} must be an integer from {least} to {most}")
    return value


def _extent(value: object, name: str, length: int, most: int) -> tuple[int, ...]:
    if not isinstance(value, list | tuple) or len(value) != length:
        raise ValueError(f"{name} must be a list of {length} integers")
    return tuple(_integer(each, f"{name}[{index}]", 1, most) for index, each in enumerate(value))


def _values(value: object, name: str) -> Values:
    if not isinstance(value, list | tuple) or any(type(v) not in (int, float) for v in value):
        raise ValueError(f"{name} must be a list of numbers")
    return tuple(value)
