"""Turning what was found into jobs, each with a key by which a rerun knows it."""

import hashlib
import shlex
from pathlib import Path

import attrs

from spirv_reducer.case.loading import case_files, read_file
from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.errors import UsageError
from spirv_reducer.reduction.run import Options
from spirv_reducer.triage.discovery import OWN_CHECK, Found
from spirv_reducer.triage.entry import Entry
from spirv_reducer.triage.job import RESULTS, Job


@attrs.frozen(kw_only=True)
class Request:
    """What the user asked for."""

    root: Path
    output: Path
    choice: CheckChoice
    """If none is given, each case has its own."""
    options: Options
    flags: tuple[str, ...] = ()
    """The words of the command line that hold for a single reduction too."""
    command: str = ""


def plan(found: Found, request: Request) -> Job:
    """Raises `UsageError` if the case cannot be tried."""
    files = tuple(path.absolute() for path in case_files(found.path))
    output = (request.output / RESULTS / found.name).absolute()
    choice, directory, flags, own_check = request.choice, Path.cwd(), request.flags, None
    if not choice.is_given:
        if found.own_check is None:
            raise UsageError(f"it has no {OWN_CHECK}; add one, or give --run or --interesting")
        choice, directory = CheckChoice(interesting=OWN_CHECK), found.own_check.absolute().parent
        flags = ("--interesting", OWN_CHECK, *flags)
        own_check = _digest(read_file(found.own_check))
    parts = [*(_digest(read_file(path)) for path in files), own_check, _deciding(request.options)]
    key = _digest(repr([*parts, choice]).encode())
    command = shlex.join(["shrink", *flags, str(files[0]), "-o", str(output)])
    return Job(
        entry=Entry(name=found.name, input=str(found.path), own_check=own_check, key=key),
        files=files,
        output=output,
        directory=directory,
        choice=choice,
        options=attrs.evolve(request.options, command=command),
    )


def _deciding(options: Options) -> Options:
    """Without what cannot change a finished result."""
    settings = attrs.evolve(options.settings, jobs=None, max_checks=None, max_time=None)
    return attrs.evolve(options, settings=settings, command=None)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
