"""`known.json`: the groups that a user has marked. It can change while a run holds the folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

from spirv_reducer.errors import UsageError, writing
from spirv_reducer.groups.triage_json import read_versioned_json, versioned_json
from spirv_reducer.results.files import write_atomically

KNOWN_JSON = "known.json"
_LOCK = ".known.lock"
_FORMAT = 1
_LONGEST_LINK = 2000


@attrs.frozen
class _Marks:
    known: dict[str, str | None]


def read_marks(folder: Path) -> dict[str, str | None]:
    """The link, if any, of each known group, by its id."""
    path = folder / KNOWN_JSON
    return read_versioned_json(path, _Marks, _FORMAT).known if path.exists() else {}


@contextmanager
def changing_marks(folder: Path) -> Iterator[None]:
    """Waits until no other process is changing a mark. A run holds the lock on the folder."""
    with writing(folder / _LOCK):
        lock = (folder / _LOCK).open("ab")
    with lock:
        with suppress(OSError):  # A file system without locks is no reason to refuse a mark.
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def change_mark(folder: Path, group: str, link: str | None, is_known: bool) -> None:
    if len(link or "") > _LONGEST_LINK:
        raise UsageError(f"the link is past the limit of {_LONGEST_LINK:,} characters")
    marks = read_marks(folder) | {group: link}
    if not is_known:
        del marks[group]
    write_atomically(folder / KNOWN_JSON, versioned_json(_Marks(marks), _FORMAT))
