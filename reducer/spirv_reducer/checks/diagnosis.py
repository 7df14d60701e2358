"""Whether a target fails on a module, and whose fault that is."""

from itertools import chain, tee
from typing import TYPE_CHECKING

import attrs

from spirv_execution.interface.plan import WRONG_RESULT
from spirv_reducer.case.formats import is_archive
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.failure import (
    Culprit,
    Diagnosis,
    Evidence,
    Failure,
    NoFailure,
    Reference,
    agreement,
)
from spirv_reducer.process.trial import Trial
from spirv_reducer.references.references import References
from spirv_reducer.targets.target import (
    Cause,
    Compiled,
    Crashed,
    Executor,
    Inconclusive,
    Observation,
    Phase,
    Printed,
    Target,
)

if TYPE_CHECKING:
    from spirv_execution.input_search.finding import Found

_TROUBLES = (Cause.UNUSABLE, Cause.OTHER_CULPRIT)


def observe(
    target: Target, references: References, trial: Trial, candidate: Candidate, runs: bool = True
) -> Observation:
    return target.observe(trial, lambda: references.interpreter.safe_plan(candidate, runs))


def diagnose_start(
    target: Target, references: References, trial: Trial, start: Candidate
) -> Diagnosis:
    """Like `diagnose`, but on each set of inputs until one shows a failure.

    A tool runs once for all of them, and a driver runs those that were found in one process.
    """
    options = references.options
    if only_compiles(references, start) or not (options.through or options.has_executor):
        return diagnose(target, references, trial, start)
    from spirv_reducer.references.other_inputs import running_ahead

    seen = None if isinstance(target, Executor) else observe(target, references, trial, start)
    if seen and not isinstance(seen, Compiled):
        return diagnose(target, references, trial, start, seen=seen)
    output = seen.module if isinstance(seen, Compiled) else None
    sets, first = references.input_sets, references.interpreter

    def diagnose_on(own: References) -> Diagnosis:
        found = diagnose(target, own, trial, start, seen=seen)
        inputs = own.interpreter.found_inputs
        return attrs.evolve(found, inputs=inputs) if isinstance(found, Failure) else found

    found = [] if sets.has_searched else [diagnose_on(references)]
    if not found or _may_fail_on_others(found[0]):
        others = (references.on(each) for each in sets.others if each is not first)
        pending, ahead = tee(chain([references] * (not found), others))
        with running_ahead(list(ahead) if references.executor else [], trial, output):
            for each in pending:
                found.append(diagnose_on(each))
                if isinstance(found[-1], Failure):
                    return found[-1]
    if not all(map(_may_fail_on_others, found[:1])):
        return found[0]
    return _without_failure(found, sets.found)


def only_compiles(references: References, candidate: Candidate) -> bool:
    device = references.executor.device if references.executor else None
    lacks_memory = device is not None and not device.has_memory
    is_asked = references.options.compile_only or references.options.slow_after is not None
    return is_asked or lacks_memory or is_archive(candidate.module)


def _may_fail_on_others(found: Diagnosis) -> bool:
    is_open = isinstance(found, Inconclusive) and found.cause is Cause.NOT_COMPARED
    return is_open or isinstance(found, NoFailure)


def _without_failure(found: list[Diagnosis], searched: "Found") -> Diagnosis:
    """One diagnosis for several sets of inputs. Any sign of trouble outweighs agreement."""
    from spirv_reducer.references.tally import summed

    doubts = [each for each in found if isinstance(each, Inconclusive)]
    passed = [each for each in found if isinstance(each, NoFailure) and each.tally]
    if troubles := [each for each in doubts if each.cause in _TROUBLES or each.is_suspect]:
        return troubles[0]
    if len(found) == 1 or not passed:
        return found[0]
    tally = summed([each.tally for each in passed if each.tally], searched.ran / searched.code)
    return agreement(tally, passed[0].reference, str)


def diagnose(
    target: Target,
    references: References,
    trial: Trial,
    candidate: Candidate,
    kept: Failure | None = None,
    seen: Observation | None = None,
) -> Diagnosis:
    """Run the target, unless its run has been `seen` already, and judge what it did.

    Given the failure that is being `kept`, it does only what could show that one.
    """
    runs = not only_compiles(references, candidate)
    runs &= kept is None or kept.phase is Phase.RUNNING
    is_executor = isinstance(target, Executor)
    match seen := seen or observe(target, references, trial, candidate, runs):
        case Inconclusive():
            return seen
        case Crashed(signature, phase, explanation, module, site):
            culprit = Culprit.DRIVER if is_executor else Culprit.TOOL
            evidence = Evidence(explanation, tool_output=module)
            return Failure(signature, culprit, phase=phase, site=site, evidence=evidence)
        case Printed():
            return _of_printed(seen, references, kept)
        case Compiled() if references.options.match is not None:
            return NoFailure(f"no match, {trial.last.ending}")
        case Compiled() if is_executor and only_compiles(references, candidate):
            return NoFailure("no failure while compiling, and nothing was run")
        case Compiled(module) if not runs or (module is None and not is_executor):
            return NoFailure()
    from spirv_reducer.checks.blame import Blame  # These load NumPy.
    from spirv_reducer.checks.rearrangement import confirmed, diagnosis_without_contraction

    def again(references: References, candidate: Candidate) -> Diagnosis:
        return diagnose(target, references, trial, candidate, kept)

    found = Blame(references, trial, candidate, kept).diagnosis(seen)
    return confirmed(
        found,
        lambda: references.interpreter.planned(candidate),
        references.interpreter.conditions,
        lambda: diagnosis_without_contraction(references, trial, candidate, again),
    )


def _of_printed(seen: Printed, references: References, kept: Failure | None) -> Diagnosis:
    before = references.seen_of_original
    if isinstance(before, Inconclusive):
        return before
    if not seen.matches:
        return NoFailure(f"no match, {seen.ending}")
    digest = before.digest if isinstance(before, Printed) else kept.original_printed if kept else ""
    if seen.digest == digest:
        return NoFailure("the same output as the original")
    # A crash also changes the output, but is another bug.
    printed = seen.ending + f" and the digest {seen.digest}" * references.options.exact
    return Failure(
        WRONG_RESULT, Culprit.TOOL, Reference.ORIGINAL, printed=printed, original_printed=digest
    )
