"""The single edits that would make a sequence smaller, and how likely the bug is to survive."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import attrs

from spirv_reducer.sequence.candidates import Steps
from spirv_reducer.sequence.editing import Editor
from spirv_reducer.sequence.repair.site import operands
from spirv_reducer.sequence.trimming import lesser_forms
from spirv_transformations import Transformation

# The chance that the bug survives each sort of edit.
_DECLARATION_GONE = 0.93
_STEP_GONE = 0.75
_OPERAND_SWAPPED = 0.5
_TRIMMED = 0.3
_NEEDED_STEP_GONE = 0.15


class Edit(NamedTuple):
    number: int
    field: str = ""
    """What is trimmed. Without it, the step is deleted."""


@attrs.frozen
class Offer:
    form: Transformation | None
    chance: float
    instructions_saved: int


def offers(editor: Editor, ruled_out: Container[Edit]) -> Iterator[tuple[Edit, Offer]]:
    for number, step in reversed(editor.steps.items()):
        for field, form in (("", None), *lesser_forms(step)):
            edit = Edit(number, field)
            attempt = None if edit in ruled_out else editor.attempt({number: form})
            if attempt and (chance := _chance(editor, edit, attempt.steps)):
                yield edit, Offer(form, chance, attempt.instructions_saved)


def _chance(editor: Editor, edit: Edit, after: Steps) -> float:
    before = editor.steps
    mended = [number for number, step in after.items() if step is not before[number]]
    if edit.field:
        return _TRIMMED
    if edit.number in editor.needed:
        # With nothing to mend it is a plain deletion, and those are left for the polish.
        return _NEEDED_STEP_GONE if mended else 0.0
    lost = before.keys() - after.keys() - editor.mender.declarations
    if not lost:
        return _DECLARATION_GONE
    swapped = any(operands(before[number]) != operands(after[number]) for number in mended)
    return (_OPERAND_SWAPPED if swapped else _STEP_GONE) * _STEP_GONE ** (len(lost) - 1)
