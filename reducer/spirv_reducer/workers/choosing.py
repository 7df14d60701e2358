"""Choosing between this machine's cores and a Dask cluster."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from spirv_reducer.errors import UsageError
from spirv_reducer.options import Options, cores
from spirv_reducer.workers.local import LocalPool
from spirv_reducer.workers.pool import Pool


def open_pool(
    options: Options, scheduler: str | None = None, say: Callable[[str], None] = print
) -> AbstractContextManager[Pool]:
    if scheduler is None:
        return nullcontext(LocalPool(options.jobs or (1 if options.has_executor else cores())))
    try:
        from spirv_reducer.workers.cluster import connected
    except ModuleNotFoundError as error:
        raise UsageError("--scheduler needs Dask: install spirv-shrink[dask]") from error
    return connected(scheduler, options.jobs or 1, say)
