"""The decision tables for a module's outputs. Importing this loads NumPy."""

from collections.abc import Callable
from contextlib import suppress

import attrs

from spirv_execution.interface.outputs import Output
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.reflection import capabilities_of
from spirv_execution.interpreter import Conditions, Definedness, Execution, Rule
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.failure import (
    Culprit,
    Diagnosis,
    Evidence,
    Failure,
    Reference,
    agreement,
    not_compared,
    wrong,
)
from spirv_reducer.checks.rearrangement import is_beyond_rearrangement
from spirv_reducer.process.trial import Trial
from spirv_reducer.references.differences import (
    Actual,
    Difference,
    difference_between,
    difference_from,
)
from spirv_reducer.references.interpreter import could_run, for_device, why_not_run
from spirv_reducer.references.references import References
from spirv_reducer.references.tally import tally_between, tally_of, why_none_compared
from spirv_reducer.references.tool_output import (
    budget_to_reach_a_loop,
    built_ins_of,
    interpret_like,
    lost_output,
    output_budget,
    plan_like,
    with_frozen_constants,
)
from spirv_reducer.targets.target import (
    Cause,
    Compiled,
    Crashed,
    Executor,
    Inconclusive,
    Observation,
    Phase,
    Produced,
)
from spirv_reducer.targets.tool import LOST_OUTPUT, OVERLONG_LOOP, UNDEFINED_OUTPUT, WRONG_BUILT_IN

_FOLLOWED_RULES = (Rule.ENDLESS_LOOP, Rule.OUT_OF_BOUNDS, Rule.UNINITIALISED, Rule.UNREACHABLE)
"""A module that was followed to its end keeps these, whatever its unknown values are."""
_MOST_TRIPS = 1 << 28
"""A loop with more has a counter that missed its limit, and must wrap around to meet it again."""
_FROZEN = not_compared(
    "the tool's output has lost a specialisation constant that was given a value"
)


