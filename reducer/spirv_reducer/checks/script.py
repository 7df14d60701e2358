"""Checks that the user wrote: a script, or a Python function."""

import os
import re
import shlex
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from spirv_reducer.checks.check import Check
from spirv_reducer.checks.outcome import Outcome, Verdict
from spirv_reducer.checks.repeating import with_files
from spirv_reducer.errors import UsageError
from spirv_reducer.process.trial import CANNOT_TELL_STATUS, SHELL, Trial
from spirv_reducer.references.references import References
from spirv_reducer.targets.executables import find_program, fingerprint_of, why_not_started
from spirv_reducer.targets.target import Cause

_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?~\n]|^\s*(\w+=|!\s)")


class ScriptCheck(Check):
    """Runs `words` with the module's path after them. `command` is the same for a shell."""

    def __init__(
        self, words: Sequence[str], command: str, references: References | None = None
    ) -> None:
        super().__init__(references)
        self._words = words
        self._command = command

    @classmethod
    def parse(cls, check: str, references: References | None = None) -> Self:
        """CHECK as the user gives it: an executable or, if there is no such file, a command."""
        if os.path.lexists(check):
            words = [check]
        elif _SHELL_SYNTAX.search(check):
            return cls._in_shell(check.strip(), references)
        else:
            try:
                words = shlex.split(check)
            except ValueError as error:
                raise UsageError(f"cannot run the check {check}: {error}") from error
        if not words:
            raise UsageError("the check is empty")
        name, *arguments = words
        typed = f"./{name}" if os.sep not in name and Path(name).is_file() else name
        return cls([*find_program(name), *arguments], shlex.join([typed, *arguments]), references)

    @classmethod
    def joined(cls, words: Sequence[str]) -> Self:
        """CHECK as spirv-fuzz and spirv-reduce take it: words joined, unquoted, for a shell."""
        check = cls._in_shell(" ".join(words))
        check.one_job = True
        return check

    @classmethod
    def _in_shell(cls, command: str, references: References | None = None) -> Self:
        return cls([SHELL, "-c", f'{command} "$1"', "sh"], command, references)

    def run(self, trial: Trial) -> Outcome:
        self._provide_files(trial)
        finished = trial.run([*self._words, trial.module])
        cause = Cause.UNUSABLE if finished.status == CANNOT_TELL_STATUS else None
        is_interesting = finished.status == 0 and not finished.timed_out
        return Outcome.of(trial, is_interesting, finished.ending, cause)

    def run_start(self, trial: Trial) -> Outcome:
        outcome = self.run(trial)
        if problem := why_not_started(self._command, trial.last):
            raise UsageError(problem)
        return outcome

    def fingerprint(self) -> str:
        inputs = f" {self.references.fingerprint()}" if self.needs_definedness else ""
        return fingerprint_of(self._command) + inputs

    def command_for(self, module: Path) -> str:
        return with_files(self, module, f"{self._command} {shlex.quote(str(module))}")

    def describe(self) -> str:
        return f"{self._command} exits with status 0"


class FunctionCheck(Check):
    """Calls a function on a module's bytes. No timeout or signal can interrupt a call.

    Nothing shows whether a function has changed, so a run resumes only if it is given a
    `version`, and the same one as before.
    """

    one_job = True

    def __init__(self, function: Callable[[bytes], bool], version: str | None = None) -> None:
        super().__init__()
        self._function = function
        self._version = os.urandom(16).hex() if version is None else version

    def run(self, trial: Trial) -> Outcome:
        began = time.monotonic()
        answer = self._function(trial.module.read_bytes())
        verdict = Verdict.INTERESTING if answer else Verdict.NOT_INTERESTING
        return Outcome(verdict, f"returned {answer}", seconds=time.monotonic() - began)

    def fingerprint(self) -> str:
        return self._version

    def command_for(self, module: Path) -> None:
        return None

    def describe(self) -> str:
        return f"{getattr(self._function, '__name__', 'the function')} returns True"
