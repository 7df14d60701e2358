"""Running each group's reduced cases again, to tell which bugs are fixed and which are back."""

import re
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

import attrs

from spirv_execution.interface.inputs import InputsError
from spirv_reducer import results
from spirv_reducer.case.loading import Case
from spirv_reducer.case.replaying import module_of
from spirv_reducer.checks.building import build_check
from spirv_reducer.checks.failure import Failure
from spirv_reducer.checks.outcome import Outcome
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.errors import NotInterestingError, ShrinkError, UsageError
from spirv_reducer.groups.blind_spots import blind_spot
from spirv_reducer.groups.folder import TriageFolder, open_triage
from spirv_reducer.groups.grouping import Group, GroupState
from spirv_reducer.groups.reducing import check_fingerprint
from spirv_reducer.groups.triage_json import GroupRecord
from spirv_reducer.options import Options
from spirv_reducer.reduction.choosing import Given, choose_case
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.results.saving import summary_in
from spirv_reducer.results.summary import Summary
from spirv_reducer.signatures.signature import reported_in
from spirv_reducer.targets.template import as_hunted, takes_options
from spirv_reducer.targets.tool import is_about_meaning
from spirv_reducer.targets.validator import Validator
from spirv_reducer.workers.choosing import open_pool
from spirv_reducer.workers.task import Task

_NOT_FOUND = re.compile(r"(?m)^.*(: (command )?not found$|error while loading shared libraries).*")
"""How shells and the loader say that a program of a script did not start."""


class Answer(StrEnum):
    """What a recheck says of a case. A group gets the first of these that any case has."""

    FAILS = "still fails"
    UNCHECKED = "could not be checked"
    DIFFERENT = "fails in another way"
    PASSES = "passes"


class Rechecked(NamedTuple):
    answer: Answer
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.answer} ({self.detail})" if self.detail else self.answer


class _Saved(NamedTuple):
    """A reduced case."""

    folder: Path
    signature: str | None
    summary: Summary | None
    tools: set[str | None]
    """Those that all the cases beside it are about."""


def recheck(path: Path, options: Options) -> list[tuple[GroupRecord, Rechecked]]:
    """What became of each group. It writes nothing in any case's folder.

    Without a check in `options`, each case has its own, under any other options that are given.
    """
    options.require_one_device()
    Validator.for_blaming(options)
    if options.has_check:  # Bad usage is not to be taken for a case's fault.
        options.require_consistent()
        is_drawn = takes_options(options) and options.tool_options is None  # by each case's seed
        check_fingerprint(attrs.evolve(options, tool_options="") if is_drawn else options)
    found: dict[str, Rechecked] = {}

    def ended(name: str, answer: Rechecked | ShrinkError) -> None:
        found[name] = _unchecked(answer) if isinstance(answer, ShrinkError) else answer

    with open_triage(path, None) as folder:
        groups, tasks = folder.settle_groups(), {}
        members = [member for group in groups for member in group.members]
        summaries = {entry.name: summary_in(path / result.folder) for entry, result in members}
        tools = {each.tool for each in summaries.values() if each}
        for entry, result in members:
            case_folder = (path / result.folder).absolute()
            saved = _Saved(case_folder, result.signature, summaries[entry.name], tools)
            try:
                tasks[entry.name] = _task(saved, entry.seed, options)
            except ShrinkError as error:
                ended(entry.name, error)
        uses_device = any(task.options.has_executor for task in tasks.values())
        with open_pool(attrs.evolve(options, vulkan=uses_device)) as pool, pool.running():
            for name, task in tasks.items():
                pool.submit(task, partial(ended, name))
        for name, each in found.items():
            folder.entries[name] = attrs.evolve(folder.entries[name], recheck=str(each))
        answers = {group.id: _conclude(folder, group, found) for group in groups}
        return [(group, answers[group.id]) for group in folder.save().groups]


def _task(saved: _Saved, seed: int | None, options: Options) -> Task[Rechecked]:
    directory, summary = Path.cwd(), saved.summary
    if not options.has_check:
        if summary is None or summary.options is None:
            raise UsageError(f"{saved.folder / results.SUMMARY} does not tell its check; give one")
        options = Options.from_given(summary.options | options.given())
        if summary.directory and Path(summary.directory).is_dir():
            directory = Path(summary.directory)
    options.require_consistent()
    options = attrs.evolve(as_hunted(options, seed, summary.options if summary else None), jobs=1)
    if options.runs_modules and (saved.folder / results.INPUTS).is_file():
        options = attrs.evolve(options, inputs=saved.folder / results.INPUTS)
    elif options.runs_modules and _needs_no_run(saved):
        options = attrs.evolve(options, compile_only=True)  # Its module may be undefined by now.
    return Task(function=partial(_check_again, saved), options=options, directory=directory)


def _needs_no_run(saved: _Saved) -> bool:
    """For a case without inputs. A built-in check saves those if its failure comes from a run."""
    then = Options.from_given(saved.summary.options or {}) if saved.summary else Options()
    is_of_a_tool = then.run is not None and not (then.differs or then.exact)
    return (then.runs_modules or is_of_a_tool) and not is_about_meaning(saved.signature or "")


def _conclude(folder: TriageFolder, group: Group, found: dict[str, Rechecked]) -> Rechecked:
    worst = _worst([found[entry.name] for entry, _ in group.members])
    if worst.answer is Answer.PASSES:
        folder.states[group.id] = GroupState.FIXED
    elif worst.answer is Answer.FAILS and folder.states.get(group.id) is GroupState.FIXED:
        folder.states[group.id] = GroupState.BACK
    return worst


def _worst(found: list[Rechecked]) -> Rechecked:
    return min(found, key=lambda each: list(Answer).index(each.answer))


def _check_again(saved: _Saved, options: Options) -> Rechecked:
    minimal = saved.folder / results.MINIMAL_MODULE
    paths = [saved.folder, *[minimal] * minimal.is_file()]
    try:
        cases = (choose_case(Given([path]), options, Observer()) for path in paths)
        found = _worst([_check(case, saved.signature, options) for case in cases])
    except InputsError as error:
        return _unchecked(error)
    if found.answer is not Answer.PASSES:
        return found
    if saved.summary is None:
        return Rechecked(Answer.UNCHECKED, f"its {results.SUMMARY} is missing or damaged")
    doubt = blind_spot(saved.summary, saved.signature, options, saved.tools)
    return Rechecked(Answer.UNCHECKED, doubt) if doubt else found


def _check(case: Case, signature: str | None, options: Options) -> Rechecked:
    outcomes: list[Outcome] = []
    check, original = build_check(options, case.facts), None if case.steps is None else case.module
    with Oracle(check, options, on_check=outcomes.append) as oracle:
        try:
            oracle.start(module_of(case), original, Path(results.variant_name(case.module)))
        except NotInterestingError:
            last = outcomes[-1]
            if last.cause:
                return Rechecked(Answer.UNCHECKED, last.summary)
            if last.timed_out:
                return Rechecked(Answer.DIFFERENT, last.summary)
            if missing := _NOT_FOUND.search(last.output):
                return Rechecked(Answer.UNCHECKED, missing[0])
            return Rechecked(Answer.PASSES)
    now = check.failure.signature if check.failure else reported_in(outcomes[-1].output)
    if not (now and signature) or Failure(now).same_as(Failure(signature)):
        return Rechecked(Answer.FAILS)
    return Rechecked(Answer.DIFFERENT, now)


def _unchecked(error: Exception) -> Rechecked:
    return Rechecked(Answer.UNCHECKED, str(error).partition("\n")[0])
