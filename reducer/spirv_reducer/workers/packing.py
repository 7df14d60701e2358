"""Taking a task, with the files that it needs, to a machine that shares no disk with ours."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from spirv_reducer.case.loading import CASE_SUFFIXES, holds_modules, read_file
from spirv_reducer.errors import UsageError, writing
from spirv_reducer.options import Options
from spirv_reducer.results.saving import names_in
from spirv_reducer.targets.executables import named_words
from spirv_reducer.workers.task import CasePaths, Task

MAX_CHECK_BYTES = 16 * 2**20
# Folders within the one that a task is unpacked in. The check runs in the first.
_DIRECTORY, _CASE, _OUTPUT = Path("directory"), Path("case"), Path("output")

Files = dict[Path, tuple[bytes, bool]]
"""Contents, and whether they are executable, by relative path."""


@attrs.frozen
class Packed:
    task: Task[Any]
    files: Files = attrs.field(repr=False)

    def unpack(self, folder: Path) -> Task[Any]:
        """The task as it is done in `folder`. Its messages name the places that the user knows."""
        with writing(folder):
            (folder / _DIRECTORY).mkdir(exist_ok=True)
            for place, (data, is_executable) in self.files.items():
                path = folder / place
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                if is_executable:
                    path.chmod(0o700)
        task, case = self.task, None
        shown = {folder / _DIRECTORY: task.directory}
        if task.case:
            files = tuple(folder / place for place in _places_of(task.case, task.directory))
            case = task.case._replace(files=files, output=folder / _OUTPUT)
            shown |= {files[0].parent: task.case.files[0].parent, case.output: task.case.output}
        options = attrs.evolve(task.options, shown_paths={str(a): str(b) for a, b in shown.items()})
        return attrs.evolve(task, options=options, case=case, directory=folder / _DIRECTORY)


def pack(task: Task[Any]) -> Packed:
    """A task with its check's files, its case, and what an earlier run left of the result."""
    case, options = task.case, task.options
    if case and case.has_own_check:  # It may use any file beside it.
        beside = (path for path in task.directory.iterdir() if not path.name.startswith("."))
        wanted = (p for p in beside if _is_file(p) and not _is_of_another_case(p, case))
        named = {Path(path.name): path for path in wanted}
    else:
        options, named = _named_files(options)
    files = _check_files(named)
    if case:
        places = dict(zip(_places_of(case, task.directory), case.files, strict=True))
        places |= {_OUTPUT / path.name: path for path in result_files(case.output)}
        files |= {place: (read_file(path), False) for place, path in places.items()}
    return Packed(attrs.evolve(task, options=options), files)


def result_files(folder: Path) -> Iterator[Path]:
    return (folder / name for name in sorted(names_in(folder)) if (folder / name).is_file())


def _named_files(options: Options) -> tuple[Options, dict[Path, Path]]:
    """The input file, and the files in the working directory that the command names."""
    files = {}
    if options.inputs:
        files[Path(options.inputs.name)] = options.inputs
        options = attrs.evolve(options, inputs=Path(options.inputs.name))
    script = Path(options.interesting or "")
    if _is_file(script) and _is_outside(script):
        return attrs.evolve(options, interesting=script.name), files | {Path(script.name): script}
    named = map(Path, named_words(options.command or ""))
    return options, files | {p: p for p in named if not _is_outside(p) and _is_file(p)}


def _places_of(case: CasePaths, directory: Path) -> list[Path]:
    """Where the case's files go. Its own check finds them where it would here."""
    if case.has_own_check:
        return [_DIRECTORY / path.relative_to(directory) for path in case.files]
    return [_CASE / path.name for path in case.files]


def _check_files(sources: dict[Path, Path]) -> Files:
    statuses = {path: path.stat() for path in sources.values() if path.exists()}
    if sum(status.st_size for status in statuses.values()) > MAX_CHECK_BYTES:
        largest = max(statuses, key=lambda path: statuses[path].st_size)
        raise UsageError(
            f"{largest}: the check's files are past the limit of {MAX_CHECK_BYTES >> 20} MiB that "
            "is sent to workers; install it there, and name it by its absolute path"
        )
    return {
        _DIRECTORY / place: (read_file(path), bool(statuses[path].st_mode & 0o111))
        for place, path in sources.items()
    }


def _is_of_another_case(path: Path, case: CasePaths) -> bool:
    """A check that serves a whole folder has many cases beside it."""
    is_alone = case.files[0].parent == path.parent and case.files[0].stem == "seq"
    is_case = (path.suffix in CASE_SUFFIXES and path.suffix != ".json") or holds_modules(path)
    return is_case and not is_alone


def _is_outside(path: Path) -> bool:
    return path.is_absolute() or ".." in path.parts


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # A word of a command can be too long for a name.
        return False
