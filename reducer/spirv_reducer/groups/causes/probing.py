"""Checking an edited form of a reduced module, to see whether the edit has cured it."""

from collections.abc import Iterable
from enum import Enum, auto

from spirv_execution.interface.inputs import InputsError
from spirv_execution.interface.plan import UnsupportedError
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.failure import Diagnosis, Failure, NoFailure
from spirv_reducer.checks.failure_check import FailureCheck
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.errors import UsageError
from spirv_reducer.groups.causes.refitting import refitted
from spirv_reducer.process.trial import Trial, lone_trial
from spirv_reducer.signatures.signature import is_complaint
from spirv_reducer.targets.target import Cause as Doubt
from spirv_reducer.targets.tool import is_about_meaning
from spirv_reducer.targets.tool_options import ToolOptions

MOST_PROBES = 60


class Answer(Enum):
    FAILS = auto()
    """It is miscompiled as the reduced module is, or draws a complaint as that does."""
    PASSES = auto()
    UNDEFINED = auto()
    UNKNOWN = auto()
    """It is invalid, it fails in an unrelated way, or no check is left."""


class Prober:
    """Runs the check of a finished reduction, within what is left of its budget."""

    def __init__(self, oracle: Oracle, result: Candidate) -> None:
        self.result = result
        check, options = oracle.check, oracle.options
        self.signature = check.failure.signature if check.failure else None
        self.runs = self.signature is None or is_about_meaning(self.signature)
        """Whether the failure shows only when the module runs."""
        self._oracle, self._check = oracle, check
        budget = (options.max_checks or float("inf")) - oracle.statistics.checks
        self._left = min(MOST_PROBES * (1 + oracle.retries), budget)
        self._answers = {result: Answer.FAILS}

    def __call__(self, module: bytes | None, options: ToolOptions | None = None) -> Answer:
        """The answer for a module on the result's inputs, and by default its tool's options."""
        if module is None:
            return Answer.UNKNOWN
        chosen = self.result.tool_options if options is None else options
        candidate = Candidate(module, self.result.inputs, chosen)
        if candidate not in self._answers:
            try:
                inputs = refitted(module, self.result)
                self._answers[candidate] = self._answer(candidate._replace(inputs=inputs))
            except (InputsError, UnsupportedError, UsageError):
                self._answers[candidate] = Answer.UNKNOWN
        return self._answers[candidate]

    def all_fail(self, modules: Iterable[bytes]) -> bool:
        """Whether there are any, and each of them fails."""
        answers = map(self, modules)
        return next(answers, None) is Answer.FAILS and all(each is Answer.FAILS for each in answers)

    def _answer(self, candidate: Candidate) -> Answer:
        oracle = self._oracle
        if self._left <= 0 or (oracle.validator and oracle.validator(candidate.module)):
            return Answer.UNKNOWN
        if self._check.rejection(candidate._replace(tool_options=None)):
            return Answer.UNDEFINED
        for _ in range(1 + oracle.retries):  # A flaky check's one "no" is no cure.
            if self._left <= 0:
                return Answer.UNKNOWN
            oracle.raise_if_stopped()
            self._left -= 1
            with lone_trial(candidate.module, oracle.timeouts.seconds) as trial:
                trial.inputs, trial.tool_options = candidate.inputs, candidate.tool_options
                if (answer := self._run(trial)) is not Answer.PASSES:
                    return answer
        return Answer.PASSES

    def _run(self, trial: Trial) -> Answer:
        if isinstance(self._check, FailureCheck):
            return self._judge(self._check.diagnose(trial))
        outcome = self._check.run(trial)
        if outcome.cause or outcome.timed_out:
            return Answer.UNKNOWN
        return Answer.FAILS if outcome.interesting else Answer.PASSES

    def _judge(self, found: Diagnosis) -> Answer:
        """A fault that draws a complaint in one place may give a wrong value in another."""
        if isinstance(found, NoFailure):
            return Answer.PASSES
        if not isinstance(found, Failure):
            was_accepted = found.cause in (Doubt.UNDEFINED, Doubt.NOT_COMPARED)
            return Answer.PASSES if was_accepted and not self.runs else Answer.UNKNOWN
        assert self._check.failure
        is_related = is_about_meaning(found.signature)
        is_related |= not self.runs and is_complaint(found.signature)
        is_same_culprit = found.culprit is self._check.failure.culprit
        return Answer.FAILS if is_related and is_same_culprit else Answer.UNKNOWN
