"""Taking a job, with the files that it needs, to a machine that shares no disk with ours."""

from collections.abc import Iterator
from pathlib import Path

import attrs

from spirv_reducer import results
from spirv_reducer.case.loading import read_file
from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.checks.commands import named_words
from spirv_reducer.errors import UsageError, writing
from spirv_reducer.triage.discovery import CASE_SUFFIXES
from spirv_reducer.triage.job import Job

MAX_CHECK_BYTES = 16 * 2**20
RESULT_NAMES = (results.VERDICT_LOG, *results.NAMES, *results.LISTED_NAMES)
# Folders within the one that a job is unpacked in. The check runs in the first.
DIRECTORY, CASE, OUTPUT = Path("directory"), Path("case"), Path("output")

Files = dict[Path, tuple[bytes, bool]]
"""Contents, and whether they are executable, by relative path."""


@attrs.frozen
class PackedCheck:
    choice: CheckChoice
    files: Files = attrs.field(repr=False)


def pack_check(choice: CheckChoice) -> PackedCheck:
    """With its input file, and the files in the working directory that its command names."""
    files = {}
    if choice.inputs:
        files[Path(choice.inputs.name)] = choice.inputs
        choice = attrs.evolve(choice, inputs=Path(choice.inputs.name))
    if choice.interesting and _is_file(script := Path(choice.interesting)) and _is_outside(script):
        files[Path(script.name)] = script
        choice = attrs.evolve(choice, interesting=script.name)
    else:
        named = map(Path, named_words(choice.command or ""))
        files |= {path: path for path in named if not _is_outside(path) and _is_file(path)}
    return PackedCheck(choice, _check_files(files))


def pack_own_check(job: Job) -> PackedCheck:
    """With the files beside it, since it may use any, but without other cases."""
    beside = [path for path in job.directory.iterdir() if not path.name.startswith(".")]
    wanted = [p for p in beside if _is_file(p) and not _is_of_another_case(p, job)]
    return PackedCheck(job.choice, _check_files({Path(path.name): path for path in wanted}))


def pack_case(job: Job) -> Files:
    """The case, and what an earlier run left of its result."""
    places = dict(zip(places_of(job), job.files, strict=True))
    places |= {OUTPUT / path.name: path for path in result_files(job.output)}
    return {place: (read_file(path), False) for place, path in places.items()}


def places_of(job: Job) -> list[Path]:
    """Where the case's files go. Its own check finds them where it would here."""
    if job.entry.own_check:
        return [DIRECTORY / path.relative_to(job.directory) for path in job.files]
    return [CASE / path.name for path in job.files]


def result_files(folder: Path) -> Iterator[Path]:
    return (folder / name for name in RESULT_NAMES if (folder / name).is_file())


def unpack(files: Files, folder: Path) -> None:
    with writing(folder):
        (folder / DIRECTORY).mkdir(exist_ok=True)
        for place, (data, is_executable) in files.items():
            path = folder / place
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if is_executable:
                path.chmod(0o700)


def _check_files(sources: dict[Path, Path]) -> Files:
    statuses = {path: path.stat() for path in sources.values() if path.exists()}
    if sum(status.st_size for status in statuses.values()) > MAX_CHECK_BYTES:
        largest = max(statuses, key=lambda path: statuses[path].st_size)
        raise UsageError(
            f"{largest}: the check's files are past the limit of {MAX_CHECK_BYTES >> 20} MiB that "
            "is sent to workers; install it there, and name it by its absolute path"
        )
    return {
        DIRECTORY / place: (read_file(path), bool(statuses[path].st_mode & 0o111))
        for place, path in sources.items()
    }


def _is_of_another_case(path: Path, job: Job) -> bool:
    """A check that serves a whole folder has many cases beside it."""
    is_alone = job.files[0].parent == job.directory and job.files[0].stem == "seq"
    return not is_alone and path.suffix in CASE_SUFFIXES and path.suffix != ".json"


def _is_outside(path: Path) -> bool:
    return path.is_absolute() or ".." in path.parts


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # A word of a command can be too long for a name.
        return False
