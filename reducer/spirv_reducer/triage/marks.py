"""`known.json`: the groups that a user has marked. It can change while a run holds the folder."""

from pathlib import Path

import attrs

from spirv_reducer.results.files import write_atomically
from spirv_reducer.triage.triage_json import read_versioned_json, versioned_json

KNOWN_JSON = "known.json"
_FORMAT = 1


@attrs.frozen
class _Marks:
    known: dict[str, str | None]


def read_marks(folder: Path) -> dict[str, str | None]:
    """The link, if any, of each known group, by its id."""
    path = folder / KNOWN_JSON
    return read_versioned_json(path, _Marks, _FORMAT).known if path.exists() else {}


def write_marks(folder: Path, marks: dict[str, str | None]) -> None:
    write_atomically(folder / KNOWN_JSON, versioned_json(_Marks(marks), _FORMAT))
