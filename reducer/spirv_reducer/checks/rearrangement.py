"""Telling a fault from a legal rearrangement of floats. Importing this loads NumPy.

Without NoContraction, Vulkan allows any rearrangement that holds for real numbers, and no bounds
cover them all. So a value that is not far outside its bounds gets a second run, with NoContraction.
"""

import copy
from collections.abc import Callable
from functools import lru_cache

from spirv_execution.interface.contraction import can_contract, without_contraction
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter import Conditions, Definedness
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.failure import Culprit, Diagnosis, Failure, Reference
from spirv_reducer.errors import writing
from spirv_reducer.process.trial import Trial
from spirv_reducer.references.differences import Difference, difference_from
from spirv_reducer.references.references import References
from spirv_reducer.targets.target import Cause, Inconclusive


def confirmed(
    found: Diagnosis,
    given: Callable[[], Planned],
    conditions: Conditions,
    second_run: Callable[[], Diagnosis | None],
) -> Diagnosis:
    """Returns what was `found` about the module `given`, unless a rearrangement may explain it.

    `second_run` diagnoses the module `without_contraction`, or gives None if that is the same one.
    """
    if not isinstance(found, Failure) or found.culprit is Culprit.NOBODY:
        return found
    difference = found.evidence.difference
    if found.reference is Reference.INTERPRETER:
        if is_beyond_rearrangement(difference, given(), conditions):
            return found
    elif not difference:
        return found
    match second := second_run():
        case None:
            return found
        case Failure() if _is_same_error(found, second):
            return found
        case Inconclusive(cause=Cause.UNUSABLE | Cause.OTHER_CULPRIT):
            return second
    return _unverified(found, "a second run with NoContraction does not show it")


def is_beyond_rearrangement(
    difference: Difference | None, given: Planned, conditions: Conditions
) -> bool:
    """Whether a departure from the interpreter proves a fault without a second run.

    A rearrangement can flip a comparison, and then the size of the error says nothing. So the
    values must be far from a lenient run's too. A tool's output that is undefined has no
    `difference`, and a flipped comparison explains it only if that run leaves something open.
    """
    if not can_contract(given.plan.code):
        return True
    if difference and not difference.is_far:
        return False
    lenient = conditions.interpret(given, is_lenient=True)
    if lenient.status is not Definedness.DEFINED:
        return False
    if not difference:
        return all(each.compared.all() for each in lenient.outputs)
    left = difference_from(lenient, [each.actual for each in difference.outputs])
    return bool(left and left.is_far)


def diagnosis_without_contraction(
    references: References,
    trial: Trial,
    candidate: Candidate,
    diagnose: Callable[[References, Candidate], Diagnosis],
) -> Diagnosis | None:
    """The second run for a check. The trial is left as the first run left it."""
    strict = candidate._replace(module=without_contraction(candidate.module))
    strict_references = _without_contraction(references, references.original)
    if strict == candidate and strict_references is references:
        return None
    module, last = trial.module.read_bytes(), trial.last
    _put(strict.module, trial)
    found = diagnose(strict_references, strict)
    _put(module, trial)
    trial.last = last
    return found


def between_modules(found: Diagnosis, given: bytes) -> Diagnosis:
    """For a module that was made from `given` by a tool which cannot be run a second time."""
    if not isinstance(found, Failure) or not (difference := found.evidence.difference):
        return found
    if difference.is_slight and can_contract(given):
        return _unverified(found, "only --through can try the tool with NoContraction")
    return found


@lru_cache(maxsize=1)  # The copy keeps its run of the original for the next candidate.
def _without_contraction(references: References, original: bytes | None) -> References:
    if not original or not can_contract(original):
        return references
    strict = copy.copy(references)
    strict.original, strict.seen_of_original = without_contraction(original), None
    return strict


def _is_same_error(first: Failure, second: Failure) -> bool:
    a, b = first.evidence.difference, second.evidence.difference
    is_same = a.shares_a_value_with(b) if a and b else first.signature == second.signature
    return is_same and first.culprit is second.culprit


def _put(module: bytes, trial: Trial) -> None:
    with writing(trial.module):
        trial.module.write_bytes(module)


def _unverified(found: Failure, reason: str) -> Inconclusive:
    summary = "nobody is to blame for a difference that a legal rearrangement of floats may explain"
    explanation = found.evidence.explanation
    return Inconclusive(Cause.NOT_COMPARED, f"{summary}: {reason}", explanation, is_suspect=True)
