"""Checks the candidate that is wanted now and, speculatively, those likely to be wanted next."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from spirv_reducer.case.variant import Candidate
from spirv_reducer.process.stopping import Flag, Stop

# A speculative check gets this long to end by itself, so quick ones are never cut short.
_GRACE_SECONDS = 0.1
# Workers need the interpreter for a moment after every system call, while the search computes.
# At the default of 5 ms, waiting for it would take longer than a quick check does.
_SWITCH_INTERVAL = 0.0001


class _Task(NamedTuple):
    answer: Future[bool]
    cancel: Flag


class Workers:
    def __init__(
        self, decide: Callable[[Candidate, Stop], bool], count: int, deadline: float
    ) -> None:
        self._decide = decide
        self._count = count
        self._deadline = deadline
        self._pool = ThreadPoolExecutor(count, "check")
        self._tasks: dict[Candidate, _Task] = {}
        self._usual_interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)

    def close(self) -> None:
        try:
            self.cancel_speculation()
        finally:
            self._pool.shutdown()
            sys.setswitchinterval(self._usual_interval)

    def decide(
        self, candidate: Candidate, ahead: Iterator[Candidate], checks_left: Callable[[], float]
    ) -> bool:
        if candidate not in self._running():
            self.cancel_speculation(keep=self._count - 1)
            self._submit(candidate)
        wanted = self._tasks[candidate].answer
        while candidate in (running := self._running()):
            # Speculation leaves the last of the budget to checks that are certainly needed.
            idle = len(running) < self._count < checks_left()
            if not idle or (later := next(ahead, None)) is None:
                wait([task.answer for task in running.values()], return_when=FIRST_COMPLETED)
            elif later not in running:
                self._submit(later)
        return wanted.result()

    def cancel_speculation(self, keep: int = 0) -> None:
        """Cancel the youngest checks, which have cost least, until only `keep` are running."""
        surplus = list(self._running().values())[keep:]
        answers = [task.answer for task in surplus]
        try:
            wait(answers, _GRACE_SECONDS)
        finally:
            for task in surplus:
                task.cancel.set("no longer wanted")
        wait(answers)

    def _running(self) -> dict[Candidate, _Task]:
        """Forget finished tasks. A verdict is in the log; an error recurs if it matters."""
        self._tasks = {key: task for key, task in self._tasks.items() if not task.answer.done()}
        return self._tasks

    def _submit(self, candidate: Candidate) -> None:
        cancel = Flag()
        answer = self._pool.submit(self._decide, candidate, Stop(self._deadline, cancel))
        self._tasks[candidate] = _Task(answer, cancel)
