"""Reducing one case for a folder of groups. This runs in a pool's processes."""

import hashlib
from pathlib import Path

import attrs

from spirv_execution.interface.inputs import InputsError
from spirv_execution.vulkan.protocol import Device
from spirv_reducer.case.formats import is_archive
from spirv_reducer.checks.building import build_check
from spirv_reducer.checks.check import RULES_VERSION
from spirv_reducer.checks.failure import Culprit
from spirv_reducer.errors import (
    NotInterestingError,
    OriginalInterestingError,
    ShrinkError,
    UndefinedError,
)
from spirv_reducer.groups.entry import CaseState, Cause, Entry, Reduced
from spirv_reducer.groups.operations import operations_in, what_is_left
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.reduction.best import Best
from spirv_reducer.reduction.choosing import Given, choose_case
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.reduction.run import run_reduction
from spirv_reducer.results.summary import State
from spirv_reducer.signatures.signature import WRONG_OUTPUTS, is_complaint
from spirv_reducer.targets.naming import command_name
from spirv_reducer.targets.tool import is_about_meaning
from spirv_reducer.targets.tool_options import parse_options
from spirv_reducer.workers.task import CasePaths

RESULTS = "cases"
_STATES = {
    State.MINIMAL: CaseState.REDUCED,
    State.STOPPED: CaseState.STOPPED,
    State.UNCONFIRMED: CaseState.UNCONFIRMED,
}


def check_fingerprint(options: Options) -> str:
    """Changes with the check's programs or device. Raises if the check cannot work here."""
    return build_check(options).fingerprint()


def failed_target(options: Options, device: Device | None, culprit: Culprit) -> str:
    """A name for what has failed. It stays the same when a tool or a driver is updated."""
    tool = command_name(options.run or options.through or "")
    driver = device.name.partition(" (")[0] if device else command_name(options.runner or "")
    if not (tool and driver):
        return tool or driver
    return {Culprit.TOOL: tool, Culprit.DRIVER: driver}.get(culprit, f"{tool} on {driver}")


def possible_targets(options: Options, device: Device | None) -> list[str]:
    return sorted({failed_target(options, device, culprit) for culprit in Culprit})


def reduce_case(entry: Entry, options: Options, paths: CasePaths) -> Entry:
    """Whatever goes wrong is in the entry that it returns."""
    try:
        if not paths.has_own_check:
            entry = attrs.evolve(entry, check_fingerprint=check_fingerprint(options))
        entry = _reduce(entry, options, paths.files[0], paths.output)
    except (NotInterestingError, UndefinedError) as error:
        entry = entry.ended(CaseState.NOT_FAILING, error)
    except OriginalInterestingError as error:
        entry = entry.ended(CaseState.ORIGINAL_FAILS, error)
    except Stopped as stop:
        entry = attrs.evolve(entry.ended(CaseState.STOPPED, stop), stop_reason=stop.reason)
    except (ShrinkError, InputsError) as error:
        entry = entry.ended(CaseState.BROKEN, error)
    except Exception as error:
        entry = entry.ended(CaseState.BROKEN, f"shrink failed with {type(error).__name__}: {error}")
    return attrs.evolve(entry, message=options.as_shown(entry.message))


def _reduce(entry: Entry, options: Options, path: Path, output: Path) -> Entry:
    case = choose_case(Given([path]), options, Observer())
    check = build_check(options, case.facts)
    try:
        best = run_reduction(case, check, output, options, Observer())
    except OriginalInterestingError:
        # A script that accepts the original may accept anything, but a crash is a crash.
        if check.failure is None or (check.failure.is_wrong_result and not check.keeps_defined):
            raise
        entry = _reduce(entry, options, case.files[1], output)
        note = "the original fails in the same way, so it was reduced as a bare module"
        return attrs.evolve(entry, message=entry.message or note)
    entry = entry.ended(_STATES[best.summary.state], best.summary.stop_reason or "")
    result = _reduced(best, f"{RESULTS}/{entry.name}")
    entry = attrs.evolve(entry, stop_reason=best.stop_reason, result=result)
    if entry.state is not CaseState.REDUCED or not _may_have_cause(entry, result, best):
        return entry
    try:
        return attrs.evolve(entry, result=attrs.evolve(result, cause=_cause(best)))
    except Stopped as stop:
        return attrs.evolve(entry.ended(CaseState.STOPPED, stop), stop_reason=stop.reason)
    except Exception as error:  # The result is sound, and can be grouped by what is left of it.
        message = f"grouped without its cause: shrink failed with {type(error).__name__}: {error}"
        return attrs.evolve(entry, message=message)


def _may_have_cause(entry: Entry, result: Reduced, best: Best) -> bool:
    """A crash's place, or a script that is written for one bug, tells the fault without one."""
    check = best.oracle.check
    if best.start.steps is not None or is_archive(best.smallest.binary):
        return False
    if check.failure is None:
        return check.keeps_defined and not (entry.check_names_bug or result.signature)
    signature = check.failure.signature
    return check.keeps_defined if is_about_meaning(signature) else is_complaint(signature)


def _cause(best: Best) -> Cause:
    from spirv_reducer.groups.causes.finding import cause_of  # Most triages never need it.
    from spirv_reducer.groups.causes.probing import Prober

    needed = best.summary.tool_options
    options = None if needed is None else parse_options(" ".join(needed))
    result = best.smallest.candidate
    inputs = result.inputs or best.oracle.check.saved_inputs(result)
    probe = Prober(best.oracle, result._replace(inputs=inputs, tool_options=options))
    return cause_of(probe, best.oracle.check.template)


def _reduced(result: Best, folder: str) -> Reduced:
    summary, original = result.summary, result.summary.original_instructions
    smallest = result.minimal_module or result.variant
    steps = result.variant.steps or ()
    check, options = result.oracle.check, result.oracle.options
    is_wrong = summary.signature in WRONG_OUTPUTS or check.keeps_defined
    target = failed_target(options, check.device, check.failure.culprit) if check.failure else None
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
        target=target,
        tool_options=summary.tool_options,
        site=result.oracle.sites.of_start,
        left=what_is_left(smallest.binary),
        rules_version=RULES_VERSION,
    )
