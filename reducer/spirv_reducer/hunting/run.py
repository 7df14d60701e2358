"""One hunt from start to end, with its index kept up to date all along."""

import time
from functools import partial

import attrs

from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.groups.folder import open_triage
from spirv_reducer.groups.reducing import check_fingerprint
from spirv_reducer.groups.refreshing import refresh_groups
from spirv_reducer.groups.triage_json import Document
from spirv_reducer.hunting.confirming import find_control
from spirv_reducer.hunting.findings import Findings
from spirv_reducer.hunting.request import HuntObserver, HuntProgress, HuntRequest
from spirv_reducer.hunting.scheduler import Scheduler
from spirv_reducer.hunting.shaders import load_shaders
from spirv_reducer.hunting.state import HuntState
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stopped, StopReason
from spirv_reducer.targets.validator import Validator
from spirv_reducer.workers.pool import Pool
from spirv_reducer.workers.task import Task

_MOST_SHADERS_AS_CONTROLS = 20
_SECONDS_FOR_A_CONTROL = 30.0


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
    options = request.options
    _require_suitable(options)
    deadline, validator = options.deadline(), Validator.for_blaming(options)
    shaders = load_shaders(request.shaders, validator, options.target_env, observer.say)
    pool.on_each_machine(Task(function=check_fingerprint, options=options))
    patient = attrs.evolve(options, jobs=1, timeout=options.timeout or _SECONDS_FOR_A_CONTROL)
    function = partial(find_control, shaders[:_MOST_SHADERS_AS_CONTROLS])
    control = pool.call(Task(function=function, options=patient))
    if not control.is_generated:
        observer.say("Generated shaders all fail, so only variants of the given ones are tried.")
    with open_triage(request.output, request.command) as folder:
        state = HuntState.read(request.output)
        state.turn_to(control.targets)
        refresh_groups(folder, options, pool)
        findings = Findings(folder, request)
        scheduler = Scheduler(request, shaders, control, state, findings, observer, pool)
        earlier_seconds, interruption = findings.totals.seconds, None

        def save() -> Document:
            seconds = earlier_seconds + time.monotonic() - scheduler.progress.began
            findings.totals.seconds = round(seconds, 1)
            return folder.save(state.files())

        try:
            save()
            with pool.running(deadline):
                scheduler.run(lambda at_once: (at_once or folder.is_save_due) and save())
        except Stopped as stop:
            is_signal = stop.reason not in (StopReason.OUT_OF_TIME, StopReason.CANCELLED)
            interruption = str(stop) if is_signal else None
        finally:
            document = save()
    if scheduler.fatal_error:
        raise ShrinkError(scheduler.fatal_error)
    waiting = sum(each.name is None and not each.is_wrong_result for each in state.failures)
    return Hunted(document, scheduler.progress, interruption, waiting)


def _require_suitable(options: Options) -> None:
    if options.interesting is not None or not options.has_check:
        raise UsageError("say what to test, with --run, --through, --vulkan or --runner")
    if options.differs or options.exact:
        raise UsageError(
            "a hunt finds wrong results with --through, --vulkan or --runner, not --differs"
        )
    if options.inputs:
        raise UsageError("--inputs cannot fit all of a hunt's shaders")
