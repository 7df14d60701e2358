"""Notices and plain lines of progress, on standard error."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from spirv_reducer.checks.check import Check
from spirv_reducer.checks.outcome import Outcome
from spirv_reducer.reduction.observer import Observer, Progress
from spirv_reducer.wording import counted

CHECKING = "Checking the start"

_PATIENCE_SECONDS = 10.0
_SECONDS_BETWEEN_LINES = 2.0


class Notices(Observer):
    """Says only what the user should know whether or not they want progress."""

    start_has_passed = False

    def say(self, line: str) -> None:
        with suppress(OSError):  # a lost terminal must not end a run that is saving its gains
            print(line, file=sys.stderr)

    def notice(self, text: str) -> None:
        self.say(text)

    def gained(self, progress: Progress) -> None:
        self.start_has_passed = True

    def ignored_facts(self, indices: Sequence[int]) -> None:
        if indices:
            numbers = ", ".join(str(index + 1) for index in indices[:10])
            self.say(
                f"Ignoring {counted(len(indices), 'fact')} that the original lacks: {numbers}."
            )

    def replayed(self, applied: int, recorded: int) -> None:
        if applied < recorded:
            self.say(
                f"{recorded - applied:,} of {counted(recorded, 'step')} did not apply; "
                "shrink show --explain says why."
            )

    def resuming(self, earlier_checks: int, changed: Sequence[str]) -> None:
        if changed:
            self.say(f"Starting afresh: the {' and '.join(changed)} changed since the last run.")
        elif earlier_checks:
            self.say(f"Resuming, with {counted(earlier_checks, 'check')} already paid for.")


class PlainLines(Notices):
    def __init__(self) -> None:
        self.checks = 0
        self.began = self._told_at = time.monotonic()

    def searching(self, done: float) -> None:
        if done < 1:
            self.preparing(f"Searching for inputs that exercise the shader: {done:.0%}")
        else:
            self.preparing(CHECKING)

    def building(self, done: int, total: int) -> None:
        self.preparing(f"Looking for a pipeline that fails: {done:,} of {total:,}")

    def preparing(self, line: str) -> None:
        """Tells of the work before the first check."""
        if line != CHECKING and time.monotonic() - self._told_at > _SECONDS_BETWEEN_LINES:
            self._told_at = time.monotonic()
            self.say(line)

    def checked(self, outcome: Outcome) -> None:
        self.checks += 1

    def gained(self, progress: Progress) -> None:
        super().gained(progress)
        self.say(self.describe(progress))

    def describe(self, progress: Progress) -> str:
        steps = [] if progress.steps is None else [counted(progress.steps, "step")]
        size = ", ".join([*steps, counted(progress.instructions, "instruction")])
        spent = f"{counted(self.checks, 'check')}, {time.monotonic() - self.began:.1f} s"
        return f"{size} after {spent} ({progress.last_pass})"


@contextmanager
def hint_if_the_start_hangs(notices: Notices, check: Check) -> Iterator[None]:
    def hint() -> None:
        limit = f"{check.first_timeout:.0f} s"
        if not notices.start_has_passed:
            notices.say(
                f"The first check counts as a hang after at most {limit}. "
                "If the bug is a hang, a --timeout saves that wait."
            )
        elif check.failure and check.failure.is_hang:
            notices.say(f"The last check waits {limit} to be sure of the hang, or for --timeout.")

    timer = threading.Timer(_PATIENCE_SECONDS, hint)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
