"""The plain lines of progress."""

import queue
import re

from spirv_reducer.cli.display import notices
from spirv_reducer.reduction.observer import Progress


def test_lines_keep_coming_while_nothing_is_gained(monkeypatch):
    monkeypatch.setattr(notices, "LONGEST_SILENCE", 0.01)
    said, lines = queue.Queue(), notices.PlainLines()
    lines.say = said.put

    def wait_for(pattern):
        assert any(re.fullmatch(pattern, said.get(timeout=30)) for _ in range(3000))

    with lines:
        wait_for(r"Checking the start \(\d+ s\)")
        lines.searching(0.5)
        wait_for(r"Searching for inputs .*: 50% \(\d+ s\)")
        lines.gained(Progress(steps=None, instructions=40, last_pass="slice"))
        for _ in range(2):
            wait_for(r"40 instructions after 0 checks, .* \(slice\); last gain \d+ s ago")
