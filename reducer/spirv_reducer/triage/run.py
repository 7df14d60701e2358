"""One triage from start to end, with its index kept up to date all along."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import attrs

from spirv_reducer.errors import UsageError
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.results import REPORT
from spirv_reducer.results.files import ResultFolder
from spirv_reducer.triage.discovery import OWN_CHECK, Found, find_cases
from spirv_reducer.triage.entry import Entry, Fate
from spirv_reducer.triage.grouping import Group, grouped
from spirv_reducer.triage.index import INDEX, INDEX_MARKDOWN, index_page
from spirv_reducer.triage.job import RESULTS, Job
from spirv_reducer.triage.planning import Request, plan
from spirv_reducer.triage.pool import Pool
from spirv_reducer.triage.triage_json import TRIAGE_JSON, read_entries, to_triage_json

# The index grows with the cases, so it waits this many times as long as its last save took.
_REST_PER_SAVE = 20


@attrs.frozen
class Triaged:
    entries: list[Entry]
    groups: list[Group]
    done_before: int
    stop_reason: str | None


def cases_to_triage(request: Request) -> list[Found]:
    """Raises `UsageError` if the request makes no sense, before anything is written."""
    root, output = request.root, request.output
    if root.resolve().is_relative_to(output.resolve()):
        raise UsageError(f"{root} is within the output folder {output}; choose another -o")
    found = find_cases(root, output)
    if not found:
        raise UsageError(f"{root}: there is no recording or module under it")
    if not request.choice.is_given and not any(each.own_check for each in found):
        advice = "say what the bug is, with --interesting, --run or --vulkan"
        raise UsageError(f"no case under {root} has a {OWN_CHECK}; {advice}")
    return found


def run_triage(
    found: Sequence[Found], request: Request, pool: Pool, on_end: Callable[[Entry, int], None]
) -> Triaged:
    """`on_end` hears of each case that this run deals with, and of how many there are."""
    fingerprints = pool.fingerprints(request.choice) if request.choice.is_given else {""}
    with ResultFolder(request.output) as folder:
        earlier = _earlier_entries(request.output)
        index = _Index(folder, request)
        jobs, broken = [], []
        for each in found:
            try:
                job = plan(each, request)
            except UsageError as error:
                entry = Entry(name=each.name, input=str(each.path), fate=Fate.BROKEN)
                broken.append(attrs.evolve(entry, message=str(error)))
                index.entries[each.name] = broken[-1]
                continue
            if _is_done(job, earlier.get(each.name), fingerprints):
                index.entries[each.name] = attrs.evolve(
                    earlier[each.name],
                    input=job.entry.input,
                    check_names_bug=job.entry.check_names_bug,
                )
            else:
                index.entries[each.name] = job.entry
                jobs.append(job)

        def ended(entry: Entry) -> None:
            index.note(entry)
            on_end(entry, len(jobs) + len(broken))

        stop_reason = None
        try:
            index.save()
            for entry in broken:
                ended(entry)
            pool.run(jobs, ended)
        except Stopped as stop:
            stop_reason = stop.reason
        finally:
            index.save()
    entries = list(index.entries.values())
    return Triaged(entries, grouped(entries), len(found) - len(jobs) - len(broken), stop_reason)


def _earlier_entries(output: Path) -> dict[str, Entry]:
    if (output / TRIAGE_JSON).exists():
        return read_entries(output / TRIAGE_JSON)
    for name in (INDEX, INDEX_MARKDOWN):
        if (output / name).exists() and not (output / RESULTS).is_dir():
            raise UsageError(f"{output / name} is not from an earlier triage; choose another -o")
    return {}


def _is_done(job: Job, earlier: Entry | None, fingerprints: set[str]) -> bool:
    """The first release blamed drivers for rounding and compared no bare module, so its cases under
    `--vulkan` are looked at again. Those whose verdicts still hold cost no check.
    """
    return (
        earlier is not None
        and earlier.fate.is_settled
        and earlier.key == job.entry.key
        and earlier.check_fingerprint in fingerprints
        and not (job.choice.vulkan and earlier.release is None)
        and (earlier.result is None or (job.output / REPORT).is_file())
    )


class _Index:
    def __init__(self, folder: ResultFolder, request: Request) -> None:
        self.entries: dict[str, Entry] = {}
        self._folder = folder
        self._request = request
        self._next_save = -math.inf

    def note(self, entry: Entry) -> None:
        self.entries[entry.name] = entry
        if time.monotonic() >= self._next_save:
            self.save()

    def save(self) -> None:
        began = time.monotonic()
        entries, command = list(self.entries.values()), self._request.command
        groups = grouped(entries)
        page = index_page(entries, groups, command)
        texts = {
            TRIAGE_JSON: to_triage_json(entries, groups, command),
            INDEX: page.html,
            INDEX_MARKDOWN: page.markdown,
        }
        self._folder.save({name: text.encode() for name, text in texts.items()})
        now = time.monotonic()
        self._next_save = now + _REST_PER_SAVE * (now - began)
