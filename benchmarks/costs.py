"""What running a command costs."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import attrs

SHRINK = (Path(sys.executable).with_name("shrink"),)


@attrs.frozen
class Cost:
    wall: float
    cpu: float
    """In seconds, with that of the processes which it started."""
    megabytes: float
    """The peak of the largest process. It is never less than that of the one which measures."""
    silence: float
    """The most seconds between two lines of its output."""

    def __add__(self, later: "Cost") -> "Cost":
        peaks = max(self.megabytes, later.megabytes), max(self.silence, later.silence)
        return Cost(self.wall + later.wall, self.cpu + later.cpu, *peaks)


def cost_of(*words: str | Path, variables: Mapping[str, str] | None = None) -> Cost:
    """Runs a command. It may end with status 0, or with 5 for a reduction that was stopped."""
    began, lines, times = time.monotonic(), [], []
    environment = os.environ | dict(variables or {})
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment, text=True
    ) as process:
        for line in process.stdout:
            lines.append(line)
            times.append(time.monotonic())
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 5):
        raise subprocess.CalledProcessError(process.returncode, words, "".join(lines))
    silence = max((b - a for a, b in pairwise(times)), default=0)
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.monotonic() - began, cpu, usage.ru_maxrss / 1024, silence)
