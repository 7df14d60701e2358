"""The checks before a search: the start on each device, and the original if that saves time."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Check, Outcome, Verdict
from spirv_reducer.checks.validator import Validator
from spirv_reducer.engine.checker import DEVICE_LOST, Checker
from spirv_reducer.engine.flakiness import MOST_REPEATS
from spirv_reducer.engine.settings import Settings
from spirv_reducer.engine.timeouts import Timeouts
from spirv_reducer.engine.verdict_log import Calibration, VerdictLog
from spirv_reducer.errors import NotInterestingError, UsageError
from spirv_reducer.process.stopping import Stop, Stopped

Task = Callable[[Stop], None]


class FirstChecks:
    """An error tells the user to find the start at `kept_at`."""

    def __init__(
        self,
        checker: Checker,
        settings: Settings,
        timeouts: Timeouts,
        start: bytes,
        original: bytes | None,
        kept_at: Path,
    ) -> None:
        self.original_outcome: Outcome | None = None
        """Set if the original has been checked, and is not interesting."""
        self._checker = checker
        self._settings = settings
        self._timeouts = timeouts
        self._start, self._original = start, original
        self._kept_at = kept_at
        self._outcomes: dict[int, list[Outcome]] = {}
        self._seconds = [0.0]

    def run(self, log: VerdictLog, run_all: Callable[[Sequence[Task]], None]) -> None:
        """Make the checks that `log` lacks, and tell the checks and the timeouts what they show."""
        first, *others = self._checker.checks
        for other in others:
            self._prepare(other, first.validator)
        devices = range(1 if log.calibration else 0, 1 + len(others))
        tasks: list[Task] = [partial(self._learn, device) for device in devices]
        if self._original is not None and not log.calibration and self._runs_original_early():
            tasks.insert(0, partial(self._run_original, self._original))
        run_all(tasks)
        if not (calibration := log.calibration):
            calibration = Calibration(self._timeout(), first.learned)
            log.add(Candidate(self._start), self._outcomes[0], calibration=calibration)
        start = next((o for o in log.outcomes(Candidate(self._start)) if o.interesting), None)
        limit = calibration.timeout
        if others:  # They may be slower than the devices of an earlier run.
            limit = max(limit, self._timeout())
        hangs = start is not None and start.timed_out
        self._timeouts.calibrate(limit, adapts=hangs and not self._settings.timeout)
        interesting = [o for o in log.all_outcomes() if o.interesting and o is not start]
        first.resume(calibration.learned, start, interesting)
        for device, other in enumerate(others, 1):
            other.resume(other.learned, self._outcomes[device][-1])
            if not other.keeps_failure_of(first):
                raise NotInterestingError(
                    f"the start fails in another way on {other.device_name}, so leave that device "
                    f"out\n    first: {first.describe()}\n    there: {other.describe()}"
                )
        self._checker.start = Candidate(self._start)

    def _prepare(self, other: Check, first_validator: Validator | None) -> None:
        validator = first_validator and Validator.find(self._settings.validator_flags)
        if validator and other.target_env:
            other.validator = validator.for_device(other.target_env, other.validator_flags)
            if complaint := other.validator(self._start):
                raise other.validator.rejection(f"the start for {other.device_name}", complaint)
        other.prepare(self._start, self._original)

    def _runs_original_early(self) -> bool:
        checker = self._checker
        has_spare_worker = checker.jobs > len(checker.checks)
        gives_timeout = self._timeouts.guesses and len(checker.checks) == 1
        # A small budget goes to the start first.
        has_budget = checker.checks_left() > (self._settings.retries + 1) * len(checker.checks)
        return checker.checks[0].runs_early and has_budget and (has_spare_worker or gives_timeout)

    def _run_original(self, original: bytes, stop: Stop) -> None:
        last_worker = self._checker.jobs - 1
        outcome = self._checker.check(
            Candidate(original), stop, lambda check, trial: check.run_early(trial), last_worker
        )
        if outcome.verdict is Verdict.NOT_INTERESTING:
            self.original_outcome = outcome
            self._timeouts.note_original(outcome, len(self._start) / len(original))

    def _learn(self, device: int, stop: Stop) -> None:
        check = self._checker.checks[device]
        if check.compares_with_original:
            self._learn_original(device, stop)
        self._outcomes[device] = outcomes = []
        for outcome in self._checker.with_retries(
            Candidate(self._start),
            self._settings.retries or MOST_REPEATS,  # The check may be flaky.
            stop,
            lambda check, trial: check.learn_start(trial),
            device,
        ):
            outcomes.append(outcome)
            if outcome.timed_out and not self._settings.retries:
                break
        last = outcomes[-1]
        if not last.interesting:
            problem = "the start is not interesting"
            if last.verdict is Verdict.CANNOT_TELL:
                problem = "the check cannot tell whether the start is interesting"
            if len(self._checker.checks) > 1:
                problem += f" on {check.device_name}"
            raise NotInterestingError(check.explain(problem, last, self._kept_at))
        self._seconds.append(last.seconds)
        self._timeouts.note(outcomes)
        if len(self._checker.checks) == 1 and not last.timed_out:
            # This limits a check of the original that is still running.
            self._timeouts.calibrate(self._timeout(), adapts=False)

    def _learn_original(self, device: int, stop: Stop) -> None:
        if self._original is None:
            raise UsageError("this check compares with an original, and there is none")
        outcome = self._checker.check(
            Candidate(self._original),
            stop,
            lambda check, trial: check.learn_original(trial),
            device,
        )
        if outcome.verdict is Verdict.CANNOT_TELL:
            raise Stopped(DEVICE_LOST)
        self._seconds.append(outcome.seconds)
        self._timeouts.note_original(outcome, len(self._start) / len(self._original))
        if device:  # The log will only have the first device's time for the original.
            self._timeouts.note([outcome])

    def _timeout(self) -> float:
        if self._settings.timeout or any(each[-1].timed_out for each in self._outcomes.values()):
            return self._timeouts.limit
        return Timeouts.after(max(self._seconds))
