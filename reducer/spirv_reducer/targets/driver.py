"""`--vulkan`: a Vulkan driver, which runs in a child process."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import attrs

from spirv_execution.interface.outputs import outputs_in
from spirv_execution.interface.plan import Contents, Plan, UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.vulkan import protocol
from spirv_execution.vulkan.driver import Replies, ask, choose_device, icd_file_in
from spirv_execution.vulkan.jobs import contents_from, jobs_for
from spirv_execution.vulkan.protocol import Build, ChildError, Device, Job, ListDevices, Request
from spirv_reducer.case.formats import is_archive
from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.process.trial import Finished, Trial, lone_trial
from spirv_reducer.signatures.signature import HANG, signature_of
from spirv_reducer.signatures.site import is_silent_crash, site_in
from spirv_reducer.targets.target import (
    LONGEST_HANG,
    Cause,
    Compiled,
    Crashed,
    Executor,
    Inconclusive,
    Observation,
    Phase,
    Planner,
    Produced,
)

if TYPE_CHECKING:
    from spirv_execution.pipelines.pipeline import Pipeline


class Timed(NamedTuple):
    seen: Observation
    cpu_seconds: float


def find_device(wanted: str | None) -> Device:
    """The device with this number, name or ICD file, or else the first. Raises `UsageError`."""
    try:
        with lone_trial(b"", LONGEST_HANG) as trial:
            finished, replies = ask(trial.run, [ListDevices(icd_file_in(wanted))])
        if replies.unsupported:
            raise replies.unsupported
        if not replies.answers:
            raise ShrinkError(f"cannot list Vulkan devices ({finished.ending})\n{finished.output}")
        return choose_device(replies.answers[0], wanted)
    except UnsupportedError as error:
        raise UsageError(str(error)) from error


class Driver(Executor):
    device: Device

    def __init__(self, device: Device, robust: bool = True, tolerance: float | None = None) -> None:
        self.device, self.name = device, device.name
        self.is_robust, self._tolerance = robust, tolerance
        self._ahead: dict[Plan, Observation] = {}

    def observe(self, trial: Trial, plan: Planner) -> Observation:
        try:
            if is_archive(data := trial.module.read_bytes()):
                from spirv_execution.pipelines.pipeline import pipeline_of  # It is slow to import.

                return self._built(trial, pipeline_of(data))
            planned = plan()
            if planned.plan.is_only_interpreted:
                return self._built(trial, self._pipeline_for(planned))
            return (self._ahead and self._ahead.get(planned.plan)) or self.run(trial, planned)
        except UnsupportedError as error:
            return Inconclusive(Cause.UNSUPPORTED, f"cannot run the module on {self.name}: {error}")

    def run(self, trial: Trial, planned: Planned) -> Observation:
        """Only the module as it is given can fail. If a vertex shader runs, but fails once code
        is added to read its outputs, it has no outputs.
        """
        jobs = self.jobs_for(planned)
        replies, stack = _ask(trial, jobs)
        if replies.answers:
            return self._result(planned, jobs, replies.answers)
        if replies.unsupported:
            raise replies.unsupported
        return _failure(trial.last, replies.phase, stack)

    def build_for(self, pipeline: "Pipeline") -> Build:
        """Raises `UnsupportedError` if the device cannot take the pipeline."""
        from spirv_execution.vulkan.builds import build_for  # It reads a table of structs.

        return build_for(pipeline, self.device)

    def build_all(self, trial: Trial, builds: Sequence[Build]) -> list[Observation]:
        """Build pipelines in one process, until one fails. Each has the trial's whole timeout."""
        with _in_turn(trial, [[each] for each in builds]) as (requests, _):
            replies, stack = _ask(trial, requests)
        seen: list[Observation] = [
            Inconclusive(Cause.UNSUPPORTED, each.lack) if each.lack else Compiled()
            for each in replies.answers
        ]
        if replies.unsupported:
            raise UsageError(str(replies.unsupported))
        return seen + [_failure(trial.last, replies.phase, stack)] * (len(seen) < len(builds))

    def run_all(
        self, trial: Trial, plans: Sequence[Planned], cpu_limits: Iterable[float] = ()
    ) -> Iterator[Timed]:
        """Run modules in one process, and give the results of those before the first failure.

        Each has the trial's whole timeout, and its own of `cpu_limits`.
        """
        jobs = [self.jobs_for(planned) for planned in plans]
        with _in_turn(trial, jobs, cpu_limits) as (requests, cpu_seconds):
            answers = iter(ask(trial.run, requests)[1].answers)
        for planned, own, seconds in zip(plans, jobs, cpu_seconds, strict=False):
            if len(contents := list(islice(answers, len(own)))) < len(own):
                return
            try:
                yield Timed(self._result(planned, own, contents), seconds)
            except UnsupportedError:
                return

    @contextmanager
    def running_ahead(self, trial: Trial, plans: Sequence[Planned]) -> Iterator[None]:
        """A plan that ends the process is run again alone, which gives its signature."""
        taken = []
        for planned in plans:
            with suppress(UnsupportedError):
                self.jobs_for(planned)
                taken.append(planned)
        seen = (each.seen for each in self.run_all(trial, taken)) if taken else ()
        self._ahead = dict(zip((each.plan for each in taken), seen, strict=False))
        try:
            yield
        finally:
            self._ahead = {}

    def run_in_process(self, planned: Planned) -> Observation:
        """Run a module where a debugger sees the driver's crash."""
        from spirv_execution.vulkan.child.execution import execute  # It needs the bindings.

        if planned.plan.is_only_interpreted:
            return self.build_in_process(self._pipeline_for(planned))
        jobs = self.jobs_for(planned)
        try:
            # Nothing is cleaned up, so that a driver's trouble with that cannot pass for the bug.
            answers = [execute(job, lambda phase: None, ExitStack()) for job in jobs]
        except ChildError as error:
            return Crashed(str(error))
        return self._result(planned, jobs, answers)

    def build_in_process(self, pipeline: "Pipeline") -> Observation:
        from spirv_execution.vulkan.child.building import Builder  # It needs the bindings.

        try:
            built = Builder().build(self.build_for(pipeline), lambda phase: None, ExitStack())
        except ChildError as error:
            return Crashed(str(error))
        return Inconclusive(Cause.UNSUPPORTED, built.lack) if built.lack else Compiled()

    def jobs_for(self, planned: Planned) -> list[Job]:
        """Raises `UnsupportedError` if the device cannot take the module."""
        return jobs_for(planned, self.device, self.is_robust)

    def fingerprint(self) -> str:
        return f"vulkan on {self.device}" + ", not robust" * (not self.is_robust)

    def flags(self, is_local: bool) -> list[str]:
        # Another machine may have an ICD file that a package installed, but no other.
        word, icd_file = self.name.partition(" (")[0], self.device.icd_file or ""
        if is_local or icd_file.startswith(("/usr/", "/etc/")):
            word = icd_file or str(self.device.number)
        return ["--vulkan", f"--device={word}", *["--no-robust-access"] * (not self.is_robust)]

    def _pipeline_for(self, planned: Planned) -> "Pipeline":
        from spirv_execution.pipelines.pipeline import Pipeline  # It is slow to import.
        from spirv_execution.pipelines.stages import Stage

        plan = planned.plan
        stage = Stage(plan.stage, plan.code, plan.entry_point, plan.specialization)
        return Pipeline.derived([stage], self.is_robust)

    def _built(self, trial: Trial, pipeline: "Pipeline") -> Observation:
        (seen,) = self.build_all(trial, [self.build_for(pipeline)])
        if isinstance(seen, Inconclusive) and seen.cause is Cause.UNSUPPORTED:
            raise UnsupportedError(seen.summary)
        return seen

    def _result(self, planned: Planned, jobs: list[Job], answers: list[Contents]) -> Observation:
        if not planned.plan.runs:
            return Compiled()
        return Produced(outputs_in(planned, contents_from(planned, jobs, answers), self._tolerance))


