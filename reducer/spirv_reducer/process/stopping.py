"""Ending work early: signals, deadlines and cancellation.

Nothing here raises from a signal handler. A handler only sets a flag, which wakes whoever
waits on a process, so a run stops at points of its own choosing and never inside a save.
"""

import math
import os
import selectors
import signal
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from spirv_reducer.errors import ShrinkError, Status


class Stopped(ShrinkError):
    """The run must end before its result is minimal."""

    status = Status.STOPPED

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Flag:
    """A one-way flag that a selector can wait on. It takes no lock, so handlers may set it."""

    def __init__(self) -> None:
        self.reason: str | None = None
        self._read, self._write = os.pipe()
        for descriptor in (self._read, self._write):
            weakref.finalize(self, os.close, descriptor)

    def fileno(self) -> int:
        return self._read

    def set(self, reason: str) -> None:
        if self.reason is None:
            self.reason = reason
            os.write(self._write, b"!")


_signal_flags: list[Flag] = []


@contextmanager
def stop_on_signals() -> Iterator[None]:
    """Turn SIGINT, SIGTERM and SIGHUP into `Stopped`, in every oracle. For the main thread."""
    flag = Flag()

    def handle(number: int, _frame: object) -> None:
        flag.set(f"interrupted by {signal.Signals(number).name}")

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, handle) for number in numbers}
    _signal_flags.append(flag)
    try:
        yield
    finally:
        _signal_flags.remove(flag)
        for number, handler in previous.items():
            signal.signal(number, handler)


class Stop:
    """What ends a piece of work early: a signal, the run's deadline, or its own flags."""

    def __init__(self, deadline: float = math.inf, *flags: Flag) -> None:
        self._deadline = deadline
        self._flags = flags

    def raise_if_stopped(self) -> None:
        for flag in (*_signal_flags, *self._flags):
            if flag.reason is not None:
                raise Stopped(flag.reason)
        if time.monotonic() >= self._deadline:
            raise Stopped("reached --max-time")

    def selector(self) -> selectors.BaseSelector:
        """A selector for `wait`, to which the caller adds what it is waiting for."""
        selector = selectors.PollSelector()
        for flag in (*_signal_flags, *self._flags):
            selector.register(flag, selectors.EVENT_READ)
        return selector

    def wait(self, selector: selectors.BaseSelector, until: float) -> list[selectors.SelectorKey]:
        """Return what is ready, or nothing once the monotonic clock reaches `until`."""
        while True:
            self.raise_if_stopped()
            now = time.monotonic()
            if now >= until:
                return []
            # poll() cannot take an infinite or very long timeout.
            if ready := selector.select(min(until - now, self._deadline - now, 3600)):
                self.raise_if_stopped()
                return [key for key, _ in ready]

    def sleep(self, seconds: float) -> None:
        with self.selector() as selector:
            self.wait(selector, time.monotonic() + seconds)
