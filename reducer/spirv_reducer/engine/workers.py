"""Deciding the module that is wanted now, and on idle workers those likely to be next."""

import sys
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

import attrs

from spirv_reducer.engine.judge import Judge, digest_of
from spirv_reducer.process.stopping import Flag, Stop

# A guess that is in the way gets this long to end by itself, so quick checks are never cut short.
_GRACE_SECONDS = 0.1
# Workers need the interpreter for a moment after every system call, while the search computes.
# At the default of 5 ms, waiting for it would take longer than a quick check does.
_SWITCH_INTERVAL = 0.0001


@attrs.frozen
class _Job:
    answer: Future[bool]
    cancel: Flag


class Workers:
    def __init__(self, judge: Judge, count: int, deadline: float) -> None:
        self._judge = judge
        self._count = count
        self._deadline = deadline
        self._pool = ThreadPoolExecutor(count, "check")
        self._jobs: dict[str, _Job] = {}
        self._usual_interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)

    def close(self) -> None:
        try:
            self.drop_guesses()
        finally:
            self._pool.shutdown()
            sys.setswitchinterval(self._usual_interval)

    def decide(self, module: bytes, ahead: Iterator[bytes]) -> bool:
        digest = digest_of(module)
        if digest not in self._busy():
            self.drop_guesses(keep=self._count - 1)
            self._submit(digest, module)
        wanted = self._jobs[digest].answer
        while digest in (busy := self._busy()):
            # Guesses leave the last of the budget to checks that are certainly needed.
            idle = len(busy) < self._count < self._judge.checks_left
            if idle and (guess := next(ahead, None)) is not None:
                guessed = digest_of(guess)
                if guessed not in busy and self._judge.known(guessed) is None:
                    self._submit(guessed, guess)
            else:
                wait([job.answer for job in busy.values()], return_when=FIRST_COMPLETED)
        return wanted.result()

    def drop_guesses(self, keep: int = 0) -> None:
        """Cancel the youngest jobs, which have cost least, until only `keep` are running."""
        surplus = list(self._busy().values())[keep:]
        answers = [job.answer for job in surplus]
        try:
            wait(answers, _GRACE_SECONDS)
        finally:
            for job in surplus:
                job.cancel.set("no longer wanted")
        wait(answers)

    def _busy(self) -> dict[str, _Job]:
        """Forget finished jobs. A verdict is in the log; an error recurs if it matters."""
        self._jobs = {digest: job for digest, job in self._jobs.items() if not job.answer.done()}
        return self._jobs

    def _submit(self, digest: str, module: bytes) -> None:
        cancel = Flag()
        answer = self._pool.submit(self._judge.decide, module, Stop(self._deadline, cancel))
        self._jobs[digest] = _Job(answer, cancel)
