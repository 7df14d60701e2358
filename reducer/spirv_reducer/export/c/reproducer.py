"""Choosing the program that shows what a check found, and that blames no correct driver."""

import math
from collections.abc import Iterable, Sequence

import attrs

from spirv_execution.interface.contraction import without_contraction
from spirv_execution.interface.outputs import Output
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter import Definedness, Execution, Expected
from spirv_execution.interpreter.lanes import Array
from spirv_execution.pipelines.pipeline import Pipeline, pipeline_of
from spirv_execution.pipelines.stages import Stage
from spirv_execution.vulkan.memory_limit import OUT_OF_MEMORY
from spirv_ir import from_binary
from spirv_reducer.case.formats import is_archive
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.failure import Culprit, Evidence, Failure, Reference
from spirv_reducer.export.c.bounds import bounds_of, may_be_rearranged
from spirv_reducer.export.c.comparing import sees_difference
from spirv_reducer.export.c.program import Program, Setting
from spirv_reducer.references.differences import Difference
from spirv_reducer.references.interpreter import execution_of, for_device, unrun
from spirv_reducer.references.tool_output import plan_like
from spirv_reducer.targets.driver import Driver
from spirv_reducer.targets.target import LONGEST_HANG, Phase

_BY_INTERPRETER = (
    "The expected values are those of an interpreter, which found no undefined behaviour on these "
    "inputs. A value that correct drivers need not agree on is not compared."
)
_BY_ORIGINAL = (
    "The variant was made from the original by steps that keep its meaning, so the two must give "
    "the same outputs."
)
_WITHOUT_CONTRACTION = (
    "Float operations were given NoContraction, so that no legal rearrangement explains the error."
)
_NOT_VERIFIED = "It was not verified that the shader is free of undefined behaviour."
_LONGEST_ALARM = 10**6


def reproducer(
    check: Check, candidate: Candidate, evidence: Evidence | None, about: str, timeout: float
) -> str:
    """The program for the check's failure or, if it has none, for any failure on the candidate.

    `timeout` is that of the check. Raises `UnsupportedError`, with why no program would be true.
    """
    writer = _Writer(check, timeout)
    if is_archive(candidate.module):
        writer.program.build(pipeline_of(candidate.module))
    else:
        writer.add_module(candidate, evidence or Evidence())
    return writer.program.text(filter(None, [about, *writer.remarks]))


