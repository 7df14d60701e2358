"""Letting one value serve for another."""

from collections import deque
from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.availability import (
    first_insertion_point,
    is_available_at_use,
    is_available_before,
)
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.analysis.declarations import decorations
from spirv_ir.analysis.types import scalar_type
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import ACCESS_CHAINS, ANNOTATIONS, CONSTANTS, NAMES, PURE, SCALAR_TYPES
from spirv_reducer.module.edit import Edit, Pass, View, discounted, first_allowed
from spirv_reducer.module.passes.dead_code import deleting_unused_code
from spirv_reducer.module.passes.definedness import make_null, make_specialisable
from spirv_reducer.module.rewrite.building import Builder
from spirv_reducer.module.rewrite.draft import Draft, code_users, is_code
from spirv_reducer.module.rewrite.replacements import has_replacement, undefined
from spirv_reducer.search.guesses import ALONE, DOUBTFUL, HARMLESS, UNLIKELY

_FARTHEST_SOURCE = 30
# Elsewhere an integer may have to be a constant, or a particular one.
_TAKE_ANY_VALUE = (PURE - ACCESS_CHAINS) | {
    *(Op.Store, Op.FunctionCall, Op.ReturnValue, Op.BranchConditional, Op.Switch)
}
_DECLARED_VALUES = CONSTANTS | {Op.Undef}
_ABOUT = NAMES | ANNOTATIONS
_COPYABLE = (PURE | {Op.Load, Op.ExtInst}) - {Op.CopyObject, Op.Phi, Op.Undef}
_PLAIN_OPCODES: dict[int, int] = {
    Op.SpecConstant: Op.Constant,
    Op.SpecConstantTrue: Op.ConstantTrue,
    Op.SpecConstantFalse: Op.ConstantFalse,
}


def _bypasses(view: View) -> Iterator[Edit]:
    module = view.module
    for value in view.values:
        if value.opcode in (Op.Variable, Op.FunctionCall):
            continue
        if not code_users(module, value):
            continue
        if source := _source(module, value):
            yield Edit(_bypass, value, DOUBTFUL, (source,))


def _source(module: Module, value: Instruction) -> int:
    """The nearest computed value of the same type from which this one is made, else 0."""
    pending, seen = deque([value]), {value}
    while pending and len(seen) < _FARTHEST_SOURCE:
        current = pending.popleft()
        if current is not value and can_serve(module, current, value):
            return current.result_id
        inputs = current.operand_ids
        if current.opcode == Op.Load:
            stores = (u for u in module.users(inputs[0]) if u.opcode == Op.Store)
            inputs = [s.operands[1] for s in stores if s.function is value.function]
        for each in map(module.get, inputs):
            if each and each.type_id and each not in seen and each.function is value.function:
                seen.add(each)
                pending.append(each)
    return 0


def can_serve(module: Module, source: Instruction, value: Instruction) -> bool:
    if source.type_id != value.type_id or source.opcode in (Op.SampledImage, Op.Function):
        return False
    uses = [use for use in module.uses(value.result_id) if is_code(use[0])]
    return all(is_available_at_use(module, source.result_id, *use) for use in uses)


def _bypass(draft: Draft, value: Instruction, source: int) -> None:
    module = draft.module
    if source in module and can_serve(module, module[source], value):
        draft.replace(value, source)


def _copyings(view: View) -> Iterator[Edit]:
    """Lists values to turn into copies, which need no types or constants of their own."""
    module = view.module
    for value in view.values:
        if value.opcode in _COPYABLE and _copied(module, value):
            yield Edit(_make_copy, value, ALONE)


def _copied(module: Module, value: Instruction) -> Instruction | None:
    """What a copy in place of this value would be of: itself, if there is nothing to copy."""
    if not has_replacement(module, value.type_id):
        return None
    inputs = [module[each] for each in value.operand_ids if module[each].function]
    if not inputs or value.opcode == Op.Load:
        return value
    if len(set(inputs)) > 1 or not has_replacement(module, inputs[0].type_id):
        return None
    is_used = code_users(module, value)
    return None if is_used and inputs[0].type_id != value.type_id else inputs[0]


def _make_copy(draft: Draft, value: Instruction) -> None:
    module = draft.module
    if copied := _copied(module, value):
        operand = undefined(module, value.type_id) if copied is value else copied.result_id
        for decoration in decorations(module, value.result_id):
            draft.delete(decoration)
        module.update(value, opcode=Op.CopyObject, type_id=copied.type_id, operands=(operand,))


def _shortcuts(view: View) -> Iterator[Edit]:
    """Lists values that could not be bypassed. The bug may need just any step in between."""
    for edit in _bypasses(view):
        value = edit.subject
        is_phi_with_choice = value.opcode == Op.Phi and len(value.operands) > 2
        if edit in view.refused and not is_phi_with_choice:
            yield Edit(_copy_source, value, ALONE, edit.details)


