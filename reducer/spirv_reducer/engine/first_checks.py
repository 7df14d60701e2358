"""The checks before a search: the start on each device, and the original if that saves time."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import attrs

from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.outcome import Outcome, Verdict
from spirv_reducer.engine.checker import Checker
from spirv_reducer.engine.flakiness import MOST_FAST_REPEATS, MOST_REPEATS, fast_repeats
from spirv_reducer.engine.timeouts import Timeouts
from spirv_reducer.engine.verdict_log import Calibration, VerdictLog
from spirv_reducer.errors import NotInterestingError, UsageError
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stop
from spirv_reducer.targets.validator import Validator

Task = Callable[[Stop], None]


class FirstChecks:
    """An error tells the user to find the start at `kept_at`."""

    def __init__(
        self,
        checker: Checker,
        options: Options,
        timeouts: Timeouts,
        start: bytes,
        original: bytes | None,
        kept_at: Path,
    ) -> None:
        self.original_outcome: Outcome | None = None
        """Set if the original has been checked, and is not interesting."""
        self._checker = checker
        self._options = options
        self._timeouts = timeouts
        self._start, self._original = start, original
        self._kept_at = kept_at
        self._outcomes: dict[int, list[Outcome]] = {}
        self._seconds = [0.0]

    def run(self, log: VerdictLog, run_all: Callable[[Sequence[Task]], None]) -> None:
        """Make the checks that `log` lacks, and tell the checks and the timeouts what they show."""
        first, *others = self._checker.checks
        for other in others:
            self._prepare(other)
        tasks: list[Task] = [] if log.calibration else [partial(self._run_start, 0)]
        if not log.calibration and first.needs_original:
            run_all([self._run_original])
        elif not log.calibration and self._runs_original_early():
            tasks.insert(0, self._run_original)
        run_all(tasks)
        failure = log.calibration.failure if log.calibration else first.failure
        for other in others:  # Candidates have one set of inputs for all devices.
            other.references.settle_inputs(failure.inputs if failure else "")
        run_all([partial(self._run_start, device) for device in range(1, 1 + len(others))])
        if not (calibration := log.calibration):
            calibration = Calibration(self._timeout(), first.failure)
            log.add(Candidate(self._start), self._outcomes[0], calibration=calibration)
        start = next((o for o in log.outcomes(Candidate(self._start)) if o.interesting), None)
        limit = calibration.timeout
        if others:  # They may be slower than the devices of an earlier run.
            limit = max(limit, self._timeout())
        hangs = start is not None and start.timed_out
        self._timeouts.calibrate(limit, adapts=hangs and not self._options.timeout)
        first.keep(calibration.failure)
        for other in others:
            if not _fails_alike(other, first):
                raise NotInterestingError(
                    f"the start fails in another way on {_device_name(other)}, so leave that "
                    f"device out\n    first: {first.describe()}\n    there: {other.describe()}"
                )
        self._checker.start = Candidate(self._start)

    def _prepare(self, other: Check) -> None:
        validator = Validator.chosen(self._options, other.device)
        if validator and (complaint := validator(self._start)):
            raise validator.rejection(f"the start for {_device_name(other)}", complaint)
        other.prepare(self._start, self._original, validator)

    def _runs_original_early(self) -> bool:
        checker = self._checker
        has_spare_worker = checker.jobs > len(checker.checks)
        gives_timeout = self._timeouts.guesses and len(checker.checks) == 1
        # A small budget goes to the start first.
        has_budget = checker.checks_left() > (self._options.retries + 1) * len(checker.checks)
        return self._original is not None and has_budget and (has_spare_worker or gives_timeout)

    def _run_original(self, stop: Stop) -> None:
        if self._original is None:
            raise UsageError("this check compares with an original, and there is none")
        original, last_worker = Candidate(self._original), self._checker.jobs - 1
        outcome = self._checker.check(
            original, stop, lambda check, trial: check.run_original(trial), last_worker
        )
        if outcome.verdict is not Verdict.NOT_INTERESTING:
            return
        self._timeouts.note_original(outcome, len(self._start) / len(self._original))
        if self._checker.checks[0].needs_original:
            self._seconds.append(outcome.seconds)  # A second run will show if its output varies.
        else:
            self.original_outcome = outcome

    def _run_start(self, device: int, stop: Stop) -> None:
        check = self._checker.checks[device]
        self._outcomes[device] = outcomes = []
        for outcome in self._checker.with_retries(
            Candidate(self._start),
            self._options.retries or MOST_FAST_REPEATS,  # The check may be flaky.
            stop,
            lambda check, trial: check.run_start(trial),
            device,
        ):
            outcomes.append(outcome)
            repeats = max(MOST_REPEATS, fast_repeats(outcome.seconds, self._options.repeat_time))
            if (outcome.timed_out or len(outcomes) > repeats) and not self._options.retries:
                break
        last = outcomes[-1]
        if not last.interesting:
            problem = "the start is not interesting"
            if last.verdict is Verdict.CANNOT_TELL:
                problem = "the check cannot tell whether the start is interesting"
            if len(self._checker.checks) > 1:
                problem += f" on {_device_name(check)}"
            raise NotInterestingError(check.explain(problem, last, self._kept_at))
        self._seconds.append(last.seconds)
        self._timeouts.note(outcomes)
        if len(self._checker.checks) == 1 and not last.timed_out:
            # This limits a check of the original that is still running.
            self._timeouts.calibrate(self._timeout(), adapts=False)

    def _timeout(self) -> float:
        if self._options.timeout or any(each[-1].timed_out for each in self._outcomes.values()):
            return self._timeouts.limit
        return Timeouts.after(max(self._seconds))


def _fails_alike(one: Check, other: Check) -> bool:
    """A result is only as sure as its least sure check, so the blame must be the same too."""
    a, b = one.failure, other.failure
    # Each device keeps its own crash site.
    return bool(a and b and attrs.evolve(a, site=None).same_as(b) and a.culprit is b.culprit)


def _device_name(check: Check) -> str:
    """What tells a device from others, even of the same model."""
    assert check.device
    return f"device {check.device.icd_file or check.device.number} ({check.device.name})"
