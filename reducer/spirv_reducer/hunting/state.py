"""`hunt.json`: what the next hunt in a folder goes on from."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from spirv_reducer.groups.triage_json import read_versioned_json, versioned_json
from spirv_reducer.hunting.backlog import Finding
from spirv_reducer.hunting.lacks import Support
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
    supports: list[Support] = attrs.Factory(list)

    def supports_of(self, builds: Sequence[tuple[str, str]]) -> list[Support]:
        """For each target's name and fingerprint. What its other builds lacked is forgotten."""
        known = {(each.target, each.fingerprint): each for each in self.supports}
        current = [known.get(build) or Support(*build) for build in builds]
        names = {name for name, _ in builds}
        self.supports = [each for each in self.supports if each.target not in names] + current
        return current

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
