"""One hunt from start to end, with its index kept up to date all along."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.checks.validator import Validator
from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.hunting.confirming import Control, find_control
from spirv_reducer.hunting.findings import Findings
from spirv_reducer.hunting.programs import Shader
from spirv_reducer.hunting.request import HuntObserver, HuntProgress, HuntRequest
from spirv_reducer.hunting.scheduler import Scheduler
from spirv_reducer.hunting.shaders import load_shaders
from spirv_reducer.hunting.state import HuntState
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.triage.folder import open_triage
from spirv_reducer.triage.job import Call, Work
from spirv_reducer.triage.pool import Pool
from spirv_reducer.triage.triage_json import Document

_MOST_SHADERS_AS_CONTROLS = 20
_SECONDS_FOR_A_CONTROL = 30.0
_DRIVER_BATCH_FACTOR = 3  # A driver's process is slow to start.


@attrs.frozen
class Hunted:
    document: Document
    progress: HuntProgress
    interruption: str | None
    """Why it ended, unless that was for a limit."""
    waiting: int
    """How many failures with new signatures are not yet confirmed."""


def run_hunt(request: HuntRequest, pool: Pool, observer: HuntObserver) -> Hunted:
    """Raises `UsageError` if the command fails on anything, and `ShrinkError` if it comes to."""
    settings = request.options.settings
    deadline = settings.deadline()
    _require_suitable(request.choice)
    validator = Validator.find(settings.validator_flags) if settings.validate else None
    if settings.validate and validator is None:
        observer.say("spirv-val is not installed, so no shader and no output is validated.")
    shaders = load_shaders(request.shaders, validator, settings.target_env, observer.say)
    pool.fingerprints(request.choice)
    control = _control(request, shaders, pool)
    if not control.is_generated:
        observer.say("Generated shaders all fail, so only variants of the given ones are tried.")
    with open_triage(request.output, request.command) as folder:
        state, findings = HuntState.read(request.output), Findings(folder, request)
        batch_seconds = pool.seconds_per_call * (
            _DRIVER_BATCH_FACTOR if request.choice.vulkan else 1
        )
        scheduler = Scheduler(request, shaders, control, state, findings, observer, batch_seconds)
        earlier_seconds, interruption = findings.totals.seconds, None

        def save() -> Document:
            seconds = earlier_seconds + time.monotonic() - scheduler.progress.began
            findings.totals.seconds = round(seconds, 1)
            return folder.save(state.files())

        def ended(work: Work, answer: Any) -> None:
            scheduler.ended(work, answer)
            if folder.is_save_due or not isinstance(answer, list):  # A finding is saved at once.
                save()

        try:
            save()
            pool.serve(scheduler.supply, ended, deadline)
        except Stopped as stop:
            interruption = stop.reason if time.monotonic() < deadline else None
        finally:
            document = save()
    if scheduler.fatal_error:
        raise ShrinkError(scheduler.fatal_error)
    waiting = sum(each.name is None and not each.is_wrong_result for each in state.failures)
    return Hunted(document, scheduler.progress, interruption, waiting)


def _require_suitable(choice: CheckChoice) -> None:
    if choice.interesting is not None or not choice.is_given:
        raise UsageError("say what to test, with --run, --through or --vulkan")
    if choice.differs or choice.exact:
        raise UsageError("a hunt finds wrong results with --through or --vulkan, not --differs")
    if choice.inputs:
        raise UsageError("--inputs cannot fit all of a hunt's shaders")


def _control(request: HuntRequest, shaders: list[Shader], pool: Pool) -> Control:
    settings = request.options.settings
    settings = attrs.evolve(settings, timeout=settings.timeout or _SECONDS_FOR_A_CONTROL)
    function = partial(find_control, shaders[:_MOST_SHADERS_AS_CONTROLS], settings)
    calls = iter([Call(function=function, choice=request.choice, directory=Path.cwd())])
    answers: list[Control | ShrinkError] = []
    pool.serve(lambda: next(calls, None), lambda _, answer: answers.append(answer))
    if isinstance(answers[0], ShrinkError):
        raise answers[0]
    return answers[0]
