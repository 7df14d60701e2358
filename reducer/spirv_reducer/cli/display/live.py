"""The progress line for terminals."""

from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from spirv_reducer.cli.display.notices import PlainLines
from spirv_reducer.reduction.observer import Progress


class LiveLine(PlainLines):
    def __init__(self) -> None:
        super().__init__()
        self._spinner = Spinner("dots")
        self._live = Live(console=Console(stderr=True), transient=True, get_renderable=self._render)

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def say(self, line: str) -> None:
        self._live.console.print(Text(line), soft_wrap=True)

    def tell_gain(self, progress: Progress) -> None:
        """The line shows it at its next refresh."""

    def _render(self) -> Spinner:
        self._spinner.text = Text(self.status())
        return self._spinner
