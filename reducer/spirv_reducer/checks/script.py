"""Checks that the user wrote: status 0 means interesting."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from spirv_reducer.checks.check import Check, Outcome
from spirv_reducer.checks.commands import find_program, fingerprint_of, require_started
from spirv_reducer.errors import UsageError
from spirv_reducer.process.runner import SHELL, Finished, Trial

_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?~\n]|^\s*(\w+=|!\s)")


class ScriptCheck(Check):
    """Runs `words` with the module's path after them. `command` is the same for a shell."""

    runs_early = True

    def __init__(self, words: Sequence[str], command: str) -> None:
        super().__init__()
        self._words = words
        self._command = command

    @classmethod
    def parse(cls, check: str) -> Self:
        """CHECK as the user gives it: an executable or, if there is no such file, a command."""
        if os.path.lexists(check):
            words = [check]
        elif _SHELL_SYNTAX.search(check):
            return cls._in_shell(check.strip())
        else:
            try:
                words = shlex.split(check)
            except ValueError as error:
                raise UsageError(f"cannot run the check {check}: {error}") from error
        if not words:
            raise UsageError("the check is empty")
        name, *arguments = words
        typed = f"./{name}" if os.sep not in name and Path(name).is_file() else name
        return cls([*find_program(name), *arguments], shlex.join([typed, *arguments]))

    @classmethod
    def joined(cls, words: Sequence[str]) -> Self:
        """CHECK as spirv-fuzz and spirv-reduce take it: words joined, unquoted, for a shell."""
        check = cls._in_shell(" ".join(words))
        check.one_job = True
        return check

    @classmethod
    def _in_shell(cls, command: str) -> Self:
        return cls([SHELL, "-c", f'{command} "$1"', "sh"], command)

    def run(self, trial: Trial) -> Outcome:
        return _outcome(trial.run([*self._words, trial.module]))

    def learn_start(self, trial: Trial) -> Outcome:
        return _outcome(require_started(self._command, trial.run([*self._words, trial.module])))

    def fingerprint(self) -> str:
        return fingerprint_of(self._command)

    def command_for(self, module: Path) -> str:
        return f"{self._command} {shlex.quote(str(module))}"

    def describe(self) -> str:
        return f"{self._command} exits with status 0"


def _outcome(finished: Finished) -> Outcome:
    return Outcome.of(finished, finished.status == 0 and not finished.timed_out)
