"""Choosing a device, and giving jobs to the child process that holds the driver."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any, TypeVar

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.vulkan.protocol import Device, Job

Ending = TypeVar("Ending")

# With -P, no file in the working directory can hide a module, such as the bindings.
_COMMAND = (sys.executable, "-P", "-m", "spirv_execution.vulkan.serve")


def ask(run: Callable[..., Ending], job: Job | None) -> tuple[Ending, str | None, Any]:
    """How a new child ended, the last phase that it began, and its answer if it gave one.

    `run(words, pass_fds=...)` runs a command to its end, as `subprocess.run` does.
    """
    ours, theirs = Pipe()
    messages: list[Any] = []

    def converse() -> None:
        with ours, suppress(EOFError, OSError):  # The child may die at any time.
            ours.send(job)
            while not messages or isinstance(messages[-1], str):
                messages.append(ours.recv())

    thread = threading.Thread(target=converse, daemon=True)
    thread.start()
    with theirs:
        ending = run([*_COMMAND, str(theirs.fileno())], pass_fds=[theirs.fileno()])
    thread.join()
    answer = messages.pop() if messages and not isinstance(messages[-1], str) else None
    if isinstance(answer, UnsupportedError):
        raise answer
    return ending, messages[-1] if messages else None, answer


def choose_device(devices: list[Device], wanted: str | None) -> Device:
    """`wanted` is a device's number or, failing that, a part of its description."""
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
    if len(found) != 1:
        listing = "".join(f"\n    {device.number}: {device}" for device in devices)
        problem = "several Vulkan devices match" if found else "no Vulkan device matches"
        raise UnsupportedError(f"{problem} --device {wanted}; choose one of:{listing}")
    return found[0]
