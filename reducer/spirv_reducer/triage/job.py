"""One case's reduction, as data that can travel to another process or machine."""

import contextlib
import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import attrs

from spirv_execution.interface.inputs import InputsError
from spirv_reducer.case.loading import Case, load_case
from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.checks.signature import WRONG_OUTPUTS
from spirv_reducer.errors import (
    NotInterestingError,
    OriginalInterestingError,
    ShrinkError,
    UndefinedError,
)
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.reduction.best import Best
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.reduction.options import Options
from spirv_reducer.reduction.run import run_reduction
from spirv_reducer.results.saving import load_for_result
from spirv_reducer.results.summary import State
from spirv_reducer.triage.entry import Entry, Fate, Reduced
from spirv_reducer.triage.operations import operations_in

RESULTS = "cases"
_FATES = {
    State.MINIMAL: Fate.REDUCED,
    State.STOPPED: Fate.STOPPED,
    State.UNCONFIRMED: Fate.UNCONFIRMED,
}


@attrs.frozen(kw_only=True)
class Job:
    entry: Entry
    files: tuple[Path, ...]
    """The case's, with the recording or the bare module first. Like all paths here, absolute."""
    output: Path
    directory: Path
    """Where the check runs."""
    choice: CheckChoice
    options: Options

    def ended(self, fate: Fate, message: str) -> Entry:
        return attrs.evolve(self.entry, fate=fate, message=message)


@attrs.frozen(kw_only=True)
class Call:
    """Other work that needs the check. `function` gets it as it is on the machine that runs it."""

    function: Callable[[CheckChoice], object]
    choice: CheckChoice
    directory: Path

    def __call__(self) -> object:
        with contextlib.chdir(self.directory):
            return self.function(self.choice)


Work = Job | Call


def failed(work: Work, error: ShrinkError) -> Entry | ShrinkError:
    """The answer for work that could not be done."""
    return work.ended(Fate.BROKEN, str(error)) if isinstance(work, Job) else error


def check_fingerprint(choice: CheckChoice, directory: Path) -> str:
    """Changes with the check's programs or device. Raises if the check cannot work here."""
    with contextlib.chdir(directory):
        return attrs.evolve(choice, seed=None).build(Case(b"")).fingerprint()


def perform(job: Job) -> Entry:
    """Whatever goes wrong is in the entry. It changes directory, so it needs its own process."""
    try:
        with contextlib.chdir(job.directory):
            return _reduce(job, _load(job, job.files[0]))
    except (NotInterestingError, UndefinedError) as error:
        return job.ended(Fate.NOT_FAILING, str(error))
    except OriginalInterestingError as error:
        return job.ended(Fate.ORIGINAL_FAILS, str(error))
    except Stopped as stop:
        return job.ended(Fate.STOPPED, stop.reason)
    except (ShrinkError, InputsError) as error:
        return job.ended(Fate.BROKEN, str(error))
    except Exception as error:
        return job.ended(Fate.BROKEN, f"shrink failed with {type(error).__name__}: {error}")


def _load(job: Job, path: Path) -> Case:
    load = partial(load_case, path, None, None)
    return load_for_result(job.output, load, job.options.settings.target_env)


def _reduce(job: Job, case: Case) -> Entry:
    check = job.choice.build(case)
    try:
        result = run_reduction(case, check, job.output, job.options, Observer())
    except OriginalInterestingError:
        # A script that accepts the original may accept anything, but a crash is a crash.
        if check.learned.get("signature") in (None, *WRONG_OUTPUTS):
            raise
        entry = _reduce(job, _load(job, case.files[1]))
        note = "the original fails in the same way, so it was reduced as a bare module"
        return attrs.evolve(entry, message=entry.message or note)
    entry = job.ended(_FATES[result.summary.state], result.summary.stop_reason or "")
    return attrs.evolve(entry, result=_reduced(result, f"{RESULTS}/{entry.name}"))


def _reduced(result: Best, folder: str) -> Reduced:
    summary, original = result.summary, result.summary.original_instructions
    smallest = result.minimal_module or result.variant
    steps = result.variant.steps or ()
    is_wrong = summary.signature in WRONG_OUTPUTS or result.oracle.check.keeps_defined
    return Reduced(
        folder=folder,
        signature=result.signature,
        kinds=summary.kinds,
        telling_kinds=sorted({step.kind for step in steps if not step.supporting}),
        start_steps=summary.start.steps,
        steps=summary.result.steps,
        start_instructions=summary.start.instructions,
        instructions=smallest.instructions,
        added_instructions=None if original is None else summary.result.instructions - original,
        module_digest=hashlib.sha256(smallest.binary).hexdigest(),
        checks=summary.checks + summary.earlier_checks,
        caveats=summary.caveats,
        operations=operations_in(smallest.binary) if is_wrong and not steps else [],
    )
