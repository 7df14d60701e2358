"""Running programs on what is under test, and judging each as the start of a reduction."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import attrs

from spirv_execution.interface.inputs import InputsError
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.building import check_of, find_executor, find_target
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.diagnosis import diagnose, only_compiles
from spirv_reducer.checks.failure import Culprit, Diagnosis, Failure, Reference
from spirv_reducer.checks.failure_check import FailureCheck, is_traceable
from spirv_reducer.errors import UndefinedError, UsageError
from spirv_reducer.hunting.declines import is_decline
from spirv_reducer.hunting.programs import Shader
from spirv_reducer.hunting.seeded_options import options_for
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stop, Stopped
from spirv_reducer.process.trial import Finished, Supervisor, Trial
from spirv_reducer.references.references import References
from spirv_reducer.signatures.messages import generalise
from spirv_reducer.signatures.signature import HANG
from spirv_reducer.targets.driver import Driver
from spirv_reducer.targets.target import Cause, Inconclusive, Phase
from spirv_reducer.targets.validator import Validator

HANG_WHILE_COMPILING = f"{HANG} while {Phase.COMPILING}"
UNDEFINED = Inconclusive(Cause.UNDEFINED, "it is undefined on its inputs")
_UNVERIFIED = Inconclusive(Cause.NOT_COMPARED, "the interpreter cannot tell its right result")


class Attempt(NamedTuple):
    found: Diagnosis
    cpu_seconds: float = 0.0
    decline: str | None = None


class Tester:
    def __init__(self, options: Options, supervisor: Supervisor) -> None:
        self._options, self._supervisor = options, supervisor
        self._timeout = options.timeout or Check.first_timeout
        self._executor = find_executor(options, next(iter(options.devices), None))
        self._second = find_executor(options, options.against) if options.against else None
        self.device = self._executor.device if self._executor else None
        self.validator = Validator.chosen(options, self.device)
        self._gdb_ends = True
        self.last = Finished(0)
        """What the latest command did."""

    def references_for(self, case: Case, seed: int, shader: Shader | None) -> References:
        """A variant of the user's `shader` runs on one of the sets of inputs that suit that."""
        references = References(self._options, case.facts, self._executor, self._second)
        references.start = case.module
        references.on_search = lambda _: Stop().raise_if_stopped()
        if case.inputs is not None:
            references.take_inputs(case.inputs, may_search=False)
        elif shader:
            references.turn = shader.case.module, seed
        return references

    def attempt(
        self, case: Case, seed: int, shader: Shader | None = None, traces: bool = False
    ) -> Diagnosis:
        """Run a program in a process of its own. With `traces`, a silent crash gets its site."""
        try:
            target = find_target(options_for(self._options, seed), self._executor, self.validator)
            check = check_of(target, self.references_for(case, seed, shader))
            check.prepare(case.module, None, self.validator)
            with self._supervisor.trial(case.module, self._timeout, Stop()) as trial:
                found = self._diagnose(check, trial)
            self.last = trial.last
            if traces and self._gdb_ends and isinstance(found, Failure) and is_traceable(found):
                with self._supervisor.trial(case.module, self._timeout, Stop()) as trial:
                    found = attrs.evolve(found, site=check.trace(trial).site)
                self._gdb_ends = not trial.last.timed_out  # Some commands hang it every time.
        except UndefinedError:
            return UNDEFINED
        except (UsageError, InputsError) as error:
            found = Inconclusive(Cause.UNSUPPORTED, str(error))
        return _for_a_hunt(found)

    def attempt_all(
        self, cases: Mapping[int, tuple[Case, Shader | None]], cpu_limit: Callable[[int], float]
    ) -> Iterator[tuple[int, Attempt]]:
        """Each seed with its attempt. A driver's process is kept while it stays healthy.

        If that only compiles, a seed that reaches its `cpu_limit` is not waited for.
        """
        is_batched = self._options.through is None and self._options.slow_after is None
        driver = self._executor if is_batched else None
        batch = deque[tuple[int, References, Planned]]()
        for seed, (case, shader) in cases.items():
            Stop().raise_if_stopped()
            try:
                references = self.references_for(case, seed, shader)
                if isinstance(driver, Driver) and (planned := _for_batch(driver, references)):
                    batch.append((seed, references, planned))
                else:
                    yield seed, self._alone(case, seed, shader)
            except Stopped:
                raise
            except Exception as error:  # One faulty program must not end a night's hunt.
                yield seed, Attempt(our_fault(error))
        while batch:
            assert isinstance(driver, Driver)
            plans = [planned for _, _, planned in batch]
            limits = [math.inf if each.plan.runs else cpu_limit(seed) for seed, _, each in batch]
            with self._supervisor.trial(b"", self._timeout, Stop()) as trial:
                results = list(driver.run_all(trial, plans, limits))
                is_over_limit = trial.last.is_over_cpu_limit
                for seen, cpu_seconds in results:
                    seed, references, _ = batch.popleft()
                    found = diagnose(
                        driver, references, trial, Candidate(references.start), seen=seen
                    )
                    yield seed, Attempt(_for_a_hunt(found), cpu_seconds)
            if batch and is_over_limit:
                stuck = Failure(HANG_WHILE_COMPILING, Culprit.DRIVER, phase=Phase.COMPILING)
                yield batch.popleft()[0], Attempt(stuck)
            elif batch:  # The process ended at this one, and a run alone gives its signature.
                seed = batch.popleft()[0]
                yield seed, self._alone(cases[seed][0], seed, cases[seed][1])

    def _alone(self, case: Case, seed: int, shader: Shader | None) -> Attempt:
        before = _cpu_seconds_of_children()
        found, decline = self.attempt(case, seed, shader, traces=True), None
        if isinstance(found, Inconclusive) and found.cause is Cause.UNSUPPORTED:
            decline = found.summary
        if isinstance(found, Failure) and is_decline(
            found, self.last, self._options, self._executor
        ):
            decline = found.signature
        return Attempt(found, _cpu_seconds_of_children() - before, decline)

    def _diagnose(self, check: FailureCheck, trial: Trial) -> Diagnosis:
        references, start = check.references, Candidate(check.references.start)
        if not only_compiles(references, start) or self._options.slow_after is not None:
            return check.diagnose(trial)
        seen = check.target.observe(trial, lambda: references.plan_to_compile(start))
        return diagnose(check.target, references, trial, start, seen=seen)


