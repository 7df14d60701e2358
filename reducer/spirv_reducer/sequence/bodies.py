"""Shrinking the functions that steps add, with the passes that shrink modules."""

from collections.abc import Collection

import attrs

from spirv_ir import Module, to_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.function_body import reduce_function_body
from spirv_reducer.sequence.candidates import Candidates, Steps
from spirv_reducer.sequence.editing import Editor
from spirv_transformations.functions.add_function import AddFunction

_CHECKS_PER_DOUBLING = 3


def shrink_bodies(
    referee: ReductionProblem, candidates: Candidates, steps: Steps, needed: Collection[int]
) -> Steps:
    """Callers come first, since a function that they no longer call can often go whole."""
    for number in reversed(steps):
        if isinstance(step := steps.get(number), AddFunction):
            steps = _shrink(
                referee, candidates, Editor(referee, candidates, steps, needed), number, step
            )
    return steps


def _shrink(
    referee: ReductionProblem,
    candidates: Candidates,
    editor: Editor,
    number: int,
    step: AddFunction,
) -> Steps:
    # The edits see no safeguards. The edited step works them out anew, or is refused.
    before = [other for position, other in editor.steps.items() if position < number]
    if not candidates.replayer.replay([*before, attrs.evolve(step, is_livesafe=False)])[-1]:
        return editor.steps
    unguarded = to_binary(candidates.replayer.module)
    function_id = step.instruction[0].result_id
    built: dict[Variant, Steps] = {}

    def to_variant(module: Module) -> Variant | None:
        attempt = editor.attempt({number: step.with_body(module.function(function_id))})
        if attempt is None:
            return None
        built[attempt.variant] = attempt.steps
        return attempt.variant

    most_checks = _CHECKS_PER_DOUBLING * len(step.instruction).bit_length()
    reduce_function_body(referee, unguarded, function_id, to_variant, most_checks)
    return built.get(referee.best, editor.steps)
