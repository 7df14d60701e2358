"""spirv-val, if it is installed."""

import shutil
import subprocess
from collections.abc import Sequence
from typing import Self

import attrs

from spirv_reducer.oracle.output import excerpt
from spirv_reducer.oracle.process import Trial


@attrs.frozen
class Validator:
    words: tuple[str, ...]

    @classmethod
    def find(cls, flags: Sequence[str] = ()) -> Self | None:
        program = shutil.which("spirv-val")
        return cls((program, *flags)) if program else None

    def __call__(self, module: bytes) -> str | None:
        """What is wrong with `module`, or None if it is valid."""
        done = subprocess.run(
            [*self.words, "-"], input=module, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        if done.returncode == 0:
            return None
        return excerpt(done.stdout.decode(errors="replace")) or f"status {done.returncode}"

    def run(self, trial: Trial) -> str | None:
        """The same within a run, where a signal or a budget can end it."""
        finished = trial.run([*self.words, trial.module])
        return None if finished.status == 0 else finished.output or finished.ending
