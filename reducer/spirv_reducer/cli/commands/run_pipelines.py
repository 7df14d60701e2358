"""`shrink run` on an archive or on several stages: build each pipeline on a driver."""

import io
import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.pipelines.archive import Archive
from spirv_execution.pipelines.pipeline import pipelines_in
from spirv_reducer.case.archives import (
    Key,
    damage_of,
    keys_in,
    name_of,
    open_archive,
    read_pipeline,
)
from spirv_reducer.case.pipelines import derive_pipeline
from spirv_reducer.checks.building import find_executor
from spirv_reducer.checks.survey import Result, Survey, Surveyed, surveyed, tally
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.report.escaping import visible
from spirv_reducer.targets.driver import Driver

JSON_VERSION = 1

_FOR_MODULES = (
    *("inputs", "uniform", "search", "write_inputs", "original", "facts"),
    *("expect", "images", "runner"),
)


def run_pipelines(paths: Sequence[Path], options: Options, arguments: Namespace) -> int:
    for name in _FOR_MODULES:
        if getattr(arguments, name):
            raise UsageError(f"--{name.replace('_', '-')} goes with one module")
    if not options.vulkan:
        raise UsageError("a whole pipeline is only built and not run, so it needs --vulkan")
    if len(paths) > 1:
        archive = Archive(io.BytesIO(derive_pipeline(paths, options)[0].to_bytes()))
        return _build(archive, pipelines_in(archive), options, arguments)
    with open_archive(paths[0]) as archive:
        status = _build(archive, keys_in(archive, paths[0], arguments.pipeline), options, arguments)
    if damage := damage_of(archive):
        print(f"shrink: {paths[0]}: {damage}", file=sys.stderr)
    return status or (Status.BAD_INPUT if damage else Status.DONE)


def _build(archive: Archive, keys: list[Key], options: Options, arguments: Namespace) -> int:
    counts = Counter[Result]()

    def counted(results: Iterable[Surveyed]) -> Iterator[Surveyed]:
        for each in results:
            counts[each.result] += 1
            yield each

    with nullcontext() if arguments.in_process else stop_on_signals():
        driver = find_executor(options, next(iter(options.devices), None))
        assert isinstance(driver, Driver)
        if arguments.in_process:
            results = counted(_in_process(driver, archive, key) for key in keys)
        else:
            results = counted(Survey(driver, options).results(archive, keys))
        if arguments.json:
            listed = list(map(_as_json, results))
            document = {"version": JSON_VERSION, "device": driver.description, "pipelines": listed}
            print(json.dumps(document))
        else:
            print(f"device: {driver.description}")
            for each in (each for each in results if each.result is not Result.BUILT):
                print(visible(f"{name_of(each.key)}: {each.result}: {each.reason}"), flush=True)
                print(each.output, end="\n" * bool(each.output), file=sys.stderr)
            print(tally(counts))
    if counts[Result.FAILED]:
        return Status.FAILED
    return Status.DONE if counts[Result.BUILT] and not counts[Result.UNKNOWN] else Status.BAD_INPUT


def _in_process(driver: Driver, archive: Archive, key: Key) -> Surveyed:
    try:
        return surveyed(key, driver.build_in_process(read_pipeline(archive, key)))
    except UnsupportedError as error:
        return Surveyed(key, Result.UNSUPPORTED, str(error))


def _as_json(each: Surveyed) -> dict[str, str | None]:
    (tag, hash_), result, reason, _ = each
    return {
        "kind": tag.name.lower(),
        "hash": f"{hash_:016x}",
        "result": str(result),
        "reason": reason or None,
    }
