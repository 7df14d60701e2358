"""Chooses how progress is shown: a live line on a terminal, and plain lines elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from spirv_reducer.cli.display.notices import Notices, PlainLines


@contextmanager
def display(*, quiet: bool) -> Iterator[Notices]:
    if quiet:
        yield Notices()
    elif sys.stderr.isatty():
        from spirv_reducer.cli.display.live import LiveLine  # rich is slow to import

        with LiveLine() as line:
            yield line
    else:
        with PlainLines() as lines:
            yield lines
