"""Running commands so that nothing of them outlives a check."""

import errno
import itertools
import math
import os
import re
import selectors
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import attrs

from spirv_reducer.case.formats import is_archive
from spirv_reducer.errors import UsageError, writing
from spirv_reducer.process import watchdog
from spirv_reducer.process.cpu_time import cpu_seconds_of_session
from spirv_reducer.process.output import Capture, excerpt
from spirv_reducer.process.stopping import Flag, Stop

SHELL = "/bin/sh"
CANNOT_TELL_STATUS = 125
WORKER_VARIABLE = "SHRINK_WORKER"
FIRST_WORKER_VARIABLE = "_SHRINK_FIRST_WORKER"
"""Set for our own processes that run side by side, so that their workers' indexes differ."""

_PIPE_CAPACITY = 1024 * 1024
READ_SIZE = 64 * 1024
_SECONDS_BETWEEN_LOOKS = 0.25
_NO_SPACE = (errno.ENOSPC, errno.EDQUOT)
_LEAST_FREE_BYTES = 16 * 1024
# Each line lists the sessions in progress. The input ends only if we die, and only then is
# an interpreter started: that takes as long as several checks.
_AWAIT_OUR_DEATH = 'while read -r line; do sessions=$line; done; exec "$@" $sessions'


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
    is_over_cpu_limit: bool = False
    """Whether it was ended for that, which is no timeout."""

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


class Supervisor:
    """Owns a run's scratch folder, and the watchdog that clears up however the run ends."""

    def __enter__(self) -> Self:
        with writing(Path("a temporary folder")):
            self.scratch = Path(tempfile.gettempdir(), f"shrink-{os.urandom(6).hex()}")
        self._numbers = itertools.count()
        self._sessions: set[int] = set()
        self._lock = threading.Lock()
        self._environment = {**os.environ, watchdog.MARK: str(self.scratch)}
        self._first_worker = int(self._environment.pop(FIRST_WORKER_VARIABLE, 0))
        clear_up = [sys.executable, "-I", "-S", watchdog.__file__, str(self.scratch)]
        self._watchdog = subprocess.Popen(
            [SHELL, "-c", _AWAIT_OUR_DEATH, "sh", *clear_up],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            # If we are another run's runner, its clearing up must not end ours.
            env={name: value for name, value in os.environ.items() if name != watchdog.MARK},
            start_new_session=True,
        )
        return self

    def __exit__(self, *_: object) -> None:
        with self._watchdog:
            watchdog.clear_up(self.scratch)
            self._watchdog.kill()

    def fresh_path(self) -> Path:
        with writing(self.scratch):
            self.scratch.mkdir(mode=0o700, exist_ok=True)
        return self.scratch / str(next(self._numbers))

    def spawn(
        self,
        words: Sequence[str | Path],
        tmp: Path,
        stderr: int = subprocess.PIPE,
        pass_fds: Sequence[int] = (),
        environment: Mapping[str, str] | None = None,
    ) -> subprocess.Popen[bytes]:
        """Start a process that the watchdog will know for ours, out of reach of Ctrl-C."""
        try:
            return subprocess.Popen(
                words,
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stderr,
                pass_fds=pass_fds,
                env={**self._environment, **(environment or {}), "TMPDIR": str(tmp)},
                start_new_session=True,
            )
        except OSError as error:
            raise UsageError(f"cannot run {words[0]}: {error.strerror}") from error

    @contextmanager
    def trial(
        self,
        module: bytes,
        timeout: float,
        stop: Stop,
        path: Path | None = None,
        inputs: bytes = b"",
        worker: int = 0,
    ) -> Iterator["Trial"]:
        """Write `module` to `path`, or else to a private folder that goes afterwards."""
        folder = self.fresh_path()
        name = "candidate.foz" if is_archive(module) else "candidate.spv"
        trial = Trial(path or folder / name, folder / "tmp", timeout, stop, self)
        trial.inputs = inputs
        trial.environment[WORKER_VARIABLE] = str(self._first_worker + worker)
        try:
            with writing(trial.module):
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
            self._tell_watchdog(process.pid, running=True)
            exited = Flag()

            def wait() -> None:
                process.wait()
                exited.set()

            threading.Thread(target=wait, daemon=True).start()
            yield exited
        finally:
            watchdog.end_session(process.pid)
            self._tell_watchdog(process.pid, running=False)

    def _tell_watchdog(self, session: int, running: bool) -> None:
        assert self._watchdog.stdin
        with self._lock, suppress(BrokenPipeError):
            (self._sessions.add if running else self._sessions.discard)(session)
            self._watchdog.stdin.write(f"{' '.join(map(str, self._sessions))}\n".encode())


