"""Where cases are reduced: the interface, and this machine's cores."""

import itertools
import math
import selectors
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

import attrs

from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.process.stopping import Stop, Stopped
from spirv_reducer.triage.case_process import CaseProcess
from spirv_reducer.triage.entry import Entry
from spirv_reducer.triage.job import Job, Work, check_fingerprint

Supply = Callable[[], Work | None]
OnEnd = Callable[[Work, Any], None]


class Pool(Protocol):
    seconds_per_call: float
    """How long a call should last, so that starting it costs little."""

    def fingerprints(self, choice: CheckChoice) -> set[str]:
        """Of this check, on each machine. Raises if it cannot work there. Call it before `run`."""

    def run(self, jobs: Sequence[Job], on_end: Callable[[Entry], None]) -> None:
        """After a signal, the jobs in progress end as stopped, and then this raises `Stopped`."""

    def serve(self, supply: Supply, on_end: OnEnd, deadline: float = math.inf) -> None:
        """Take work whenever there is room, until there is none and all has ended. Stops as `run`.

        A job's answer is its entry. A call's is what it returned, or a `ShrinkError`.
        """


class LocalPool:
    seconds_per_call = 2.0

    def __init__(self, checks_at_a_time: int) -> None:
        self._checks_at_a_time = checks_at_a_time
        self._fingerprint = ""

    def fingerprints(self, choice: CheckChoice) -> set[str]:
        self._fingerprint = check_fingerprint(choice, Path.cwd())
        return {self._fingerprint}

    def run(self, jobs: Sequence[Job], on_end: Callable[[Entry], None]) -> None:
        # A whole case for each core wastes no check on speculation. Spare cores are shared out.
        share = max(1, self._checks_at_a_time // max(1, len(jobs)))
        pending = (self._prepared(job, share) for job in jobs)
        self.serve(lambda: next(pending, None), lambda _, entry: on_end(entry), share=share)

    def serve(
        self, supply: Supply, on_end: OnEnd, deadline: float = math.inf, share: int = 1
    ) -> None:
        """`share` is how many checks one piece of work may run at once."""
        idle: list[CaseProcess] = []
        busy: dict[int, CaseProcess] = {}
        stop = Stop(deadline)
        with ExitStack() as stack:
            selector = stack.enter_context(stop.selector())
            try:
                while True:
                    while len(busy) < self._checks_at_a_time and (work := supply()):
                        process = idle.pop() if idle else _started(stack, busy.values(), share)
                        process.begin(work)
                        busy[selector.register(process, selectors.EVENT_READ).fd] = process
                    if not busy:
                        return
                    for key in stop.wait(selector, math.inf):
                        selector.unregister(key.fd)
                        process = busy.pop(key.fd)
                        on_end(process.work, process.answer())
                        if process.is_alive:
                            idle.append(process)
            except Stopped:
                for process in busy.values():
                    process.stop()
                for process in busy.values():
                    on_end(process.work, process.answer())
                raise

    def _prepared(self, job: Job, checks_at_a_time: int) -> Job:
        settings = attrs.evolve(job.options.settings, jobs=checks_at_a_time)
        return attrs.evolve(
            job,
            entry=attrs.evolve(job.entry, check_fingerprint=self._fingerprint),
            options=attrs.evolve(job.options, settings=settings),
        )


def _started(stack: ExitStack, others: Iterable[CaseProcess], share: int) -> CaseProcess:
    taken = {each.first_worker for each in others}
    process = CaseProcess(next(n for n in itertools.count(0, share) if n not in taken))
    stack.callback(process.close)
    return process
