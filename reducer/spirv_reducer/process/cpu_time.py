"""The CPU time of a command that is still running. Unlike the clock, load hardly changes it."""

import os
from contextlib import suppress
from pathlib import Path

_TIMES = slice(11, 15)
"""In /proc/PID/stat, after the name: user and system time, and those of children that ended."""


def cpu_seconds_of_session(leader: int) -> float:
    """0 on a system without Linux's /proc."""
    ticks = 0
    with suppress(OSError):
        for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208 (speed)
            with suppress(OSError):
                if os.getsid(int(pid)) == leader:
                    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
                    ticks += sum(map(int, fields[_TIMES]))
    return ticks / os.sysconf("SC_CLK_TCK")