class _Writer:
    def __init__(self, check: Check, timeout: float) -> None:
        references, failure = check.references, check.failure
        driver, self._options = references.executor, references.options
        assert isinstance(driver, Driver)
        self._references, self._failure, self._driver = references, failure, driver
        # A vendor's debug build is slower, so only a hang keeps a short timeout.
        seconds = timeout if failure and failure.is_hang else max(timeout, LONGEST_HANG)
        self.program = Program(
            Setting(
                driver.device,
                driver.is_robust,
                self._options.tolerance,
                math.ceil(min(seconds, _LONGEST_ALARM)),
                limits_memory=bool(failure and OUT_OF_MEMORY in failure.signature),
            )
        )
        self.remarks: list[str] = []

    def add_module(self, candidate: Candidate, evidence: Evidence) -> None:
        failure, interpreter = self._failure, self._references.interpreter
        planned = interpreter.planned(candidate)
        only_compiles = self._options.compile_only or not self._driver.device.has_memory
        if planned.plan.is_only_interpreted:
            plan = planned.plan
            stage = Stage(plan.stage, plan.code, plan.entry_point, plan.specialization)
            self.program.build(Pipeline.derived([stage], self._driver.is_robust))
        elif failure.phase is Phase.COMPILING if failure else only_compiles:
            self.program.run(unrun(planned))
        elif failure is None:
            self._add_any_failure(planned, interpreter.execution(candidate))
        elif self._options.through is not None:
            self._add_tool_output(failure, planned, evidence)
        elif not failure.is_wrong_result:
            self._add_run(planned, interpreter.execution(candidate))
        elif failure.reference is Reference.SECOND_DRIVER:
            raise UnsupportedError("nothing shows which of the two drivers is wrong")
        elif failure.reference is Reference.ORIGINAL:
            self._add_variant(failure, planned, _difference(evidence))
        else:
            execution, difference = interpreter.execution(candidate), _difference(evidence)
            self._add_wrong_result(planned, execution, difference, was_confirmed=True)

    def _add_any_failure(self, planned: Planned, execution: Execution) -> None:
        if execution.status is Definedness.DEFINED:
            self.program.expect(planned, self._bounds(planned, execution))
            self.remarks += [_BY_INTERPRETER] * self.program.compares
        else:
            self._add_run(planned, execution)

    def _add_run(self, planned: Planned, execution: Execution) -> None:
        planned = for_device(planned, execution, self._options.run_unverified)
        self.program.run(planned)
        is_verified = execution.status is Definedness.DEFINED or not planned.plan.runs
        self.remarks += [_NOT_VERIFIED] * (not is_verified)

    def _add_tool_output(self, failure: Failure, given: Planned, evidence: Evidence) -> None:
        if failure.culprit is not Culprit.DRIVER:
            raise UnsupportedError("the tool may be to blame, and not the driver")
        if evidence.tool_output is None:
            raise UnsupportedError("the tool's output was not kept")
        planned = plan_like(evidence.tool_output, given)
        self.remarks.append("The module is the tool's output.")
        if failure.is_wrong_result:
            self._add_wrong_result(planned, self._interpret(planned), _difference(evidence), False)
        else:
            self._add_run(planned, self._interpret(planned))

    def _add_wrong_result(
        self, planned: Planned, execution: Execution, difference: Difference, was_confirmed: bool
    ) -> None:
        """A slight error `was_confirmed` if the check has seen it with NoContraction too."""
        actual = [each.actual for each in difference.outputs]
        bounds = self._bounds(planned, execution)
        wrong = _outside(bounds, actual)
        self.remarks.append(_BY_INTERPRETER)
        if not wrong and was_confirmed and may_be_rearranged(planned):
            planned = _without_contraction(planned)
            bounds = self._bounds(planned, self._interpret(planned))
            wrong = _outside(bounds, actual)
            self.remarks.append(_WITHOUT_CONTRACTION)
        if wrong:
            self.program.expect(planned, bounds, wrong)
        if not self.program.compares:
            raise UnsupportedError("one run cannot tell the error from a legal rearrangement")

    def _add_variant(self, failure: Failure, variant: Planned, difference: Difference) -> None:
        interpreter = self._references.interpreter
        start = Candidate(self._references.original or b"")
        original = interpreter.planned(start)
        if failure.culprit is Culprit.DRIVER:  # The interpreter finds it wrong about the original.
            self._add_any_failure(original, interpreter.execution(start))
            self.remarks.append("The module is the original, about which the driver is wrong.")
        else:
            seen = [e for e in difference.outputs if sees_difference(e.expected, e.actual)]
            first, second = map(_without_contraction, (original, variant))
            self.program.compare(first, second, [each.actual.name for each in seen])
            self.remarks += [_BY_ORIGINAL, _NOT_VERIFIED]
            self.remarks += [_WITHOUT_CONTRACTION] * may_be_rearranged(variant)
        if not self.program.compares:
            raise UnsupportedError("the difference is too slight to tell from rounding")

    def _bounds(self, planned: Planned, execution: Execution) -> list[Expected]:
        conditions = self._references.interpreter.conditions
        return bounds_of(planned, execution, conditions, self._options.tolerance)

    def _interpret(self, planned: Planned) -> Execution:
        return execution_of(planned, self._references.interpreter.conditions, self._options.budget)


def _difference(evidence: Evidence) -> Difference:
    if evidence.difference is None:
        raise UnsupportedError("the wrong values did not show again")
    return evidence.difference


def _outside(bounds: Sequence[Expected], actual: Iterable[Output]) -> dict[str, Array]:
    """For each output that leaves its bounds, which of its scalars do."""
    found, outputs = {}, {each.name: each for each in actual}
    for each in bounds:
        if each.name in outputs and (other := each.aligned(outputs[each.name])):
            found[each.name] = each.outside(other, each.distances(other))
    return {name: is_wrong for name, is_wrong in found.items() if is_wrong.any()}


def _without_contraction(planned: Planned) -> Planned:
    code = without_contraction(planned.plan.code)
    return attrs.evolve(planned, module=from_binary(code), plan=planned.plan._replace(code=code))
