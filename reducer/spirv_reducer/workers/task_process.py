"""A child process for tasks, so that one that crashes or exhausts it harms no other."""

import os
import pickle
import select
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from spirv_reducer.errors import ShrinkError
from spirv_reducer.process.trial import FIRST_WORKER_VARIABLE, Finished

# With -P, no file in the working directory can hide a module.
_COMMAND = (sys.executable, "-P", "-m", "spirv_reducer.workers.serve")
_SECONDS_TO_SAVE = 20


class TaskProcess:
    """Takes one task at a time, and any number in turn."""

    def __init__(self, first_worker: int = 0) -> None:
        self.first_worker = first_worker
        # In a session of its own, it hears of Ctrl-C only from us, and so never while it starts.
        self._process = subprocess.Popen(
            _COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, FIRST_WORKER_VARIABLE: str(first_worker)},
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._tasks, self._replies = self._process.stdin, self._process.stdout

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def fileno(self) -> int:
        """Readable once `answer` has no need to wait."""
        return self._replies.fileno()

    def begin(self, task: Callable[[], object]) -> None:
        with suppress(BrokenPipeError):  # `answer` will tell.
            pickle.dump(task, self._tasks)
            self._tasks.flush()

    def has_ended(self, seconds: float) -> bool:
        poll = select.poll()
        poll.register(self, select.POLLIN)
        return bool(poll.poll(1000 * seconds))

    def stop(self) -> None:
        """Ask for the task to be cut short and saved. No other can follow it."""
        with suppress(BrokenPipeError):
            self._tasks.close()

    def answer(self) -> Any:
        """What the task returned, or a `ShrinkError`. Call it at its end, or after `stop`."""
        if not self.has_ended(_SECONDS_TO_SAVE):
            self._process.kill()
        try:
            return pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            ending = Finished(self._process.wait()).ending
            return ShrinkError(f"shrink's process for it died ({ending})")

    def close(self) -> None:
        self.stop()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_SAVE)
        self._process.kill()
        self._process.wait()
        self._replies.close()
