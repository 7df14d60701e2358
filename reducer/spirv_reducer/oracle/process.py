"""Running commands so that nothing of them outlives a check."""

import itertools
import os
import re
import selectors
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import attrs

from spirv_reducer.errors import UsageError
from spirv_reducer.files import writing
from spirv_reducer.oracle import watchdog
from spirv_reducer.oracle.output import Capture, excerpt
from spirv_reducer.oracle.stopping import Flag, Stop

_PIPE_CAPACITY = 1024 * 1024
_READ_SIZE = 64 * 1024


@attrs.frozen
class Finished:
    """What a command did. Of long output, only the head and the tail are here."""

    status: int
    """The exit status, or minus the signal that ended it."""
    stdout: str = ""
    stderr: str = ""
    stdout_digest: str = ""
    matched: bool = False
    seconds: float = 0.0
    timed_out: bool = False

    @property
    def signal_name(self) -> str | None:
        """The signal that ended the command, or that a shell reports as 128 + its number."""
        try:
            return signal.Signals(-self.status if self.status < 0 else self.status - 128).name
        except ValueError:
            return None

    @property
    def ending(self) -> str:
        if self.timed_out:
            return f"timed out after {self.seconds:.1f} s"
        if self.status < 0:
            return f"killed by {self.signal_name or f'signal {-self.status}'}"
        return f"status {self.status}"

    @property
    def output(self) -> str:
        return "\n".join(filter(None, [excerpt(self.stdout, 500), excerpt(self.stderr)]))


class Runner:
    """Owns a run's scratch folder, and the watchdog that clears up however the run ends."""

    def __enter__(self) -> Self:
        with writing(Path("a temporary folder")):
            self.scratch = Path(tempfile.gettempdir(), f"shrink-{os.urandom(6).hex()}")
        self._numbers = itertools.count()
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", watchdog.__file__, self.scratch],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._watchdog.communicate(b"\n")
        watchdog.remove_tree(self.scratch)

    @contextmanager
    def trial(
        self, module: bytes, timeout: float, stop: Stop, path: Path | None = None
    ) -> Iterator["Trial"]:
        """Write `module` to `path`, or else to a private folder that goes afterwards."""
        folder = self.scratch / str(next(self._numbers))
        trial = Trial(path or folder / "candidate.spv", folder / "tmp", timeout, stop, self)
        try:
            with writing(trial.module):
                self.scratch.mkdir(mode=0o700, exist_ok=True)
                folder.mkdir()
                trial.tmp.mkdir()
                trial.module.write_bytes(module)
            yield trial
        finally:
            watchdog.remove_tree(folder)

    @contextmanager
    def session(self, process: subprocess.Popen[bytes]) -> Iterator[Flag]:
        """Yield a flag that is set when `process` exits; afterwards, end all that it started."""
        try:
            self._tell_watchdog(process.pid)
            exited = Flag()

            def wait() -> None:
                process.wait()
                exited.set("exited")

            threading.Thread(target=wait, daemon=True).start()
            yield exited
        finally:
            watchdog.end_session(process.pid)
            self._tell_watchdog(-process.pid)

    def _tell_watchdog(self, session: int) -> None:
        assert self._watchdog.stdin
        with suppress(BrokenPipeError):
            self._watchdog.stdin.write(b"%+d\n" % session)


@attrs.frozen
class Trial:
    """One module on disk, and the means to run commands on it."""

    module: Path
    tmp: Path
    """The commands' TMPDIR. It lasts until the check returns."""
    timeout: float
    _stop: Stop
    _runner: Runner

    def run(self, words: Sequence[str | Path], pattern: re.Pattern[str] | None = None) -> Finished:
        """Run a command to its end or the timeout. Raises `Stopped` if the run ends first."""
        scratch = os.fsencode(self.tmp.parent)
        stdout, stderr = Capture(scratch, pattern), Capture(scratch, pattern)
        began = time.monotonic()
        with self._spawn(words) as process:
            assert process.stdout
            assert process.stderr
            pipes = {process.stdout.fileno(): stdout, process.stderr.fileno(): stderr}
            with self._runner.session(process) as exited:
                in_time = self._read_until(exited, pipes, began + self.timeout)
                seconds = time.monotonic() - began
            for pipe, capture in pipes.items():
                # A daemon may hold the pipe for ever, so take only what is there already.
                os.set_blocking(pipe, False)
                with suppress(BlockingIOError):
                    capture.feed(os.read(pipe, _PIPE_CAPACITY))
        return Finished(
            status=process.returncode,
            stdout=stdout.finish(),
            stderr=stderr.finish(),
            stdout_digest=stdout.digest(),
            matched=stdout.matched or stderr.matched,
            seconds=seconds,
            timed_out=not in_time,
        )

    def _spawn(self, words: Sequence[str | Path]) -> subprocess.Popen[bytes]:
        private = {"TMPDIR": str(self.tmp), watchdog.MARK: str(self._runner.scratch)}
        try:
            return subprocess.Popen(
                words,
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=os.environ | private,
                start_new_session=True,
            )
        except OSError as error:
            raise UsageError(f"cannot run {words[0]}: {error.strerror}") from error

    def _read_until(self, exited: Flag, pipes: dict[int, Capture], deadline: float) -> bool:
        with self._stop.selector() as selector:
            selector.register(exited, selectors.EVENT_READ)
            for pipe in pipes:
                selector.register(pipe, selectors.EVENT_READ)
            while exited.reason is None and (ready := self._stop.wait(selector, deadline)):
                for pipe in (key.fd for key in ready if key.fd in pipes):
                    if chunk := os.read(pipe, _READ_SIZE):
                        pipes[pipe].feed(chunk)
                    else:
                        selector.unregister(pipe)
        return exited.reason is not None
