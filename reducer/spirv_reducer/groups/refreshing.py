"""Bringing what tells earlier groups apart up to date, before new failures are compared with them.

A crash's offset changes when its tool is rebuilt, and earlier releases stored no site or target.
"""

from contextlib import suppress
from functools import partial
from pathlib import Path

import attrs

from spirv_execution.interface.inputs import InputsError
from spirv_reducer import results
from spirv_reducer.case.loading import read_file
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.building import build_check
from spirv_reducer.errors import ShrinkError
from spirv_reducer.groups.entry import Reduced
from spirv_reducer.groups.folder import TriageFolder
from spirv_reducer.groups.reducing import possible_targets
from spirv_reducer.options import Options
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.results.saving import summary_in
from spirv_reducer.signatures.site import Site, differ, is_silent_crash
from spirv_reducer.targets.naming import command_name
from spirv_reducer.targets.target import LONGEST_HANG
from spirv_reducer.targets.template import as_hunted
from spirv_reducer.workers.pool import Pool
from spirv_reducer.workers.task import Task


def refresh_groups(folder: TriageFolder, options: Options, pool: Pool) -> None:
    """Run the first case of each group of silent crashes again, for its site in today's build."""

    def update(name: str, result: Reduced) -> None:
        folder.entries[name] = attrs.evolve(folder.entries[name], result=result)

    def ended(name: str, result: Reduced, site: Site | ShrinkError | None) -> None:
        if isinstance(site, Site) and not differ(site, result.site):
            update(name, attrs.evolve(result, site=site))

    for name, entry in list(folder.entries.items()):
        if entry.result and entry.result.target is None and not entry.own_check:
            target = _target_in(folder.path / entry.result.folder)
            update(name, attrs.evolve(entry.result, target=target))
    if not options.has_check or not options.can_keep_a_hang:  # Such checks have no sites.
        return
    with pool.running():
        for group in folder.earlier_groups:
            entry = folder.entries[group.members[0][0].name]
            if (result := entry.result) and is_silent_crash(result.signature):
                try:
                    function = partial(_site_now, result, _candidate(folder.path / result.folder))
                except ShrinkError:  # A user may have deleted the case.
                    continue
                summary = summary_in(folder.path / result.folder)
                then = summary.options if summary else None
                seeded = attrs.evolve(as_hunted(options, entry.seed, then), jobs=1)
                task = Task(function=function, options=seeded)
                pool.submit(task, partial(ended, entry.name, result))


def _target_in(folder: Path) -> str | None:
    """What failed in an earlier release's result, if its summary leaves no doubt."""
    if not (summary := summary_in(folder)) or not (given := summary.options):
        return None
    command = given.get("run") or given.get("through")
    if not (given.get("vulkan") or given.get("runner")):
        return command_name(command) if command else None
    return None if command or given.get("against") else summary.tool


def _candidate(folder: Path) -> Candidate:
    inputs = folder / results.INPUTS
    archive = folder / results.VARIANT_ARCHIVE
    module = read_file(archive if archive.is_file() else folder / results.VARIANT)
    return Candidate(module, read_file(inputs) if inputs.is_file() else b"")


def _site_now(result: Reduced, candidate: Candidate, options: Options) -> Site | None:
    """None unless the result is this target's, and still crashes it in the same way."""
    check = build_check(options)
    if result.target not in (None, *possible_targets(options, check.device)):
        return None
    timeout = options.timeout or LONGEST_HANG
    with suppress(InputsError), lone_trial(candidate.module, timeout) as trial:
        trial.inputs = candidate.inputs
        check.prepare(candidate.module, None, None)
        check.run_start(trial)
    if not (check.failure and check.failure.signature == result.signature):
        return None
    if not check.can_trace:
        return check.failure.site
    with lone_trial(candidate.module, timeout) as trial:
        trial.inputs = candidate.inputs
        return check.trace(trial).site
