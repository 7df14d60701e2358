"""Turning what was found into jobs, each with a key by which a rerun knows it."""

import hashlib
import os
import shlex
from pathlib import Path

import attrs

from spirv_reducer.case.loading import case_files, read_file
from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.errors import UsageError
from spirv_reducer.reduction.options import Options
from spirv_reducer.triage.discovery import OWN_CHECK, Found
from spirv_reducer.triage.entry import Entry
from spirv_reducer.triage.job import RESULTS, Job
from spirv_reducer.triage.scripts import names_one_bug
from spirv_reducer.version import version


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
    digests = [*(_digest(read_file(path)) for path in files), own_check]
    key = _digest(_key_text(digests, request.options, choice).encode())
    command = shlex.join(["shrink", *flags, str(files[0]), "-o", str(output)])
    return Job(
        entry=Entry(
            name=found.name,
            input=str(found.path),
            own_check=own_check,
            check_names_bug=_names_one_bug(found, request.choice),
            key=key,
            release=version(),
        ),
        files=files,
        output=output,
        directory=directory,
        choice=choice,
        options=attrs.evolve(request.options, command=command, inputs=choice.inputs),
    )


def _names_one_bug(found: Found, choice: CheckChoice) -> bool:
    script = Path(choice.interesting or "") if choice.is_given else found.own_check
    if script is None or not os.path.isfile(script):  # noqa: PTH113 (never raises)
        return False
    is_alone = found.name != "." and found.path.parent.as_posix().endswith(found.name)
    is_beside_case = not choice.is_given and is_alone and script.parent == found.path.parent
    return names_one_bug(read_file(script).decode(errors="replace"), is_beside_case)


def _key_text(digests: list[str | None], options: Options, choice: CheckChoice) -> str:
    """All that decides a finished result. Stored keys hold this very text, so it cannot change."""
    settings = options.settings
    return (
        f"{repr(digests)[:-1]}, Options(settings=Settings(jobs=None, timeout={settings.timeout}, "
        f"retries={settings.retries}, max_checks=None, max_time=None, "
        f"validate={settings.validate}, validator_flags={settings.validator_flags}, "
        "fail_on_invalid=False, log=None, candidate_prefix=None), "
        f"strategy=<Strategy.{options.strategy.name}: '{options.strategy}'>, "
        f"whole_steps={options.whole_steps}, then_module={options.then_module}, "
        f"skipped_passes={options.skipped_passes}, only_function=0, check_original=True, "
        f"command=None, shown_directory=None, shown_output=None), {choice!r}]"
    )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
