"""Runs one check on a free worker, within the budget, and again while it cannot tell."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.outcome import Outcome, Verdict
from spirv_reducer.engine.statistics import Statistics
from spirv_reducer.engine.timeouts import Timeouts
from spirv_reducer.options import Options, cores
from spirv_reducer.process.stopping import Stop, Stopped, StopReason
from spirv_reducer.process.trial import Supervisor, Trial

CANNOT_TELL_PAUSES = (0.1, 0.3, 1.0)

Method = Callable[[Check, Trial], Outcome]


def _run(check: Check, trial: Trial) -> Outcome:
    return check.run(trial)


class Checker:
    """Any thread may call it. No two checks that run at once have the same worker's index."""

    def __init__(
        self,
        check: Check,
        options: Options,
        timeouts: Timeouts,
        statistics: Statistics,
        on_check: Callable[[Outcome], None],
    ) -> None:
        self.checks = (check, *check.on_other_devices)
        """The workers take these in turn."""
        self.jobs = options.jobs or (len(self.checks) if check.one_job else cores())
        self.supervisor = Supervisor()
        self.start: Candidate | None = None
        """Once it is known to be interesting, it shows whether a device still works."""
        self._options = options
        self._timeouts = timeouts
        self._statistics = statistics
        self._on_check = on_check
        self._free = set(range(self.jobs))
        self._lock = threading.Condition()

    def checks_left(self) -> float:
        return (self._options.max_checks or math.inf) - self._statistics.checks

    def rejection(self, candidate: Candidate) -> str | None:
        """Why a candidate must not be checked. Any device may get it, so each has a say."""
        (first, *others), candidate = self.checks, candidate._replace(tool_options=None)
        reason = first.rejection(candidate)
        for other in others:
            if not reason and str(other.device) != str(first.device):
                complaint = other.validator(candidate.module) if other.validator else None
                reason = complaint or other.rejection(candidate)
        return reason

    def check(
        self, candidate: Candidate, stop: Stop, method: Method = _run, worker: int | None = None
    ) -> Outcome:
        """Answers "cannot tell" only if the check still works on the start. Else the run stops."""
        with self._reserved(worker) as index:
            outcome = self._with_pauses(candidate, method, stop, index)
            if outcome.verdict is not Verdict.CANNOT_TELL or self.start is None:
                return outcome
            if self._with_pauses(self.start, _run, stop, index).verdict is Verdict.CANNOT_TELL:
                where = f" on worker {index}" * (self.jobs > 1)
                raise Stopped(StopReason.DEVICE_LOST, StopReason.DEVICE_LOST + where)
            return self._once(candidate, method, stop, index)  # The device may be just back.

    def with_retries(
        self,
        candidate: Candidate,
        retries: int,
        stop: Stop,
        method: Method = _run,
        worker: int | None = None,
    ) -> Iterator[Outcome]:
        """Check `candidate` afresh until it is interesting or the retries are spent."""
        for _ in range(retries + 1):
            yield (outcome := self.check(candidate, stop, method, worker))
            if outcome.verdict is not Verdict.NOT_INTERESTING:
                return

    @contextmanager
    def _reserved(self, wanted: int | None) -> Iterator[int]:
        with self._lock:
            self._lock.wait_for(lambda: self._free if wanted is None else wanted in self._free)
            index = min(self._free) if wanted is None else wanted
            self._free.remove(index)
        try:
            yield index
        finally:
            with self._lock:
                self._free.add(index)
                self._lock.notify_all()

    def _with_pauses(
        self, candidate: Candidate, method: Method, stop: Stop, worker: int
    ) -> Outcome:
        """Run a check, and again after each pause for as long as it cannot tell."""
        for pause in CANNOT_TELL_PAUSES:
            outcome = self._once(candidate, method, stop, worker)
            if outcome.verdict is not Verdict.CANNOT_TELL:
                return outcome
            stop.sleep(pause)
        return self._once(candidate, method, stop, worker)

    def _once(self, candidate: Candidate, method: Method, stop: Stop, worker: int) -> Outcome:
        stop.raise_if_stopped()
        with self._lock:
            if self.checks_left() <= 0:
                raise Stopped(StopReason.OUT_OF_CHECKS)
            number = self._statistics.checks
            self._statistics.checks += 1
        prefix = self._options.candidate_prefix
        path = None if prefix is None else Path(f"{prefix}{number:04}.spv").absolute()
        module, inputs, tool_options = candidate
        timeout = partial(self._timeouts.seconds_for, len(module))
        with self.supervisor.trial(module, timeout(), stop, path, inputs, worker) as trial:
            trial.latest_timeout, trial.tool_options = timeout, tool_options
            began = time.monotonic()
            try:
                outcome = method(self.checks[worker % len(self.checks)], trial)
            finally:
                with self._lock:
                    self._statistics.seconds_in_checks += time.monotonic() - began
        with self._lock:
            self._statistics.timeouts += outcome.timed_out
            self._timeouts.note_size(len(module), outcome)
            self._on_check(outcome)
        return outcome
