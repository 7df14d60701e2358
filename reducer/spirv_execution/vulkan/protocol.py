"""The messages between the driver's process and its parent.

The parent sends a `Job`, or None to ask for the devices. The child sends the name of each phase as
it begins, and then its answer or an `UnsupportedError`. It does jobs until the connection closes.
"""

from typing import NamedTuple

from spirv_execution.interface.plan import Plan

COMPILING, RUNNING = "compiling", "running"
MODULE_GIVEN = "[shrink: compiling]\n"
"""Printed to stderr. What the driver says before it is not about the module."""

FAILED = 1
"""The child's status when the driver answers the module with an error."""
CANNOT_TELL = 125


class ChildError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Device(NamedTuple):
    number: int
    name: str
    driver: str

    def __str__(self) -> str:
        return f"{self.name}, {self.driver}"


class Job(NamedTuple):
    device: Device
    plan: Plan
