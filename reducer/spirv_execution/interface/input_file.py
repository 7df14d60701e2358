"""Reading and writing the input file."""

import base64
import json
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import attrs

from spirv_execution.interface.inputs import (
    PUSHED,
    Floats,
    Inputs,
    InputsError,
    Integers,
    Slot,
    Source,
    Value,
    Values,
    VertexShader,
    attribute_slot,
)
from spirv_execution.interface.plan import REGIONS

if TYPE_CHECKING:
    import cattrs

VERSION = 1
MAX_FILE_BYTES = 48 << 20
MAX_DUMP_BYTES = 32 << 20
"""For all dumps together. A result's input file holds them in base64, and must stay readable."""

_Index = Annotated[int | None, range(2**32)]
_Given = Values | Mapping[str, Values]
"""A list of values, or values by member."""


@attrs.frozen
class _Buffer:
    set: _Index = None
    binding: _Index = None
    element: _Index = None
    region: _Index = None
    push_constants: bool = False
    integers: Integers | None = None
    floats: Floats | None = None
    size: Annotated[tuple[int, ...], range(1, 4097), 1, 2, 3] = ()
    length: Annotated[int, range(1, 1 << 21)] = 0
    values: _Given = ()
    members: Mapping[str, Values] = attrs.field(factory=dict)
    file: str | None = None
    base64: str | None = None


@attrs.frozen
class _Attribute:
    location: Annotated[int, range(2**32)]
    integers: Integers | None = None
    floats: Floats | None = None
    values: Values = ()


@attrs.frozen
class _Places:
    """The keys that the file lays out in another way than `Inputs` does."""

    buffers: list[_Buffer] = attrs.field(factory=list)
    push_constants: _Given = ()
    attributes: list[_Attribute] = attrs.field(factory=list)


_PLACES = tuple(attrs.fields_dict(_Places))
_NO_KEYS = ("sources", "stated")
_SHOWN_TO_EDIT = ("workgroups", "size")


def inputs_json(inputs: Inputs, is_to_edit: bool = False) -> bytes:
    """An input file that reads back as `inputs`. It has a line for each list of values."""
    sources, pushed = inputs.sources, inputs.source(PUSHED)
    slots = [slot for slot in {**inputs.buffers, **sources} if slot[0] >= REGIONS]
    locations = [*inputs.attributes, *(s[1] for s in sources if s == attribute_slot(s[1]))]
    entries = [_entry(slot, inputs) for slot in slots]
    if patterns := _patterns(pushed):
        entries.append({"push_constants": True, **patterns})
    places: dict[str, Any] = {
        "buffers": entries,
        "push_constants": _by_name(pushed.members) or inputs.push_constants,
        "attributes": [_attribute(each, inputs) for each in dict.fromkeys(locations)],
        "vertex_shader": inputs.vertex_shader and _vertex_shader(inputs.vertex_shader),
    }
    lines = [f'"version": {VERSION}']
    for name, default in attrs.asdict(Inputs(), recurse=False).items():
        value = places.get(name, getattr(inputs, name))
        is_shown = value != default or (is_to_edit and name in _SHOWN_TO_EDIT)
        if value and isinstance(value, list):
            listed = ",\n    ".join(map(json.dumps, value))
            lines.append(f'"{name}": [\n    {listed}\n  ]')
        elif is_shown and value != [] and name not in _NO_KEYS:
            lines.append(f'"{name}": {json.dumps(value)}')
    return ("{\n  " + ",\n  ".join(lines) + "\n}\n").encode()


def _entry(slot: Slot, inputs: Inputs) -> dict[str, object]:
    number, binding, element = slot
    entry: dict[str, object] = {"set": number, "binding": binding}
    entry = {"region": binding} if number == REGIONS else entry
    source, values = inputs.source(slot), inputs.buffers.get(slot)
    members = _by_name(source.members)
    optional = {
        "element": element,
        **_patterns(source),
        "size": source.size,
        "length": source.length,
        "members": values and members,
        "base64": base64.b64encode(source.data).decode(),
    }
    entry |= {key: value for key, value in optional.items() if value}
    return entry | ({"values": values or members or ()} if members or values is not None else {})


def _attribute(location: int, inputs: Inputs) -> dict[str, object]:
    entry = {"location": location, **_patterns(inputs.source(attribute_slot(location)))}
    return entry | (
        {"values": inputs.attributes[location]} if location in inputs.attributes else {}
    )


def _patterns(source: Source) -> dict[str, object]:
    return {key: own for key in ("integers", "floats") if (own := getattr(source, key))}


