"""Paying for verdicts: validation, the budget of checks, retries and "cannot tell"."""

import hashlib
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from spirv_reducer.checks.check import Check, Outcome, Verdict
from spirv_reducer.checks.validator import Validator
from spirv_reducer.engine.settings import Settings, Statistics
from spirv_reducer.engine.verdict_log import Calibration, VerdictLog
from spirv_reducer.errors import InvalidCandidateError
from spirv_reducer.process.runner import Runner, Trial
from spirv_reducer.process.stopping import Stop, Stopped

CANNOT_TELL_PAUSES = (0.1, 0.3, 1.0)
DEVICE_LOST = "the check keeps answering 'cannot tell' (status 125)"
OUT_OF_CHECKS = "reached --max-checks"
TIMEOUT_FACTOR = 10
SHORTEST_TIMEOUT = 2.0
# Beside a slower check, the validator's time is not worth the risk of wasting one.
QUICK_CHECK_SECONDS = 0.25

Method = Callable[[Trial], Outcome]


def digest_of(module: bytes) -> str:
    return hashlib.sha256(module).hexdigest()


def timeout_for(healthy_seconds: float) -> float:
    return max(SHORTEST_TIMEOUT, TIMEOUT_FACTOR * healthy_seconds)


class Judge:
    """Reaches and records the verdict on one module at a time, on any number of threads."""

    def __init__(
        self,
        check: Check,
        settings: Settings,
        validator: Validator | None,
        runner: Runner,
        log: VerdictLog,
        on_check: Callable[[Outcome], None] | None,
    ) -> None:
        self.limit = check.first_timeout if settings.timeout is None else settings.timeout
        self.follows_healthy_runs = False
        self.witness: bytes | None = None
        """A module about which the check could tell, by which to test for a lost device."""
        earlier = [outcome for each in log.outcomes.values() for outcome in each]
        invalid = [outcome for outcome in earlier if outcome.verdict is Verdict.INVALID]
        self.statistics = Statistics(
            earlier_checks=len(earlier) - sum(outcome.seconds == 0 for outcome in invalid),
            contradictions=sum(map(_contradictory, log.outcomes.values())),
        )
        # Invalid candidates are rare. Until one comes, the validator runs beside quick checks.
        self._expect_valid = not invalid and not check.one_job
        self._slowest_healthy: float | None = None
        self._note_times(earlier)
        self._check = check
        self._settings = settings
        self._validator = validator
        self._runner = runner
        self._log = log
        self._on_check = on_check
        self._lock = threading.RLock()

    @property
    def checks_left(self) -> float:
        limit = self._settings.max_checks
        return math.inf if limit is None else limit - self.statistics.checks

    @property
    def timeout(self) -> float:
        """A hang says nothing of how long a healthy run takes, so follow those seen so far."""
        if self.follows_healthy_runs and self._slowest_healthy is not None:
            return min(self.limit, timeout_for(self._slowest_healthy))
        return self.limit

    def known(self, digest: str) -> bool | None:
        outcomes = self._log.outcomes.get(digest, ())
        if any(outcome.interesting for outcome in outcomes):
            return True
        invalid = any(outcome.verdict is Verdict.INVALID for outcome in outcomes)
        return False if invalid or len(outcomes) > self._settings.retries else None

    def decide(self, module: bytes, stop: Stop) -> bool:
        """Whether `module` is interesting, paying only for what the log lacks."""
        digest = digest_of(module)
        checked = None
        if self._validator and digest not in self._log.outcomes:
            with self._validator.start(module, self._runner, stop) as await_complaint:
                if self._expect_valid and self._checks_are_quick():
                    checked = self._insist(module, self._check.run, stop)
                complaint = await_complaint()
            if complaint and self._settings.fail_on_invalid:
                raise InvalidCandidateError(module, complaint)
            if complaint:
                self._reject(digest, complaint, checked)
        while (answer := self.known(digest)) is None:
            outcome, checked = checked or self._insist(module, self._check.run, stop), None
            if outcome.verdict is Verdict.CANNOT_TELL:
                with self._lock:
                    self.statistics.undecided += 1
                return False
            self.record(digest, [outcome])
        return answer

    def examine(self, module: bytes, method: Method, stop: Stop) -> Iterator[Outcome]:
        """Check `module` afresh until it is interesting or the retries are spent."""
        for _ in range(self._settings.retries + 1):
            outcome = self._insist(module, method, stop)
            yield outcome
            if outcome.verdict is not Verdict.NOT_INTERESTING:
                return

    def validate(self, module: bytes, stop: Stop) -> str | None:
        if self._validator is None:
            return None
        with self._validator.start(module, self._runner, stop) as await_complaint:
            return await_complaint()

    def record(
        self,
        digest: str,
        outcomes: Sequence[Outcome],
        *,
        confirmed: bool = False,
        calibration: Calibration | None = None,
    ) -> None:
        with self._lock:
            before = _contradictory(self._log.outcomes.get(digest, ()))
            self._log.add(digest, outcomes, confirmed=confirmed, calibration=calibration)
            self.statistics.contradictions += _contradictory(self._log.outcomes[digest]) - before
            self._note_times(outcomes)

    def _note_times(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.verdict is not Verdict.INVALID and not outcome.timed_out:
                self._slowest_healthy = max(self._slowest_healthy or 0.0, outcome.seconds)

    def _checks_are_quick(self) -> bool:
        return self._slowest_healthy is not None and self._slowest_healthy < QUICK_CHECK_SECONDS

    def _reject(self, digest: str, complaint: str, checked: Outcome | None) -> None:
        self._expect_valid = False
        with self._lock:
            self.statistics.invalid += 1
        seconds = checked.seconds if checked else 0.0
        self.record(digest, [Outcome(Verdict.INVALID, "invalid", None, complaint, seconds)])

    def _insist(self, module: bytes, method: Method, stop: Stop) -> Outcome:
        """Answer "cannot tell" only when the module is to blame, and not the device."""
        outcome = self.run_patiently(module, method, stop)
        if outcome.verdict is not Verdict.CANNOT_TELL or self.witness is None:
            return outcome
        if self.run_patiently(self.witness, self._check.run, stop).verdict is Verdict.CANNOT_TELL:
            raise Stopped(DEVICE_LOST)
        return self._run(module, method, stop)  # The device may have only just come back.

    def run_patiently(self, module: bytes, method: Method, stop: Stop) -> Outcome:
        """Run a check, and again after each pause for as long as it cannot tell."""
        for pause in CANNOT_TELL_PAUSES:
            outcome = self._run(module, method, stop)
            if outcome.verdict is not Verdict.CANNOT_TELL:
                return outcome
            stop.sleep(pause)
        return self._run(module, method, stop)

    def _run(self, module: bytes, method: Method, stop: Stop) -> Outcome:
        stop.raise_if_stopped()
        with self._lock:
            if self.checks_left <= 0:
                raise Stopped(OUT_OF_CHECKS)
            number = self.statistics.checks
            self.statistics.checks += 1
        prefix = self._settings.candidate_prefix
        path = None if prefix is None else Path(f"{prefix}{number:04}.spv").absolute()
        with self._runner.trial(module, self.timeout, stop, path) as trial:
            began = time.monotonic()
            try:
                outcome = method(trial)
            finally:
                with self._lock:
                    self.statistics.seconds_in_checks += time.monotonic() - began
        with self._lock:
            self.statistics.timeouts += outcome.timed_out
            if self._on_check:
                self._on_check(outcome)
        return outcome


def _contradictory(outcomes: Sequence[Outcome]) -> bool:
    return len({outcome.interesting for outcome in outcomes}) > 1
