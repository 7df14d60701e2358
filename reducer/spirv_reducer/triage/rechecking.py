"""Running each group's reduced cases again, to tell which bugs are fixed and which are back."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

import attrs

from spirv_execution.interface.inputs import InputsError
from spirv_reducer import results
from spirv_reducer.case.loading import Case, load_case
from spirv_reducer.case.replaying import replay_range
from spirv_reducer.checks.check import Outcome, Verdict
from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.checks.finding import compared_nothing
from spirv_reducer.checks.signature import WRONG_OUTPUTS, signature_of
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.engine.settings import Settings
from spirv_reducer.errors import NotInterestingError, ShrinkError
from spirv_reducer.process.runner import Finished
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.triage.entry import Entry
from spirv_reducer.triage.folder import TriageFolder
from spirv_reducer.triage.grouping import Group, Standing
from spirv_reducer.triage.job import Call, Work
from spirv_reducer.triage.pool import Pool


class Answer(StrEnum):
    """What a recheck says of a case. A group gets the first of these that any case has."""

    FAILS = "still fails"
    UNTOLD = "could not be checked"
    DIFFERENT = "fails in another way"
    PASSES = "passes"


class Rechecked(NamedTuple):
    answer: Answer
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.answer} ({self.detail})" if self.detail else self.answer


class Setup(NamedTuple):
    """How to check one case."""

    choice: CheckChoice
    settings: Settings
    directory: Path


def recheck(
    folder: TriageFolder, setup_for: Callable[[Entry], Setup], pool: Pool
) -> dict[str, Rechecked]:
    """What became of each group, by its id. It writes nothing in any case's folder."""
    found: dict[str, Rechecked] = {}
    names: dict[int, str] = {}
    groups = folder.settle_groups()

    def calls() -> Iterator[Call]:
        for entry, result in (member for group in groups for member in group.members):
            try:
                choice, settings, directory = setup_for(entry)
            except ShrinkError as error:
                found[entry.name] = _untold(error)
                continue
            case = (folder.path / result.folder).absolute()
            function = partial(_check_again, case, result.signature, settings)
            seeded = attrs.evolve(choice, seed=entry.seed or 0)
            call = Call(function=function, choice=seeded, directory=directory)
            names[id(call)] = entry.name
            yield call

    def ended(work: Work, answer: Rechecked | ShrinkError) -> None:
        found[names.pop(id(work))] = _untold(answer) if isinstance(answer, ShrinkError) else answer

    pool.serve(partial(next, calls(), None), ended)
    for name, each in found.items():
        folder.entries[name] = attrs.evolve(folder.entries[name], recheck=str(each))
    return {group.id: _conclude(folder, group, found) for group in groups}


def _conclude(folder: TriageFolder, group: Group, found: dict[str, Rechecked]) -> Rechecked:
    worst = _worst([found[entry.name] for entry, _ in group.members])
    if worst.answer is Answer.PASSES:
        folder.standings[group.id] = Standing.FIXED
    elif worst.answer is Answer.FAILS and folder.standings.get(group.id) is Standing.FIXED:
        folder.standings[group.id] = Standing.BACK
    return worst


def _worst(found: list[Rechecked]) -> Rechecked:
    return min(found, key=lambda each: list(Answer).index(each.answer))


def _check_again(
    result: Path, signature: str | None, settings: Settings, choice: CheckChoice
) -> Rechecked:
    takes_inputs = choice.vulkan or choice.through is not None or choice.keep_defined
    if takes_inputs and (result / results.INPUTS).is_file():
        choice = attrs.evolve(choice, inputs=result / results.INPUTS)
    paths = [result, *(path for path in [result / results.MINIMAL_MODULE] if path.is_file())]
    try:
        return _worst([_check(load_case(path), signature, settings, choice) for path in paths])
    except Stopped:
        raise
    except (ShrinkError, InputsError) as error:
        return _untold(error)


def _check(case: Case, signature: str | None, settings: Settings, choice: CheckChoice) -> Rechecked:
    outcomes: list[Outcome] = []
    check, is_bare = choice.build(case), case.steps is None
    variant = case.module if is_bare else replay_range(case).binary
    with Oracle(check, attrs.evolve(settings, jobs=1), on_check=outcomes.append) as oracle:
        try:
            oracle.start(variant, None if is_bare else case.module, Path(results.VARIANT))
        except NotInterestingError:
            last = outcomes[-1]
            if last.verdict is Verdict.CANNOT_TELL or compared_nothing(last.summary):
                return Rechecked(Answer.UNTOLD, last.summary)
            if last.timed_out:
                return Rechecked(Answer.DIFFERENT, last.summary)
            return Rechecked(Answer.PASSES)
    # A script has no signature, but may print a crash report that has.
    now = check.learned.get("signature") or signature_of(Finished(0, stderr=outcomes[-1].output))
    if not (now and signature) or now == signature or {now, signature} <= set(WRONG_OUTPUTS):
        return Rechecked(Answer.FAILS)
    return Rechecked(Answer.DIFFERENT, now)


def _untold(error: Exception) -> Rechecked:
    return Rechecked(Answer.UNTOLD, str(error).partition("\n")[0])
