"""Running a command under gdb, to find the site of its crash."""

import math
import os
import shutil
from pathlib import Path

from spirv_execution.vulkan.protocol import MOST_FRAMES
from spirv_reducer.process.trial import SHELL, Trial
from spirv_reducer.signatures.site import Site, site_in

_SECONDS_FOR_GDB = 30.0
"""It may have to read the symbols of a large program."""
# Nothing is fetched, and no script that comes with a program is run.
_SETTINGS = ("debuginfod enabled off", "auto-load off", "debug-file-directory")


def has_gdb() -> bool:
    return shutil.which("gdb") is not None


def trace(command: str, trial: Trial) -> Site | None:
    """Where a process of a shell command crashes. None if none does, or if gdb cannot trace."""
    stack = trial.tmp.with_name("stack")
    trial.environment |= {"SHRINK_STACK_FILE": str(stack), "SHRINK_MOST_FRAMES": str(MOST_FRAMES)}
    trial.timeout, trial.latest_timeout = trial.timeout + _SECONDS_FOR_GDB, lambda: math.inf
    script = Path(__file__).with_name("gdb_script.py")
    settings = [f"--init-eval-command=set {each}" for each in _SETTINGS]
    # The shell's own failure to start gdb is one more way of not tracing.
    gdb = [SHELL, "-c", 'exec gdb "$@"', "sh", "-nx", "-q", *settings, "-x", str(script)]
    trial.run([*gdb, "--args", SHELL, "-c", command])
    return site_in(os.fsdecode(stack.read_bytes())) if stack.is_file() else None