def _copy_source(draft: Draft, value: Instruction, source: int) -> None:
    module, block = draft.module, value.home
    point = first_insertion_point(block.instructions) if value.opcode == Op.Phi else value
    if source not in module or not is_available_before(module, source, point):
        return
    with deleting_unused_code(draft):
        copy = Builder(module, point).value(Op.CopyObject, value.type_id, source)
        draft.replace(value, copy)
    if value.opcode == Op.Phi:
        draft.blocks_to_join += predecessors(module, block.id)


def _opaque_values(view: View) -> Iterator[Edit]:
    """Lists constants for needed calls and loads, which may only have to be defined."""
    module, homes = view.module, {piece.function for piece in view.needed if piece.block}
    for value in view.values:
        if value.opcode == Op.FunctionCall:
            source, ways = module[value.operands[0]], [make_specialisable, make_null]
            is_source = source.function not in homes
        elif value.opcode == Op.Load:
            source, ways = value, [make_specialisable]
            is_source = module.type_of(value.operands[0]).operands[0] != StorageClass.Function
        else:
            continue
        is_needed = value in view.needed or source in view.needed
        if is_source and is_needed and has_replacement(module, value.type_id):
            is_scalar = module[value.type_id].opcode in SCALAR_TYPES
            edits = (Edit(way, value, ALONE) for way in ways if is_scalar or way is make_null)
            yield from first_allowed(view, edits if code_users(module, value) else ())


def _constants(view: View) -> list[Edit]:
    module, edits = view.module, []
    first_of_type: dict[tuple[int, bool], int] = {}
    declared = [i for i in module.section(Section.GLOBALS) if i.opcode in _DECLARED_VALUES]
    used = [i for i in declared if any(u.opcode not in _ABOUT for u in module.users(i.result_id))]
    free = {i for i in used if _takes_any_value(module, i)}
    # Those that must stay come first, to serve for the others.
    for constant in sorted(used, key=free.__contains__):
        # An OpUndef becomes a constant in the last passes, where that needs no check of its own.
        kind = constant.type_id, constant.opcode == Op.Undef
        other = first_of_type.setdefault(kind, constant.result_id)
        if constant.opcode in _PLAIN_OPCODES:
            edits.append(Edit(_fix_specialisation, constant, UNLIKELY))
        elif constant in free and other != constant.result_id:
            risk = HARMLESS if _are_equal(constant, module[other]) else DOUBTFUL
            edits.append(Edit(_merge, constant, risk, (other,)))
        elif constant in free and constant.id_positions:
            edits.append(Edit(_empty, constant, UNLIKELY))
    return discounted(edits)


def _duplicates(view: View) -> Iterator[Edit]:
    for edit in _constants(view):
        if edit.action is _merge and _are_equal(edit.subject, view.module[edit.details[0]]):
            yield edit


def _are_equal(constant: Instruction, other: Instruction) -> bool:
    return (constant.opcode, constant.operands) == (other.opcode, other.operands)


def _takes_any_value(module: Module, constant: Instruction) -> bool:
    is_real = module[scalar_type(module, constant.type_id)].opcode == Op.TypeFloat
    return has_replacement(module, constant.type_id) and all(
        user.opcode in _TAKE_ANY_VALUE or user.opcode == Op.Name or (is_real and is_code(user))
        for user in module.users(constant.result_id)
    )


def _merge(draft: Draft, constant: Instruction, other: int) -> None:
    found = draft.module.get(other)
    if found and found.type_id == constant.type_id and _takes_any_value(draft.module, constant):
        draft.replace(constant, other)


def _empty(draft: Draft, constant: Instruction) -> None:
    if _takes_any_value(draft.module, constant):
        draft.module.update(constant, opcode=Op.ConstantNull, operands=())


def _fix_specialisation(draft: Draft, constant: Instruction) -> None:
    for decoration in decorations(draft.module, constant.result_id):
        draft.delete(decoration)
    draft.module.update(constant, opcode=_PLAIN_OPCODES.get(constant.opcode))


BYPASS = Pass(
    "bypass",
    "replace a value, a phi or a load by one that it is made from",
    lambda view: discounted(_bypasses(view)),
    is_local=True,
)
COPIES = Pass("copies", "turn a computation into a plain copy", _copyings)
SHORTCUTS = Pass("shortcuts", "replace a chain of computations by one copy", _shortcuts)
SOURCES = Pass("sources", "replace a call or the load of an input by a constant", _opaque_values)
CONSTANT_VALUES = Pass("constants", "merge constants, and make them null or fixed", _constants)
DUPLICATES = CONSTANT_VALUES._replace(edits=_duplicates)
