"""A child process for reductions, so that a case that crashes or exhausts it harms no other."""

import os
import pickle
import select
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.errors import ShrinkError
from spirv_reducer.process.runner import FIRST_WORKER_VARIABLE, Finished
from spirv_reducer.triage.job import Job, Work, check_fingerprint, failed, perform

# With -P, no file in the working directory can hide a module.
_COMMAND = (sys.executable, "-P", "-m", "spirv_reducer.triage.serve")
_SECONDS_TO_SAVE = 20


class CaseProcess:
    """Takes one job at a time, and any number in turn."""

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
        self._jobs, self._replies = self._process.stdin, self._process.stdout

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def fileno(self) -> int:
        """Readable once `answer` has no need to wait."""
        return self._replies.fileno()

    def begin(self, work: Work) -> None:
        self.work = work
        self._call(partial(perform, work) if isinstance(work, Job) else work)

    def fingerprint(self, choice: CheckChoice, directory: Path) -> str:
        """`check_fingerprint`, for threads, which must not change directory."""
        self._call(partial(check_fingerprint, choice, directory))
        return str(self._reply())

    def has_ended(self, seconds: float) -> bool:
        poll = select.poll()
        poll.register(self, select.POLLIN)
        return bool(poll.poll(1000 * seconds))

    def stop(self) -> None:
        """Ask for the job to be cut short and saved. No other can follow it."""
        with suppress(BrokenPipeError):
            self._jobs.close()

    def answer(self) -> Any:
        """As `Pool.serve` gives it. Call it once the work has ended, or after `stop`."""
        if not self.has_ended(_SECONDS_TO_SAVE):
            self._process.kill()
        try:
            return self._reply()
        except ShrinkError as error:
            return failed(self.work, error)

    def close(self) -> None:
        self.stop()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_SAVE)
        self._process.kill()
        self._process.wait()
        self._replies.close()

    def _call(self, function: Callable[[], object]) -> None:
        with suppress(BrokenPipeError):  # `_reply` will tell.
            pickle.dump(function, self._jobs)
            self._jobs.flush()

    def _reply(self) -> Any:
        try:
            reply = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            ending = Finished(self._process.wait()).ending
            raise ShrinkError(f"shrink's process for it died ({ending})") from None
        if isinstance(reply, ShrinkError):
            raise reply
        return reply