@contextmanager
def _in_turn(
    trial: Trial, groups: Sequence[Sequence[Request]], cpu_limits: Iterable[float] = ()
) -> Iterator[tuple[Iterator[Request], list[float]]]:
    """The requests for one process, in which each group has the trial's whole timeout.

    The list gets the CPU seconds of each group that has been answered.
    """
    timeout, latest, began = trial.timeout, trial.latest_timeout, time.monotonic()
    last_began, cpu_limit, cpu_seconds = began, trial.cpu_limit, list[float]()

    def requests() -> Iterator[Request]:
        nonlocal last_began
        used, limits = 0.0, iter(cpu_limits)
        for group in groups:
            trial.cpu_limit = min(cpu_limit, used + next(limits, math.inf))
            yield from group
            last_began, before, used = time.monotonic(), used, trial.cpu_seconds
            cpu_seconds.append(max(0.0, used - before))

    trial.timeout = math.inf
    trial.latest_timeout = lambda: last_began - began + min(timeout, latest())
    try:
        yield requests(), cpu_seconds
    finally:
        trial.timeout, trial.latest_timeout, trial.cpu_limit = timeout, latest, cpu_limit


def _ask(trial: Trial, requests: Iterable[Request]) -> tuple[Replies, str]:
    """With the stack of a crash. `trial.last` keeps what was said about the last module."""
    finished, replies = ask(trial.run, requests)
    stderr, _, stack = finished.stderr.partition(protocol.CRASHED)
    trial.last = attrs.evolve(finished, stderr=stderr.rpartition(protocol.MODULE_GIVEN)[2])
    return replies, stack


def _failure(finished: Finished, phase: str | None, stack: str) -> Crashed | Inconclusive:
    if phase is None or finished.status == protocol.CANNOT_TELL:
        return Inconclusive(Cause.UNUSABLE, "the device could not be used")
    lost = finished.status == protocol.LOST
    signature = protocol.DEVICE_LOST if lost else signature_of(finished) or finished.ending
    if signature in (HANG, protocol.DEVICE_LOST, finished.signal_name):
        signature += f" while {phase}"  # The phase tells two silent failures apart.
    site = site_in(stack) if stack and is_silent_crash(signature) else None
    return Crashed(signature, Phase(phase), site=site)
