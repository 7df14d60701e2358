"""Telling a fault from a legal rearrangement of floats. Importing this loads NumPy.

Without NoContraction, Vulkan allows any rearrangement that holds for real numbers, and no bounds
cover them all. So a float that is not far outside its bounds gets a second run, with NoContraction.
"""

import copy
from collections.abc import Callable
from functools import lru_cache

from spirv_execution.interface.contraction import without_contraction
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.failure import Culprit, Diagnosis, Failure
from spirv_reducer.errors import writing
from spirv_reducer.process.runner import Trial
from spirv_reducer.references.differences import Difference
from spirv_reducer.references.references import References
from spirv_reducer.targets.target import Cause, Inconclusive


def confirmed(found: Diagnosis, second_run: Callable[[], Diagnosis | None]) -> Diagnosis:
    """Returns `found`, unless a rearrangement may explain it.

    `second_run` diagnoses the module `without_contraction`, or gives None if that is the same one.
    """
    if not isinstance(found, Failure) or found.culprit is Culprit.NOBODY:
        return found
    difference = found.evidence.difference
    if not difference or not difference.may_be_rearrangement:
        return found
    match second := second_run():
        case None:
            return found
        case Failure() if _is_same_error(found, second):
            return found
        case Inconclusive(cause=Cause.UNUSABLE | Cause.OTHER_CULPRIT):
            return second
    return _unverified(difference, "a second run with NoContraction does not show it")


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
    difference = found.evidence.difference if isinstance(found, Failure) else None
    if difference and difference.is_slight and can_contract(given):
        return _unverified(difference, "only --through can try the tool with NoContraction")
    return found


def can_contract(module: bytes) -> bool:
    return without_contraction(module) != module


@lru_cache(maxsize=1)  # The copy keeps its run of the original for the next candidate.
def _without_contraction(references: References, original: bytes | None) -> References:
    if not original or not can_contract(original):
        return references
    strict = copy.copy(references)
    strict.original, strict.seen_of_original = without_contraction(original), None
    return strict


def _is_same_error(first: Failure, second: Failure) -> bool:
    a, b = first.evidence.difference, second.evidence.difference
    return bool(a and b and a.shares_a_value_with(b)) and first.culprit is second.culprit


def _put(module: bytes, trial: Trial) -> None:
    with writing(trial.module):
        trial.module.write_bytes(module)


def _unverified(difference: Difference, reason: str) -> Inconclusive:
    summary = "nobody is to blame for a difference that a legal rearrangement of floats may explain"
    return Inconclusive(Cause.NOT_COMPARED, f"{summary}: {reason}", difference.text)
