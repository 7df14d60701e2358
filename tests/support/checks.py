"""Real check scripts, and ways to watch the processes that they start."""

import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.options import Options

KEPT_AT = Path("kept here.spv")
_PATIENCE_SECONDS = 30


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def lines_of(name):
    path = Path(name)
    return path.read_text().splitlines() if path.exists() else []


@contextmanager
def started(check, start=b"bug start", original=None, inputs="", log=None, **settings):
    """An oracle that has checked its start. Unless told, it has one job and no validator."""
    with Oracle(
        check, Options(**{"jobs": 1, "validate": False, **settings}), log, inputs
    ) as oracle:
        oracle.start(start, original, KEPT_AT)
        yield oracle


@contextmanager
def python_running(source, *arguments):
    command = [sys.executable, "-c", source, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def eventually(condition):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
