"""spirv-val, if it is installed."""

import math
import os
import selectors
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from spirv_reducer.errors import writing
from spirv_reducer.process.output import Capture, excerpt
from spirv_reducer.process.runner import READ_SIZE, Runner
from spirv_reducer.process.stopping import Stop


class Validator:
    def __init__(self, words: tuple[str, ...]) -> None:
        self.words = words

    @classmethod
    def find(cls, flags: Sequence[str] = ()) -> Self | None:
        program = shutil.which("spirv-val")
        return cls((program, *flags)) if program else None

    def __call__(self, module: bytes) -> str | None:
        """What is wrong with `module`, or None if it is valid."""
        done = subprocess.run(
            [*self.words, "-"], input=module, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        return _complaint(done.returncode, done.stdout.decode(errors="replace"))

    @contextmanager
    def start(
        self, module: bytes, runner: Runner, stop: Stop
    ) -> Iterator[Callable[[], str | None]]:
        """The same in the background. Yields a function that awaits the answer.

        The validator leaves no files or children, so it is spared the cost of a `Trial`.
        """
        path = runner.fresh_path().with_suffix(".spv")
        with writing(path):
            path.write_bytes(module)
        with runner.spawn([*self.words, path], runner.scratch, subprocess.STDOUT) as process:
            try:
                yield lambda: _await(process, Capture(bytes(path)), stop)
            finally:
                process.kill()
                path.unlink(missing_ok=True)


def _await(process: subprocess.Popen[bytes], output: Capture, stop: Stop) -> str | None:
    assert process.stdout
    pipe = process.stdout.fileno()
    with stop.selector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while stop.wait(selector, math.inf) and (chunk := os.read(pipe, READ_SIZE)):
            output.feed(chunk)
    return _complaint(process.wait(), output.finish())


def _complaint(status: int, output: str) -> str | None:
    return None if status == 0 else excerpt(output) or f"status {status}"