class Blame:
    """Compares what became of one candidate with the references."""

    def __init__(
        self, references: References, trial: Trial, candidate: Candidate, kept: Failure | None
    ) -> None:
        self._references, self._interpreter = references, references.interpreter
        self._trial, self._candidate, self._kept = trial, candidate, kept
        self._expected = self._interpreter.execution(candidate)
        self._flag = "--vulkan" if references.options.runner is None else "--runner"

    def diagnosis(self, seen: Compiled | Produced) -> Diagnosis:
        references, kept = self._references, self._kept
        if self._expected.status is Definedness.UNDEFINED:
            return self._undefined("the start", self._expected)
        if isinstance(seen, Compiled):
            if seen.module is None:
                return self._not_run("the module", self._candidate)
            found = self._of_tool_output(seen.module)
            if isinstance(found, Failure):
                evidence = attrs.evolve(found.evidence, tool_output=seen.module)
                return attrs.evolve(found, evidence=evidence)
            return found
        if references.second:
            return self._beside_second_driver(seen.outputs, references.second)
        if references.original and (kept is None or kept.reference is Reference.ORIGINAL):
            return self._of_variant(seen.outputs, Candidate(references.original))
        if self._expected.status is not Definedness.DEFINED:
            advice = "; to compare with a second driver, give --against DEVICE"
            is_advised = bool(seen.outputs) and references.options.runner is None
            return _not_interpreted("the module", self._expected, advice * is_advised)
        return self._by_interpreter(seen.outputs, Culprit.DRIVER)

    def _by_interpreter(
        self, actual: Actual, culprit: Culprit, name: str = "the interpreter"
    ) -> Diagnosis:
        if difference := self._difference(self._expected, actual):
            return wrong(difference, culprit, Reference.INTERPRETER)
        return agreement(tally_of(self._expected, actual), name, self._why_none)

    def _beside_second_driver(self, outputs: list[Output], second: Executor) -> Diagnosis:
        planned, first = self._interpreter.planned(self._candidate), self._references.executor
        sizes = {each.device.subgroup_size for each in (first, second) if each and each.device}
        capabilities = capabilities_of(planned.module)
        if len(sizes) > 1 and any(name.startswith(("Group", "Subgroup")) for name in capabilities):
            return not_compared("the devices' subgroups differ in size")
        if not isinstance(other := second.observe(self._trial, lambda: planned), Produced):
            return _failed_reference(other, f"{second.name} fails")
        if self._expected.status is not Definedness.DEFINED:
            return self._between(other.outputs, outputs, Reference.SECOND_DRIVER, second.name)
        found = self._by_interpreter(outputs, Culprit.DRIVER, f"the interpreter or {second.name}")
        if doubt := self._as_wrong(self._candidate, other.outputs, found):
            who = (
                "both devices are" if isinstance(found, Failure) else f"it is {second.name} that is"
            )
            return Inconclusive(Cause.OTHER_CULPRIT, f"by the interpreter, {who} wrong", doubt.text)
        return found

    def _of_variant(self, outputs: list[Output], original: Candidate) -> Diagnosis:
        """The interpreter judges if it can blame the driver alone, and else the original does."""
        references, variant = self._references, self._expected
        meant = self._interpreter.execution(original)
        if meant.status is Definedness.UNDEFINED:
            return self._undefined("the original", meant)
        assert references.executor
        if not isinstance(before := references.seen_of_original, Produced):
            before = references.seen_of_original = references.executor.observe(
                self._trial, lambda: self._interpreter.safe_plan(original)
            )
        if isinstance(before, Compiled):
            return self._not_run("the original", original)
        if not isinstance(before, Produced):
            return _failed_reference(before, "the driver fails on the original")
        unlike = self._between(before.outputs, outputs, Reference.ORIGINAL, "the original")
        if self._kept:
            return _blaming(unlike, self._kept.culprit, "")
        if meant.reason or variant.reason:
            return unlike
        found = self._by_interpreter(outputs, Culprit.DRIVER)
        if not isinstance(unlike, Failure):
            return found
        if doubt := self._as_wrong(original, before.outputs, found):
            caveat = (
                "By the interpreter, the driver is wrong about original.spv itself "
                f"({doubt.text}). Reduce that module with {self._flag}."
            )
            return _blaming(unlike, Culprit.DRIVER, caveat)
        if isinstance(found, Failure):
            return found
        if changed := difference_from(meant, variant):
            reason = "the steps change what the module computes, so a fact may be false. "
            reason += f"By the interpreter, {changed.text}."
        elif references.options.tolerance is not None:
            reason = "both outputs are within the interpreter's bounds."
        else:
            return Inconclusive(
                Cause.OTHER_CULPRIT,
                "the variant's output is not the original's, but both are within the interpreter's "
                "bounds, so nobody is to blame; to reduce it anyway, give a --tolerance",
            )
        return _blaming(unlike, Culprit.NOBODY, f"The driver is not to blame: {reason}")

    def _of_tool_output(self, output: bytes) -> Diagnosis:
        expected = self._expected
        if not (expected.is_safe or self._references.executor):
            return _not_interpreted("the module", expected)
        try:
            given = self._interpreter.planned(self._candidate)
            planned = plan_like(output, given)
        except UnsupportedError as error:
            return not_compared(f"the tool's output cannot run: {error}")
        # A broken loop would otherwise take the whole budget again on each set that was found.
        is_extra = self._interpreter is not self._references.input_sets.first
        of_start = self._kept.operations if self._kept else 0 if is_extra else None
        budget = output_budget(expected, self._references.options.budget, of_start)
        if self._kept and self._kept.signature == OVERLONG_LOOP:
            budget = min(budget, budget_to_reach_a_loop(expected))
        actual = interpret_like(planned, expected, self._interpreter.conditions, budget)
        found = self._of_interpreted_output(planned, actual, given)
        found = unless_frozen(found, planned, actual, given, self._interpreter.conditions)
        if isinstance(found, Failure) and not actual.is_over_budget:
            return attrs.evolve(found, operations=actual.operations)
        return found

    def _of_interpreted_output(
        self, planned: Planned, actual: Execution, given: Planned
    ) -> Diagnosis:
        expected, options = self._expected, self._references.options
        found = judge_output(planned, actual, given, expected, options.tolerance, self._why_none)
        if isinstance(found, Failure) and not found.is_wrong_result:
            return found
        are_defined = expected.status is actual.status is Definedness.DEFINED
        if executor := self._references.executor:
            culprit = Culprit.TOOL if isinstance(found, Failure) else Culprit.DRIVER
            return self._on_driver(
                executor, planned, actual, culprit if are_defined else Culprit.UNKNOWN
            )
        if not are_defined and could_run(given, expected) and could_run(planned, actual):
            assert isinstance(found, Inconclusive)
            return attrs.evolve(
                found, summary=f"{found.summary}; to compare on a driver, add --vulkan"
            )
        return found

    def _on_driver(
        self, driver: Executor, planned: Planned, actual: Execution, culprit: Culprit
    ) -> Diagnosis:
        """Run a tool's input and its output. If only that goes wrong, `culprit` is to blame."""
        before = driver.observe(self._trial, lambda: self._interpreter.safe_plan(self._candidate))
        if isinstance(before, Compiled):
            return self._not_run("the tool's input", self._candidate)
        if not isinstance(before, Produced):
            return _failed_reference(before, f"{driver.name} fails on the tool's input")
        output = for_device(planned, actual, self._interpreter.runs_unverified)
        after = driver.observe(self._trial, lambda: output)
        if isinstance(after, Crashed):
            culprit = Culprit.UNKNOWN if culprit is Culprit.TOOL else culprit
            return Failure(
                after.signature, culprit, Reference.TOOL_INPUT, Phase.RUNNING, site=after.site
            )
        if isinstance(after, Compiled):
            return not_compared(f"the tool's output {why_not_run(planned, actual, driver)}")
        if not isinstance(after, Produced):
            return _failed_reference(after, f"{driver.name} cannot run the tool's output")
        if self._expected.status is not Definedness.DEFINED:
            return self._between(
                before.outputs, after.outputs, Reference.TOOL_INPUT, "the input's results"
            )
        found = self._by_interpreter(after.outputs, culprit, "the input's results")
        if doubt := self._as_wrong(self._candidate, before.outputs, found):
            reason = f"{driver.name} is wrong about the tool's input; try {self._flag} alone"
            return Inconclusive(Cause.OTHER_CULPRIT, reason, doubt.text)
        return found

    def _between(
        self, expected: list[Output], actual: list[Output], reference: Reference, name: str
    ) -> Diagnosis:
        """Compare two runs on drivers, of which neither is known to be right."""
        if difference := difference_between(expected, actual):
            return wrong(difference, Culprit.UNKNOWN, reference)
        planned = self._interpreter.planned(self._candidate)
        tally = tally_between(planned, self._expected, expected, actual)
        return agreement(tally, name, self._why_none)

    def _why_none(self) -> str:
        if self._kept:  # Nobody reads a candidate's cause, and finding it costs a run.
            return "no written value has one right answer"
        return why_none_compared(self._expected, self._interpreter.conditions)

    def _difference(self, expected: Execution, actual: Actual) -> Difference | None:
        return difference_from(expected, actual, self._references.options.tolerance)

    def _as_wrong(
        self, candidate: Candidate, outputs: list[Output], found: Diagnosis
    ) -> Difference | None:
        """How a run that was only to be compared with is wrong, if no less so than `found`."""
        interpreter = self._interpreter
        doubt = self._difference(interpreter.execution(candidate), outputs)
        if not doubt or doubt.error < (found.error if isinstance(found, Failure) else 0):
            return None
        given = interpreter.planned(candidate)
        return doubt if is_beyond_rearrangement(doubt, given, interpreter.conditions) else None

    def _not_run(self, role: str, candidate: Candidate) -> Inconclusive:
        planned = self._interpreter.planned(candidate)
        execution = self._interpreter.execution(candidate)
        return not_compared(f"{role} {why_not_run(planned, execution, self._references.executor)}")

    def _undefined(self, role: str, execution: Execution) -> Inconclusive:
        return Inconclusive(Cause.UNDEFINED, self._references.why_undefined(role, execution.reason))


