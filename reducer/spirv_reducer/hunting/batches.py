"""Making and trying a batch of programs. This runs in the pool's processes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import attrs

from spirv_ir import count_instructions
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.engine.settings import Settings
from spirv_reducer.hunting.programs import Recipe
from spirv_reducer.hunting.steering import is_chosen
from spirv_reducer.hunting.tester import Attempt, Tester, open_tester, our_fault
from spirv_reducer.process.stopping import Stop, Stopped
from spirv_reducer.triage.operations import operations_in


@attrs.frozen
class Tried:
    seed: int
    attempt: Attempt
    operations: list[str] = attrs.Factory(list)
    instructions: int = 0


def try_batch(
    recipes: Sequence[Recipe], weights: Mapping[str, float], settings: Settings, choice: CheckChoice
) -> list[Tried]:
    """Try those of the programs that `weights` chooses. A signal leaves the rest untried."""
    tried: list[Tried] = []
    made: dict[int, tuple[Case, list[str]]] = {}
    with suppress(Stopped), open_tester(choice, settings) as tester:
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
        for seed, attempt in _attempts(tester, {seed: each[0] for seed, each in made.items()}):
            case, operations = made[seed]
            brief = attempt._replace(output="")
            tried.append(Tried(seed, brief, operations, count_instructions(case.module)))
    return tried


def _attempts(tester: Tester, cases: Mapping[int, Case]) -> Iterator[tuple[int, Attempt]]:
    if tester.choice.vulkan and tester.choice.through is None:
        from spirv_reducer.hunting.on_driver import attempts_on_driver

        yield from attempts_on_driver(tester, cases)
        return
    for seed, case in cases.items():
        try:
            yield seed, tester.attempt(case, seed)
        except Stopped:
            raise
        except Exception as error:
            yield seed, our_fault(error)
