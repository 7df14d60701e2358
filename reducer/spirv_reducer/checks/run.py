"""Checks without a script: run the target, and keep what it does on the start."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from spirv_execution.interface.plan import WRONG_RESULT
from spirv_reducer.checks.check import Check, Outcome
from spirv_reducer.checks.commands import fingerprint_of, require_started
from spirv_reducer.checks.earlier_signature import VERSION, VERSION_KEY, EarlierSignature
from spirv_reducer.checks.signature import signature_of
from spirv_reducer.checks.template import Template
from spirv_reducer.errors import UsageError
from spirv_reducer.process.runner import SHELL, Finished, Trial

_HANG_SECONDS = 60.0


class RunCheck(Check):
    """Keeps the signature with which `command` fails on the start, unless told to keep:

    - `match`: that this regular expression occurs in its output;
    - `differs`: that its standard output is not the original's, and its status is the start's;
    - `exact`: the same, and that its standard output is the start's.
    """

    def __init__(
        self, command: str, match: str | None = None, differs: bool = False, exact: bool = False
    ) -> None:
        super().__init__()
        self._template = Template(command)
        try:
            self._pattern = None if match is None else re.compile(match, re.MULTILINE)
        except re.error as error:
            raise UsageError(f"--match '{match}' is not a regular expression: {error}") from error
        self._exact = exact
        self.output_may_change = differs and not exact
        self._earlier: EarlierSignature | None = None
        self.compares_with_original = differs or exact
        self._keeps_signature = match is None and not self.compares_with_original
        self.runs_early = not self.compares_with_original
        if self._keeps_signature:
            self.first_timeout = _HANG_SECONDS

    def run(self, trial: Trial) -> Outcome:
        return self._outcome(self._execute(trial))

    def run_early(self, trial: Trial) -> Outcome:
        finished = self._execute(trial)
        if self._pattern:
            return Outcome.of(finished, finished.matched, f"no match, {finished.ending}")
        signature = signature_of(finished)
        return Outcome.of(finished, signature is not None, signature or "no failure")

    def learn_original(self, trial: Trial) -> Outcome:
        finished = require_started(self._template.text, self._execute(trial))
        if finished.timed_out:
            raise UsageError(f"the original {finished.ending}, so there is nothing to compare with")
        self.learned["original output"] = finished.stdout_digest
        return Outcome.of(finished, interesting=False)

    def learn_start(self, trial: Trial) -> Outcome:
        finished = require_started(self._template.text, self._execute(trial))
        if self.compares_with_original:
            self.learned["signature"] = WRONG_RESULT
            self.learned["status"] = finished.ending
            self.learned["output"] = finished.stdout_digest
        elif self._pattern:
            self.learned["signature"] = f"output matches {self._pattern.pattern}"
        elif signature := signature_of(finished):
            self.learned |= {"signature": signature, VERSION_KEY: VERSION}
        return self._outcome(finished)

    def resume(
        self, learned: dict[str, str], start: Outcome | None, others: Sequence[Outcome] = ()
    ) -> None:
        """`others` are the other interesting outcomes in the verdict log."""
        self.learned = learned
        if self._keeps_signature and learned.get(VERSION_KEY) != VERSION:
            self._earlier = EarlierSignature(
                learned["signature"], [start, *others] if start else ()
            )

    def fingerprint(self) -> str:
        match = self._pattern.pattern if self._pattern else None
        mode = json.dumps([match, self.compares_with_original, self._exact])
        return fingerprint_of(self._template.text) + mode

    def command_for(self, module: Path) -> str:
        return self._template.standalone(module)

    def describe(self) -> str:
        if self._keeps_signature:
            return f"{self._template.text} fails with: {self.learned['signature']}"
        what = []
        if self.compares_with_original:
            what.append(f"{'the same ' * self._exact}output that differs from the original's")
        if self._pattern:
            what.append(f"a match for {self._pattern.pattern}")
        return f"{self._template.text} prints {', with '.join(what)}"

    def _execute(self, trial: Trial) -> Finished:
        return trial.run([SHELL, "-c", self._template.fill(trial.module)], self._pattern)

    def _outcome(self, finished: Finished) -> Outcome:
        if self._keeps_signature:
            signature = signature_of(finished)
            if signature and self._earlier:
                same = self._earlier.matches(finished, signature)
            else:
                same = signature is not None and signature == self.learned.get("signature")
            return Outcome.of(finished, same, signature or "no failure")
        if finished.timed_out:
            return Outcome.of(finished, interesting=False)
        objection = self._objection(finished)
        return Outcome.of(finished, objection is None, objection or self.learned["signature"])

    def _objection(self, finished: Finished) -> str | None:
        if self._pattern and not finished.matched:
            return f"no match, {finished.ending}"
        if not self.compares_with_original:
            return None
        if finished.stdout_digest == self.learned["original output"]:
            return "the same output as the original"
        if finished.ending != self.learned["status"]:
            return finished.ending  # A crash also changes the output, but is another bug.
        if self._exact and finished.stdout_digest != self.learned["output"]:
            return "another wrong output"
        return None
