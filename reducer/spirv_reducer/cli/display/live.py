"""The progress line for terminals."""

import time
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from spirv_reducer.cli.display.notices import CHECKING, PlainLines
from spirv_reducer.reduction.observer import Progress


class LiveLine(PlainLines):
    def __init__(self) -> None:
        super().__init__()
        self._latest: Progress | None = None
        self._gained_at = self.began
        self._line = CHECKING
        self._spinner = Spinner("dots")
        self._live = Live(console=Console(stderr=True), transient=True, get_renderable=self._render)

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def say(self, line: str) -> None:
        self._live.console.print(Text(line), soft_wrap=True)

    def preparing(self, line: str) -> None:
        self._line = line

    def gained(self, progress: Progress) -> None:
        self.start_has_passed = True
        self._latest, self._gained_at = progress, time.monotonic()

    def _render(self) -> Spinner:
        line = self._line
        if self._latest:
            waiting = time.monotonic() - self._gained_at
            line = f"{self.describe(self._latest)}; last gain {waiting:.0f} s ago"
        self._spinner.text = Text(line)
        return self._spinner
