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
    targets: list[str] = attrs.Factory(list)
    """The names of what the latest hunt tested."""

    def turn_to(self, targets: list[str]) -> None:
        """Seeds that were wasted on one target need not be on another."""
        if self.targets and self.targets != targets:
            self.steering = Steering()
        self.targets = targets

    @classmethod
    def read(cls, folder: Path) -> "HuntState":
        path = folder / HUNT_JSON
        return read_versioned_json(path, cls, _FORMAT) if path.exists() else cls()

    def files(self) -> dict[str, bytes]:
        return {HUNT_JSON: versioned_json(self, _FORMAT)}
