"""Finding the cases under a folder, by the names and the first bytes of their files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from spirv_reducer import results
from spirv_reducer.case.loading import RECORDING_SUFFIXES, holds_modules
from spirv_reducer.errors import UsageError
from spirv_reducer.groups.planning import OWN_CHECK, Found
from spirv_reducer.groups.triage_json import TRIAGE_JSON

_MAIN_FILES = (results.VARIANT, results.VARIANT_ARCHIVE)


def find_cases(root: Path, output: Path) -> list[Found]:
    """Every case under `root`, in the order of their paths, but nothing from `output`."""
    try:
        os.scandir(root).close()
    except OSError as error:
        raise UsageError(f"{root}: cannot list it as a folder: {error.strerror}") from error
    found: list[Found] = []
    seen = {output.resolve()}
    pending: list[tuple[Path, Path | None]] = [(root, None)]
    while pending:
        folder, check = pending.pop()
        if folder.resolve() in seen:  # Links can lead in a circle.
            continue
        seen.add(folder.resolve())
        try:
            check = _own_check(folder) or check
            paths, inner = _contents(folder)
        except OSError:
            paths, inner = [folder], []
        for path in paths:
            is_whole_folder = len(paths) == 1 and folder != root and not _is_loose(path, folder)
            name = (folder if is_whole_folder else path).relative_to(root).as_posix()
            found.append(Found(name, path, _own_check(path.parent, folder) or check))
        pending += ((each, check) for each in reversed(inner))
    return found


def _own_check(folder: Path, up_to: Path | None = None) -> Path | None:
    for each in (folder, *folder.parents):
        if not each.is_relative_to(up_to or folder):
            break
        if (each / OWN_CHECK).is_file():
            return each / OWN_CHECK
    return None


def _is_loose(path: Path, folder: Path) -> bool:
    return path.parent == folder and path.stem != "seq" and path.name not in _MAIN_FILES


def _contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """The cases that belong to this folder, and the folders to look in for more."""
    # In one of gfauto's reports, all but source/ holds copies of the same test.
    for source in (folder, folder / "source"):
        if (source / "test.json").is_file() and (source / "variant").is_dir():
            return list(_cases_among(_listing(source / "variant")[0])), []
    files, folders = _listing(folder)
    cases = list(_cases_among(files))
    stems = {path.stem for path in cases} | {each.name for each in folders}
    return cases, [
        each
        for each in folders
        # os.path.isfile never raises, so a locked folder is reported when its turn comes.
        if not _is_result(each, stems) and not os.path.isfile(each / TRIAGE_JSON)  # noqa: PTH113
    ]


def _is_result(folder: Path, stems: set[str]) -> bool:
    """Whether it is named as a case's result. Those of cases with one stem are numbered."""
    named = re.fullmatch(r"(.*)-reduced(-\d+)?", folder.name)
    return named is not None and named[1] in stems


def _listing(folder: Path) -> tuple[list[Path], list[Path]]:
    with os.scandir(folder) as entries:
        shown = sorted((e for e in entries if not e.name.startswith(".")), key=lambda e: e.name)
    # A link to nothing counts as a file, so that it is reported. A pipe would block its reader.
    files = [Path(e) for e in shown if e.is_file() or (e.is_symlink() and not Path(e).exists())]
    return files, [Path(e) for e in shown if e.is_dir()]


def _cases_among(files: list[Path]) -> Iterator[Path]:
    names = {path.name for path in files}
    recordings: dict[str, Path] = {}
    for suffix in RECORDING_SUFFIXES:  # Of several with one stem, the first is read.
        for path in files:
            if path.suffix == suffix and _is_recording(path, names):
                recordings.setdefault(path.stem, path)
    taken = {f"{stem}.spv" for stem in recordings}
    if recordings:
        taken |= {"original.spv", results.VARIANT}
    if results.VERDICT_LOG in names:
        taken |= {name for name in names if results.is_result_name(name)} - set(_MAIN_FILES)
    for path in files:
        if path.suffix == ".spvasm" and f"{path.stem}.spv" in names:
            continue
        if recordings.get(path.stem) == path or (path.name not in taken and holds_modules(path)):
            yield path


def _is_recording(path: Path, names: set[str]) -> bool:
    if path.stem == "seq" or f"{path.stem}.spv_orig" in names:
        return True
    if path.suffix == ".json":
        return False
    if "original.spv" in names:
        return True
    # It has no original. Its variant can still be reduced; failing that, the user must be told.
    return path.suffix != ".pb" and f"{path.stem}.spv" not in names
