"""The input file: what to put in buffers, and how much to run."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import attrs

VERSION = 1
MAX_FILE_BYTES = 4 << 20

Value = int | float | str
"""A number, or a scalar's exact bits, such as "0x7fc00001"."""
Values = tuple[Value, ...]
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
    attributes: Mapping[int, Values] = attrs.field(factory=dict)
    """By location, the channels of one vertex after those of another."""
    fill: Annotated[int | None, range(101)] = None
    """The value of every scalar that is not given. None stands for the seeded pattern."""
    entry_point: str | None = None
    specialization: Mapping[int, Value] = attrs.field(factory=dict)
    length: Annotated[int, range(1, 1 << 21)] = 256
    """That of each runtime array that gets no values."""
    filter: Literal["nearest", "linear"] = "nearest"
    """How samplers filter, within a level and between levels."""
    mipmaps: bool = False
    """Whether sampled images have all their levels, or only the first."""
    attachments: Literal["unorm8", "float32"] = "unorm8"
    """What a colour attachment of floats holds. Singles are neither clamped nor rounded."""
    varyings: Literal["ramps", "mixed"] = "ramps"
    """Mixed inputs of a fragment shader differ in sign and range, by location and seed."""
    robust: bool = False
    """Whether accesses out of bounds are judged as under robust buffer and image access."""


@attrs.frozen
class _Buffer:
    binding: _Index
    values: Values
    set: _Index = 0
    element: _Index = 0

    @property
    def key(self) -> Slot:
        return self.set, self.binding, self.element


@attrs.frozen
class _Attribute:
    location: _Index
    values: Values

    @property
    def key(self) -> int:
        return self.location


_LISTS: dict[object, Any] = {
    Mapping[Slot, Values]: list[_Buffer],
    Mapping[int, Values]: list[_Attribute],
}
"""How the file writes each mapping."""


def inputs_json(inputs: Inputs) -> bytes:
    """An input file that reads back as `inputs`. It has a line for each list of values."""
    buffers = [
        {"set": number, "binding": binding, **({"element": n} if n else {}), "values": values}
        for (number, binding, n), values in inputs.buffers.items()
    ]
    attributes = [{"location": at, "values": values} for at, values in inputs.attributes.items()]
    lines = [f'"version": {VERSION}']
    for name, default in attrs.asdict(Inputs(), recurse=False).items():
        if entries := {"buffers": buffers, "attributes": attributes}.get(name):
            listed = ",\n    ".join(map(json.dumps, entries))
            lines.append(f'"{name}": [\n    {listed}\n  ]')
        elif (value := getattr(inputs, name)) != default:
            lines.append(f'"{name}": {json.dumps(value)}')
    return ("{\n  " + ",\n  ".join(lines) + "\n}\n").encode()


def read_inputs(path: Path) -> Inputs:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        return parse_inputs(data)
    except OSError as error:
        raise InputsError(f"cannot read {path}: {error.strerror}") from error
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputsError(f"cannot read {path}: it is not JSON in UTF-8 ({error})") from error
    except ValueError as error:
        raise InputsError(f"cannot read {path}: {error}") from error


def parse_inputs(data: bytes) -> Inputs:
    """Read an input file's text. Raises `ValueError`."""
    return _structure(json.loads(data.decode("utf-8-sig"), parse_float=_number))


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
    converter.register_structure_hook_func(lambda kind: kind == Mapping[int, Value], _constants)

    def keyed(entries: object, kind: object) -> dict[Any, Values]:
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise ValueError("must be a list of objects")
        listed: list[Any] = converter.structure(entries, _LISTS[kind])
        by_key = {each.key: each.values for each in listed}
        if len(by_key) < len(listed):
            raise ValueError("has two entries for one place")
        return by_key

    converter.register_structure_hook_func(lambda kind: kind in _LISTS, keyed)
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
    if not isinstance(value, list) or not all(map(_is_value, value)):
        raise ValueError('must be a list of numbers, or of bits such as "0x7fc00000"')
    return tuple(value)


def _constants(value: object, _: object) -> dict[int, Value]:
    if not isinstance(value, dict) or not all(re.fullmatch("0|[1-9][0-9]{0,9}", n) for n in value):
        raise ValueError('must be an object whose keys are SpecIds, such as {"0": 64}')
    if not all(isinstance(each, bool) or _is_value(each) for each in value.values()):
        raise ValueError('must have numbers, booleans, or bits such as "0x7fc00000"')
    return {int(number): each for number, each in value.items()}


def _is_value(value: object) -> bool:
    if isinstance(value, str):
        return re.fullmatch("0x[0-9a-fA-F]{1,16}", value) is not None
    return type(value) in (int, float)


def _cause(error: BaseException, kind: Any) -> str:
    if unknown := getattr(error, "extra_fields", None):
        return f"has the unknown key {min(unknown)[:40]!r}"
    return "is missing" if isinstance(error, KeyError) else str(error)
