"""Answers whether a module is interesting: from the log, or else by validating and checking it."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.outcome import Outcome, Verdict
from spirv_reducer.engine import flakiness
from spirv_reducer.engine.checker import Checker
from spirv_reducer.engine.first_checks import FirstChecks, Task
from spirv_reducer.engine.sites import Sites
from spirv_reducer.engine.statistics import Statistics
from spirv_reducer.engine.timeouts import Timeouts
from spirv_reducer.engine.verdict_log import VerdictLog
from spirv_reducer.errors import InvalidCandidateError, OriginalInterestingError
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stop, Stopped, StopReason, interruptions
from spirv_reducer.targets.validator import Validator

if TYPE_CHECKING:
    from spirv_reducer.engine.workers import Workers

# Beside a slower check, the validator's time is not worth the risk of wasting one.
QUICK_CHECK_SECONDS = 0.25


class Oracle:
    """Runs the validator and the check on candidates, with retries, a budget and a log.

    Call `start`, `check_original` if there is one, `ask` many times, and then `confirm`, all on
    one thread. Each raises `Stopped` once a budget is spent or a signal has arrived. A run resumes
    from `log` if the digest of its `inputs` is the same. `on_check` is called on a check's thread.
    """

    def __init__(
        self,
        check: Check,
        options: Options,
        log: Path | None = None,
        inputs: str = "",
        on_check: Callable[[Outcome], None] = lambda _: None,
    ) -> None:
        self.check = check
        self.options = options
        self.validator = Validator.chosen(options, check.device)
        validation = options.validator_words if self.validator else None
        # Devices of one model and driver share their verdicts, however many there are.
        prints = (each.fingerprint() for each in (check, *check.on_other_devices) if log)
        key = {
            "check": " and ".join(dict.fromkeys(prints)),
            "settings": json.dumps([options.timeout, validation]),
            "inputs": inputs,
        }
        self.log = VerdictLog(log, key, check.rules_version)
        earlier = self.log.all_outcomes()
        checks = sum(each.was_checked for each in earlier) + len(self.log.traces())
        self.statistics = Statistics(earlier_checks=checks)
        guesses = options.guesses_hangs and not options.timeout
        limit = options.timeout or check.first_timeout
        self.timeouts = Timeouts(limit, earlier, guesses, follows=not options.timeout)
        self._checker = Checker(check, options, self.timeouts, self.statistics, on_check)
        self.sites = Sites(self._checker, self.log)
        # Invalid candidates are rare. Until one comes, the validator runs beside quick checks.
        self._expect_valid = not check.one_job and not any(each.invalid for each in earlier)
        self._deadline = options.deadline()
        self.stop = Stop(self._deadline)
        self.retries = options.retries
        """How often a "no" is repeated. It rises by itself for a check that is seen to miss."""
        self._caveats: list[str] = []
        self._lock = threading.RLock()
        self._workers: Workers | None = None
        self._has_original = False
        self._doubted = Counter[Candidate]()
        self._early_original: Outcome | None = None
        self._likely_result: Candidate | None = None
        self._early_confirmations: dict[Candidate, Outcome] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._supervisor = stack.enter_context(self._checker.supervisor)
            if self._checker.jobs > 1:
                # Importing thread pools takes as long as a check, so one job does without.
                from spirv_reducer.engine.workers import Workers

                self._workers = Workers(self._decide, self._checker.jobs, self._deadline)
                stack.callback(self._workers.close)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def caveats(self) -> list[str]:
        start = self._checker.start and self.outcome(self._checker.start)
        return self._caveats + self.timeouts.caveats(start or None, self.log.all_outcomes())

    @property
    def has_seen_a_pass(self) -> bool:
        """Whether any module has been checked, and has not shown the start's failure."""
        return any(each.verdict is Verdict.NOT_INTERESTING for each in self.log.all_outcomes())

    def raise_if_stopped(self) -> None:
        self.stop.raise_if_stopped()

    def start(self, variant: bytes, original: bytes | None, kept_at: Path) -> None:
        """Check the start, and calibrate. An error tells the user to find it at `kept_at`."""
        self._require_valid(variant)
        self.check.prepare(variant, original, self.validator)
        first = FirstChecks(self._checker, self.options, self.timeouts, variant, original, kept_at)
        first.run(self.log, self._run_all)
        self._has_original, self._early_original = original is not None, first.original_outcome

    def check_original(self, original: bytes, kept_at: Path) -> None:
        """Make sure that the original does not show the bug too."""
        if self.known(original) is False:
            return
        outcomes = [self._early_original] if self._early_original else []
        retries = self.retries - len(outcomes)
        outcomes += self._checker.with_retries(Candidate(original), retries, self.stop)
        if outcomes[-1].interesting and not self.sites.is_elsewhere(Candidate(original), self.stop):
            # The check is at fault, and may be fixed in a way that its fingerprint misses.
            self.log.forget()
            problem = "the original is already interesting, so no step is to blame"
            raise OriginalInterestingError(self.check.explain(problem, outcomes[-1], kept_at))
        if outcomes[-1].verdict is not Verdict.CANNOT_TELL:
            self._record(Candidate(original), outcomes)

    def ask(self, candidate: Candidate | bytes, ahead: Iterable[Candidate | bytes] = ()) -> bool:
        """Whether `candidate` is interesting. Idle workers check modules from `ahead` meanwhile."""
        self.raise_if_stopped()
        if (answer := self.known(candidate)) is not None:
            self.statistics.cache_hits += 1
            return answer
        candidate = Candidate.of(candidate)
        with interruptions(allowed=False):
            if not self._workers:
                return self._decide(candidate, self.stop)
            unknown, checks_left = self._unknown_among(iter(ahead)), self._checker.checks_left
            return self._workers.decide(candidate, unknown, checks_left, self._spare_task())

    def expect_result(self, candidate: Candidate) -> None:
        """Name the best candidate so far. A worker that has nothing else to do confirms it."""
        self._likely_result = candidate

    def known(self, candidate: Candidate | bytes) -> bool | None:
        """The answer, if the log has it. With several jobs, this depends on their timing."""
        outcomes = self.log.outcomes(Candidate.of(candidate))
        if any(outcome.interesting for outcome in outcomes):
            return self.sites.accepts(Candidate.of(candidate))
        invalid = any(outcome.invalid for outcome in outcomes)
        return False if invalid or len(outcomes) > self.retries else None

    def outcome(self, candidate: Candidate | bytes) -> Outcome | None:
        """What the check or the validator said about `candidate`, if either has seen it."""
        outcomes = self.log.outcomes(Candidate.of(candidate))
        outcome = max(outcomes, key=lambda each: each.interesting, default=None)
        return self.sites.refusal(Candidate.of(candidate)) or outcome

    def confirm(self, candidate: Candidate | bytes) -> bool:
        """Check the final result once more, unless an earlier run has."""
        candidate = Candidate.of(candidate)
        if self.log.is_confirmed(candidate):
            return True
        if self._workers:
            self._workers.await_spare(candidate)
            self._workers.cancel_speculation()
        early = self._early_confirmations.pop(candidate, None)
        if early:
            self.log.add(candidate, [early], confirmed=early.interesting)
        if not (early and early.interesting):
            self._confirm_now(candidate, self.retries - bool(early))
        if self.log.is_confirmed(candidate) and not self.retries:
            self._repeat_while_cheap(candidate)
        return self.log.is_confirmed(candidate)

    def doubt(self, candidates: Iterable[Candidate]) -> None:
        """Repeat checks until one shows a miss, as far as the run has repeats left."""

        def repeat(candidate: Candidate, stop: Stop) -> None:
            if not self.log.contradictions:
                outcome = self._checker.check(candidate, stop)
                if outcome.verdict is not Verdict.CANNOT_TELL:
                    self._record(candidate, [outcome])

        tasks: list[Task] = []
        left = flakiness.MOST_REPEATS - self._doubted.total()
        for candidate in islice(candidates, left):
            self._doubted[candidate] += 1
            if 0 < len(self.log.outcomes(candidate)) <= self._doubted[candidate]:
                tasks.append(partial(repeat, candidate))  # Else an earlier run has repeated it.
        with interruptions(allowed=False):
            self._run_all(tasks)
        self.adapt_retries()

    def adapt_retries(self) -> None:
        """Raise the retries to what the misses so far call for, unless the user has set them."""
        rate = flakiness.miss_rate(self.log.histories())
        if rate is not None and not self.options.retries:
            self.retries = max(self.retries, flakiness.retries_for(rate))

    def _run_all(self, tasks: Sequence[Task]) -> None:
        """Run tasks at once if there are workers, and else in turn. An error ends the others."""
        if self._workers and len(tasks) > 1:
            self._workers.run_all(tasks)
        else:
            for task in tasks:
                task(self.stop)

    def _confirm_now(self, candidate: Candidate, retries: int) -> None:
        """On the first worker, since a report names its device."""
        timeouts, before = self.timeouts, self.outcome(candidate)
        with ExitStack() as stack:
            # Short runs set the timeout, so a candidate that is only slow may have passed.
            if timeouts.guesses or not self._has_original:
                stack.enter_context(timeouts.at_the_limit())
            for outcome in self._checker.with_retries(candidate, retries, self.stop, worker=0):
                if outcome.verdict is Verdict.CANNOT_TELL:
                    raise Stopped(StopReason.DEVICE_LOST)
                is_slow = before and not outcome.interesting and outcome.outlasts(before)
                if timeouts.guesses and is_slow:
                    self.log.forget()
                    # The next run's timeouts allow for this time. It may keep another failure,
                    # so the verdict is left with no module.
                    self.log.add(Candidate(b""), [outcome])
                    raise Stopped(StopReason.ONLY_SLOW)
                self.log.add(candidate, [outcome], confirmed=outcome.interesting)

    def _repeat_while_cheap(self, result: Candidate) -> None:
        """Each check of a module that has the bug is a chance to see the check miss."""
        seconds = self.log.outcomes(result)[-1].seconds
        repeats = flakiness.fast_repeats(seconds, self.options.repeat_time)
        for _ in range(int(min(repeats, self._checker.checks_left()))):
            with interruptions(allowed=False):
                outcome = self._checker.check(result, self.stop, worker=0)
            if outcome.verdict is not Verdict.CANNOT_TELL:
                self.log.add(result, [outcome])
            if not outcome.interesting:
                return

    def _spare_task(self) -> tuple[Candidate, Task] | None:
        """The last check of the likely result, if checks are slow enough to begin it early."""
        result = self._likely_result
        if result is None or result in self._early_confirmations or self.log.is_confirmed(result):
            return None
        if self.timeouts.adapts or self.timeouts.all_shorter_than(QUICK_CHECK_SECONDS):
            return None
        return result, partial(self._confirm_early, result)

    def _confirm_early(self, result: Candidate, stop: Stop) -> None:
        """The outcome stays out of the log until `confirm`, so that it changes no search."""
        worker = 0 if self.check.on_other_devices else None
        outcome = self._checker.check(result, stop, worker=worker)
        if outcome.verdict is not Verdict.CANNOT_TELL:
            self._early_confirmations[result] = outcome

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
        with self.validator.start(start, self._supervisor, self.stop) as await_complaint:
            complaint = await_complaint()
        if not complaint:
            return
        is_strict = self.options.has_executor or self.options.fail_on_invalid
        self._caveats.append(self.validator.excuse("the start", complaint, is_strict))
        self.validator = None

    def _decide(self, candidate: Candidate, stop: Stop) -> bool:
        """Run whatever the log lacks for a verdict on `candidate`. Workers call this too."""
        checked = None if self.log.outcomes(candidate) else self._filter(candidate, stop)
        while (answer := self.known(candidate)) is None:
            if any(outcome.interesting for outcome in self.log.outcomes(candidate)):
                self.sites.trace(candidate, stop)
                continue
            outcome, checked = checked or self._checker.check(candidate, stop), None
            if outcome.verdict is Verdict.CANNOT_TELL:
                return False
            self._record(candidate, [outcome])
        return answer

    def _filter(self, candidate: Candidate, stop: Stop) -> Outcome | None:
        """Log a candidate that must not be checked. Returns any check run beside the validator."""
        checked = complaint = None
        rejection = self._checker.rejection(candidate)
        if self.validator and not rejection:
            with self.validator.start(candidate.module, self._supervisor, stop) as await_complaint:
                if self._expect_valid and self.timeouts.all_shorter_than(QUICK_CHECK_SECONDS):
                    checked = self._checker.check(candidate, stop)
                complaint = await_complaint()
        if complaint and self.options.fail_on_invalid:
            raise InvalidCandidateError(candidate.module, complaint)
        if reason := rejection or complaint:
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
