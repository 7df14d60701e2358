"""The one question that a reduction asks: is this module interesting?"""

import json
import math
import os
import textwrap
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

from spirv_reducer.checks.check import Check, Outcome, Verdict
from spirv_reducer.checks.validator import Validator
from spirv_reducer.engine.judge import DEVICE_LOST, Judge, digest_of, timeout_for
from spirv_reducer.engine.settings import Settings, Statistics
from spirv_reducer.engine.verdict_log import Calibration, VerdictLog
from spirv_reducer.errors import NotInterestingError, OriginalInterestingError, UsageError
from spirv_reducer.process.runner import Runner
from spirv_reducer.process.stopping import Stop, Stopped

if TYPE_CHECKING:
    from spirv_reducer.engine.workers import Workers


class Oracle:
    """Call `start`, `check_original` if there is one, `ask` many times, and then `confirm`.

    Each of them raises `Stopped` once a budget is spent or a signal has arrived. All are for
    one thread. `inputs` is a digest of what is being reduced. `on_check` hears of each
    finished check, one at a time but on the thread that ran it.
    """

    def __init__(
        self,
        check: Check,
        settings: Settings,
        inputs: str = "",
        on_check: Callable[[Outcome], None] | None = None,
    ) -> None:
        self.check = check
        self.settings = settings
        self.jobs = settings.jobs or (1 if check.one_job else cores())
        self.validator = Validator.find(settings.validator_flags) if settings.validate else None
        self._deadline = (
            math.inf if settings.max_time is None else time.monotonic() + settings.max_time
        )
        self._stop = Stop(self._deadline)
        self._runner = Runner()
        validation = settings.validator_flags if self.validator else None
        key = {
            "check": check.fingerprint() if settings.log else "",
            "settings": json.dumps([settings.timeout, validation]),
            "inputs": inputs,
        }
        self._log = VerdictLog(settings.log, key)
        self._judge = Judge(check, settings, self.validator, self._runner, self._log, on_check)
        self._workers: Workers | None = None
        self._has_original = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self._runner)
            if self.jobs > 1:
                # Importing thread pools takes as long as a check, so one job does without.
                from spirv_reducer.engine.workers import Workers

                self._workers = Workers(self._judge, self.jobs, self._deadline)
                stack.callback(self._workers.close)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def statistics(self) -> Statistics:
        return self._judge.statistics

    @property
    def timeout(self) -> float:
        return self._judge.timeout

    @property
    def changed(self) -> tuple[str, ...]:
        """Why an earlier run's log is of no use: "check", "settings", "inputs", "format"."""
        return self._log.changed

    def raise_if_stopped(self) -> None:
        self._stop.raise_if_stopped()

    def start(self, variant: bytes, original: bytes | None, kept_at: Path) -> None:
        """Check the start, and calibrate. An error tells the user to find it at `kept_at`."""
        if self._log.calibration is None:
            self._first_check(variant, original, kept_at)
        assert self._log.calibration
        self._judge.limit = self._log.calibration.timeout
        start = self.outcome(variant)
        hangs = start is not None and start.timed_out
        self._judge.follows_healthy_runs = hangs and self.settings.timeout is None
        self.check.learned = self._log.calibration.learned
        self._judge.witness = variant
        self._has_original = original is not None

    def check_original(self, original: bytes, kept_at: Path) -> None:
        """Make sure that the original does not show the bug too."""
        digest = digest_of(original)
        if self._judge.known(digest) is False:
            return
        outcomes = list(self._judge.examine(original, self.check.run, self._stop))
        last = outcomes[-1]
        if last.interesting:
            # The check is at fault, and may be mended in a way that its fingerprint misses.
            self._log.forget()
            problem = "the original is already interesting, so no step is to blame"
            raise OriginalInterestingError(self._explain(problem, last, kept_at))
        if last.verdict is Verdict.NOT_INTERESTING:
            self._judge.record(digest, outcomes)

    def ask(self, module: bytes, ahead: Iterable[bytes] = ()) -> bool:
        """Whether `module` is interesting. Idle workers take modules from `ahead` meanwhile."""
        self.raise_if_stopped()
        if (answer := self.known(module)) is not None:
            self.statistics.cache_hits += 1
            return answer
        if self._workers:
            return self._workers.decide(module, iter(ahead))
        return self._judge.decide(module, self._stop)

    def known(self, module: bytes) -> bool | None:
        """The answer, if it costs nothing. With several jobs, this depends on their timing."""
        return self._judge.known(digest_of(module))

    def outcome(self, module: bytes) -> Outcome | None:
        """What the check or the validator said about `module`, if either has seen it."""
        outcomes = self._log.outcomes.get(digest_of(module), [])
        return max(outcomes, key=lambda outcome: outcome.interesting, default=None)

    def confirm(self, module: bytes) -> bool:
        """Check the final result once more, unless an earlier run has."""
        digest = digest_of(module)
        if digest in self._log.confirmed:
            return True
        if self._workers:
            self._workers.drop_guesses()
        if not self._has_original:
            # Small candidates set the timeout, so a large one that is only slow may have passed.
            self._judge.follows_healthy_runs = False
        for outcome in self._judge.examine(module, self.check.run, self._stop):
            if outcome.verdict is Verdict.CANNOT_TELL:
                raise Stopped(DEVICE_LOST)
            self._judge.record(digest, [outcome], confirmed=outcome.interesting)
        return digest in self._log.confirmed

    def _first_check(self, variant: bytes, original: bytes | None, kept_at: Path) -> None:
        if complaint := self._judge.validate(variant, self._stop):
            raise UsageError(
                "spirv-val rejects the start; pass the validator flags that it needs, or "
                f"--no-validate to reduce it anyway\n{textwrap.indent(complaint, '    ')}"
            )
        baseline = self._learn_original(original) if self.check.compares_with_original else 0.0
        outcomes = list(self._judge.examine(variant, self.check.learn_start, self._stop))
        last = outcomes[-1]
        if not last.interesting:
            problem = "the start is not interesting"
            if last.verdict is Verdict.CANNOT_TELL:
                problem = "the check cannot tell whether the start is interesting"
            raise NotInterestingError(self._explain(problem, last, kept_at))
        timeout = self.timeout
        if self.settings.timeout is None and not last.timed_out:
            timeout = timeout_for(max(baseline, last.seconds))
        calibration = Calibration(timeout, self.check.learned)
        self._judge.record(digest_of(variant), outcomes, calibration=calibration)

    def _learn_original(self, original: bytes | None) -> float:
        if original is None:
            raise UsageError("this check compares with an original, and there is none")
        outcome = self._judge.run_patiently(original, self.check.learn_original, self._stop)
        if outcome.verdict is Verdict.CANNOT_TELL:
            raise Stopped(DEVICE_LOST)
        return outcome.seconds

    def _explain(self, problem: str, outcome: Outcome, kept_at: Path) -> str:
        lines = [f"{problem} ({outcome.summary})"]
        if outcome.timed_out:
            lines.append("If the check needs longer, give it a --timeout.")
        if outcome.output:
            lines += ["The check printed:", textwrap.indent(outcome.output, "    ")]
        if command := self.check.command_for(kept_at.absolute()):
            lines += ["To repeat it:", f"    {command}"]
        return "\n".join(lines)


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
