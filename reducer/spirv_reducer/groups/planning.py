"""Planning a case's reduction, with a key by which a rerun knows it."""

import hashlib
import json
import os
import shlex
from functools import partial
from pathlib import Path
from typing import NamedTuple

import attrs

from spirv_reducer.case.loading import case_files, read_file
from spirv_reducer.checks.check import RULES_VERSION
from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.groups.entry import CaseState, Entry
from spirv_reducer.groups.reducing import RESULTS, reduce_case
from spirv_reducer.groups.scripts import names_one_bug
from spirv_reducer.options import Options
from spirv_reducer.version import version
from spirv_reducer.workers.task import CasePaths, Task

OWN_CHECK = "check.sh"


@attrs.frozen
class Found:
    name: str
    """Its path from the root: the folder's if that holds only this case, else the file's."""
    path: Path
    """The recording or the module, or a folder that cannot be read."""
    own_check: Path | None = None
    """The nearest `check.sh` between it and the root."""


class PlannedCase(NamedTuple):
    entry: Entry
    options: Options
    paths: CasePaths
    directory: Path

    def task(self, jobs: int) -> Task[Entry]:
        return Task(
            function=partial(reduce_case, self.entry),
            options=attrs.evolve(self.options, jobs=jobs),
            case=self.paths,
            directory=self.directory,
        )

    def ended(self, answer: Entry | ShrinkError) -> Entry:
        """The entry for the answer of its task."""
        return answer if isinstance(answer, Entry) else self.entry.ended(CaseState.BROKEN, answer)


def plan(found: Found, folder: Path, options: Options) -> PlannedCase:
    """Raises `UsageError` if it cannot be tried."""
    files = tuple(path.absolute() for path in case_files(found.path))
    output = (folder / RESULTS / found.name).absolute()
    directory, own_check, names_bug = Path.cwd(), None, _names_one_bug(found, options)
    if not options.has_check:
        if found.own_check is None:
            raise UsageError(f"it has no {OWN_CHECK}; add one, or give --run or --interesting")
        options = attrs.evolve(options, interesting=OWN_CHECK)
        directory, own_check = (
            found.own_check.absolute().parent,
            _digest(read_file(found.own_check)),
        )
    deciding = attrs.evolve(options, jobs=None, max_checks=None, max_time=None).given()
    rules = None if options.interesting and not options.keep_defined else RULES_VERSION
    key = [[_digest(read_file(path)) for path in files], own_check, deciding, rules]
    entry = Entry(
        name=found.name,
        input=str(found.path),
        own_check=own_check,
        check_names_bug=names_bug,
        key=_digest(json.dumps(key).encode()),
        release=version(),
    )
    command = shlex.join(["shrink", *options.to_argv(), str(files[0]), "-o", str(output)])
    options = attrs.evolve(options, command_line=command)
    return PlannedCase(entry, options, CasePaths(files, output, own_check is not None), directory)


def _names_one_bug(found: Found, options: Options) -> bool:
    script = Path(options.interesting or "") if options.has_check else found.own_check
    if script is None or not os.path.isfile(script):  # noqa: PTH113 (never raises)
        return False
    is_alone = found.name != "." and found.path.parent.as_posix().endswith(found.name)
    is_beside_case = not options.has_check and is_alone and script.parent == found.path.parent
    return names_one_bug(read_file(script).decode(errors="replace"), is_beside_case)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
