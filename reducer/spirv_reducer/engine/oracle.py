"""Answers whether a module is interesting: from the log, or else by validating and checking it."""

import json
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Check, Outcome, Verdict
from spirv_reducer.checks.validator import Validator
from spirv_reducer.engine.settings import Settings, Statistics, cores
from spirv_reducer.engine.timeouts import Timeouts
from spirv_reducer.engine.verdict_log import Calibration, VerdictLog
from spirv_reducer.errors import (
    InvalidCandidateError,
    NotInterestingError,
    OriginalInterestingError,
    UsageError,
)
from spirv_reducer.process.runner import Runner, Trial
from spirv_reducer.process.stopping import Stop, Stopped, interruptions

if TYPE_CHECKING:
    from spirv_reducer.engine.workers import Workers

CANNOT_TELL_PAUSES = (0.1, 0.3, 1.0)
DEVICE_LOST = "the check keeps answering 'cannot tell' (status 125)"
OUT_OF_CHECKS = "reached --max-checks"
# Beside a slower check, the validator's time is not worth the risk of wasting one.
QUICK_CHECK_SECONDS = 0.25

_Method = Callable[[Trial], Outcome]


class Oracle:
    """Runs the validator and the check on candidates, with retries, a budget and a log.

    Call `start`, `check_original` if there is one, `ask` many times, and then `confirm`, all on
    one thread. Each raises `Stopped` once a budget is spent or a signal has arrived. A run resumes
    from `log` if the digest of its `inputs` is the same. `on_check` is called on a check's thread.
    """

    def __init__(
        self,
        check: Check,
        settings: Settings,
        log: Path | None = None,
        inputs: str = "",
        on_check: Callable[[Outcome], None] = lambda _: None,
    ) -> None:
        self.check = check
        self.settings = settings
        self.validator = Validator.find(settings.validator_flags) if settings.validate else None
        validation = settings.validator_flags if self.validator else None
        key = {
            "check": check.fingerprint() if log else "",
            "settings": json.dumps([settings.timeout, validation]),
            "inputs": inputs,
        }
        self.log = VerdictLog(log, key)
        if self.validator and check.target_env:
            self.validator = self.validator.for_device(check.target_env, check.validator_flags)
        earlier = self.log.all_outcomes()
        self.statistics = Statistics(earlier_checks=sum(each.was_checked for each in earlier))
        self.timeouts = Timeouts(settings.timeout or check.first_timeout, earlier)
        # Invalid candidates are rare. Until one comes, the validator runs beside quick checks.
        self._expect_valid = not check.one_job and not any(each.invalid for each in earlier)
        self._deadline = settings.deadline()
        self.stop = Stop(self._deadline)
        self.retries = settings.retries
        """How often a "no" is repeated. It rises by itself for a check that is seen to miss."""
        self.distrusts_log = False
        self.caveats: list[str] = []
        self._on_check = on_check
        self._lock = threading.RLock()
        self._workers: Workers | None = None
        self._start: Candidate | None = None
        self._has_original = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._runner = stack.enter_context(Runner())
            jobs = self.settings.jobs or (1 if self.check.one_job else cores())
            if jobs > 1:
                # Importing thread pools takes as long as a check, so one job does without.
                from spirv_reducer.engine.workers import Workers

                self._workers = Workers(self._decide, jobs, self._deadline)
                stack.callback(self._workers.close)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def raise_if_stopped(self) -> None:
        self.stop.raise_if_stopped()

    def start(self, variant: bytes, original: bytes | None, kept_at: Path) -> None:
        """Check the start, and calibrate. An error tells the user to find it at `kept_at`."""
        self._require_valid(variant)
        self.check.validator = self.validator
        self.check.prepare(variant, original)
        earlier, outcomes = self.log.calibration, self.log.all_outcomes()
        if earlier and not self.check.trusts(earlier.learned, variant, original, outcomes):
            self.log.forget()
            self.statistics.earlier_checks, self.distrusts_log = 0, True
        calibration = self.log.calibration or self._calibrate(Candidate(variant), original, kept_at)
        start = self.outcome(variant)
        self.timeouts.limit = calibration.timeout
        self.timeouts.adapts = bool(start and start.timed_out and not self.settings.timeout)
        others = [
            each for each in self.log.all_outcomes() if each.interesting and each is not start
        ]
        self.check.resume(calibration.learned, start, others)
        self._start, self._has_original = Candidate(variant), original is not None

    def check_original(self, original: bytes, kept_at: Path) -> None:
        """Make sure that the original does not show the bug too."""
        if self.known(original) is False:
            return
        outcomes = list(self._check_with_retries(Candidate(original), self.check.run))
        if outcomes[-1].interesting:
            # The check is at fault, and may be fixed in a way that its fingerprint misses.
            self.log.forget()
            problem = "the original is already interesting, so no step is to blame"
            raise OriginalInterestingError(self.check.explain(problem, outcomes[-1], kept_at))
        if outcomes[-1].verdict is Verdict.NOT_INTERESTING:
            self._record(Candidate(original), outcomes)

    def ask(self, candidate: Candidate | bytes, ahead: Iterable[Candidate | bytes] = ()) -> bool:
        """Whether `candidate` is interesting. Idle workers check modules from `ahead` meanwhile."""
        self.raise_if_stopped()
        if (answer := self.known(candidate)) is not None:
            self.statistics.cache_hits += 1
            return answer and self.has_accepted(Candidate.of(candidate))
        with interruptions(allowed=False):
            if self._workers:
                unknown = self._unknown_among(iter(ahead))
                return self._workers.decide(Candidate.of(candidate), unknown, self._checks_left)
            return self._decide(Candidate.of(candidate), self.stop)

    def known(self, candidate: Candidate | bytes) -> bool | None:
        """The answer, if the log has it. With several jobs, this depends on their timing."""
        outcomes = self.log.outcomes(Candidate.of(candidate))
        if any(outcome.interesting for outcome in outcomes):
            return True
        invalid = any(outcome.invalid for outcome in outcomes)
        return False if invalid or len(outcomes) > self.retries else None

    def has_accepted(self, candidate: Candidate) -> bool:
        """Whether the log calls it interesting. A release did not validate for the device."""
        if not self.known(candidate):
            return False
        return not (self.validator and self.check.target_env and self.validator(candidate.module))

    def outcome(self, candidate: Candidate | bytes) -> Outcome | None:
        """What the check or the validator said about `candidate`, if either has seen it."""
        outcomes = self.log.outcomes(Candidate.of(candidate))
        return max(outcomes, key=lambda each: each.interesting, default=None)

    def confirm(self, candidate: Candidate | bytes) -> bool:
        """Check the final result once more, unless an earlier run has."""
        candidate = Candidate.of(candidate)
        if self.log.is_confirmed(candidate):
            return True
        if self._workers:
            self._workers.cancel_speculation()
        # Small candidates set the timeout, so a large one that is only slow may have passed.
        self.timeouts.adapts &= self._has_original
        for outcome in self._check_with_retries(candidate, self.check.run):
            if outcome.verdict is Verdict.CANNOT_TELL:
                raise Stopped(DEVICE_LOST)
            self.log.add(candidate, [outcome], confirmed=outcome.interesting)
        return self.log.is_confirmed(candidate)

    def check_again(self, candidate: Candidate) -> None:
        """Repeat a check whose "no" is in doubt, unless this or an earlier run has."""
        outcomes = self.log.outcomes(candidate)
        if len(outcomes) == 1 and outcomes[0].verdict is Verdict.NOT_INTERESTING:
            outcome = self._check(candidate, self.check.run, self.stop)
            if outcome.verdict is not Verdict.CANNOT_TELL:
                self._record(candidate, [outcome])

    def _unknown_among(self, ahead: Iterator[Candidate | bytes]) -> Iterator[Candidate]:
        while True:
            with interruptions(allowed=True):  # Building a candidate can take long.
                later = next(ahead, None)
            if later is None:
                return
            if self.known(later) is None:
                yield Candidate.of(later)

    def _require_valid(self, start: bytes) -> None:
        if self.validator is None:
            return
        with self.validator.start(start, self._runner, self.stop) as await_complaint:
            complaint = await_complaint()
        if not complaint:
            return
        # What an instruction newer than the validator needs of a device is unknown too.
        if (
            "Invalid opcode" not in complaint
            or self.check.target_env
            or self.settings.fail_on_invalid
        ):
            raise self.validator.rejection("the start", complaint)
        self.caveats.append(
            f"Nothing was validated, because spirv-val ({self.validator.version}) does not know "
            f"an instruction of the module: {complaint.splitlines()[0]}"
        )
        self.validator = None

    def _calibrate(self, variant: Candidate, original: bytes | None, kept_at: Path) -> Calibration:
        baseline = self._learn_original(original) if self.check.compares_with_original else 0.0
        outcomes = list(self._check_with_retries(variant, self.check.learn_start))
        last = outcomes[-1]
        if not last.interesting:
            problem = "the start is not interesting"
            if last.verdict is Verdict.CANNOT_TELL:
                problem = "the check cannot tell whether the start is interesting"
            raise NotInterestingError(self.check.explain(problem, last, kept_at))
        timeout = self.timeouts.limit
        if self.settings.timeout is None and not last.timed_out:
            timeout = Timeouts.after(max(baseline, last.seconds))
        calibration = Calibration(timeout, self.check.learned)
        self.log.add(variant, outcomes, calibration=calibration)
        self.timeouts.note(outcomes)
        return calibration

    def _learn_original(self, original: bytes | None) -> float:
        if original is None:
            raise UsageError("this check compares with an original, and there is none")
        outcome = self._check_with_pauses(Candidate(original), self.check.learn_original, self.stop)
        if outcome.verdict is Verdict.CANNOT_TELL:
            raise Stopped(DEVICE_LOST)
        return outcome.seconds

    def _decide(self, candidate: Candidate, stop: Stop) -> bool:
        """Run whatever the log lacks for a verdict on `candidate`. Workers call this too."""
        checked = None if self.log.outcomes(candidate) else self._filter(candidate, stop)
        while (answer := self.known(candidate)) is None:
            outcome, checked = checked or self._check(candidate, self.check.run, stop), None
            if outcome.verdict is Verdict.CANNOT_TELL:
                with self._lock:
                    self.statistics.undecided += 1
                return False
            self._record(candidate, [outcome])
        return answer

    def _filter(self, candidate: Candidate, stop: Stop) -> Outcome | None:
        """Log a candidate that must not be checked. Returns any check run beside the validator."""
        checked = complaint = None
        refusal = self.check.refusal(candidate)
        if self.validator and not refusal:
            with self.validator.start(candidate.module, self._runner, stop) as await_complaint:
                if self._expect_valid and self.timeouts.all_shorter_than(QUICK_CHECK_SECONDS):
                    checked = self._check(candidate, self.check.run, stop)
                complaint = await_complaint()
        if complaint and self.settings.fail_on_invalid:
            raise InvalidCandidateError(candidate.module, complaint)
        if reason := refusal or complaint:
            summary, seconds = (
                "invalid" if complaint else "undefined",
                checked.seconds if checked else 0.0,
            )
            with self._lock:
                self._expect_valid &= not complaint
                self.statistics.invalid += 1
                self._record(candidate, [Outcome(Verdict.INVALID, summary, None, reason, seconds)])
        return checked

    def _record(self, candidate: Candidate, outcomes: Sequence[Outcome]) -> None:
        with self._lock:
            self.log.add(candidate, outcomes)
            self.timeouts.note(outcomes)

    def _check_with_retries(self, candidate: Candidate, method: _Method) -> Iterator[Outcome]:
        """Check `candidate` afresh until it is interesting or the retries are spent."""
        for _ in range(self.retries + 1):
            yield (outcome := self._check(candidate, method, self.stop))
            if outcome.verdict is not Verdict.NOT_INTERESTING:
                return

    def _check(self, candidate: Candidate, method: _Method, stop: Stop) -> Outcome:
        """Answers "cannot tell" only if the check still works on the start. Else the run stops."""
        outcome = self._check_with_pauses(candidate, method, stop)
        if outcome.verdict is not Verdict.CANNOT_TELL or self._start is None:
            return outcome
        start = self._check_with_pauses(self._start, self.check.run, stop)
        if start.verdict is Verdict.CANNOT_TELL:
            raise Stopped(DEVICE_LOST)
        return self._check_once(candidate, method, stop)  # The device may have only just come back.

    def _check_with_pauses(self, candidate: Candidate, method: _Method, stop: Stop) -> Outcome:
        """Run a check, and again after each pause for as long as it cannot tell."""
        for pause in CANNOT_TELL_PAUSES:
            outcome = self._check_once(candidate, method, stop)
            if outcome.verdict is not Verdict.CANNOT_TELL:
                return outcome
            stop.sleep(pause)
        return self._check_once(candidate, method, stop)

    def _check_once(self, candidate: Candidate, method: _Method, stop: Stop) -> Outcome:
        stop.raise_if_stopped()
        with self._lock:
            if self._checks_left() <= 0:
                raise Stopped(OUT_OF_CHECKS)
            number = self.statistics.checks
            self.statistics.checks += 1
        prefix = self.settings.candidate_prefix
        path = None if prefix is None else Path(f"{prefix}{number:04}.spv").absolute()
        module, inputs = candidate
        with self._runner.trial(module, self.timeouts.seconds, stop, path, inputs) as trial:
            began = time.monotonic()
            try:
                outcome = method(trial)
            finally:
                with self._lock:
                    self.statistics.seconds_in_checks += time.monotonic() - began
        with self._lock:
            self.statistics.timeouts += outcome.timed_out
            self._on_check(outcome)
        return outcome

    def _checks_left(self) -> float:
        return (self.settings.max_checks or math.inf) - self.statistics.checks
