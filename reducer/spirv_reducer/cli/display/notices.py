"""Notices and plain lines of progress, on standard error."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

from spirv_reducer.checks.check import Check
from spirv_reducer.checks.outcome import Outcome
from spirv_reducer.reduction.observer import Observer, Progress
from spirv_reducer.wording import counted

LONGEST_SILENCE = 1.7
"""In seconds. It is under two, since a line may have to wait for the garbage collector."""

_CHECKING = "Checking the start"
_PATIENCE_SECONDS = 10.0


class Notices(Observer):
    """Says only what the user should know whether or not they want progress."""

    start_has_passed = False
    is_searching = False

    def say(self, line: str) -> None:
        with suppress(OSError):  # a lost terminal must not end a run that is saving its gains
            sys.stderr.write(f"{line}\n")  # in one piece, since several threads write

    def searching(self, done: float) -> None:
        self.is_searching = done < 1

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
    """Gives a line to each gain. Within a `with` block, it also breaks each silence."""

    def __init__(self) -> None:
        self.checks = 0
        self.began = self._told_at = self._gained_at = time.monotonic()
        self._latest: Progress | None = None
        self._preparing = _CHECKING
        self._has_ended = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._has_ended.set()
        self._ticker.join()

    def searching(self, done: float) -> None:
        super().searching(done)
        line = f"Searching for inputs that exercise the shader: {done:.0%}"
        self._preparing = line if done < 1 else _CHECKING

    def building(self, done: int, total: int) -> None:
        self._preparing = f"Looking for a pipeline that fails: {done:,} of {total:,}"

    def checked(self, outcome: Outcome) -> None:
        self.checks += 1

    def gained(self, progress: Progress) -> None:
        super().gained(progress)
        self._latest, self._gained_at = progress, time.monotonic()
        self.tell_gain(progress)

    def tell_gain(self, progress: Progress) -> None:
        self._tell(self._describe(progress))

    def status(self) -> str:
        """What is going on now. It holds a time, so it changes even while nothing else does."""
        now = time.monotonic()
        if self._latest is None:
            return f"{self._preparing} ({now - self.began:.0f} s)"
        return f"{self._describe(self._latest)}; last gain {now - self._gained_at:.0f} s ago"

    def _tell(self, line: str) -> None:
        self._told_at = time.monotonic()
        self.say(line)

    def _tick(self) -> None:
        while not self._has_ended.wait(self._told_at + LONGEST_SILENCE - time.monotonic()):
            if time.monotonic() >= self._told_at + LONGEST_SILENCE:
                self._tell(self.status())

    def _describe(self, progress: Progress) -> str:
        steps = [] if progress.steps is None else [counted(progress.steps, "step")]
        size = ", ".join([*steps, counted(progress.instructions, "instruction")])
        spent = f"{counted(self.checks, 'check')}, {time.monotonic() - self.began:.1f} s"
        return f"{size} after {spent} ({progress.last_pass})"


@contextmanager
def hint_if_the_start_hangs(notices: Notices, check: Check) -> Iterator[None]:
    def hint() -> None:
        limit = f"{check.first_timeout:.0f} s"
        if notices.is_searching:
            return  # The wait is ours.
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
