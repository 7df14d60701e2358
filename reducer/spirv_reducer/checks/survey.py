"""Building the pipelines of an archive on a driver, to find those on which it fails."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.pipelines.archive import Archive
from spirv_execution.pipelines.pipeline import Pipeline
from spirv_execution.pipelines.rules import invalidity
from spirv_execution.vulkan.protocol import Build
from spirv_reducer.case.archives import Key, read_pipeline
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stop
from spirv_reducer.process.trial import Supervisor
from spirv_reducer.targets.driver import Driver
from spirv_reducer.targets.target import (
    LONGEST_HANG,
    Cause,
    Compiled,
    Crashed,
    Inconclusive,
    Observation,
)
from spirv_reducer.targets.validator import Validator
from spirv_reducer.wording import counted

_PER_PROCESS = 64


class Result(StrEnum):
    BUILT = "built"
    FAILED = "failed"
    INVALID = "invalid"
    UNSUPPORTED = "unsupported"
    """shrink cannot read it, or the device lacks something that it needs."""
    UNKNOWN = "unknown"


class Surveyed(NamedTuple):
    key: Key
    result: Result
    reason: str = ""
    """The signature of a failure, or why the pipeline was not built."""
    output: str = ""


def tally(results: Iterable[Result] | Counter[Result]) -> str:
    counts = Counter(results)
    parts = (f"{counts[each]:,} {each}" for each in Result if counts[each])
    return f"{counted(counts.total(), 'pipeline')}: {', '.join(parts)}"


class Survey:
    def __init__(self, driver: Driver, options: Options) -> None:
        self._driver, self._options = driver, options
        self._validator = Validator.chosen(options, driver.device)
        self._complaints: dict[bytes, str | None] = {}
        """By the digest of each module, since many pipelines share one."""

    def results(self, archive: Archive, keys: Sequence[Key]) -> Iterator[Surveyed]:
        """In their order. Raises `Stopped` at a signal, or when the time is up."""
        stop, pending = Stop(self._options.deadline()), iter(keys)
        with Supervisor() as supervisor:
            while batch := list(islice(pending, _PER_PROCESS)):
                prepared = [self._prepared(archive, key, stop) for key in batch]
                builds = [each for each in prepared if isinstance(each, Build)]
                observations = self._observations(builds, supervisor, stop)
                for key, each in zip(batch, prepared, strict=True):
                    yield each if isinstance(each, Surveyed) else surveyed(key, *next(observations))

    def _prepared(self, archive: Archive, key: Key, stop: Stop) -> Build | Surveyed:
        stop.raise_if_stopped()
        try:
            pipeline = read_pipeline(archive, key)
            if complaint := self._complaint(pipeline):
                return Surveyed(key, Result.INVALID, complaint)
            build = self._driver.build_for(pipeline)
        except UnsupportedError as error:
            return Surveyed(key, Result.UNSUPPORTED, str(error))
        complaint = invalidity(pipeline.root) if self._options.validate else None
        return Surveyed(key, Result.INVALID, complaint) if complaint else build

    def _complaint(self, pipeline: Pipeline) -> str | None:
        for stage in pipeline.stages if self._validator else ():
            assert self._validator
            if (digest := hashlib.sha256(stage.code).digest()) not in self._complaints:
                self._complaints[digest] = self._validator(stage.code)
            if complaint := self._complaints[digest]:
                return f"spirv-val rejects its {stage.words}: {complaint.splitlines()[0]}"
        return None

    def _observations(
        self, builds: list[Build], supervisor: Supervisor, stop: Stop
    ) -> Iterator[tuple[Observation, str]]:
        """Each with what the driver printed. A failure ends a process, and the next goes on."""
        while builds:
            with supervisor.trial(b"", self._options.timeout or LONGEST_HANG, stop) as trial:
                seen = self._driver.build_all(trial, builds)
                # An earlier pipeline may have done the harm, so a crash counts only alone.
                if isinstance(seen[-1], Crashed) and len(seen) > 1 and not trial.last.timed_out:
                    failure = seen[-1]
                    seen[-1] = self._driver.build_all(trial, [builds[len(seen) - 1]])[0]
                    if isinstance(seen[-1], Compiled):
                        seen[-1] = _only_after_others(failure)
            yield from ((each, trial.last.output) for each in seen)
            builds = builds[len(seen) :]


def _only_after_others(failure: Crashed) -> Observation:
    summary = f"the driver failed after other pipelines, but not on it alone: {failure.signature}"
    return Inconclusive(Cause.OTHER_CULPRIT, summary)


def surveyed(key: Key, seen: Observation, output: str = "") -> Surveyed:
    if isinstance(seen, Compiled):
        return Surveyed(key, Result.BUILT)
    if isinstance(seen, Crashed):
        return Surveyed(key, Result.FAILED, seen.signature, output)
    assert isinstance(seen, Inconclusive)
    is_unsupported = seen.cause is Cause.UNSUPPORTED
    return Surveyed(key, Result.UNSUPPORTED if is_unsupported else Result.UNKNOWN, seen.summary)
