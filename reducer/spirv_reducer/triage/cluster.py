"""Reducing cases on a Dask cluster. Only this process reads the cases and writes the results."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import attrs
from distributed import Client, Event, Future, KilledWorker, wait
from distributed.client import ClosedClientError

from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.process.stopping import Stop, Stopped
from spirv_reducer.results.files import ResultFolder
from spirv_reducer.results.saving import require_free, users_files
from spirv_reducer.triage import remote
from spirv_reducer.triage.entry import Entry, Fate
from spirv_reducer.triage.job import Call, Job, Work, failed
from spirv_reducer.triage.packing import (
    RESULT_NAMES,
    PackedCheck,
    pack_case,
    pack_check,
    pack_own_check,
)
from spirv_reducer.triage.pool import OnEnd, Supply

_SECONDS_TO_CONNECT = 10
_SECONDS_TO_SAVE = 30
_SECONDS_BETWEEN_LOOKS = 0.25
# A case stays in memory from when it is sent, so only a few wait for each thread.
_SENT_PER_THREAD = 2
_KILLS_WORKERS = "each worker that took it died"


@contextmanager
def connected(address: str, say: Callable[[str], None]) -> Iterator["ClusterPool"]:
    # It would log a traceback for each failure that is reported below.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=True)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            yield ClusterPool(client, say)
        except (OSError, CancelledError, ClosedClientError) as error:
            raise ShrinkError(f"lost the Dask scheduler at {address}; rerun to go on") from error


class ClusterPool:
    seconds_per_call = 15.0  # Each starts a process.

    def __init__(self, client: Client, say: Callable[[str], None]) -> None:
        self._client = client
        self._say = say
        self._stop = Stop()
        self._stopping = Event(client=client)
        self._check: PackedCheck | None = None

    def fingerprints(self, choice: CheckChoice) -> set[str]:
        self._check = pack_check(choice)
        futures = {
            self._client.submit(
                remote.fingerprint, self._check, workers=[w], allow_other_workers=True, pure=False
            )
            for w in self._workers()
        }
        found = set()
        while futures:
            self._stop.raise_if_stopped()
            for future in _ended(futures):
                futures.remove(future)
                try:
                    found.add(future.result())
                except ShrinkError as error:
                    raise UsageError(f"on a worker: {error}") from error
                except (ImportError, KilledWorker, RuntimeError) as error:
                    raise _not_installed(error) from error
        return found

    def run(self, jobs: Sequence[Job], on_end: Callable[[Entry], None]) -> None:
        """Dask blames a worker's death on all the cases that it held, so each gets a run alone."""
        suspects: list[Work] = []
        pending = iter(jobs)

        def ended(_: Work, entry: Entry) -> None:
            on_end(entry)

        self._serve(lambda: next(pending, None), ended, suspects.append)
        for job in suspects:
            self.serve(partial(next, iter([job]), None), ended)

    def serve(self, supply: Supply, on_end: OnEnd, deadline: float = math.inf) -> None:
        self._stop = Stop(deadline)
        self._serve(supply, on_end, lambda w: on_end(w, failed(w, ShrinkError(_KILLS_WORKERS))))

    def _serve(self, supply: Supply, on_end: OnEnd, on_death: Callable[[Work], None]) -> None:
        sent = dict[Future, Work]()
        try:
            while True:
                self._stop.raise_if_stopped()
                room = _SENT_PER_THREAD * sum(self._client.nthreads().values())
                if sent and not room:
                    self._workers()
                while len(sent) < max(1, room) and (work := supply()):
                    self._workers()
                    try:
                        sent[self._send(work)] = work
                    except ShrinkError as error:
                        on_end(work, failed(work, error))
                if not sent:
                    return
                for future in _ended(set(sent)):
                    work = sent.pop(future)
                    if _killed_workers(future):
                        on_death(work)
                    else:
                        on_end(work, _receive(future, work))
        except Stopped:
            self._stopping.set()
            if self._client.nthreads():
                with suppress(TimeoutError):
                    wait(list(sent), _SECONDS_TO_SAVE)
            for future, work in sent.items():
                if future.done() and not _killed_workers(future):
                    answer = _receive(future, work)
                    if not isinstance(answer, Entry) or answer.fate is not Fate.WAITING:
                        on_end(work, answer)
            raise

    def _workers(self) -> dict[str, int]:
        """The threads of each worker, once there is one."""
        self._stop.raise_if_stopped()
        if not (threads := self._client.nthreads()):
            self._say("Waiting for a worker to join the cluster.")
        while not threads:
            self._stop.sleep(_SECONDS_BETWEEN_LOOKS)
            threads = self._client.nthreads()
        return dict(threads)

    def _send(self, job: Work) -> Future:
        if isinstance(job, Call):
            return self._client.submit(remote.call, job, self._check, self._stopping, pure=False)
        require_free(job.output, job.files)
        arguments = job, self._check or pack_own_check(job), pack_case(job), self._stopping
        return self._client.submit(remote.reduce_case, *arguments, pure=False)


def _ended(futures: set[Future]) -> set[Future]:
    with suppress(TimeoutError):
        if futures:
            wait(futures, _SECONDS_BETWEEN_LOOKS, return_when="FIRST_COMPLETED")
    return {future for future in futures if future.done()}


def _killed_workers(future: Future) -> bool:
    return bool(future.status == "error" and isinstance(future.exception(), KilledWorker))


def _receive(future: Future, job: Work) -> Any:
    if future.status == "error":
        error = future.exception()
        return failed(job, ShrinkError(f"its worker failed with {type(error).__name__}: {error}"))
    if isinstance(job, Call):
        return future.result()
    entry: Entry
    entry, files = future.result()
    if wanted := {name: files[name] for name in RESULT_NAMES if name in files}:
        try:
            with ResultFolder(job.output) as folder:
                kept = users_files(job.output, job.files)
                wanted = {name: data for name, data in wanted.items() if name not in kept}
                folder.save(wanted, remove=set(RESULT_NAMES) - set(wanted) - kept)
        except ShrinkError as error:
            return attrs.evolve(entry, fate=Fate.BROKEN, message=str(error), result=None)
    return entry


def _not_installed(error: Exception) -> UsageError:
    cause = str(error).partition("\n")[0]
    return UsageError(f"the cluster cannot run shrink ({cause}); install the same release on it")