def _cpu_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _for_batch(driver: Driver, references: References) -> Planned | None:
    start = Candidate(references.start)
    try:
        if only_compiles(references, start):
            planned = references.plan_to_compile(start)
        else:
            planned = references.interpreter.safe_plan(start)
        driver.jobs_for(planned)
    except UnsupportedError:
        return None
    return planned


@contextmanager
def open_tester(options: Options) -> Iterator[Tester]:
    with Supervisor() as supervisor:
        yield Tester(options, supervisor)


def our_fault(error: Exception) -> Inconclusive:
    reason = f"shrink failed with {type(error).__name__}: {error}"
    return Inconclusive(Cause.OTHER_CULPRIT, _reason_in(reason))


def _for_a_hunt(found: Diagnosis) -> Diagnosis:
    """Nobody reads a hunt's caveats, so a wrong result that needs one does not count."""
    if isinstance(found, Inconclusive):
        is_undefined = found.cause is Cause.UNDEFINED
        return UNDEFINED if is_undefined else Inconclusive(found.cause, _reason_in(found.summary))
    if isinstance(found, Failure) and found.is_wrong_result and found.reference:
        return found if found.reference is Reference.INTERPRETER else _UNVERIFIED
    return found


def _reason_in(message: str) -> str:
    """A message without the details that would make each its own."""
    return generalise(message.partition("\n")[0])
