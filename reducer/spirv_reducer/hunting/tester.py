"""Running one program on what is under test, and judging that run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import attrs

from spirv_execution.interface.inputs import InputsError
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.check import Check, Verdict
from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.checks.finding import compared_nothing
from spirv_reducer.checks.messages import generalise
from spirv_reducer.checks.signature import WRONG_OUTPUTS
from spirv_reducer.checks.validator import Validator
from spirv_reducer.engine.settings import Settings
from spirv_reducer.errors import UndefinedError, UsageError
from spirv_reducer.process.runner import Runner
from spirv_reducer.process.stopping import Stop

UNDEFINED = "it is undefined on its inputs"
ROUNDING = "its wrong values may be only rounding"


class Attempt(NamedTuple):
    """What one run showed. With neither a signature nor a reason, the program passed."""

    signature: str | None = None
    passed_over: str | None = None
    """Why the run says nothing about what is under test."""
    output: str = ""
    seconds: float = 0.0
    phase: str | None = None

    @property
    def has_passed(self) -> bool:
        return not (self.signature or self.passed_over)


class Tester:
    """Runs a program once, each time in a new process, and judges it as a reduction's start."""

    def __init__(self, choice: CheckChoice, settings: Settings, runner: Runner) -> None:
        self.choice = choice
        self.runner = runner
        self.timeout = settings.timeout or Check.first_timeout
        self.validator = Validator.find(settings.validator_flags) if settings.validate else None
        self._validators: dict[str | None, Validator | None] = {None: self.validator}

    def attempt(self, case: Case, seed: int) -> Attempt:
        try:
            check = attrs.evolve(self.choice, seed=seed).build(case)
            check.validator = self.validator_for(check)
            check.prepare(case.module, None)
            with self.runner.trial(case.module, self.timeout, Stop()) as trial:
                outcome = check.learn_start(trial)
        except UndefinedError:
            return Attempt(passed_over=UNDEFINED)
        except (UsageError, InputsError) as error:
            return Attempt(passed_over=reason_in(str(error)), output=str(error))
        attempt = Attempt(output=outcome.output, seconds=outcome.seconds)
        if not outcome.interesting:
            is_moot = outcome.verdict is Verdict.CANNOT_TELL or compared_nothing(outcome.summary)
            return attempt._replace(passed_over=reason_in(outcome.summary) if is_moot else None)
        signature = check.learned["signature"]
        if signature in WRONG_OUTPUTS and self.choice.run is None:
            if not check.keeps_defined:
                return attempt._replace(passed_over="the interpreter cannot tell its right result")
            if not float(check.learned["error"]):
                return attempt._replace(passed_over=ROUNDING)
        return attempt._replace(signature=signature, phase=check.learned.get("phase"))

    def validator_for(self, check: Check) -> Validator | None:
        if self.validator and check.target_env and check.target_env not in self._validators:
            strict = self.validator.for_device(check.target_env, check.validator_flags)
            self._validators[check.target_env] = strict
        return self._validators.get(check.target_env)


@contextmanager
def open_tester(choice: CheckChoice, settings: Settings) -> Iterator[Tester]:
    with Runner() as runner:
        yield Tester(choice, settings, runner)


def our_fault(error: Exception) -> Attempt:
    return Attempt(passed_over=reason_in(f"shrink failed with {type(error).__name__}: {error}"))


def reason_in(message: str) -> str:
    """A message without the details that would make each its own."""
    return generalise(message.partition("\n")[0])
