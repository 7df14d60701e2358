"""Giving jobs to the child process, and telling from its end what happened."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import attrs

from spirv_execution.interface.plan import Contents, UnsupportedError
from spirv_execution.vulkan.protocol import (
    CANNOT_TELL,
    COMPILING,
    RUNNING,
    UNSUPPORTED,
    Device,
    Job,
)
from spirv_reducer.checks.signature import HANG, signature_of
from spirv_reducer.errors import ShrinkError, UsageError, writing
from spirv_reducer.process.runner import Finished, Runner, Trial
from spirv_reducer.process.stopping import Stop

PATIENCE = 60.0
"""The seconds after which a run is a hang, when nothing better is known."""

# With -P, no file in the working directory can hide a module, such as the bindings.
_COMMAND = (sys.executable, "-P", "-m", "spirv_execution.vulkan.child")


@attrs.frozen
class Ran:
    finished: Finished
    contents: Contents | None = None
    signature: str | None = None
    """How the driver failed. With no contents either, the run tells nothing."""


@contextmanager
def lone_trial() -> Iterator[Trial]:
    """The means to run a job outside a reduction."""
    with Runner() as runner, runner.trial(b"", PATIENCE, Stop()) as trial:
        yield trial


def installed_devices() -> list[Device]:
    with lone_trial() as trial:
        finished, devices = _ask(trial, None)
    if finished.status == UNSUPPORTED:
        raise UsageError(_last_line(finished))
    if devices is None:
        raise ShrinkError(f"cannot list Vulkan devices ({finished.ending})\n{finished.output}")
    return list(devices)


def choose_device(devices: list[Device], wanted: str | None) -> Device:
    """`wanted` is a device's number or, failing that, a part of its description."""
    if not devices:
        raise UsageError(
            "there is no Vulkan device: install your GPU's driver, or lavapipe "
            "(the package mesa-vulkan-drivers), which runs on the CPU"
        )
    if wanted is None:
        return devices[0]
    found = [device for device in devices if str(device.number) == wanted]
    if not found and not (wanted.isdecimal() and len(wanted) == 1):
        found = [device for device in devices if wanted.casefold() in str(device).casefold()]
    if len(found) != 1:
        listing = "".join(f"\n    {device.number}: {device}" for device in devices)
        problem = "several Vulkan devices match" if found else "no Vulkan device matches"
        raise UsageError(f"{problem} --device {wanted}; choose one of:{listing}")
    return found[0]


def run_job(trial: Trial, job: Job) -> Ran:
    """Raises `UnsupportedError` if the device lacks something that the job needs."""
    finished, contents = _ask(trial, job)
    _, compiled, said = finished.stderr.partition(COMPILING)
    if not compiled:
        if finished.status == UNSUPPORTED:
            raise UnsupportedError(_last_line(finished))
        return Ran(finished)
    phase = "running" if RUNNING in said else "compiling"
    finished = attrs.evolve(finished, stderr=said.replace(RUNNING, ""))
    if contents is not None or finished.status == CANNOT_TELL:
        return Ran(finished, contents)
    signature = signature_of(finished) or finished.ending
    if signature in (HANG, finished.signal_name):
        signature += f" while {phase}"  # All that tells two silent failures apart.
    return Ran(finished, signature=signature)


def _ask(trial: Trial, job: Job | None) -> tuple[Finished, Any]:
    question, answer = trial.tmp / "job", trial.tmp / "answer"
    with writing(question):
        question.write_bytes(pickle.dumps(job))
    finished = trial.run([*_COMMAND, question, answer])
    answered = finished.status == 0 and answer.exists()
    return finished, pickle.loads(answer.read_bytes()) if answered else None


def _last_line(finished: Finished) -> str:
    return finished.stderr.rstrip().rpartition("\n")[2]
