"""A hunt's progress: a live line on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from spirv_reducer.cli.display.groups import one_line
from spirv_reducer.cli.display.notices import Notices
from spirv_reducer.hunting.request import HuntObserver, HuntProgress
from spirv_reducer.report.escaping import visible
from spirv_reducer.wording import counted

_SECONDS_BETWEEN_LINES = 10.0


class _Quiet(HuntObserver):
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write

    def say(self, line: str) -> None:
        self._write(visible(line))


class _Findings(_Quiet):
    latest: HuntProgress | None = None

    def progressed(self, progress: HuntProgress) -> None:
        self.latest = progress

    def found(self, group_id: str, title: str, is_back: bool) -> None:
        self.say(f"{'Back' if is_back else 'New'}: {group_id}  {one_line(title)}")


class _PlainLines(_Findings):
    _next_line = 0.0

    def progressed(self, progress: HuntProgress) -> None:
        now = time.monotonic()
        if now >= self._next_line:
            self.say(_described(progress))
            # The lines thin out, so that a night's log stays short.
            self._next_line = now + max(_SECONDS_BETWEEN_LINES, (now - progress.began) / 20)


@contextmanager
def hunt_display(quiet: bool) -> Iterator[HuntObserver]:
    if quiet or not sys.stderr.isatty():
        yield (_Quiet if quiet else _PlainLines)(Notices().say)
        return
    from rich.console import Console  # It is slow to import.
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    observer = _Findings(lambda line: console.print(Text(line), soft_wrap=True))

    def render() -> Text:
        return Text(_described(observer.latest) if observer.latest else "Starting")

    with Live(console=console, transient=True, get_renderable=render):
        yield observer


def rate_of(progress: HuntProgress) -> str:
    return f"{progress.programs / (time.monotonic() - progress.began):,.1f} a second"


def _described(progress: HuntProgress) -> str:
    parts = [
        f"{counted(progress.programs, 'program')}, {rate_of(progress)}",
        f"{counted(progress.groups, 'distinct bug')}, {progress.new_groups:,} new",
    ]
    if progress.last_new_group is not None:
        parts.append(f"the last {time.monotonic() - progress.last_new_group:,.0f} s ago")
    if progress.reducing:
        parts.append(f"reducing {progress.reducing:,}")
    return "; ".join(parts)
