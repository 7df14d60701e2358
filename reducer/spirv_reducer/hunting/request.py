"""What the user asks of a hunt, and what they hear of it."""

import shlex
import time
from pathlib import Path

import attrs

from spirv_reducer.hunting.backlog import Finding
from spirv_reducer.options import Options


@attrs.frozen(kw_only=True)
class HuntRequest:
    shaders: tuple[Path, ...]
    output: Path
    options: Options
    """For each reduction, but `max_time` and `jobs` are for the whole hunt."""
    seed: int = 0
    max_programs: int | None = None
    without: tuple[str, ...] = ()
    command: str = ""

    def options_of(self, finding: Finding) -> Options:
        """Those of a hunt for just this finding's failure."""
        devices = () if finding.device is None else (finding.device,)
        options = attrs.evolve(self.options, devices=devices, max_time=None, jobs=None)
        return finding.slow_limit.given_to(options) if finding.slow_limit else options

    def command_for(self, finding: Finding) -> str:
        """The command that tries just this finding's program, in a folder of its own."""
        seed, flags = finding.seed, self.options_of(finding).to_argv()
        only = ["--seed", str(seed), "--max-programs", "1", "-o", f"seed-{seed}"]
        flags += ["--without", ",".join(finding.without)] * bool(finding.without)
        return shlex.join(["shrink", "hunt", *map(str, self.shaders), *flags, *only])


@attrs.define
class HuntProgress:
    """Of this run, except for `groups`."""

    programs: int = 0
    groups: int = 0
    new_groups: int = 0
    reducing: int = 0
    began: float = attrs.Factory(time.monotonic)
    last_new_group: float | None = None


class HuntObserver:
    def say(self, line: str) -> None:
        """Something that the user should know, whether or not they want progress."""

    def progressed(self, progress: HuntProgress) -> None:
        """Called every few seconds."""

    def found(self, group_id: str, title: str, is_back: bool) -> None:
        """Called for a group that is new, or that had been fixed."""
