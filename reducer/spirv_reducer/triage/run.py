"""One triage from start to end, with its index kept up to date all along."""

import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import attrs

from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.groups.entry import CaseState, Entry
from spirv_reducer.groups.folder import TriageFolder, open_triage
from spirv_reducer.groups.planning import OWN_CHECK, Found, PlannedCase, plan
from spirv_reducer.groups.reducing import check_fingerprint
from spirv_reducer.groups.refreshing import refresh_groups
from spirv_reducer.groups.triage_json import GroupRecord
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.results import REPORT
from spirv_reducer.triage.archives import with_pipelines
from spirv_reducer.triage.discovery import find_cases
from spirv_reducer.workers.pool import Pool
from spirv_reducer.workers.task import Task


@attrs.frozen(kw_only=True)
class Request:
    """What the user asked for."""

    root: Path
    output: Path
    options: Options
    """If they have no check, each case has its own."""
    command: str = ""


@attrs.frozen
class Triaged:
    entries: list[Entry]
    """Of the cases that were asked for. The groups hold earlier ones too."""
    groups: list[GroupRecord]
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
    if not request.options.has_check and not any(each.own_check for each in found):
        advice = "say what the bug is, with --interesting, --run, --through, --vulkan or --runner"
        raise UsageError(f"no case under {root} has a {OWN_CHECK}; {advice}")
    return found


def run_triage(
    found: Sequence[Found],
    request: Request,
    pool: Pool,
    on_end: Callable[[Entry, int], None],
    notice: Callable[[str], None] = lambda _: None,
) -> Triaged:
    """`on_end` hears of each case that this run deals with, and of how many there are."""
    fingerprints = [""]
    if request.options.has_check:
        fingerprints = pool.on_each_machine(
            Task(function=check_fingerprint, options=request.options)
        )
    with open_triage(request.output, request.command) as folder:
        found = list(with_pipelines(found, request.output, request.options, notice))
        earlier = dict(folder.entries)
        options = attrs.evolve(request.options, kinds_by_signature=_kinds_needed(earlier.values()))
        request = attrs.evolve(request, options=options)
        pending, broken, names = [], [], set[str]()
        for each in found:
            each = attrs.evolve(each, name=_free_name(each, request, earlier, names))
            names.add(each.name)
            try:
                case = plan(each, request.output, options)
            except UsageError as error:
                entry = Entry(name=each.name, input=str(each.path), state=CaseState.BROKEN)
                broken.append(attrs.evolve(entry, message=str(error)))
                folder.entries[each.name] = broken[-1]
                continue
            if _is_done(case, earlier.get(each.name), fingerprints):
                folder.entries[each.name] = attrs.evolve(
                    earlier[each.name],
                    input=case.entry.input,
                    check_names_bug=case.entry.check_names_bug,
                )
            else:
                folder.entries[each.name] = case.entry
                pending.append(case)
        _forget_removed(folder, request.root, names)

        def ended(entry: Entry) -> None:
            folder.entries[entry.name] = entry
            folder.note_failure(entry)
            if folder.is_save_due:
                folder.save()
            on_end(entry, len(pending) + len(broken))

        def answered(case: PlannedCase, answer: Entry | ShrinkError) -> None:
            if not isinstance(answer, Stopped):
                ended(case.ended(answer))

        stop_reason = None
        try:
            folder.save()
            for entry in broken:
                ended(entry)
            if not all(_was_broken(case, earlier.get(case.entry.name)) for case in pending):
                refresh_groups(folder, request.options, pool)
            with pool.running():
                for case in pending:
                    task = case.task(pool.jobs_for_each(len(pending)))
                    pool.submit(task, partial(answered, case))
        except Stopped as stop:
            stop_reason = str(stop)
        finally:
            document = folder.save()
    entries = [entry for entry in document.cases if entry.name in names]
    return Triaged(entries, document.groups, len(found) - len(pending) - len(broken), stop_reason)


def _kinds_needed(earlier: Iterable[Entry]) -> dict[str, frozenset[str]]:
    """Only earlier runs count, so that no result depends on which case ends first."""
    kinds = defaultdict[str, frozenset[str]](frozenset)
    for entry in earlier:
        if entry.state is CaseState.REDUCED and entry.result and entry.result.signature:
            kinds[entry.result.signature] |= frozenset(entry.result.telling_kinds)
    return dict(kinds)


def _free_name(found: Found, request: Request, earlier: dict[str, Entry], taken: set[str]) -> str:
    """The case's name, with a number if a case from another folder has had that name."""
    for number in itertools.count(1):
        name = found.name if number == 1 else f"{found.name}~{number}"
        if name in taken:
            continue
        other = earlier.get(name)
        if other is None or _real(other.input) == _real(found.path):
            break
        with suppress(UsageError):
            if (
                other.key == plan(found, request.output, request.options).entry.key
            ):  # It has only moved.
                break
    return name


def _forget_removed(folder: TriageFolder, root: Path, names: set[str]) -> None:
    """Drop the cases that have left `root`, except those that a group recommends."""
    kept = names | {group.members[0][0].name for group in folder.earlier_groups}
    for entry in list(folder.entries.values()):
        if entry.name not in kept and _real(entry.input).is_relative_to(_real(root)):
            del folder.entries[entry.name]


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike `resolve`, it never raises.


def _was_broken(case: PlannedCase, earlier: Entry | None) -> bool:
    return earlier is not None and (earlier.state, earlier.key) == (
        CaseState.BROKEN,
        case.entry.key,
    )


def _is_done(case: PlannedCase, earlier: Entry | None, fingerprints: list[str]) -> bool:
    return (
        earlier is not None
        and earlier.state.is_settled
        and earlier.key == case.entry.key
        and earlier.check_fingerprint in fingerprints
        and (earlier.result is None or (case.paths.output / REPORT).is_file())
    )
