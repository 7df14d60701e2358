"""Writing files so that no reader, crash or full disk meets half of one."""

import fcntl
import os
import shutil
import subprocess
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from spirv_reducer.errors import ShrinkError, UsageError, writing

# Its input ends only if the run dies. It then completes a committed save and tidies up.
_GUARD = 'read -r _; mv -f "$1"/committed/* "$2"; rm -rf "$1"'
_LOCK_PAUSES = (0.01, 0.05, 0.2, 0.5)


def same_file(one: Path, other: Path) -> bool:
    try:
        return one.is_file() and one.samefile(other)
    except OSError:
        return False


def require_not_input(output: Path, inputs: Iterable[Path]) -> None:
    if any(same_file(output, path) for path in inputs):
        raise UsageError(f"{output} is an input and would be overwritten; choose another -o")


def require_new(path: Path) -> None:
    """For a file that the user is meant to edit, and that may hold hours of that."""
    if path.exists():
        raise UsageError(f"{path} exists already; remove it, or choose another name")


def write_atomically(path: Path, data: bytes) -> None:
    """Give `path` the contents `data`, or leave it as it was."""
    with writing(path):
        if str(path.parent) in ("/dev", "/dev/fd") or (path.exists() and not path.is_file()):
            # A device or a pipe, such as /dev/stdout, must not be replaced.
            path.write_bytes(data)
            return
        target = path.resolve()
        partial = target.with_name(f".shrink-{os.urandom(6).hex()}")
        try:
            partial.write_bytes(data)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


class ResultFolder:
    """A folder, created and locked while this is open, whose files are replaced as a set.

    A save writes every file to a staging folder, commits with one rename, and then renames
    the files into place. A failure before the commit changes nothing. If we are killed after
    it, a guard process completes the save; if that is killed too, the next run does.

    Swapping whole folders would be no safer for `cp -r`, which reads one file at a time,
    and would pull the folder from under any shell that is in it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._real = path.resolve()
        self._inside = self._real / ".saving"
        self._beside = self._real.parent / f".{self._real.name}.saving"

    def __enter__(self) -> Self:
        with writing(self.path), ExitStack() as stack:
            self._real.mkdir(parents=True, exist_ok=True)
            lock = os.open(self._real, os.O_RDONLY)
            stack.callback(os.close, lock)
            self._lock(lock)
            self._recover()
            self._stage = self._make_stage()
            guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, "sh", self._stage, self._real],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": f"{os.defpath}:{os.environ.get('PATH', '')}"},
                pass_fds=[lock],
                start_new_session=True,
            )
            stack.enter_context(guard)
            stack.callback(guard.kill)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup, writing(self.path):
            self._recover()

    def save(self, files: Mapping[str, bytes], remove: Iterable[str] = ()) -> None:
        """Replace `files`, in their order, and delete those that they make stale."""
        draft, committed = self._stage / "draft", self._stage / "committed"
        try:
            with writing(self.path):
                draft.mkdir()
            for name, data in files.items():
                if (self._real / name).is_dir():
                    raise ShrinkError(f"cannot write {self.path / name}: it is a folder")
                with writing(self.path / name):
                    (draft / name).write_bytes(data)
            with writing(self.path):
                for name in remove:
                    (self._real / name).unlink(missing_ok=True)
                draft.rename(committed)
                self._publish(committed, files)
        except (ShrinkError, KeyboardInterrupt):
            shutil.rmtree(draft, ignore_errors=True)
            shutil.rmtree(committed, ignore_errors=True)
            raise

    def _publish(self, committed: Path, names: Iterable[str]) -> None:
        for source, target in [(committed / name, self._real / name) for name in names]:
            source.replace(target)
        committed.rmdir()

    def _lock(self, descriptor: int) -> None:
        # The guard of a run that has just been killed holds the lock for a moment longer.
        for pause in _LOCK_PAUSES:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(pause)
                continue
            except OSError:
                pass  # NFS cannot lock a folder, which is no reason to refuse to work there.
            return
        raise UsageError(f"{self.path} is in use by another run: wait, or choose another with -o")

    def _recover(self) -> None:
        for stage in (self._inside, self._beside):
            committed = stage / "committed"
            if committed.is_dir():
                self._publish(committed, [file.name for file in committed.iterdir()])
            shutil.rmtree(stage, ignore_errors=True)

    def _make_stage(self) -> Path:
        """Stage beside the folder if files can move from there, so that copies never see it."""
        self._inside.mkdir()
        with suppress(OSError):
            return self._inside.rename(self._beside)
        return self._inside