def _vertex_shader(shader: VertexShader) -> dict[str, object]:
    return {"base64": base64.b64encode(shader.module).decode(), "inputs": json.loads(shader.inputs)}


def _by_name(members: Mapping[str, Values]) -> dict[str, Value | Values]:
    return {name: values[0] if len(values) == 1 else values for name, values in members.items()}


def read_inputs(path: Path) -> Inputs:
    try:
        return parse_inputs(_read(path, MAX_FILE_BYTES), path.parent)
    except OSError as error:
        raise InputsError(f"cannot read {path}: {error.strerror}") from error
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputsError(f"cannot read {path}: it is not JSON in UTF-8 ({error})") from error
    except ValueError as error:
        raise InputsError(f"cannot read {path}: {error}") from error


def parse_inputs(data: bytes, folder: Path = Path()) -> Inputs:
    """Read an input file's text. It names dumps relative to `folder`. Raises `ValueError`."""
    import cattrs  # It is slow to import, and few runs have an input file.

    document = json.loads(data.decode("utf-8-sig"), parse_float=_number)
    if not isinstance(document, dict) or document.pop("version", None) != VERSION:
        raise ValueError(f'it must be an object with "version": {VERSION}')
    if unknown := document.keys() & set(_NO_KEYS):
        raise ValueError(f"the file has the unknown key {min(unknown)!r}")
    stated, converter = frozenset(document), _converter()
    vertex_shader = _read_vertex_shader(document.pop("vertex_shader", None), folder)
    laid_out = {key: document.pop(key) for key in _PLACES if key in document}
    try:
        inputs, places = (
            converter.structure(document, Inputs),
            converter.structure(laid_out, _Places),
        )
    except cattrs.BaseValidationError as error:
        cause, _, place = cattrs.transform_error(error, "", _cause)[0].rpartition(" @ ")
        raise ValueError(f"{place.lstrip('.') or 'the file'} {cause}") from None
    return _with_places(
        attrs.evolve(inputs, stated=stated, vertex_shader=vertex_shader), places, folder
    )


def _read_vertex_shader(given: Any, folder: Path) -> VertexShader | None:
    if given is None:
        return None
    is_object = isinstance(given, dict) and given.keys() - {"inputs"} in ({"file"}, {"base64"})
    own = given.pop("inputs", {"version": VERSION}) if is_object else None
    is_named = is_object and all(isinstance(each, str) for each in given.values())
    if not (is_named and isinstance(own, dict)) or "vertex_shader" in own:
        raise ValueError('vertex_shader must have a "file" or "base64", and may have "inputs"')
    try:
        module = _source(_Buffer(**given), folder).data
        return VertexShader(module, inputs_json(parse_inputs(json.dumps(own).encode(), folder)))
    except ValueError as error:
        raise ValueError(f"vertex_shader: {str(error).lstrip('.')}") from None


def _read(path: Path, limit: int) -> bytes:
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise ValueError(f"it is larger than the limit of {limit >> 20} MiB")
    return data


def _with_places(inputs: Inputs, places: _Places, folder: Path) -> Inputs:
    buffers: dict[Slot, Values] = {}
    sources: dict[Slot, Source] = {}
    dumped = 0
    for index, each in enumerate(places.buffers):
        try:
            slot, source = _slot(each), _source(each, folder)
        except ValueError as error:
            raise ValueError(f"buffers[{index}]{error}") from None
        if slot in buffers or slot in sources:
            raise ValueError("buffers has two entries for one place")
        if (dumped := dumped + len(source.data)) > MAX_DUMP_BYTES:
            raise ValueError(f"its dumps are larger than the limit of {MAX_DUMP_BYTES >> 20} MiB")
        if source != Source():
            sources[slot] = source
        if (
            slot != PUSHED
            and isinstance(each.values, tuple)
            and (each.values or slot not in sources)
        ):
            buffers[slot] = each.values
    if len({each.location for each in places.attributes}) < len(places.attributes):
        raise ValueError("attributes has two entries for one place")
    attributes = {}
    for location, integers, floats, values in map(attrs.astuple, places.attributes):
        if integers or floats:
            sources[attribute_slot(location)] = Source(integers, floats)
        if values or not (integers or floats):
            attributes[location] = tuple(values)
    inputs = attrs.evolve(inputs, buffers=buffers, attributes=attributes, sources=sources)
    if isinstance(places.push_constants, tuple):
        return attrs.evolve(inputs, push_constants=places.push_constants)
    pushed = attrs.evolve(inputs.source(PUSHED), members=places.push_constants)
    return inputs.with_source(PUSHED, pushed)


