"""Turning an archive into cases: one for each pipeline that may show a bug."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import attrs

from spirv_execution.interface.plan import UnsupportedError
from spirv_reducer.case.formats import is_archive
from spirv_reducer.case.loading import head_of
from spirv_reducer.checks.building import find_executor
from spirv_reducer.errors import UsageError, writing
from spirv_reducer.groups.planning import Found
from spirv_reducer.options import Options
from spirv_reducer.results.files import write_atomically

EXTRACTED = "pipelines"
"""The folder of a triage that holds each such pipeline, as an archive of its own."""


def with_pipelines(
    found: Sequence[Found], output: Path, options: Options, notice: Callable[[str], None]
) -> Iterator[Found]:
    """An archive that cannot be read stays as it is, so that its case says why."""
    for each in found:
        try:
            has_pipelines = is_archive(head_of(each.path))
            yield from list(_pipelines(each, output, options, notice)) if has_pipelines else [each]
        except UsageError:
            yield each


def _pipelines(
    found: Found, output: Path, options: Options, notice: Callable[[str], None]
) -> Iterator[Found]:
    """Those that fail on the driver. Any other check is asked about each."""
    from spirv_reducer.case import archives  # These are slow to import.
    from spirv_reducer.checks.survey import Result, Survey, tally
    from spirv_reducer.targets.driver import Driver

    with archives.open_archive(found.path) as archive:
        keys = archives.keys_in(archive, found.path)
        if archives.only_key(archive, keys):
            yield found
            return
        if damage := archives.damage_of(archive):
            notice(f"{found.name}: {damage}")
        if isinstance(driver := find_executor(options, next(iter(options.devices), None)), Driver):
            results = list(Survey(driver, options).results(archive, keys))
            notice(f"{found.name}: {tally(each.result for each in results)}")
            keys = [each.key for each in results if each.result is Result.FAILED]
        for key in keys:
            name = f"{found.name}/{key[1]:016x}"
            try:
                data = archives.read_pipeline(archive, key).to_bytes()
            except UnsupportedError as error:
                notice(f"{name}: {error}")
                continue
            path = output / EXTRACTED / f"{name}.foz"
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)
            yield attrs.evolve(found, name=name, path=path)
