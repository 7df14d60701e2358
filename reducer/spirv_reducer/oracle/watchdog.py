"""Clears up after a run, even one that was killed.

This file is also a program, started once per run with the scratch folder as its argument.
It reads "+ID" and "-ID" as checks' sessions begin and end. At an empty line or the end of
its input it kills what is left and removes the folder. It needs only the standard library.
"""

import os
import shutil
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MARK = "SHRINK_SCRATCH"
"""The environment variable by which a run's descendants can be told from other processes."""


def end_session(leader: int) -> None:
    """Kill a process group and, on Linux, its session: `timeout` starts a group of its own."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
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
    if sys.platform != "linux":
        return
    killed: set[int] = set()
    while True:  # A process may fork between the listing and its death.
        count = len(killed)
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208 (speed)
            try:
                if pid not in killed and is_ours(pid):
                    os.kill(pid, signal.SIGKILL)
                    killed.add(pid)
            except OSError:
                continue
        if len(killed) == count:
            return


def _start_time(pid: int) -> int:
    return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19])


def _end_strays(scratch: str) -> None:
    """Kill daemons that checks started, and a check that the run had no time to announce."""
    mark = os.fsencode(f"{MARK}={scratch}")
    _kill_all(
        lambda pid: (
            _start_time(pid) >= _start_time(os.getpid())
            and mark in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
        )
    )


def _watch(scratch: str) -> None:
    sessions = set()
    while line := sys.stdin.readline().strip():
        if int(line) > 0:
            sessions.add(int(line))
        else:
            sessions.discard(-int(line))
    for leader in sessions:
        end_session(leader)
    _end_strays(scratch)
    remove_tree(Path(scratch))


if __name__ == "__main__":
    _watch(sys.argv[1])
    os._exit(0)  # The run is waiting, and there is nothing to flush.
