"""The built-in check: a candidate is interesting if the target fails on it as on the start."""

from collections import deque
from hashlib import sha256
from pathlib import Path

import attrs

from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks import describing, repeating
from spirv_reducer.checks.check import RULES_VERSION, Check, candidate_of
from spirv_reducer.checks.diagnosis import diagnose, diagnose_start, observe
from spirv_reducer.checks.failure import Diagnosis, Evidence, Failure, NoFailure
from spirv_reducer.checks.outcome import Outcome, Verdict
from spirv_reducer.errors import UndefinedError, UsageError
from spirv_reducer.process.trial import Trial, lone_trial
from spirv_reducer.references.references import References
from spirv_reducer.results.summary import WrongValue
from spirv_reducer.signatures.site import is_silent_crash
from spirv_reducer.targets.target import LONGEST_HANG, Cause, Inconclusive, Phase, Target
from spirv_reducer.targets.template import Template
from spirv_reducer.targets.tracing import has_gdb

_REMEMBERED = 8


class FailureCheck(Check):
    rules_version = RULES_VERSION

    def __init__(self, target: Target, references: References) -> None:
        super().__init__(references)
        self.target = target
        self.one_job = references.executor is not None
        self.needs_original = references.options.differs or references.options.exact
        if references.options.can_keep_a_hang:
            self.first_timeout = LONGEST_HANG
        self._recent: deque[tuple[Candidate, Evidence]] = deque(maxlen=_REMEMBERED)

    def diagnose(self, trial: Trial, kept: Failure | None = None) -> Diagnosis:
        self._provide_files(trial)
        return diagnose(self.target, self.references, trial, candidate_of(trial), kept)

    def diagnose_start(self, trial: Trial) -> Diagnosis:
        self._provide_files(trial)
        return diagnose_start(self.target, self.references, trial, candidate_of(trial))

    def run(self, trial: Trial) -> Outcome:
        return self._outcome(trial, self.diagnose(trial, self.failure), self.failure)

    def run_start(self, trial: Trial) -> Outcome:
        found = self.diagnose_start(trial)
        if isinstance(found, Inconclusive) and found.cause is Cause.UNSUPPORTED:
            raise UsageError(found.summary)
        if isinstance(found, Inconclusive) and found.cause is Cause.UNDEFINED:
            raise UndefinedError(found.summary)
        self.keep(found if isinstance(found, Failure) else None)
        return self._outcome(trial, found, self.failure)

    def run_original(self, trial: Trial) -> Outcome:
        if not self.needs_original:
            return self._outcome(trial, self.diagnose(trial), None)
        self._provide_files(trial)
        seen = observe(self.target, self.references, trial, candidate_of(trial))
        if trial.last.timed_out:
            raise UsageError(
                f"the original {trial.last.ending}, so there is nothing to compare with"
            )
        self.references.seen_of_original = seen
        return self._outcome(trial, seen if isinstance(seen, Inconclusive) else NoFailure(), None)

    @property
    def can_trace(self) -> bool:
        return self.failure is not None and is_traceable(self.failure)

    def trace(self, trial: Trial) -> Outcome:
        self._provide_files(trial)
        site = self.target.trace(trial)
        summary = f"crashed at {site}" if site else "gdb saw no crash"
        return Outcome(Verdict.INTERESTING, summary, seconds=trial.seconds, site=site)

    def evidence(self, candidate: Candidate) -> Evidence | None:
        """It runs the candidate only if that was not among the last interesting ones."""
        failure = self.failure
        is_cheap_and_telling = failure and failure.phase is Phase.RUNNING and not failure.is_hang
        if is_cheap_and_telling and candidate not in dict(self._recent):
            with lone_trial(candidate.module, LONGEST_HANG) as trial:
                trial.inputs = candidate.inputs
                self.run(trial)
        return dict(self._recent).get(candidate)

    def fingerprint(self) -> str:
        return f"{self.target.fingerprint()} {self.references.fingerprint()}"

    @property
    def template(self) -> Template | None:
        return self.target.template

    def command_for(self, module: Path) -> str:
        return repeating.command_for(self.target, self, module)

    def describe(self) -> str:
        assert self.failure
        return describing.describe(self.failure, self.target, self.references)

    def culprit_name(self) -> str | None:
        assert self.failure
        return describing.culprit_name(self.failure, self.target, self.references)

    def _outcome(self, trial: Trial, found: Diagnosis, kept: Failure | None) -> Outcome:
        if isinstance(found, NoFailure):
            return Outcome.of(trial, False, found.summary)
        if isinstance(found, Inconclusive):
            outcome = Outcome.of(trial, False, found.summary, found.cause)
            return attrs.evolve(outcome, output=found.explanation or outcome.output)
        objection, evidence = found.unlike(kept) if kept else None, found.evidence
        outcome = Outcome.of(trial, objection is None, objection or found.signature)
        if kept and objection is None and trial.tool_options is None:
            self._recent.append((candidate_of(trial), evidence))
        if kept and found.is_another_bug_than(kept):
            outcome = attrs.evolve(
                outcome, signature=found.signature + f" at {found.site}" * bool(found.site)
            )
        elif evidence.tool_output:
            outcome = attrs.evolve(outcome, tool_output=sha256(evidence.tool_output).hexdigest())
        if evidence.difference:
            first = evidence.difference.outputs[0]
            outcome = attrs.evolve(
                outcome, wrong_value=WrongValue(first.expected.name, *first.values[0])
            )
        return attrs.evolve(outcome, output=evidence.explanation or outcome.output)


def is_traceable(failure: Failure) -> bool:
    """Whether it is a command's silent crash, and gdb is there. Only a driver's has a phase."""
    return is_silent_crash(failure.signature) and failure.phase is None and has_gdb()
