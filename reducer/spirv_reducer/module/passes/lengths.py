"""Shortening arrays."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.types import member_count
from spirv_ir.enums import StorageClass
from spirv_reducer.module.edit import Edit, Pass, View, discounted
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.rewrite import retyping
from spirv_reducer.module.rewrite.building import constant
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.replacements import declare_before
from spirv_reducer.search.guesses import ALONE, HARMLESS

# The pipeline fixes the lengths of these, as of the vertices of a triangle.
_FIXED_STORAGE = {StorageClass.Input, StorageClass.Output}


def _edits(view: View) -> Iterator[Edit]:
    """Lists a length of one for each array. After a refusal, it bisects for the least length."""
    too_short: dict[Instruction, int] = {}
    for edit in view.refused:
        if edit.action is _shorten:
            too_short[edit.subject] = max(too_short.get(edit.subject, 0), *edit.details)
    for array in view.module.section(Section.GLOBALS):
        if array.opcode == Op.TypeArray:
            low, high = too_short.get(array, 0), member_count(view.module, array.result_id)
            length = (low + high + 1) // 2 if low else 1
            if length > low and _usage(view.module, array, length):
                yield Edit(_shorten, array, ALONE if low else HARMLESS, (length,))


def _usage(module: Module, array: Instruction, length: int) -> retyping.Usage | None:
    """Returns an array's usage, if it can be shortened. A computed length counts as long."""
    if 0 < member_count(module, array.result_id) <= length:
        return None
    found = retyping.usage(module, array)
    return found if found and found.storage.isdisjoint(_FIXED_STORAGE) else None


def _shorten(draft: Draft, array: Instruction, length: int) -> None:
    module = draft.module
    if not (found := _usage(module, array, length)):
        return
    for user, position, index in list(retyping.indices_into(module, found)):
        if index >= length:
            retyping.set_index(module, user, position, length - 1)
    for builder in retyping.builders(found):
        module.update(builder, operands=builder.operands[:length])
    new = module[constant(module, module[array.operands[1]].type_id, [length])]
    declare_before(module, new, array)
    module.set_operand(array, 1, new.result_id)
    draft.escapes.add(Escape.ARRAY_LENGTH)


LENGTHS = Pass("lengths", "shorten arrays", lambda view: discounted(_edits(view)))
