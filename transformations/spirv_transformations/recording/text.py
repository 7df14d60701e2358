"""Recordings and facts as JSON, which protobuf's `json_format` converts.

`json_format.Parse` is `json.loads` and then `ParseDict`. The two are called apart here, so that the
limits act before any step is built, and so that an error can name its step.
"""

import json
import re
import reprlib
from array import array
from functools import cache
from itertools import accumulate
from typing import Any, TypeVar

from google.protobuf import json_format
from google.protobuf.message import Message

from spirv_ir import FormatError
from spirv_protos import pb
from spirv_transformations.recording.limits import (
    MAX_JSON_BYTES,
    MAX_JSON_NESTING,
    limit_entries,
    limit_size,
)
from spirv_transformations.recording.schema import outdated_step, too_old

M = TypeVar("M", bound=Message)

_FILES = {"transformation": "a recording", "fact": "a facts file"}  # by their only key
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_BRACKETS = b"[{]}"
_DEPTH_CHANGES = bytes.maketrans(_BRACKETS, b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(_BRACKETS))

# Names from before 2020-08-19, without their case and underscores.
_REMOVED_KINDS = {
    "addparameters": "add_parameters",
    "constructcomposite": "construct_composite",
    "copyobject": "copy_object",
}
_REMOVED_FIELDS = {
    "add_global_variable": {"valueisarbitrary"},
    "add_local_variable": {"valueisarbitrary"},
    "add_parameter": {"initializerid"},
    "permute_function_parameters": {"newtypeid"},
    "replace_id_with_synonym": {"datadescriptor", "freshidfortemporary"},
    "split_block": {"resultid", "baseinstructionid", "offset"},
}
# Fields that came before 2020-08-19, and that spirv-fuzz has filled in ever since.
_ADDED_FIELDS = {
    "add_global_variable": "storage_class",
    "push_id_through_variable": "initializer_id",
}


def read_steps(data: bytes) -> list[pb.Transformation]:
    steps = []
    for number, entry in enumerate(_entries(data, "transformation", "step"), 1):
        _reject_old_names(number, entry)
        step = _read_entry(entry, pb.Transformation(), f"step {number}")
        kind = step.WhichOneof("transformation")
        if kind in _ADDED_FIELDS and not getattr(getattr(step, kind), _ADDED_FIELDS[kind]):
            raise outdated_step(number, kind)
        steps.append(step)
    return steps


def read_facts(data: bytes) -> pb.FactSequence:
    entries = enumerate(_entries(data, "fact", "fact"), 1)
    return pb.FactSequence(fact=[_read_entry(e, pb.Fact(), f"fact {n}") for n, e in entries])


def write(message: Message) -> str:
    return json_format.MessageToJson(message, indent=1) + "\n"


def _entries(data: bytes, key: str, noun: str) -> list[Any]:
    if not _OPENING.match(data):
        raise FormatError(f"it is not {_FILES[key]}: it is text, but not a JSON object")
    document = _load(data)
    if others := [other for other in document if other != key]:
        other = others[0]
        if other in _FILES:
            raise FormatError(f"it is {_FILES[other]}, not {_FILES[key]}")
        raise FormatError(f"it is not {_FILES[key]}: the key {reprlib.repr(other)} is unknown")
    entries = document.get(key)
    if not isinstance(entries, list | None):
        raise FormatError(f"its {key!r} is not a list")
    limit_entries(len(entries or ()), noun)
    return entries or []


def _load(data: bytes) -> Any:
    limit_size(data, MAX_JSON_BYTES)
    too_deep = FormatError(f"its JSON is nested past the limit of {MAX_JSON_NESTING} levels")
    depths = accumulate(array("b", data.translate(_DEPTH_CHANGES, _NOT_BRACKETS)))
    if MAX_JSON_NESTING + 1 in depths:
        raise too_deep
    try:
        return json.loads(data.decode("utf-8-sig"), object_pairs_hook=_object)
    except RecursionError:  # brackets inside strings misled the count
        raise too_deep from None
    except json.JSONDecodeError as error:
        if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            raise FormatError("it is truncated: its JSON does not end") from None
        raise FormatError(f"it is not valid JSON: line {error.lineno}: {error.msg}") from None
    except UnicodeDecodeError:
        raise FormatError("it is not JSON in UTF-8") from None
    except FormatError:
        raise
    except ValueError:
        raise FormatError("it has a number with too many digits") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Reject a repeated key. Given both `freshId` and `fresh_id`, protobuf would keep the last."""
    seen = set()
    for key, _ in pairs:
        if (plain := _plain(key)) in seen:
            raise FormatError(f"the key {reprlib.repr(key)} is given twice in one object")
        seen.add(plain)
    return dict(pairs)


def _plain(name: str) -> str:
    """What the two spellings of a name have in common."""
    return name.replace("_", "").lower()


def _reject_old_names(number: int, entry: Any) -> None:
    for name, fields in entry.items() if isinstance(entry, dict) else ():
        if removed := _REMOVED_KINDS.get(_plain(name)):
            raise too_old(f"step {number} is of the removed kind {removed}")
        kind = _fields(pb.Transformation.DESCRIPTOR).get(name)
        if kind and isinstance(fields, dict):
            removed_fields = _REMOVED_FIELDS.get(kind.name, ())
            if any(_plain(field) in removed_fields for field in fields):
                raise outdated_step(number, kind.name)


def _read_entry(entry: Any, message: M, place: str) -> M:
    """Fill in a step or a fact, whose one key names its kind."""
    if not isinstance(entry, dict) or len(entry) != 1 or None in entry.values():
        raise FormatError(f"{place} is not an object with exactly one kind")
    (name,) = entry
    kind = _fields(message.DESCRIPTOR).get(name)
    if kind is None:
        raise FormatError(f"{place} is of an unknown kind ({reprlib.repr(name)})")
    place = f"{place} ({kind.name})"
    _check_shape(entry, message.DESCRIPTOR, place)
    try:
        return json_format.ParseDict(entry, message)
    except (json_format.ParseError, OverflowError):
        raise FormatError(f"{place} has a value that its field cannot hold") from None


def _check_shape(value: dict[str, Any], descriptor: Any, place: str) -> None:
    """Name what is unknown, and reject `[]` and `""`, which protobuf reads as empty messages."""
    for name, content in value.items():
        field = _fields(descriptor).get(name)
        if field is None:
            raise FormatError(f"{place} has an unknown field ({reprlib.repr(name)})")
        if content is None:  # which stands for the default
            continue
        items = content if field.is_repeated else [content]
        wanted = dict if field.message_type else (int, float, str)
        if not isinstance(items, list) or not all(isinstance(item, wanted) for item in items):
            raise FormatError(f"{place} has the wrong sort of value for {field.name}")
        for item in items if field.message_type else ():
            _check_shape(item, field.message_type, place)


@cache
def _fields(descriptor: Any) -> dict[str, Any]:
    return {name: field for field in descriptor.fields for name in (field.name, field.json_name)}
