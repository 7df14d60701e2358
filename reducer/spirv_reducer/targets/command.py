"""`--run`: a shell command that is given a module."""

import json
import re

from spirv_reducer.errors import UsageError
from spirv_reducer.process.trial import CANNOT_TELL_STATUS, SHELL, Finished, Trial
from spirv_reducer.signatures.signature import signature_of
from spirv_reducer.signatures.site import Site
from spirv_reducer.targets.executables import fingerprint_of, why_not_started
from spirv_reducer.targets.target import (
    Cause,
    Compiled,
    Crashed,
    Inconclusive,
    Observation,
    Planner,
    Printed,
    Target,
)
from spirv_reducer.targets.template import Template
from spirv_reducer.targets.tracing import trace


class Command(Target):
    """With `match`, output that matches is the failure. With `compares`, it is to be compared."""

    template: Template

    def __init__(
        self,
        command: str,
        match: str | None = None,
        compares: bool = False,
        options: str | None = None,
    ) -> None:
        self.template = Template(command, options)
        self.name = self.template.text
        self.match, self.compares = match, compares
        try:
            self._pattern = None if match is None else re.compile(match, re.MULTILINE)
        except re.error as error:
            raise UsageError(f"--match '{match}' is not a regular expression: {error}") from error

    def observe(self, trial: Trial, plan: Planner) -> Observation:
        finished = trial.run([SHELL, "-c", self._command(trial)], self._pattern)
        if not (self._pattern or self.compares):
            return failure_of(self.name, finished) or Compiled()
        if problem := _problem_of(self.name, finished):
            return problem
        if finished.timed_out:
            return Inconclusive(Cause.NOT_COMPARED, finished.ending)
        if self.compares:
            matches = finished.matched or not self._pattern
            return Printed(finished.stdout_digest, finished.ending, matches)
        return Crashed(f"output matches {self.match}") if finished.matched else Compiled()

    def trace(self, trial: Trial) -> Site | None:
        return trace(self._command(trial), trial)

    def fingerprint(self) -> str:
        return (
            fingerprint_of(self.name)
            + json.dumps([self.match, self.compares])
            + self.template.fingerprint()
        )

    def _command(self, trial: Trial) -> str:
        return self.template.fill(trial.module, None, trial.tool_options)


def failure_of(command: str, finished: Finished) -> Crashed | Inconclusive | None:
    """How a command failed, if it did."""
    if problem := _problem_of(command, finished):
        return problem
    signature = signature_of(finished)
    return Crashed(signature) if signature else None


def _problem_of(command: str, finished: Finished) -> Inconclusive | None:
    if finished.status == CANNOT_TELL_STATUS:
        return Inconclusive(Cause.UNUSABLE, finished.ending)
    problem = why_not_started(command, finished)
    return Inconclusive(Cause.UNSUPPORTED, problem) if problem else None
