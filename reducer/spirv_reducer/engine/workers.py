"""Checks the candidate that is wanted now and, speculatively, those likely to be wanted next."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice
from typing import NamedTuple

from spirv_reducer.case.variant import Candidate
from spirv_reducer.process.stopping import Flag, Stop

# A speculative check gets this long to end by itself, so quick ones are never cut short.
_GRACE_SECONDS = 0.1
# Workers need the interpreter for a moment after every system call, while the search computes.
# At the default of 5 ms, waiting for it would take longer than a quick check does.
_SWITCH_INTERVAL = 0.0001


_Work = Callable[[Stop], object]


class _Task(NamedTuple):
    answer: Future[object]
    cancel: Flag


class _Spare(NamedTuple):
    """The key of work on a candidate that is done only by a worker that would else be idle."""

    candidate: Candidate


class Workers:
    def __init__(
        self, decide: Callable[[Candidate, Stop], bool], count: int, deadline: float
    ) -> None:
        self._decide = decide
        self._count = count
        self._deadline = deadline
        self._pool = ThreadPoolExecutor(count, "check")
        self._tasks: dict[object, _Task] = {}
        self._usual_interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)

    def close(self) -> None:
        try:
            self.cancel_speculation()
        finally:
            self._pool.shutdown()
            sys.setswitchinterval(self._usual_interval)

    def decide(
        self,
        wanted: Candidate,
        ahead: Iterator[Candidate],
        checks_left: Callable[[], float],
        spare: tuple[Candidate, _Work] | None = None,
    ) -> bool:
        """`spare` work comes after all of `ahead`."""
        running = self._running()
        if task := running.get(wanted):
            # Checks that began together end together, and their answers tell what to begin next.
            ahead = iter(())
        else:
            self._cancel(list(running.values())[self._count - 1 :])
            task, ahead = self._submit_check(wanted), islice(ahead, self._count - 1)
        while not task.answer.done():
            running = self._running()
            # Speculation leaves the last of the budget to checks that are certainly needed.
            idle = len(running) < self._count < checks_left()
            if idle and (later := next(ahead, None)) is not None:
                if later not in running:
                    self._submit_check(later)
            elif idle and spare:
                if _Spare(spare[0]) not in running:
                    self._submit(_Spare(spare[0]), spare[1])
                spare = None
            elif not task.answer.done():
                wait([each.answer for each in running.values()], return_when=FIRST_COMPLETED)
        return bool(task.answer.result())

    def run_all(self, work: Sequence[_Work]) -> None:
        """Do all of it at once, in place of any speculation. An error ends the rest."""
        self.cancel_speculation()
        answers = [self._submit(key, each).answer for key, each in enumerate(work)]
        wait(answers, return_when=FIRST_EXCEPTION)
        done = [answer for answer in answers if answer.done()]
        self.cancel_speculation()
        for answer in done:
            answer.result()

    def await_spare(self, candidate: Candidate) -> None:
        if task := self._running().get(_Spare(candidate)):
            wait([task.answer])

    def cancel_speculation(self) -> None:
        self._cancel(list(self._running().values()))

    def _cancel(self, tasks: Sequence[_Task]) -> None:
        answers = [task.answer for task in tasks]
        try:
            wait(answers, _GRACE_SECONDS)
        finally:
            for task in tasks:
                task.cancel.set()
        wait(answers)

    def _running(self) -> dict[object, _Task]:
        """Oldest first. A finished task's verdict is logged; its error recurs if it matters."""
        self._tasks = {key: task for key, task in self._tasks.items() if not task.answer.done()}
        return self._tasks

    def _submit_check(self, candidate: Candidate) -> _Task:
        return self._submit(candidate, partial(self._decide, candidate))

    def _submit(self, key: object, work: _Work) -> _Task:
        cancel = Flag()
        self._tasks[key] = _Task(self._pool.submit(work, Stop(self._deadline, cancel)), cancel)
        return self._tasks[key]
