"""Choosing a device, and giving jobs to the child process that holds the driver."""

import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, TypeVar

import attrs

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.vulkan.protocol import Device, Request

Ending = TypeVar("Ending")

# With -P, no file in the working directory can hide a module, such as the bindings.
_COMMAND = (sys.executable, "-P", "-m", "spirv_execution.vulkan.serve")


@attrs.define
class Replies:
    """What one child said."""

    answers: list[Any] = attrs.field(factory=list)
    """One for each request, up to the first that failed."""
    phase: str | None = None
    """The phase in which that request failed, if the driver had been given its module."""
    unsupported: UnsupportedError | None = None
    """Why that request cannot be served here, if that is how it failed."""


def ask(run: Callable[..., Ending], requests: Iterable[Request]) -> tuple[Ending, Replies]:
    """Give requests to a new child, one after another, until one fails.

    `run(words, pass_fds=...)` runs a command to its end, as `subprocess.run` does.
    """
    ours, theirs = Pipe()
    replies = Replies()

    def converse() -> None:
        with ours, suppress(EOFError, OSError):  # The child may die at any time.
            for request in requests:
                ours.send(request)
                while isinstance(message := ours.recv(), str):
                    replies.phase = message
                replies.phase = None
                if isinstance(message, UnsupportedError):
                    replies.unsupported = message
                    return
                replies.answers.append(message)

    thread = threading.Thread(target=converse, daemon=True)
    thread.start()
    with theirs:
        ending = run([*_COMMAND, str(theirs.fileno())], pass_fds=[theirs.fileno()])
    thread.join()
    return ending, replies


def icd_file_in(wanted: str | None) -> str | None:
    """The absolute path of the driver's manifest, if that is what `wanted` names."""
    if wanted is None or not wanted.endswith(".json"):
        return None
    if not Path(wanted).is_file():
        raise UnsupportedError(f"cannot read the driver's manifest {wanted}: there is no such file")
    return str(Path(wanted).absolute())


def choose_device(devices: list[Device], wanted: str | None) -> Device:
    """`wanted` is an ICD file, a device's number or, failing that, a part of its description."""
    if icd_file_in(wanted):
        if not devices:
            raise UnsupportedError(f"the Vulkan loader finds no device through {wanted}")
        return devices[0]
    if not devices:
        raise UnsupportedError(
            "there is no Vulkan device: install your GPU's driver, or lavapipe "
            "(the package mesa-vulkan-drivers), which runs on the CPU"
        )
    if wanted is None:
        return devices[0]
    found = [device for device in devices if str(device.number) == wanted]
    if not found and not (wanted.isdecimal() and len(wanted) == 1):
        found = [device for device in devices if wanted.casefold() in str(device).casefold()]
    if len(set(map(str, found))) != 1:
        listing = "".join(f"\n    {device.number}: {device}" for device in devices)
        problem = "several Vulkan devices match" if found else "no Vulkan device matches"
        raise UnsupportedError(f"{problem} {wanted!r}; choose one of:{listing}")
    return found[0]
