"""Running one of our own programs, so that it ends in a message and a status."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable

from spirv_execution.interface.inputs import InputsError
from spirv_reducer.errors import ShrinkError, Status

_INTERRUPTED = 130


def collect_less_garbage() -> None:
    # Replay makes many small objects that live long, and scanning them again and again is slow.
    gc.set_threshold(100_000, 10, 10)
    atexit.register(gc.freeze)  # the last collection would take as long as several checks


def run_command(command: Callable[[], int], program: str = "shrink") -> int:
    """Run a command so that what the user can act on ends in a message, and no traceback."""
    collect_less_garbage()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A path may hold any bytes.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = command()
        sys.stdout.flush()
    except ShrinkError as error:
        print(f"{program}: {error}", file=sys.stderr)
        return error.status
    except InputsError as error:
        print(f"{program}: {error}", file=sys.stderr)
        return Status.BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        if error.filename is None:  # Standard output has failed, and Python would flush it again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if not isinstance(error, BrokenPipeError):  # as under `| head`
            parts = (program, error.filename, error.strerror or error)
            print(*filter(None, parts), sep=": ", file=sys.stderr)
        return Status.FAILED
    return status
