"""Running a module on a driver under a `Trial`, and giving its failure a signature."""

from collections.abc import Iterator
from contextlib import contextmanager

import attrs

from spirv_execution.interface.outputs import Output, outputs_in
from spirv_execution.interface.plan import Contents, UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.vulkan import protocol
from spirv_execution.vulkan.driver import ask, choose_device, icd_file_in
from spirv_execution.vulkan.jobs import contents_from, jobs_for
from spirv_execution.vulkan.protocol import Device, ListDevices
from spirv_reducer.checks.signature import HANG, signature_of
from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.process.runner import Finished, Runner, Trial
from spirv_reducer.process.stopping import Stop

PATIENCE = 60.0
"""The seconds after which a run is a hang, when nothing better is known."""


@attrs.frozen
class Ran:
    """A run's outputs or its failure. With neither, the device could not be used."""

    finished: Finished
    outputs: list[Output] | None = None
    signature: str | None = None
    phase: str | None = None
    """Whether the failure came while "compiling" or "running"."""

    @property
    def contents(self) -> Contents:
        return {output.name: output.data for output in self.outputs or ()}


@contextmanager
def lone_trial() -> Iterator[Trial]:
    """A trial for running a module outside a reduction."""
    with Runner() as runner, runner.trial(b"", PATIENCE, Stop()) as trial:
        yield trial


def find_device(wanted: str | None) -> Device:
    """The device with this number, name or ICD file, or else the first. Raises `UsageError`."""
    try:
        with lone_trial() as trial:
            finished, replies = ask(trial.run, [ListDevices(icd_file_in(wanted))])
        if replies.refusal:
            raise replies.refusal
        if not replies.answers:
            raise ShrinkError(f"cannot list Vulkan devices ({finished.ending})\n{finished.output}")
        return choose_device(replies.answers[0], wanted)
    except UnsupportedError as error:
        raise UsageError(str(error)) from error


def run_module(
    trial: Trial,
    device: Device,
    planned: Planned,
    *,
    robust: bool = True,
    tolerance: float | None = None,
    vertex_outputs: bool = True,
) -> Ran:
    """Run a module once, in a new child. Raises `UnsupportedError` if the device cannot take it.

    Only the module as it is given can fail. If a vertex shader runs, but fails once code is added
    to read its outputs, it has no outputs.
    """
    jobs = jobs_for(planned, device, robust, vertex_outputs)
    finished, replies = ask(trial.run, jobs)
    finished = attrs.evolve(finished, stderr=finished.stderr.rpartition(protocol.MODULE_GIVEN)[2])
    if replies.answers:
        contents = contents_from(planned, jobs, replies.answers)
        return Ran(finished, outputs_in(planned, contents, tolerance))
    if replies.refusal:
        raise replies.refusal
    if replies.phase is None or finished.status == protocol.CANNOT_TELL:
        return Ran(finished)
    lost = finished.status == protocol.LOST
    signature = protocol.DEVICE_LOST if lost else signature_of(finished) or finished.ending
    if signature in (HANG, protocol.DEVICE_LOST, finished.signal_name):
        signature += f" while {replies.phase}"  # Only the phase tells two silent failures apart.
    return Ran(finished, signature=signature, phase=replies.phase)
