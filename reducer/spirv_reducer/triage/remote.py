"""The tasks that run on a Dask worker. Each has a folder of its own, which goes when it ends."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import attrs
from distributed import Event, get_worker

from spirv_reducer.process.stopping import Stopped
from spirv_reducer.triage.case_process import CaseProcess
from spirv_reducer.triage.entry import Entry
from spirv_reducer.triage.job import Call, Job, Work
from spirv_reducer.triage.packing import (
    DIRECTORY,
    OUTPUT,
    Files,
    PackedCheck,
    places_of,
    result_files,
    unpack,
)

_SECONDS_BETWEEN_LOOKS = 1.0


def fingerprint(check: PackedCheck) -> str:
    with _unpacked(check.files) as folder, closing(CaseProcess()) as process:
        return process.fingerprint(check.choice, folder / DIRECTORY)


def reduce_case(
    job: Job, check: PackedCheck, case: Files, stopping: Event
) -> tuple[Entry, dict[str, bytes]]:
    """What became of the case, and the files of its result."""
    if stopping.is_set():
        return job.entry, {}
    with _unpacked(check.files | case) as folder, closing(CaseProcess()) as process:
        here = _moved(job, check, folder)
        if not job.entry.own_check:
            seen = process.fingerprint(here.choice, here.directory)
            here = attrs.evolve(here, entry=attrs.evolve(job.entry, check_fingerprint=seen))
        entry = _answer(process, here, stopping)
        files = {path.name: path.read_bytes() for path in result_files(here.output)}
    message = entry.message
    for ours, theirs in (
        (here.files[0].parent, job.files[0].parent),
        (here.directory, job.directory),
        (here.output, job.output),
    ):
        message = message.replace(os.fspath(ours), os.fspath(theirs))
    return attrs.evolve(entry, message=message), files


def call(work: Call, check: PackedCheck, stopping: Event) -> Any:
    if stopping.is_set():
        return Stopped("the run was stopped")
    with _unpacked(check.files) as folder, closing(CaseProcess()) as process:
        here = attrs.evolve(work, choice=check.choice, directory=folder / DIRECTORY)
        return _answer(process, here, stopping)


def _answer(process: CaseProcess, work: Work, stopping: Event) -> Any:
    process.begin(work)
    while not process.has_ended(_SECONDS_BETWEEN_LOOKS):
        if stopping.is_set():
            process.stop()
            break
    return process.answer()


@contextmanager
def _unpacked(files: Files) -> Iterator[Path]:
    # Dask clears a worker's directory even if the worker was killed.
    with tempfile.TemporaryDirectory(prefix="shrink-", dir=get_worker().local_directory) as name:
        unpack(files, Path(name))
        yield Path(name).absolute()


def _moved(job: Job, check: PackedCheck, folder: Path) -> Job:
    """The job as it is done here. Its report still names the places that the user knows."""
    settings = attrs.evolve(job.options.settings, jobs=job.options.settings.jobs or 1)
    return attrs.evolve(
        job,
        files=tuple(folder / place for place in places_of(job)),
        output=folder / OUTPUT,
        directory=folder / DIRECTORY,
        choice=attrs.evolve(
            check.choice, seed=job.choice.seed, keep_defined=job.choice.keep_defined
        ),
        options=attrs.evolve(
            job.options, settings=settings, shown_directory=job.directory, shown_output=job.output
        ),
    )
