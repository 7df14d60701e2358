"""Running a job on a driver under a `Trial`, and giving its failure a signature."""

from collections.abc import Iterator
from contextlib import contextmanager

import attrs

from spirv_execution.interface.plan import Contents, UnsupportedError
from spirv_execution.vulkan.driver import ask, choose_device
from spirv_execution.vulkan.protocol import CANNOT_TELL, MODULE_GIVEN, Device, Job
from spirv_reducer.checks.signature import HANG, signature_of
from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.process.runner import Finished, Runner, Trial
from spirv_reducer.process.stopping import Stop

PATIENCE = 60.0
"""The seconds after which a run is a hang, when nothing better is known."""


@attrs.frozen
class Ran:
    finished: Finished
    contents: Contents | None = None
    signature: str | None = None
    """How the driver failed. With no contents either, the run tells nothing."""


@contextmanager
def lone_trial() -> Iterator[Trial]:
    """A trial for running a job outside a reduction."""
    with Runner() as runner, runner.trial(b"", PATIENCE, Stop()) as trial:
        yield trial


def find_device(wanted: str | None) -> Device:
    """The device that `--device` names, or the first. Raises `UsageError` if there is none."""
    try:
        with lone_trial() as trial:
            finished, _, devices = ask(trial.run, None)
        if devices is None:
            raise ShrinkError(f"cannot list Vulkan devices ({finished.ending})\n{finished.output}")
        return choose_device(devices, wanted)
    except UnsupportedError as error:
        raise UsageError(str(error)) from error


def run_job(trial: Trial, job: Job) -> Ran:
    """Raises `UnsupportedError` if the device lacks something that the job needs."""
    finished, phase, contents = ask(trial.run, job)
    finished = attrs.evolve(finished, stderr=finished.stderr.rpartition(MODULE_GIVEN)[2])
    if phase is None or contents is not None or finished.status == CANNOT_TELL:
        return Ran(finished, contents)
    signature = signature_of(finished) or finished.ending
    if signature in (HANG, finished.signal_name):
        signature += f" while {phase}"  # Only the phase tells two silent failures apart.
    return Ran(finished, signature=signature)