def _slot(entry: _Buffer) -> Slot:
    if entry.push_constants:
        if entry != _Buffer(push_constants=True, integers=entry.integers, floats=entry.floats):
            raise ValueError(" is for the push constants, and can only choose their patterns")
        return PUSHED
    if entry.region is None and entry.binding is None:
        raise ValueError(".binding is missing")
    if entry.region is None:
        return entry.set or 0, entry.binding or 0, entry.element or 0
    if (entry.set, entry.binding, entry.element) != (None, None, None):
        raise ValueError(" is a region, which has no set, binding or element")
    return REGIONS, entry.region, 0


def _source(entry: _Buffer, folder: Path) -> Source:
    if entry.file is not None and entry.base64 is not None:
        raise ValueError(" has both a file and base64")
    key = "base64" if entry.file is None else f"file, {entry.file[:200]!r},"
    try:
        if entry.file is None:
            data = base64.b64decode(entry.base64 or "", validate=True)
        elif not (data := _read(folder / entry.file, MAX_DUMP_BYTES)):
            raise ValueError("it is empty")
    except (OSError, ValueError) as error:
        raise ValueError(f".{key} cannot be read: {getattr(error, 'strerror', error)}") from None
    named = {} if isinstance(entry.values, tuple) else entry.values
    members = {**named, **entry.members}
    return Source(entry.integers, entry.floats, data, members, entry.size, entry.length)


def _number(text: str) -> int | float:
    """Read 4.0 as 4, since JSON does not tell them apart. A negative zero keeps its sign."""
    value = float(text)
    return int(value) if value.is_integer() and str(value) != "-0.0" else value


@cache
def _converter() -> "cattrs.Converter":
    import cattrs

    converter = cattrs.Converter(forbid_extra_keys=True)
    # Left to itself, cattrs would take `true` or "1" for a number, and anything for a text.
    converter.register_structure_hook_func(lambda kind: hasattr(kind, "__metadata__"), _integers)
    converter.register_structure_hook_func(_is_literal, _choice)

    as_tuple: dict[object, Any] = {
        list[_Buffer]: tuple[_Buffer, ...],
        list[_Attribute]: tuple[_Attribute, ...],
    }

    def objects(entries: object, kind: Any) -> list[object]:
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise ValueError("must be a list of objects")
        return list(converter.structure(entries, as_tuple[kind]))

    hooks: dict[object, Callable[[Any, Any], object]] = {
        str | None: _text,
        Values: _values,
        _Given: lambda given, kind: (_members if isinstance(given, dict) else _values)(given, kind),
        Mapping[str, Values]: _members,
        Mapping[int, Value]: _constants,
        **dict.fromkeys(as_tuple, objects),
    }
    converter.register_structure_hook_factory(hooks.__contains__, lambda kind: hooks[kind])
    converter.register_structure_hook(bool, _boolean)
    return converter


def _integers(value: Any, kind: Any) -> Any:
    """An integer in the annotation's range or, if that gives lengths too, a list of them."""
    _, allowed, *lengths = get_args(kind)
    items = value if lengths and isinstance(value, list) else [value]
    is_listed = not lengths or (items is value and len(items) in lengths)
    if not (is_listed and all(type(n) is int and n in allowed for n in items)):
        count = " to ".join(map(str, dict.fromkeys([*lengths[:1], *lengths[-1:]])))
        wanted = f"a list of {count} integers" if lengths else "an integer"
        raise ValueError(f"must be {wanted} from {allowed[0]} to {allowed[-1]}")
    return tuple(items) if lengths else value


def _is_literal(kind: object) -> bool:
    return get_origin(kind) is Literal


def _choice(value: object, kind: Any) -> object:
    if value not in get_args(kind) or isinstance(value, bool):
        raise ValueError(f"must be one of {', '.join(map(json.dumps, get_args(kind)))}")
    return value


def _boolean(value: object, _: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false")
    return value


def _text(value: object, _: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a string")
    return value


def _values(value: object, _: object) -> Values:
    if not isinstance(value, list) or not all(map(_is_value, value)):
        raise ValueError('must be a list of numbers, or of bits such as "0x7fc00000"')
    return tuple(value)


def _members(value: object, kind: object) -> dict[str, Values]:
    if not isinstance(value, dict):
        raise ValueError("must be an object with values by name")
    return {
        n: _values(each if isinstance(each, list) else [each], kind) for n, each in value.items()
    }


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
