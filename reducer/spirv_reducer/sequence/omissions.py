"""What the check said without each step of a result, as far as it was asked."""

from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.results.summary import Omission
from spirv_reducer.sequence.candidates import Candidates
from spirv_transformations.replay import ReplayError

# Each takes a replay, and nobody reads a longer list: it is from a run that was stopped early.
_MOST_STEPS = 100


def omissions(candidates: Candidates, result: Variant, oracle: Oracle) -> list[Omission]:
    steps = result.steps or ()
    if len(steps) > _MOST_STEPS:
        return []
    found = []
    for index in reversed(range(len(steps))):
        try:
            variant = candidates.build(steps[:index] + steps[index + 1 :])
        except ReplayError as error:
            found.append(Omission([], None, str(error)))
            continue
        kept = set(map(id, variant.steps or ()))
        lost = [i for i, step in enumerate(steps) if i != index and id(step) not in kept]
        outcome = oracle.outcome(variant.binary)
        found.append(
            Omission(lost, outcome.verdict, outcome.summary) if outcome else Omission(lost, None)
        )
    return found[::-1]
