"""Trying many programs in one process of a driver, for as long as that stays healthy."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.outputs import outputs_in
from spirv_execution.interface.plan import Contents, UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter import Execution, Status
from spirv_execution.vulkan.driver import ask
from spirv_execution.vulkan.jobs import contents_from, jobs_for
from spirv_execution.vulkan.protocol import Device, Job
from spirv_reducer.case.loading import Case
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.defined_inputs import defined_reference
from spirv_reducer.checks.differences import difference_from
from spirv_reducer.checks.driver import find_device
from spirv_reducer.checks.reference import Reference
from spirv_reducer.hunting.tester import ROUNDING, UNDEFINED, Attempt, Tester, reason_in
from spirv_reducer.process.stopping import Stop

_SECONDS_PER_PROGRAM = 0.5


class _Prepared(NamedTuple):
    seed: int
    planned: Planned
    jobs: list[Job]
    expected: Execution


def attempts_on_driver(tester: Tester, cases: Mapping[int, Case]) -> Iterator[tuple[int, Attempt]]:
    """The program at which the process ends is run again alone, which gives its signature."""
    device, pending = find_device(tester.choice.device), deque[_Prepared]()
    for seed, case in cases.items():
        Stop().raise_if_stopped()
        try:
            if prepared := _prepared(seed, case, device, tester.choice.robust):
                pending.append(prepared)
            else:
                yield seed, Attempt(passed_over=UNDEFINED)
        except UnsupportedError as error:
            yield seed, Attempt(passed_over=reason_in(f"it cannot be run: {error}"))
    while pending:
        timeout = tester.timeout + _SECONDS_PER_PROGRAM * len(pending)
        with tester.runner.trial(b"", timeout, Stop()) as trial:
            answers = deque(ask(trial.run, [j for each in pending for j in each.jobs])[1].answers)
        while pending and len(answers) >= len(pending[0].jobs):
            program = pending.popleft()
            own = [answers.popleft() for _ in program.jobs]
            yield program.seed, _compared(program, own, tester.choice.tolerance)
        if pending:
            seed = pending.popleft().seed
            yield seed, tester.attempt(cases[seed], seed)


def _prepared(seed: int, case: Case, device: Device, robust: bool) -> _Prepared | None:
    """None if no inputs were found on which the program is defined."""
    feed = Feed(uniforms_in(case.facts), None)
    reference = Reference(case.module, feed, device.subgroup_size)
    if reference.start.status is Status.UNDEFINED:
        if (found := defined_reference(case.module, feed, device.subgroup_size)) is None:
            return None
        reference = found[0]
    planned = reference.planned(Candidate(case.module))
    return _Prepared(seed, planned, jobs_for(planned, device, robust), reference.start)


def _compared(program: _Prepared, answers: list[Contents], tolerance: float | None) -> Attempt:
    if program.expected.status is not Status.DEFINED:
        return Attempt()  # Only a crash would have counted.
    outputs = outputs_in(program.planned, contents_from(program.planned, program.jobs, answers))
    if (wrong := difference_from(program.expected, outputs, tolerance)) is None:
        return Attempt()
    return Attempt(wrong.signature) if wrong.error else Attempt(passed_over=ROUNDING)
