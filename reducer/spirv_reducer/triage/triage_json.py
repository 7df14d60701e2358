"""`triage.json`: the result for other programs, and what a later run builds on."""

import json
from pathlib import Path
from typing import TypeVar

import attrs
import cattrs

from spirv_reducer.case.loading import read_file
from spirv_reducer.errors import UsageError
from spirv_reducer.results.summary import DAMAGED_JSON
from spirv_reducer.triage.entry import Entry
from spirv_reducer.triage.grouping import Standing

T = TypeVar("T")

TRIAGE_JSON = "triage.json"
_FORMAT = 1


@attrs.frozen(kw_only=True)
class GroupRecord:
    """A group as it is stored. The first release wrote only the fields without defaults."""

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
    standing: Standing = Standing.OPEN
    known: bool = False
    link: str | None = None


@attrs.define(kw_only=True)
class HuntTotals:
    """What all the hunts in a folder have done."""

    programs: int = 0
    seconds: float = 0.0
    not_reduced: int = 0
    """Wrong results that were seen once, and neither confirmed nor grouped."""
    passed_over: dict[str, int] = attrs.Factory(dict)
    """How many programs could not be judged or were no finding, by the reason."""


@attrs.define(kw_only=True)
class Document:
    command: str = ""
    groups: list[GroupRecord] = attrs.Factory(list)
    former_groups: list[GroupRecord] = attrs.Factory(list)
    """Those that no case belongs to any more."""
    hunt: HuntTotals | None = None
    cases: list[Entry]


def to_triage_json(document: Document) -> bytes:
    return versioned_json(document, _FORMAT)


def read_triage_json(path: Path) -> Document:
    return read_versioned_json(path, Document, _FORMAT)


def versioned_json(value: object, version: int) -> bytes:
    return (json.dumps({"format": version, **cattrs.unstructure(value)}, indent=1) + "\n").encode()


def read_versioned_json(path: Path, kind: type[T], version: int) -> T:
    """Read one of a triage folder's own files."""
    try:
        fields = json.loads(read_file(path))
        if fields["format"] != version:
            raise UsageError(f"{path}: it is from a newer release of shrink; choose another -o")
        return cattrs.structure(fields, kind)
    except DAMAGED_JSON as error:
        problem = "it is damaged, or not from shrink triage; remove it or choose another -o"
        raise UsageError(f"{path}: {problem}") from error
