"""Ending work early: signals, deadlines and cancellation.

A signal only sets a flag, which wakes whoever waits on a process, so a run never stops inside a
save. Only a computation whose state is thrown away afterwards is cut short: see `Stop.call`.
"""

import math
import os
import selectors
import signal
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum
from typing import TypeVar

from spirv_reducer.errors import ShrinkError, Status

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 0.1


class StopReason(StrEnum):
    OUT_OF_TIME = "reached --max-time"
    OUT_OF_CHECKS = "reached --max-checks"
    DEVICE_LOST = "the check keeps answering 'cannot tell' (status 125)"
    ONLY_SLOW = "what counted as a hang is only slow"
    CANCELLED = "no longer wanted"
    SIGINT = "interrupted by SIGINT"
    SIGTERM = "interrupted by SIGTERM"
    SIGHUP = "interrupted by SIGHUP"


class Stopped(ShrinkError):
    """The run must end before its result is minimal."""

    status = Status.STOPPED

    def __init__(self, reason: StopReason, message: str = "") -> None:
        super().__init__(reason, message)
        self.reason, self._message = reason, message

    def __str__(self) -> str:
        return self._message or self.reason


class _Interrupted(BaseException):
    """Not an `Exception`, so that code which survives a faulty edit does not swallow it."""


class Flag:
    """A one-way flag that a selector can wait on. It takes no lock, so handlers may set it."""

    def __init__(self) -> None:
        self.reason: StopReason | None = None
        self._read, self._write = os.pipe()
        for descriptor in (self._read, self._write):
            weakref.finalize(self, os.close, descriptor)

    def fileno(self) -> int:
        return self._read

    def set(self, reason: StopReason = StopReason.CANCELLED) -> None:
        if self.reason is None:
            self.reason = reason
            os.write(self._write, b"!")


_signal_flags: list[Flag] = []
_interruptions_allowed = ContextVar("interruptions_allowed", default=False)


@contextmanager
def interruptions(*, allowed: bool) -> Iterator[None]:
    """Say whether `Stop.call` may cut this block short. Saves and checks must run to their end."""
    before = _interruptions_allowed.get()
    _interruptions_allowed.set(allowed)
    try:
        yield
    finally:
        _interruptions_allowed.set(before)


@contextmanager
def stop_on_signals() -> Iterator[None]:
    """Turn SIGINT, SIGTERM and SIGHUP into `Stopped`, in every oracle. For the main thread."""
    flag = Flag()

    def handle(number: int, _frame: object) -> None:
        flag.set(StopReason[signal.Signals(number).name])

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
            raise Stopped(StopReason.OUT_OF_TIME)

    def call(self, compute: Callable[[], T]) -> T:
        """Compute something, and raise `Stopped` from any point in it once the work must end.

        That takes a timer's signal, so it happens only inside `stop_on_signals`.
        """
        if not _signal_flags or threading.current_thread() is not threading.main_thread():
            return compute()

        def look(_number: int, _frame: object) -> None:
            try:
                if _interruptions_allowed.get():
                    self.raise_if_stopped()
            except Stopped as stop:
                raise _Interrupted(stop.reason) from None

        previous = signal.signal(signal.SIGALRM, look)
        signal.setitimer(signal.ITIMER_REAL, _SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_LOOKS)
        try:
            with interruptions(allowed=True):
                return compute()
        except _Interrupted as interrupted:
            raise Stopped(*interrupted.args) from None
        finally:
            _interruptions_allowed.set(False)
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)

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
