"""`--vulkan`: a Vulkan driver, which runs in a child process."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice

import attrs

from spirv_execution.interface.outputs import outputs_in
from spirv_execution.interface.plan import Contents, Plan, UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.vulkan import protocol
from spirv_execution.vulkan.driver import ask, choose_device, icd_file_in
from spirv_execution.vulkan.jobs import contents_from, jobs_for
from spirv_execution.vulkan.protocol import ChildError, Device, Job, ListDevices
from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.process.trial import Trial, lone_trial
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
        self._robust, self._tolerance = robust, tolerance
        self._ahead: dict[Plan, Observation] = {}

    def observe(self, trial: Trial, plan: Planner) -> Observation:
        try:
            planned = plan()
            return (self._ahead and self._ahead.get(planned.plan)) or self.run(trial, planned)
        except UnsupportedError as error:
            return Inconclusive(Cause.UNSUPPORTED, f"cannot run the module on {self.name}: {error}")

    def run(self, trial: Trial, planned: Planned) -> Observation:
        """Only the module as it is given can fail. If a vertex shader runs, but fails once code
        is added to read its outputs, it has no outputs.
        """
        jobs = self.jobs_for(planned)
        finished, replies = ask(trial.run, jobs)
        stderr, has_stack, stack = finished.stderr.partition(protocol.CRASHED)
        stderr = stderr.rpartition(protocol.MODULE_GIVEN)[2]
        finished = trial.last = attrs.evolve(finished, stderr=stderr)
        if replies.answers:
            return self._result(planned, jobs, replies.answers)
        if replies.unsupported:
            raise replies.unsupported
        if replies.phase is None or finished.status == protocol.CANNOT_TELL:
            return Inconclusive(Cause.UNUSABLE, "the device could not be used")
        lost = finished.status == protocol.LOST
        signature = protocol.DEVICE_LOST if lost else signature_of(finished) or finished.ending
        if signature in (HANG, protocol.DEVICE_LOST, finished.signal_name):
            signature += f" while {replies.phase}"  # The phase tells two silent failures apart.
        site = site_in(stack) if has_stack and is_silent_crash(signature) else None
        return Crashed(signature, Phase(replies.phase), site=site)

    def run_all(self, trial: Trial, plans: Sequence[Planned]) -> Iterator[Observation]:
        """Run modules in one process, and give the results of those before the first failure."""
        jobs = [self.jobs_for(planned) for planned in plans]
        answers = iter(ask(trial.run, [job for each in jobs for job in each])[1].answers)
        for planned, own in zip(plans, jobs, strict=True):
            if len(contents := list(islice(answers, len(own)))) < len(own):
                return
            try:
                yield self._result(planned, own, contents)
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
        seen = self.run_all(trial, taken) if taken else ()
        self._ahead = dict(zip((each.plan for each in taken), seen, strict=False))
        try:
            yield
        finally:
            self._ahead = {}

    def run_in_process(self, planned: Planned) -> Observation:
        """Run a module where a debugger sees the driver's crash."""
        from spirv_execution.vulkan.child.execution import execute  # It needs the bindings.

        jobs = self.jobs_for(planned)
        try:
            # Nothing is cleaned up, so that a driver's trouble with that cannot pass for the bug.
            answers = [execute(job, lambda phase: None, ExitStack()) for job in jobs]
        except ChildError as error:
            return Crashed(str(error))
        return self._result(planned, jobs, answers)

    def jobs_for(self, planned: Planned) -> list[Job]:
        """Raises `UnsupportedError` if the device cannot take the module."""
        return jobs_for(planned, self.device, self._robust)

    def fingerprint(self) -> str:
        return f"vulkan on {self.device}" + ", not robust" * (not self._robust)

    def flags(self, is_local: bool) -> list[str]:
        # Another machine may have an ICD file that a package installed, but no other.
        word, icd_file = self.name.partition(" (")[0], self.device.icd_file or ""
        if is_local or icd_file.startswith(("/usr/", "/etc/")):
            word = icd_file or str(self.device.number)
        return ["--vulkan", f"--device={word}", *["--no-robust-access"] * (not self._robust)]

    def _result(self, planned: Planned, jobs: list[Job], answers: list[Contents]) -> Observation:
        if not planned.plan.runs:
            return Compiled()
        return Produced(outputs_in(planned, contents_from(planned, jobs, answers), self._tolerance))