def judge_output(
    planned: Planned,
    actual: Actual,
    given: Planned,
    expected: Execution,
    tolerance: float | None,
    why_none: Callable[[], str],
) -> Diagnosis:
    """Whether a module that a tool made from `given` computes what that does."""
    run = actual if isinstance(actual, Execution) else None
    if broken := _breakage(planned, run, given, expected, tolerance):
        evidence = Evidence(broken[1])
        return Failure(
            broken[0], Culprit.TOOL, Reference.INTERPRETER, Phase.RUNNING, evidence=evidence
        )
    for role, each in (("the module", expected), ("the tool's output", run)):
        if each and each.status is not Definedness.DEFINED:
            return _not_interpreted(role, each)
    if difference := difference_from(expected, actual, tolerance):
        return wrong(difference, Culprit.TOOL, Reference.INTERPRETER)
    return agreement(tally_of(expected, actual), "the input's results", why_none)


def unless_frozen(
    found: Diagnosis, planned: Planned, actual: Execution, given: Planned, conditions: Conditions
) -> Diagnosis:
    """What was `found` about a tool's output, unless the constants that it lacks explain that."""
    if not isinstance(found, Failure) or not (frozen := with_frozen_constants(given, planned)):
        return found
    with suppress(UnsupportedError):
        frozen = plan_like(frozen.plan.code, frozen)
        expected = conditions.interpret(frozen)
        if isinstance(judge_output(planned, actual, frozen, expected, None, str), Failure):
            return found
        is_defined = expected.status is Definedness.DEFINED
        if is_defined and not difference_from(conditions.interpret(given), expected):
            return found
    return _FROZEN


