"""Choosing between this machine's cores and a Dask cluster."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from spirv_reducer.engine.settings import cores
from spirv_reducer.errors import UsageError
from spirv_reducer.triage.pool import LocalPool, Pool


def open_pool(
    scheduler: str | None, jobs: int | None, uses_device: bool, say: Callable[[str], None]
) -> AbstractContextManager[Pool]:
    if scheduler is None:
        return nullcontext(LocalPool(jobs or (1 if uses_device else cores())))
    try:
        from spirv_reducer.triage.cluster import connected
    except ModuleNotFoundError as error:
        raise UsageError("--scheduler needs Dask: install spirv-shrink[dask]") from error
    return connected(scheduler, say)
