"""What the check and its child process agree on.

The child reads a pickled `Job` from one file, and pickles its answer into another.
"""

from typing import NamedTuple

from spirv_execution.interface.plan import Plan

REFUSED = 1
"""The driver answered the module with an error."""
UNSUPPORTED = 2
CANNOT_TELL = 125

# Each is printed to stderr as its phase begins, so that a crash tells how far the run got.
COMPILING = "[shrink: compiling]\n"
RUNNING = "[shrink: running]\n"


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
    """Its answer is `Contents`. The answer to no job, `None`, is the list of devices."""

    device: Device
    plan: Plan
