"""What the interpreter says a candidate must compute. Importing this loads NumPy."""

import threading
from functools import lru_cache
from typing import NamedTuple

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.input_file import parse_inputs
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interpreter import (
    DEFAULT_BUDGET,
    Conditions,
    Definedness,
    Execution,
)
from spirv_execution.vulkan.needs import needs_of
from spirv_ir import Op, from_binary
from spirv_reducer.case.variant import Candidate
from spirv_reducer.targets.target import Executor

WITHOUT_DEVICE = Conditions()

_REMEMBERED = 8
_REMEMBERED_BYTES = 400_000  # of modules. A run holds some 150 times the size of its module.


class _Run(NamedTuple):
    planned: Planned | None
    execution: Execution
    is_traced: bool


def conditions_for(executor: Executor | None, is_for_tool: bool) -> Conditions:
    return Conditions(executor.subgroup_size) if executor else Conditions(is_for_tool=is_for_tool)


def execution_of(
    planned: Planned,
    conditions: Conditions = WITHOUT_DEVICE,
    budget: int | None = None,
    trace: bool = False,
) -> Execution:
    """Interpret a module. If its budget runs out, the reason names the option."""
    execution = conditions.interpret(planned, budget=budget or DEFAULT_BUDGET, trace=trace)
    if execution.is_over_budget:
        advice = " (--budget allows more)"
        if execution.hazard:
            return attrs.evolve(execution, hazard=execution.hazard + advice)
        return attrs.evolve(execution, reason=execution.reason + advice)
    return execution


class Interpreter:
    """Interprets the candidates of one start. Several threads may use it at once.

    A candidate without inputs of its own gets the values that `feed` gives the start.
    """

    def __init__(
        self,
        start: bytes,
        feed: Feed,
        conditions: Conditions = WITHOUT_DEVICE,
        budget: int = DEFAULT_BUDGET,
        runs_unverified: bool = False,
    ) -> None:
        self.conditions = conditions
        self.found_inputs = ""
        """The text of the inputs, if a search found them."""
        self._start = Candidate(start)
        self._runs: dict[Candidate, _Run] = {}
        """The latest ones, in the order of their last use."""
        self._lock = threading.Lock()
        try:
            self.inputs = feed.spelled_out(plan_for(start, feed).interface)
        except UnsupportedError:
            self.inputs = feed.inputs
        self._budget = budget
        self.start = self._interpret(self._start, trace=False).execution
        """The start's execution."""
        # An edit can make a loop endless, and that must not cost the whole default budget.
        is_measured = self.start.status is not Definedness.UNSUPPORTED or self.start.is_bounded
        self._budget = 4 * self.start.operations + 2000 if is_measured else budget // 100 + 2000
        self.runs_unverified = runs_unverified

    def execution(self, candidate: Candidate, trace: bool = False) -> Execution:
        """A traced run also serves those who need no trace."""
        if candidate == self._start and not trace:
            return self.start
        run = self._runs.get(candidate)
        if run is None or (trace and not run.is_traced):
            run = self._interpret(candidate, trace)
        self._remember(candidate, run)
        return run.execution

    def rejection(self, candidate: Candidate) -> str | None:
        """Why a wrong result of the candidate would mean nothing."""
        execution = self.execution(candidate)
        if execution.status is not Definedness.DEFINED:
            return f"{execution.status}: {execution.reason}"
        if compares_something(self.start) and not compares_something(execution):
            return "it has no output with one right value"
        return None

    def evident_rejection(self, candidate: Candidate) -> str | None:
        """The same where the start cannot be interpreted: what is less sound than the start."""
        execution, start = self.execution(candidate), self.start
        if execution.status is Definedness.UNDEFINED:
            return f"{execution.status}: {execution.reason}"
        if execution.status is Definedness.DEFINED:
            return None
        is_longer = execution.is_over_budget and not start.is_over_budget
        if is_longer or (not execution.is_safe and (start.is_safe or not self.runs_unverified)):
            return f"it is not known to be safe to run: {execution.hazard or execution.reason}"
        if execution.rule not in (None, start.rule):
            return f"it may be undefined: {execution.rule}"
        if _count_undefs(candidate.module) > _count_undefs(self._start.module):
            return "it has a new OpUndef"
        return None

    def planned(self, candidate: Candidate) -> Planned:
        """Raises `UnsupportedError`."""
        run = self._runs.get(candidate)
        return (run and run.planned) or plan_for(candidate.module, self._feed(candidate))

    def safe_plan(self, candidate: Candidate, wants_run: bool = True) -> Planned:
        """The plan that a device may be given. One that is not safe to run is only compiled."""
        planned = self.planned(candidate)
        if not wants_run:
            return unrun(planned)
        return for_device(planned, self.execution(candidate), self.runs_unverified)

    def inputs_of(self, candidate: Candidate) -> Inputs:
        """The candidate's inputs, with every value listed and nothing that it lacks."""
        return self._feed(candidate).spelled_out(self.planned(candidate).interface)

    def _feed(self, candidate: Candidate) -> Feed:
        return Feed({}, _parsed(candidate.inputs) if candidate.inputs else self.inputs)

    def _interpret(self, candidate: Candidate, trace: bool) -> _Run:
        try:
            planned = self.planned(candidate)
        except UnsupportedError as error:
            return _Run(None, Execution(Definedness.UNSUPPORTED, str(error)), trace)
        return _Run(planned, execution_of(planned, self.conditions, self._budget, trace), trace)

    def _remember(self, candidate: Candidate, run: _Run) -> None:
        with self._lock:
            runs = self._runs
            runs.pop(candidate, None)
            while runs and (
                len(runs) >= _REMEMBERED
                or sum(len(each.module) for each in (candidate, *runs)) > _REMEMBERED_BYTES
            ):
                del runs[next(iter(runs))]
            runs[candidate] = run


def for_device(planned: Planned, execution: Execution, runs_unverified: bool) -> Planned:
    """The plan, which is only compiled unless its run is safe or the user takes the risk."""
    is_risked = runs_unverified and execution.status is Definedness.UNSUPPORTED
    return planned if execution.is_safe or is_risked else unrun(planned)


def why_not_run(planned: Planned, execution: Execution, executor: Executor | None) -> str:
    """The end of a sentence about a module that `for_device` has kept from running."""
    done = "compiled but " * (executor is None or executor.can_compile_only) + "not run"
    if not planned.plan.runs or execution.status is Definedness.UNDEFINED:
        return f"was {done}: {execution.reason}"
    return (
        f"was {done}, because it is not known to end and stay in bounds: "
        + ", and ".join(filter(None, [execution.reason, execution.hazard]))
        + "; --run-unverified runs it anyway, which can hang the device"
    )


def could_run(planned: Planned, execution: Execution) -> bool:
    """Whether some device would be given the module to run."""
    try:
        needs_of(planned)
    except UnsupportedError:
        return False
    return execution.is_safe


def unrun(planned: Planned) -> Planned:
    return attrs.evolve(planned, plan=planned.plan._replace(runs=False))


def compares_something(execution: Execution) -> bool:
    return any(output.compared.any() for output in execution.outputs)


@lru_cache(_REMEMBERED)
def _count_undefs(module: bytes) -> int:
    return sum(each.opcode == Op.Undef for each in from_binary(module).walk())


_parsed = lru_cache(_REMEMBERED)(parse_inputs)
