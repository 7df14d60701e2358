"""The script that gdb runs: it saves the stack of the first process that crashes.

gdb's own Python runs it, so it needs only the standard library. `tracing.py` starts that.
"""

from __future__ import annotations  # That Python may be old.

import os
import signal
from collections.abc import Iterator
from pathlib import Path

import gdb

CRASHES = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT")
SETTINGS = (
    "non-stop on",  # Stopping all the processes of a pipeline at once can hang gdb.
    "detach-on-fork off",
    "auto-solib-add off",
    "backtrace past-main on",
    "pagination off",
    "confirm off",
)


def main() -> None:
    os.environ["SHELL"] = "/bin/sh"  # gdb starts the command with it. The command gets the user's.
    for setting in SETTINGS:
        gdb.execute(f"set {setting}")
    gdb.execute("handle all nostop noprint pass", to_string=True)
    gdb.execute(f"handle {' '.join(CRASHES)} stop", to_string=True)
    command = gdb.selected_inferior()
    gdb.events.stop.connect(lambda event: gdb.post_event(lambda: stopped(event)))
    gdb.events.exited.connect(lambda event: os._exit(0) if event.inferior == command else None)
    gdb.execute("run &")
    os.dup2(os.pipe()[0], 0)  # gdb quits at the end of its input.


def stopped(event: gdb.StopEvent) -> None:
    """Let the thread go on unless it has crashed. When gdb ends, so do all that it traces."""
    thread, name = event.inferior_thread, getattr(event, "stop_signal", "SIGTRAP")
    if not (thread and thread.is_valid()):  # It has ended meanwhile.
        return
    goes_on = False
    try:
        thread.switch()
        if name in (*CRASHES, "SIGTRAP"):
            process = Path("/proc", str(thread.ptid[1]))
            stack = "".join(places_of(addresses(), process))
            Path(os.environ["SHRINK_STACK_FILE"]).write_bytes(os.fsencode(stack))
            # gdb keeps SIGTRAP for itself: it neither names it nor passes it on.
            if name == "SIGTRAP" or not has_handler(process, signal.Signals[name]):
                return
        gdb.execute("continue &")
        goes_on = True
    finally:
        if not goes_on:
            os._exit(0)


def addresses() -> list[int]:
    """Those of the selected thread's frames, without any of a signal handler."""
    gdb.execute("sharedlibrary", to_string=True)
    found: list[int] = []
    frame = gdb.newest_frame()
    while frame and len(found) < int(os.environ["SHRINK_MOST_FRAMES"]):
        if frame.type() == gdb.SIGTRAMP_FRAME:
            found.clear()
        elif frame.type() == gdb.NORMAL_FRAME:
            found.append(frame.pc())
        try:
            frame = frame.older()
        except gdb.error:  # The stack is damaged.
            break
    return found


def places_of(addresses: list[int], process: Path) -> Iterator[str]:
    """A line with the file and the offset for each address that is in a file."""
    spans: dict[str, range] = {}
    for line in os.fsdecode((process / "maps").read_bytes()).splitlines():
        span, *_, path = line.split(maxsplit=5)
        start, end = (int(each, 16) for each in span.split("-"))
        if path.startswith("/") and not path.endswith(" (deleted)"):
            spans[path] = range(spans[path].start if path in spans else start, end)
    for address in addresses:
        for path, addresses_of_file in spans.items():
            if address in addresses_of_file:
                yield f"{path}+{address - addresses_of_file.start:#x}\n"
                break


def has_handler(process: Path, number: int) -> bool:
    caught = (process / "status").read_bytes().partition(b"SigCgt:")[2].split()[0]
    return bool(int(caught, 16) >> (number - 1) & 1)


if __name__ == "__main__":
    main()