def _breakage(
    planned: Planned,
    actual: Execution | None,
    given: Planned,
    expected: Execution,
    tolerance: float | None,
) -> tuple[str, str] | None:
    """The signature and the explanation of a tool's fault other than a wrong value."""
    if lost := lost_output(planned, actual, given, expected):
        return LOST_OUTPUT, f"the tool's output lacks {lost}, which its input writes"
    if actual is None or not expected.is_safe or expected.rule:
        return None
    is_new = expected.status is Definedness.DEFINED or actual.rule in _FOLLOWED_RULES
    if actual.status is Definedness.UNDEFINED and is_new:
        return f"{UNDEFINED_OUTPUT}: {actual.rule}", f"in the tool's output, {actual.reason}"
    if expected.status is actual.status is Definedness.DEFINED and (
        changed := difference_from(built_ins_of(expected), built_ins_of(actual), tolerance)
    ):
        return WRONG_BUILT_IN, f"the built-in output {changed.text}"
    if actual.least_trips > max(_MOST_TRIPS, expected.operations):
        return OVERLONG_LOOP, (
            f"a loop of the tool's output makes over {actual.least_trips:,} trips, "
            f"and its input ends after {expected.operations:,} operations: {actual.long_loop}"
        )
    return None


def _not_interpreted(role: str, execution: Execution, advice: str = "") -> Inconclusive:
    reason = ", and ".join(filter(None, [execution.reason, execution.hazard]))
    if execution.is_over_budget:
        return not_compared(f"{role} is not verified: {reason}{advice}")
    return not_compared(f"the interpreter cannot run {role}: {reason}{advice}")


def _blaming(found: Diagnosis, culprit: Culprit, caveat: str) -> Diagnosis:
    if isinstance(found, Failure):
        return attrs.evolve(found, culprit=culprit, caveat=caveat)
    return found


def _failed_reference(seen: Observation, what: str) -> Inconclusive:
    """The diagnosis when a run that was only to be compared with gave no outputs."""
    if isinstance(seen, Inconclusive):
        return seen if seen.cause is Cause.UNUSABLE else not_compared(seen.summary)
    return not_compared(f"{what}: {seen.signature}" if isinstance(seen, Crashed) else what)
