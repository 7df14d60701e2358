"""`triage.json`: the result for other programs, and what a later run builds on."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from spirv_reducer.case.loading import read_file
from spirv_reducer.errors import UsageError
from spirv_reducer.groups.entry import Entry
from spirv_reducer.groups.grouping import GroupState, new_group
from spirv_reducer.migrations import Fields, migrate_triage
from spirv_reducer.results.summary import DAMAGED_JSON

T = TypeVar("T")

TRIAGE_JSON = "triage.json"
_FORMAT = 1


@attrs.frozen(kw_only=True)
class GroupRecord:
    """A group as it is stored."""

    id: str = ""
    title: str
    signature: str | None
    kinds: list[str]
    operations: list[str] = attrs.Factory(list)
    recommended: str
    cases: list[str]
    times_seen: int = 0
    new: bool = False
    """Whether the latest hunt or triage was the first to find it."""
    first_seen: str | None = None
    state: GroupState = GroupState.OPEN
    known: bool = False
    link: str | None = None


@attrs.frozen
class LackRecord:
    """Something that a target lacks, and that hunts leave out of its programs."""

    target: str
    name: str
    reason: str


@attrs.define(kw_only=True)
class HuntTotals:
    """What all the hunts in a folder have done."""

    programs: int = 0
    seconds: float = 0.0
    not_reduced: int = 0
    """Wrong results that were seen once, and neither confirmed nor grouped."""
    passed_over: dict[str, int] = attrs.Factory(dict)
    """How many programs could not be judged or were no finding, by the reason."""
    lacks: list[LackRecord] = attrs.Factory(list)


@attrs.define(kw_only=True)
class Document:
    command: str = ""
    groups: list[GroupRecord] = attrs.Factory(list)
    former_groups: list[GroupRecord] = attrs.Factory(list)
    """Those that no case belongs to any more."""
    hunt: HuntTotals | None = None
    cases: list[Entry]


def _converter() -> cattrs.Converter:
    converter = cattrs.Converter()
    for kind, key in ((Entry, "fate"), (GroupRecord, "standing")):
        renamed: dict[str, Any] = {"state": override(rename=key)}
        converter.register_structure_hook(kind, make_dict_structure_fn(kind, converter, **renamed))
        converter.register_unstructure_hook(
            kind, make_dict_unstructure_fn(kind, converter, **renamed)
        )
    return converter


_CONVERTER = _converter()


def to_triage_json(document: Document) -> bytes:
    return versioned_json(document, _FORMAT)


def read_triage_json(path: Path) -> Document:
    return read_versioned_json(path, Document, _FORMAT, partial(migrate_triage, new_id=_new_id))


def versioned_json(value: object, version: int) -> bytes:
    return (
        json.dumps({"format": version, **_CONVERTER.unstructure(value)}, indent=1) + "\n"
    ).encode()


def read_versioned_json(
    path: Path, kind: type[T], version: int, migrate: Callable[[Fields], Fields] = dict
) -> T:
    """Read one of a triage folder's own files."""
    try:
        fields = json.loads(read_file(path))
        if fields["format"] != version:
            raise UsageError(f"{path}: it is from a newer release of shrink; choose another -o")
        return _CONVERTER.structure(migrate(fields), kind)
    except DAMAGED_JSON as error:
        problem = "it is damaged, or not from shrink triage; remove it or choose another -o"
        raise UsageError(f"{path}: {problem}") from error


def _new_id(case: Fields, taken: set[str]) -> str:
    entry = _CONVERTER.structure(case, Entry)
    assert entry.result
    return new_group((entry, entry.result), taken).id
