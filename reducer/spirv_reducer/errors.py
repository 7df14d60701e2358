"""Errors that end a command with a short message and a documented status."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    NOT_INTERESTING = 3
    ORIGINAL_INTERESTING = 4
    STOPPED = 5
    UNCONFIRMED = 6
    UNDEFINED = 7


class ShrinkError(Exception):
    """Something the user can act on. The message names the file or command and the cause."""

    status = Status.FAILED


class UsageError(ShrinkError):
    status = Status.BAD_INPUT


class InvalidCandidateError(ShrinkError):
    def __init__(self, module: bytes, complaint: str) -> None:
        super().__init__(f"spirv-val rejects a candidate\n{complaint}")
        self.module = module


class NotInterestingError(ShrinkError):
    status = Status.NOT_INTERESTING


class OriginalInterestingError(ShrinkError):
    status = Status.ORIGINAL_INTERESTING


class UndefinedError(ShrinkError):
    """The module has no one right result on its inputs, so no result of it can be wrong."""

    status = Status.UNDEFINED


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure of the operating system as a short error that names `path`."""
    try:
        yield
    except OSError as error:
        raise ShrinkError(f"cannot write {path}: {error.strerror}") from error
