"""The Python API. Import its names from `spirv_reducer`."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

import attrs

from spirv_reducer.case.loading import Case, load_bytes, load_case, read_file
from spirv_reducer.case.replaying import module_of
from spirv_reducer.checks.script import FunctionCheck
from spirv_reducer.options import Options
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.reduction.run import run_reduction

_Path = str | PathLike[str]
_Source = _Path | bytes


@attrs.frozen(kw_only=True)
class Reduction:
    """What `reduce` found."""

    module: bytes = attrs.field(repr=lambda module: f"<{len(module)} bytes>")
    """The smallest interesting module, in binary."""
    kinds: tuple[str, ...]
    """The kind of each step that is left. A bare module has none."""
    checks: int
    """How often the check was called."""
    minimal: bool
    """False if `max_checks` ran out, or if the result failed when it was checked again."""


def load(path: _Source, *, original: _Source | None = None, facts: _Source | None = None) -> Case:
    """Read a recording, a module or a result's folder, finding its files as `shrink` does.

    Each argument is a path, or `bytes` with what the file would hold.
    """
    if isinstance(path, bytes) or isinstance(original, bytes) or isinstance(facts, bytes):
        return load_bytes(_contents(path) or b"", _contents(original), _contents(facts))
    return load_case(Path(path), _optional(original), _optional(facts))


def replay(case: Case) -> bytes:
    """The variant, in binary. Steps that do not apply are skipped."""
    return module_of(case)


def reduce(
    case: Case,
    check: Callable[[bytes], bool],
    *,
    output: _Path | None = None,
    jobs: int = 1,
    max_checks: int | None = None,
    validate: bool = True,
    repeat_time: int | None = None,
) -> Reduction:
    """Shrink a case for as long as `check`, given a binary module, returns true.

    `output` is a folder in which to save each gain and the reports. With several `jobs`,
    `check` is called on that many threads. Whatever it raises ends the reduction.
    `repeat_time` is `--repeat-time`.
    """
    if jobs < 1 or (max_checks is not None and max_checks < 1):
        raise ValueError("jobs and max_checks must be 1 or more")
    options = Options(jobs=jobs, max_checks=max_checks, validate=validate, repeat_time=repeat_time)
    result = run_reduction(case, FunctionCheck(check), _optional(output), options, Observer())
    return Reduction(
        module=result.variant.binary,
        kinds=tuple(result.summary.kinds),
        checks=result.summary.checks,
        minimal=result.summary.minimal,
    )


def _optional(path: _Path | None) -> Path | None:
    return None if path is None else Path(path)


def _contents(source: _Source | None) -> bytes | None:
    return source if source is None or isinstance(source, bytes) else read_file(Path(source))
