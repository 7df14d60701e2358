"""`--keep-defined`: the user's own check, on defined candidates whose right outputs it is told."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import inputs_json
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Check, Outcome
from spirv_reducer.checks.defined import DefinedCheck, candidate_of, inputs_beside, run_command
from spirv_reducer.checks.finding import Finding
from spirv_reducer.errors import UsageError, writing
from spirv_reducer.process.runner import Finished, Trial
from spirv_reducer.results import INPUTS

INPUTS_VARIABLE, EXPECTED_VARIABLE = "SHRINK_INPUTS", "SHRINK_EXPECTED"
_EXPECTED = "expected.json"


class KeepDefinedCheck(DefinedCheck):
    def __init__(self, check: Check, feed: Feed) -> None:
        super().__init__(feed)
        self._check = check
        self.one_job, self.first_timeout = check.one_job, check.first_timeout
        self.compares_with_original = check.compares_with_original
        self.runs_early = check.runs_early
        self.output_may_change = check.output_may_change

    def prepare(self, start: bytes, original: bytes | None) -> None:
        super().prepare(start, original)
        if self.reference.start.status == "unsupported":
            reason = self.reference.start.reason
            raise UsageError(f"--keep-defined needs the interpreter, which cannot run it: {reason}")
        self._learn_definedness()

    def learn_original(self, trial: Trial) -> Outcome:
        return self._check.learn_original(self._with_files(trial))

    def run_early(self, trial: Trial) -> Outcome:
        return self._check.run_early(self._with_files(trial))

    def learn_start(self, trial: Trial) -> Outcome:
        outcome = self._check.learn_start(self._with_files(trial))
        self.learned |= self._check.learned
        return outcome

    def run(self, trial: Trial) -> Outcome:
        return self._check.run(self._with_files(trial))

    def resume(
        self, learned: dict[str, str], start: Outcome | None, others: Sequence[Outcome] = ()
    ) -> None:
        self.learned = learned
        self._check.resume(learned, start, others)

    def fingerprint(self) -> str:
        return f"{self._check.fingerprint()} defined on {self._inputs_digest()}"

    def command_for(self, module: Path) -> str | None:
        if (command := self._check.command_for(module)) is None:
            return None
        folder = "" if module.is_absolute() else '"$PWD"/'
        variables = " ".join(
            f"{variable}={folder}{shlex.quote(str(path))}"
            for variable, path in (
                (INPUTS_VARIABLE, inputs_beside(module)),
                (EXPECTED_VARIABLE, module.with_name(_EXPECTED)),
            )
        )
        expect = f'{run_command(module, "--json")} > "${EXPECTED_VARIABLE}"'
        return f"(export {variables}; {expect}; {command})"

    def describe(self) -> str:
        return f"{self._check.describe()}, for a module that is defined on its inputs"

    def evidence(self, candidate: Candidate) -> Finding:
        return Finding(Finished(0), self.describe(), is_defined=True)

    def _with_files(self, trial: Trial) -> Trial:
        from spirv_reducer.checks.single_run import Run

        candidate = candidate_of(trial)
        run = Run.of(self.reference.planned(candidate), self.reference.execution(candidate))
        for variable, name, data in (
            (INPUTS_VARIABLE, INPUTS, inputs_json(self.reference.inputs_of(candidate))),
            (EXPECTED_VARIABLE, _EXPECTED, f"{run.to_json()}\n".encode()),
        ):
            with writing(path := trial.tmp.with_name(name)):
                path.write_bytes(data)
            trial.environment[variable] = str(path)
        return trial
