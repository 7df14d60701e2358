"""The CPU time of a command that is still running. Unlike the clock, load hardly changes it."""

import os
from contextlib import suppress

from spirv_reducer.process.watchdog import process_ids, stat_fields

_TIMES = slice(11, 15)
"""In /proc/PID/stat, after the name: user and system time, and those of children that ended."""


def cpu_seconds_of_session(leader: int) -> float:
    """0 on a system without Linux's /proc."""
    ticks = 0
    with suppress(OSError):
        for pid in process_ids():
            with suppress(OSError):
                if os.getsid(pid) == leader:
                    ticks += sum(map(int, stat_fields(pid)[_TIMES]))
    return ticks / os.sysconf("SC_CLK_TCK")
