"""One hunt from start to end, with its index kept up to date all along."""

import time
from collections.abc import Collection, Sequence
from functools import partial

import attrs

from spirv_fuzzer.generation import usual_name
from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.groups.folder import open_triage
from spirv_reducer.groups.reducing import check_fingerprint
from spirv_reducer.groups.refreshing import refresh_groups
from spirv_reducer.groups.triage_json import Document, LackRecord
from spirv_reducer.hunting.confirming import Control, find_control
from spirv_reducer.hunting.findings import Findings
from spirv_reducer.hunting.hunted_target import HuntedTarget
from spirv_reducer.hunting.lacks import LackLearner
from spirv_reducer.hunting.programs import Shader, can_do_without
from spirv_reducer.hunting.request import HuntObserver, HuntProgress, HuntRequest
from spirv_reducer.hunting.scheduler import Scheduler
from spirv_reducer.hunting.seeded_options import options_for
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
    request = _with_usual_names(request)
    deadline, validator = options.deadline(), Validator.for_blaming(options)
    shaders = load_shaders(request.shaders, validator, options.target_env, observer.say)
    pool.on_each_machine(Task(function=check_fingerprint, options=options_for(options, 0)))
    on_each = [attrs.evolve(options, devices=(each,)) for each in options.devices] or [options]
    controls = [_control_for(each, shaders, pool) for each in on_each]
    if not any(each.is_generated for each in controls):
        observer.say("Generated shaders all fail, so only variants of the given ones are tried.")
    if not any(each.has_memory for each in controls):
        request = attrs.evolve(request, options=attrs.evolve(options, compile_only=True))
    with open_triage(request.output, request.command) as folder:
        state = HuntState.read(request.output)
        targets = _targets(request, controls, state, observer)
        for each in on_each:
            refresh_groups(folder, each, pool)
        findings = Findings(folder, request)
        scheduler = Scheduler(request, shaders, targets, state, findings, observer, pool)
        earlier_seconds, interruption = findings.totals.seconds, None

        def save() -> Document:
            seconds = earlier_seconds + time.monotonic() - scheduler.progress.began
            findings.totals.seconds = round(seconds, 1)
            findings.totals.lacks = [
                LackRecord(each.target, name, reason)
                for each in state.supports
                for name, reason in each.lacks.items()
            ]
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


def _control_for(options: Options, shaders: Sequence[Shader], pool: Pool) -> Control:
    patient = attrs.evolve(options, jobs=1, timeout=options.timeout or _SECONDS_FOR_A_CONTROL)
    function = partial(find_control, shaders[:_MOST_SHADERS_AS_CONTROLS])
    return pool.call(Task(function=function, options=patient))


def _targets(
    request: HuntRequest, controls: list[Control], state: HuntState, observer: HuntObserver
) -> list[HuntedTarget]:
    def is_possible(lacks: Collection[str]) -> bool:
        return can_do_without([*request.without, *lacks])

    state.turn_to(sorted({name for each in controls for name in each.targets}))
    supports = state.supports_of([each.build for each in controls])
    devices = request.options.devices or (None,)
    return [
        HuntedTarget(device, control, LackLearner(support, is_possible, observer.say))
        for device, control, support in zip(devices, controls, supports, strict=True)
    ]


def _require_suitable(options: Options) -> None:
    if options.interesting is not None or not options.has_check:
        raise UsageError("say what to test, with --run, --through, --vulkan or --runner")
    if options.differs or options.exact:
        raise UsageError(
            "a hunt finds wrong results with --through, --vulkan or --runner, not --differs"
        )
    if options.inputs:
        raise UsageError("--inputs cannot fit all of a hunt's shaders")


def _with_usual_names(request: HuntRequest) -> HuntRequest:
    try:
        names = tuple(map(usual_name, request.without))
    except ValueError as error:
        raise UsageError(f"--without: {error}") from error
    if names and not can_do_without(names):
        raise UsageError(f"--without: no shader can be generated without {', '.join(names)}")
    return attrs.evolve(request, without=names)
