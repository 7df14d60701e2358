"""The single edits that would make a sequence smaller, and how likely the bug is to survive."""

import os
from collections.abc import Container, Iterator
from typing import NamedTuple

import attrs

from spirv_reducer.sequence.candidates import Steps
from spirv_reducer.sequence.editing import Editor
from spirv_reducer.sequence.scene import operands
from spirv_reducer.sequence.trimming import lesser_forms
from spirv_transformations import Transformation

Q = dict(decl=0.93, anchor=0.75, operand=0.5, needed=0.15, trim=0.3, group=0.4, worth=0.02, weight=3)
Q.update(eval(os.environ.get("Q", "{}")))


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
        return Q["trim"]
    if edit.number in editor.needed:
        # With nothing to mend it is a plain deletion, and those are left for the polish.
        return Q["needed"] if mended else 0.0
    lost = before.keys() - after.keys() - editor.mender.declarations
    if not lost:
        return Q["decl"]
    swapped = any(operands(before[number]) != operands(after[number]) for number in mended)
    return (Q["operand"] if swapped else Q["anchor"]) * Q["anchor"] ** (len(lost) - 1)
