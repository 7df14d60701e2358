"""Running tasks on a Dask cluster. Only this process reads the cases and writes the results."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from distributed import Client, Event, Future, KilledWorker, wait
from distributed.client import ClosedClientError

from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.results import is_result_name
from spirv_reducer.results.files import ResultFolder
from spirv_reducer.results.saving import names_in, require_free, users_files
from spirv_reducer.workers import remote
from spirv_reducer.workers.packing import pack
from spirv_reducer.workers.pool import Answers, Pool
from spirv_reducer.workers.task import Task

_SECONDS_TO_CONNECT = 10
_SECONDS_TO_SAVE = 30
_SECONDS_BETWEEN_LOOKS = 0.25
# A case stays in memory from when it is sent, so only a few wait for each thread.
_SENT_PER_THREAD = 2

T = TypeVar("T")


@contextmanager
def connected(address: str, jobs: int, say: Callable[[str], None]) -> Iterator["ClusterPool"]:
    # It would log a traceback for each failure that is reported below.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=True)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            yield ClusterPool(client, jobs, say)
        except (OSError, CancelledError, ClosedClientError) as error:
            raise ShrinkError(f"lost the Dask scheduler at {address}; rerun to go on") from error


class ClusterPool(Pool):
    seconds_per_task = 15.0  # Each starts a process.

    def __init__(self, client: Client, jobs: int, say: Callable[[str], None]) -> None:
        super().__init__()
        self._client, self._jobs, self._say = client, jobs, say
        self._stopping = Event(client=client)
        self._sent: dict[Future, Task[Any]] = {}
        self._suspects: list[Task[Any]] = []
        """Dask blames a worker's death on all the tasks that it held, so each gets a run alone."""

    def on_each_machine(self, task: Task[T]) -> list[T]:
        futures = {self._send(task, workers=[w], allow_other_workers=True) for w in self._workers()}
        answers = []
        while futures:
            self._stop.raise_if_stopped()
            for future in _done(futures):
                futures.remove(future)
                try:
                    answers.append(answer := future.result()[0])
                except (ImportError, KilledWorker, RuntimeError) as error:
                    raise _not_installed(error) from error
                if isinstance(answer, ShrinkError):
                    raise UsageError(f"on a worker: {answer}")
        return answers

    def jobs_for_each(self, tasks: int) -> int:
        return self._jobs

    def _has_room(self) -> bool:
        room = _SENT_PER_THREAD * sum(self._workers().values())
        return len(self._sent) < room and not self._suspects

    def _start(self, task: Task[Any]) -> None:
        if task.case:
            require_free(task.case.output, task.case.files)
        self._sent[self._send(task)] = task

    def _ended(self) -> Answers:
        self._workers()
        if self._suspects and not self._sent:
            self._start(self._suspects[0])
        for future in _done(set(self._sent)):
            task = self._sent.pop(future)
            if task in self._suspects:
                self._suspects.remove(task)
            elif _killed_workers(future):
                self._suspects.append(task)
                continue
            yield task, _receive(future, task)

    def _interrupt(self) -> Answers:
        self._stopping.set()
        if self._client.nthreads():
            with suppress(TimeoutError):
                wait(list(self._sent), _SECONDS_TO_SAVE)
        ended = (future for future in self._sent if future.done() and not _killed_workers(future))
        return ((self._sent[future], _receive(future, self._sent[future])) for future in ended)

    def _workers(self) -> dict[str, int]:
        """The threads of each worker, once there is one."""
        self._stop.raise_if_stopped()
        if not (threads := self._client.nthreads()):
            self._say("Waiting for a worker to join the cluster.")
        while not threads:
            self._stop.sleep(_SECONDS_BETWEEN_LOOKS)
            threads = self._client.nthreads()
        return dict(threads)

    def _send(self, task: Task[Any], **where: object) -> Future:
        return self._client.submit(remote.perform, pack(task), self._stopping, pure=False, **where)


def _done(futures: set[Future]) -> set[Future]:
    with suppress(TimeoutError):
        if futures:
            wait(futures, _SECONDS_BETWEEN_LOOKS, return_when="FIRST_COMPLETED")
    return {future for future in futures if future.done()}


def _killed_workers(future: Future) -> bool:
    return bool(future.status == "error" and isinstance(future.exception(), KilledWorker))


def _receive(future: Future, task: Task[Any]) -> Any:
    if _killed_workers(future):
        return ShrinkError("each worker that took it died")
    if future.status == "error":
        error = future.exception()
        return ShrinkError(f"its worker failed with {type(error).__name__}: {error}")
    answer, files = future.result()
    if task.case and (wanted := {n: data for n, data in files.items() if is_result_name(n)}):
        try:
            with ResultFolder(task.case.output) as folder:
                kept = users_files(task.case.output, task.case.files)
                wanted = {name: data for name, data in wanted.items() if name not in kept}
                folder.save(wanted, remove=names_in(task.case.output) - set(wanted) - kept)
        except ShrinkError as error:
            return error
    return answer


def _not_installed(error: Exception) -> UsageError:
    cause = str(error).partition("\n")[0]
    return UsageError(f"the cluster cannot run shrink ({cause}); install the same release on it")
