"""Whether a target fails on a module, and whose fault that is."""

from spirv_execution.interface.plan import WRONG_RESULT
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.failure import (
    Culprit,
    Diagnosis,
    Evidence,
    Failure,
    NoFailure,
    Reference,
)
from spirv_reducer.process.runner import Trial
from spirv_reducer.references.references import References
from spirv_reducer.targets.target import (
    Compiled,
    Crashed,
    Executor,
    Inconclusive,
    Observation,
    Phase,
    Printed,
    Target,
)


def observe(
    target: Target, references: References, trial: Trial, candidate: Candidate, runs: bool = True
) -> Observation:
    return target.observe(trial, lambda: references.interpreter.safe_plan(candidate, runs))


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
    runs = not references.options.compile_only and (kept is None or kept.phase is Phase.RUNNING)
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
        references.interpreter.subgroup_size,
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
