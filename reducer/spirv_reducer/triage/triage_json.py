"""`triage.json`: the result for other programs, and what a rerun need not do again."""

import json
from collections.abc import Sequence
from pathlib import Path

import cattrs

from spirv_reducer.case.loading import read_file
from spirv_reducer.errors import UsageError
from spirv_reducer.results.summary import DAMAGED_JSON
from spirv_reducer.triage.entry import Entry
from spirv_reducer.triage.grouping import Group

TRIAGE_JSON = "triage.json"
_FORMAT = 1


def to_triage_json(entries: Sequence[Entry], groups: Sequence[Group], command: str) -> str:
    document = {
        "format": _FORMAT,
        "command": command,
        "groups": [
            {
                "title": group.title,
                "signature": group.signature,
                "kinds": group.kinds,
                "recommended": group.members[0][0].name,
                "cases": [entry.name for entry, _ in group.members],
            }
            for group in groups
        ],
        "cases": cattrs.unstructure(list(entries)),
    }
    return json.dumps(document, indent=1) + "\n"


def read_entries(path: Path) -> dict[str, Entry]:
    """The entries of an earlier run, by name."""
    try:
        document = json.loads(read_file(path))
        if document["format"] != _FORMAT:
            raise UsageError(f"{path}: it is from a newer release of shrink; choose another -o")
        return {each.name: each for each in cattrs.structure(document["cases"], list[Entry])}
    except DAMAGED_JSON as error:
        problem = "it is damaged, or not from shrink triage; remove it or choose another -o"
        raise UsageError(f"{path}: {problem}") from error
