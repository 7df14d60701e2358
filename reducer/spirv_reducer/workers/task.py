"""A piece of work, as data that can travel to another process or machine."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import attrs

from spirv_reducer.options import Options

T = TypeVar("T")


class CasePaths(NamedTuple):
    """Where a case and its result are. Like all paths of a task, these are absolute."""

    files: tuple[Path, ...]
    """The recording or the bare module comes first."""
    output: Path
    has_own_check: bool = False


@attrs.frozen(kw_only=True, eq=False)
class Task(Generic[T]):
    """`function` gets the options, and any `case`, as they are on the machine that runs it."""

    function: Callable[..., T]
    options: Options
    case: CasePaths | None = None
    directory: Path = attrs.Factory(Path.cwd)
    """Where the check runs."""

    def __call__(self) -> T:
        """It changes directory, so it needs a process of its own."""
        with contextlib.chdir(self.directory):
            return self.function(self.options, *filter(None, [self.case]))
