"""Clears up after a run, even one that was killed.

This file is also a program, which runs only if the run dies. Its arguments are the scratch
folder and the sessions of the checks in progress. It needs only the standard library.
"""

import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

MARK = "SHRINK_SCRATCH"
"""The environment variable by which a run's descendants can be told from other processes."""


def end_session(leader: int) -> None:
    """Kill a process group and, on Linux, its session: `timeout` starts a group of its own."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    with suppress(OSError):  # There is no /proc.
        _kill_all(lambda pid: os.getsid(pid) == leader)


def remove_tree(folder: Path) -> None:
    """Remove a folder, even if a check left read-only folders in it."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        for parent, children, _ in os.walk(folder):
            for child in (Path(parent, name) for name in children):
                with suppress(OSError):
                    if not child.is_symlink():
                        child.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


def _kill_all(is_ours: Callable[[int], bool]) -> None:
    killed: set[int] = set()
    while True:  # A process may fork between the listing and its death.
        count = len(killed)
        for pid in process_ids():
            try:
                if pid not in killed and is_ours(pid):
                    os.kill(pid, signal.SIGKILL)
                    killed.add(pid)
            except OSError:
                continue
        if len(killed) == count:
            return


def process_ids() -> Iterator[int]:
    """Raises OSError if there is no /proc."""
    return map(int, filter(str.isdigit, os.listdir("/proc")))  # noqa: PTH208 (speed)


def stat_fields(pid: int) -> list[bytes]:
    """Those of /proc/PID/stat that follow the name. Raises OSError if the process is gone."""
    descriptor = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
    try:
        return os.read(descriptor, 4096).rpartition(b")")[2].split()
    finally:
        os.close(descriptor)


def _start_time(pid: int) -> int:
    try:
        return int(stat_fields(pid)[19])
    except IndexError:
        raise ProcessLookupError from None


def clear_up(scratch: Path) -> None:
    """Kill the daemons that checks started, and remove the scratch folder."""
    mark = os.fsencode(f"{MARK}={scratch}")
    with suppress(OSError):  # There is no /proc.
        began = _start_time(os.getpid())
        _kill_all(
            lambda pid: (
                _start_time(pid) >= began
                and mark in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
            )
        )
    remove_tree(scratch)


if __name__ == "__main__":
    for session in sys.argv[2:]:
        end_session(int(session))
    clear_up(Path(sys.argv[1]))
