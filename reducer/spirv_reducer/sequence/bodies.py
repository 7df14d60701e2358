"""Shrinks the functions that steps add, with the passes that shrink modules."""

import attrs

from spirv_ir import Module, from_binary, to_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.module.schedule import reduce_function_body
from spirv_reducer.search import guesses
from spirv_reducer.sequence.editor import StepEditor
from spirv_transformations.functions.add_function import AddFunction


def shrink_bodies(editor: StepEditor) -> None:
    """Shrinks each added function. Callers come first, since their callees can then often go."""
    for number in reversed(editor.steps):
        if isinstance(step := editor.steps.get(number), AddFunction):
            _shrink(editor, number, step)


def _shrink(editor: StepEditor, number: int, step: AddFunction) -> None:
    # The edits see no safeguards. The edited step works them out anew, or is skipped.
    before = [other for position, other in editor.steps.items() if position < number]
    replayer, function_id = editor.candidates.replayer, step.instruction[0].result_id
    if not replayer.replay([*before, attrs.evolve(step, is_livesafe=False)])[-1]:
        return

    def to_variant(module: Module) -> Variant | None:
        return editor.edited({number: step.with_body(module.function(function_id))})

    unguarded = from_binary(to_binary(replayer.module))
    most_checks = guesses.CHECKS_PER_DOUBLING * len(step.instruction).bit_length()
    reduce_function_body(editor.problem, unguarded, function_id, to_variant, most_checks)
    editor.restart()