class Trial:
    """One module on disk, and the means to run commands on it."""

    def __init__(
        self, module: Path, tmp: Path, timeout: float, stop: Stop, supervisor: Supervisor
    ) -> None:
        self.module = module
        self.inputs = b""
        """The candidate's own input file, as text, if it has one."""
        self.tool_options: tuple[tuple[str, ...], ...] | None = None
        """Those for the command, in place of the user's."""
        self.environment: dict[str, str] = {}
        """Variables to add for the commands."""
        self.tmp = tmp
        """The commands' TMPDIR. It lasts until the check returns."""
        self.timeout = timeout
        self.latest_timeout: Callable[[], float] = lambda: math.inf
        """Another check may show, while this one runs, that a shorter timeout will do."""
        self.cpu_limit = math.inf
        """The CPU seconds after which a command is ended."""
        self.last = Finished(0)
        """What the latest command did."""
        self.seconds = 0.0
        """The longest that any command took. The timeout holds for each, so it is set from this."""
        self._stop = stop
        self._supervisor = supervisor
        self._session: int | None = None

    @property
    def cpu_seconds(self) -> float:
        """What the command that is running has used so far."""
        return 0.0 if self._session is None else cpu_seconds_of_session(self._session)

    def run(
        self,
        words: Sequence[str | Path],
        pattern: re.Pattern[str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> Finished:
        """Run a command to its end or the timeout. Raises `Stopped` if the run ends first."""
        scratch = os.fsencode(self.tmp.parent)
        stdout, stderr = Capture(scratch, pattern), Capture(scratch, pattern)
        began = time.monotonic()
        with self._supervisor.spawn(
            words, self.tmp, subprocess.PIPE, pass_fds, self.environment
        ) as process:
            assert process.stdout
            assert process.stderr
            pipes = {process.stdout.fileno(): stdout, process.stderr.fileno(): stderr}
            with self._supervisor.session(process) as exited:
                self._session = process.pid
                in_time = self._read_until(exited, pipes, began)
                seconds = time.monotonic() - began
                is_over_cpu_limit = not in_time and self._is_over_cpu_limit()
                self._session = None
            for pipe, capture in pipes.items():
                # A daemon may hold the pipe for ever, so take only what is there already.
                os.set_blocking(pipe, False)
                with suppress(BlockingIOError):
                    capture.feed(os.read(pipe, _PIPE_CAPACITY))
        self.seconds = max(self.seconds, seconds)
        self.last = Finished(
            status=process.returncode,
            stdout=stdout.finish(),
            stderr=stderr.finish(),
            stdout_digest=stdout.digest(),
            matched=stdout.matched or stderr.matched,
            seconds=seconds,
            timed_out=not (in_time or is_over_cpu_limit),
            is_over_cpu_limit=is_over_cpu_limit,
        )
        if self._ran_out_of_space():
            stderr_text = f"{self.last.stderr}\nThere is no space left in $TMPDIR.".lstrip()
            self.last = attrs.evolve(self.last, status=CANNOT_TELL_STATUS, stderr=stderr_text)
        return self.last

    def _ran_out_of_space(self) -> bool:
        """A program may have removed what it wrote, or may not have noticed that a write failed."""
        if self.last.status and any(os.strerror(each) in self.last.stderr for each in _NO_SPACE):
            return True
        try:
            self.tmp.with_name("space").write_bytes(bytes(_LEAST_FREE_BYTES))
        except OSError as error:
            return error.errno in _NO_SPACE
        return False

    def _is_over_cpu_limit(self) -> bool:
        return self.cpu_limit < math.inf and self.cpu_seconds > self.cpu_limit

    def _read_until(self, exited: Flag, pipes: dict[int, Capture], began: float) -> bool:
        with self._stop.selector() as selector:
            selector.register(exited, selectors.EVENT_READ)
            for pipe in pipes:
                selector.register(pipe, selectors.EVENT_READ)
            while exited.reason is None:
                now, deadline = time.monotonic(), began + min(self.timeout, self.latest_timeout())
                if now >= deadline or self._is_over_cpu_limit():
                    break
                ready = self._stop.wait(selector, min(deadline, now + _SECONDS_BETWEEN_LOOKS))
                for pipe in (key.fd for key in ready if key.fd in pipes):
                    if chunk := os.read(pipe, READ_SIZE):
                        pipes[pipe].feed(chunk)
                    else:
                        selector.unregister(pipe)
        return exited.reason is not None


@contextmanager
def lone_trial(module: bytes, timeout: float) -> Iterator[Trial]:
    """A trial for running a module outside a reduction."""
    with Supervisor() as supervisor, supervisor.trial(module, timeout, Stop()) as trial:
        yield trial
