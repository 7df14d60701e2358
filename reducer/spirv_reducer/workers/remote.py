"""What runs on a Dask worker. Each task has a folder of its own, which goes when it ends."""

import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from distributed import Event, get_worker

from spirv_reducer.process.stopping import Stopped, StopReason
from spirv_reducer.workers.packing import Packed, result_files
from spirv_reducer.workers.task_process import TaskProcess

_SECONDS_BETWEEN_LOOKS = 1.0


def perform(packed: Packed, stopping: Event) -> tuple[Any, dict[str, bytes]]:
    """A task's answer, and the files of its result."""
    if stopping.is_set():
        return Stopped(StopReason.CANCELLED), {}
    # Dask clears a worker's directory even if the worker was killed.
    with (
        tempfile.TemporaryDirectory(prefix="shrink-", dir=get_worker().local_directory) as name,
        closing(TaskProcess()) as process,
    ):
        process.begin(task := packed.unpack(Path(name).absolute()))
        while not process.has_ended(_SECONDS_BETWEEN_LOOKS):
            if stopping.is_set():
                process.stop()
                break
        answer = process.answer()
        files = result_files(task.case.output) if task.case else ()
        return answer, {path.name: path.read_bytes() for path in files}
