"""An open triage folder: what earlier runs left in it, what this run adds, and its index."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import attrs

from spirv_reducer.errors import UsageError
from spirv_reducer.groups.entry import Entry
from spirv_reducer.groups.grouping import Group, GroupState, grouped
from spirv_reducer.groups.index import INDEX, INDEX_MARKDOWN, index_page, is_index
from spirv_reducer.groups.marks import change_mark, changing_marks, read_marks
from spirv_reducer.groups.triage_json import (
    TRIAGE_JSON,
    Document,
    GroupRecord,
    read_triage_json,
    to_triage_json,
)
from spirv_reducer.groups.upgrading import upgraded
from spirv_reducer.results.files import ResultFolder

# The index grows with the cases, so it waits this many times as long as its last save took.
_REST_PER_SAVE = 20


@contextmanager
def open_triage(path: Path, command: str | None) -> Iterator["TriageFolder"]:
    """Lock a folder for a hunt or a triage or, without a `command`, for a change to its groups."""
    if command is None:
        read_triage(path)
    with ResultFolder(path) as files:
        if (path / TRIAGE_JSON).exists():
            yield TriageFolder(files, read_triage(path), command)
            return
        for name in (INDEX, INDEX_MARKDOWN):
            if os.path.lexists(path / name) and not is_index(path / name):
                raise UsageError(f"{path / name} is not from an earlier triage; choose another -o")
        yield TriageFolder(files, Document(cases=[]), command)


def read_triage(path: Path) -> Document:
    """A folder's `triage.json`, without groups whose cases have lost their results."""
    if not (path / TRIAGE_JSON).exists():
        raise UsageError(f"{path}: it has no {TRIAGE_JSON}, so it is not from a hunt or a triage")
    document = read_triage_json(path / TRIAGE_JSON)
    results = {entry.name for entry in document.cases if entry.result}
    records: list[GroupRecord] = []
    for record in document.groups:
        if record.recommended in results:
            cases = [name for name in record.cases if name in results]
            records.append(attrs.evolve(record, cases=cases or [record.recommended]))
    return attrs.evolve(document, groups=records)


class TriageFolder:
    def __init__(self, files: ResultFolder, earlier: Document, command: str | None) -> None:
        self.path = files.path
        self.entries = {entry.name: upgraded(entry, self.path) for entry in earlier.cases}
        self.hunt = earlier.hunt
        self.earlier_groups = [self._group(record) for record in earlier.groups]
        """These keep their ids, their cases and the case to file."""
        self._files = files
        self.command = earlier.command if command is None else command
        self._records = {
            record.id: attrs.evolve(record, new=record.new and command is None)
            for record in (*earlier.former_groups, *earlier.groups)
        }
        self.states = {record.id: record.state for record in self._records.values()}
        self._marks = read_marks(self.path)
        self._next_save = -math.inf

    def groups(self) -> list[Group]:
        return grouped(self.entries.values(), self.earlier_groups)

    def settle_groups(self) -> list[Group]:
        """Group the entries, and keep those groups from now on."""
        self.earlier_groups = self.groups()
        return self.earlier_groups

    def note_failure(self, entry: Entry) -> None:
        """If the case has just failed, and its group was fixed, that group is back."""
        if entry.result and GroupState.FIXED in self.states.values():
            for group in self.groups():
                is_fixed = self.states.get(group.id) is GroupState.FIXED
                if is_fixed and (entry, entry.result) in group.members:
                    self.states[group.id] = GroupState.BACK

    @property
    def is_save_due(self) -> bool:
        return time.monotonic() >= self._next_save

    def save(self, other_files: Mapping[str, bytes] | None = None) -> Document:
        began = time.monotonic()
        with suppress(UsageError):  # A slip in an editor must not end a run.
            self._marks = read_marks(self.path)
        records = {group.id: self._record(group) for group in self.groups()}
        former = [r for r in self._records.values() if r.id not in records]
        document = Document(
            command=self.command,
            groups=[self._marked(record) for record in records.values()],
            former_groups=[self._marked(attrs.evolve(record, cases=[])) for record in former],
            hunt=self.hunt,
            cases=list(self.entries.values()),
        )
        page = index_page(document)
        pages = {INDEX: page.html.encode(), INDEX_MARKDOWN: page.markdown.encode()}
        self._files.save({TRIAGE_JSON: to_triage_json(document), **pages, **(other_files or {})})
        now = time.monotonic()
        self._next_save = now + _REST_PER_SAVE * (now - began)
        return document

    def _group(self, record: GroupRecord) -> Group:
        entries = (
            self.entries[name] for name in dict.fromkeys([record.recommended, *record.cases])
        )
        members = [(entry, entry.result) for entry in entries if entry.result]
        return Group(record.id, members[0][1].signature, record.kinds, record.operations, members)

    def _record(self, group: Group) -> GroupRecord:
        earlier = self._records.get(group.id)
        names = [entry.name for entry, _ in group.members]
        return GroupRecord(
            id=group.id,
            title=group.title,
            signature=group.signature,
            kinds=group.kinds,
            operations=group.operations,
            recommended=names[0],
            cases=names,
            times_seen=group.times_seen,
            new=earlier is None or earlier.new,
            first_seen=earlier.first_seen if earlier else date.today().isoformat(),
            state=self.states.get(group.id, GroupState.OPEN),
        )

    def _marked(self, record: GroupRecord) -> GroupRecord:
        return attrs.evolve(record, known=record.id in self._marks, link=self._marks.get(record.id))


def mark_group(path: Path, group: str, link: str | None, is_known: bool) -> bool:
    """Returns whether the index shows the change already. It cannot while a run holds it."""
    document = read_triage(path)
    if group not in {each.id for each in (*document.groups, *document.former_groups)}:
        ids = ", ".join(each.id for each in document.groups) or "none"
        raise UsageError(f"{path}: it has no group {group}; its groups are: {ids}")
    with changing_marks(path):  # The index too must have the last of several changes.
        change_mark(path, group, link, is_known)
        with suppress(UsageError), open_triage(path, None) as folder:
            folder.save()
            return True
    return False
