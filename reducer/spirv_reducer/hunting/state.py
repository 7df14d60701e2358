"""`hunt.json`: what the next hunt in a folder goes on from."""

from pathlib import Path

import attrs

from spirv_reducer.groups.triage_json import read_versioned_json, versioned_json
from spirv_reducer.hunting.backlog import Finding
from spirv_reducer.hunting.steering import Steering

HUNT_JSON = "hunt.json"
_FORMAT = 1


@attrs.define
class HuntState:
    next_seeds: dict[int, int] = attrs.Factory(dict)
    """How far the hunts from each first seed have come."""
    failures: list[Finding] = attrs.Factory(list)
    steering: Steering = attrs.Factory(Steering)

    @classmethod
    def read(cls, folder: Path) -> "HuntState":
        path = folder / HUNT_JSON
        return read_versioned_json(path, cls, _FORMAT) if path.exists() else cls()

    def files(self) -> dict[str, bytes]:
        return {HUNT_JSON: versioned_json(self, _FORMAT)}
