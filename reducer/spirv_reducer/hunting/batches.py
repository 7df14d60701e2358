"""Making and trying a batch of programs. This runs in the pool's processes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import attrs

from spirv_ir import count_instructions
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.failure import Diagnosis, Evidence, Failure
from spirv_reducer.groups.operations import operations_in
from spirv_reducer.groups.reducing import failed_target
from spirv_reducer.hunting.programs import Recipe
from spirv_reducer.hunting.steering import is_chosen
from spirv_reducer.hunting.tester import open_tester, our_fault
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stop, Stopped


@attrs.frozen
class Tried:
    seed: int
    found: Diagnosis
    operations: list[str] = attrs.Factory(list)
    instructions: int = 0
    target: str | None = None
    """The name of what failed."""


def try_batch(
    recipes: Sequence[Recipe], weights: Mapping[str, float], options: Options
) -> list[Tried]:
    """Try those of the programs that `weights` chooses. A signal leaves the rest untried."""
    tried: list[Tried] = []
    made: dict[int, tuple[Case, list[str]]] = {}
    with suppress(Stopped), open_tester(options) as tester:
        for recipe in recipes:
            Stop().raise_if_stopped()
            try:
                case = recipe.make().case
            except Exception as error:  # One faulty proposal must not end a night's hunt.
                tried.append(Tried(recipe.seed, our_fault(error)))
                continue
            operations = operations_in(case.module)
            if is_chosen(recipe.seed, operations, weights):
                made[recipe.seed] = case, operations
        cases = {
            each.seed: (made[each.seed][0], each.shader) for each in recipes if each.seed in made
        }
        for seed, found in tester.attempt_all(cases):
            case, operations = made[seed]
            target = None
            if isinstance(found, Failure):
                found = attrs.evolve(found, evidence=Evidence())
                target = failed_target(options, tester.device, found.culprit)
            tried.append(Tried(seed, found, operations, count_instructions(case.module), target))
    return tried
