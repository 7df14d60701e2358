"""Replacing computed values by what they held."""

from collections.abc import Callable, Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.opcodes import ATOMICS, SCALAR_TYPES
from spirv_reducer.module.defined.draft import Analysis, DefinedDraft, trace_pass
from spirv_reducer.module.edit import Edit, View
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.passes.values import can_serve
from spirv_reducer.module.rewrite.building import (
    holds,
    member_types,
    scalar_count,
)
from spirv_reducer.module.rewrite.draft import code_users
from spirv_reducer.module.rewrite.replacements import has_replacement
from spirv_reducer.search.guesses import ALONE, DOUBTFUL, HARMLESS, UNLIKELY

_SIZE_OF_LOAD = 3  # with its access chain, and a constant for the index
_LARGE = 60


def _values(view: View, analysis: Analysis) -> Iterator[Instruction]:
    """The values that could be replaced, the last first."""
    module, kept = view.module, analysis.guesses(view).kept
    for value in reversed(analysis.run.instructions):
        is_value = value in kept and value.block and value.opcode not in ATOMICS
        if is_value and has_replacement(module, value.type_id) and code_users(module, value):
            yield value


def _replacements(view: View, analysis: Analysis, action: Callable[..., None]) -> Iterator[Edit]:
    guesses = analysis.guesses(view)
    for value in _values(view, analysis):
        edit = None if value in guesses.protected else _replacement(view.module, analysis, value)
        if edit and edit.action is action:
            yield attrs.evolve(edit, risk=edit.risk + ALONE * guesses.relevance(value))


def _replacement(module: Module, analysis: Analysis, value: Instruction) -> Edit | None:
    """Returns the edit for a value: a load if it depends on an input, or else a constant."""
    sliced, risk = analysis.slice, UNLIKELY / len(analysis.run.instructions)
    scalars, size = scalar_count(module, value.type_id), sliced.exclusive_size(value)
    if value in sliced.input_dependent:
        is_input = _is_input(module, analysis, value)
        if not is_input and _can_load(module, analysis, value):
            # In a large slice, values that share what they depend on may all go together.
            is_worth_it = size > _SIZE_OF_LOAD * scalars or len(sliced.inside) > _LARGE
            if is_worth_it:
                return Edit(_make_load, value, risk, deletes=True)
        risk = DOUBTFUL if is_input or _can_load(module, analysis, value) else HARMLESS
    is_small = scalars <= size or not any(analysis.run.bits(value) or ())
    return Edit(_make_constant, value, risk, deletes=True) if is_small else None


def _is_input(module: Module, analysis: Analysis, value: Instruction) -> bool:
    """Whether a value is as simple as the load that would replace it."""
    if value.opcode in (Op.Bitcast, Op.CompositeConstruct, Op.INotEqual):
        parts = (module[each] for each in value.operand_ids)
        return all(part.block is None or _is_input(module, analysis, part) for part in parts)
    if value.opcode != Op.Load or value in analysis.run.memory.sources:
        return False
    pointer = module[value.operands[0]]
    return all(module[each].function is None for each in pointer.operand_ids)


def _can_load(module: Module, analysis: Analysis, value: Instruction) -> bool:
    def can_load(type_id: int) -> bool:
        if module[type_id].opcode in SCALAR_TYPES:
            return any(holds(module, each, type_id) for each in types)
        return all(map(can_load, set(member_types(module, type_id))))

    types = {place.type_id for place in analysis.places_for_inputs}
    bits = analysis.run.bits(value)
    return (
        bits is not None
        and len(bits) <= len(analysis.places_for_inputs)
        and can_load(value.type_id)
    )


def _make_constant(draft: DefinedDraft, value: Instruction) -> None:
    draft.replace(value, draft.replacement(value.type_id, value))


def _make_load(draft: DefinedDraft, value: Instruction) -> None:
    draft.to_load[value] = None
    draft.replaced.add(value)
    draft.escapes.add(Escape.INPUT_LOAD)


def _bypasses(view: View, analysis: Analysis) -> Iterator[Edit]:
    """Lists edits that replace a value by an operand, and take no needed instruction along."""
    module, run, guesses = view.module, analysis.run, analysis.guesses(view)
    for value in _values(view, analysis):
        operands = {module[each] for each in value.operand_ids} - {value}
        protected = operands & guesses.protected
        for source in _sources(module, value):
            if not protected or protected <= analysis.slice.graph.closure([source]).keys():
                is_same = run.is_constant(value) and run.bits(value) == run.bits(source)
                risk = UNLIKELY if is_same else DOUBTFUL
                yield Edit(_bypass, value, risk, (source.result_id,))


def _sources(module: Module, value: Instruction) -> list[Instruction]:
    """The nearest values of its type, one for each operand."""
    found: dict[Instruction, None] = {}
    operands = [module[each] for each in value.operand_ids]
    for operand in operands if value.opcode not in (Op.Load, Op.FunctionCall) else ():
        pending = [operand]
        for current in pending:
            if current.function is None or not current.type_id or current is value:
                continue
            if can_serve(module, current, value):
                found[current] = None
                break
            if len(pending) < 6 and current.opcode != Op.Load:
                pending += map(module.__getitem__, current.operand_ids)
    return list(found)


def _bypass(draft: DefinedDraft, value: Instruction, source: int) -> None:
    found = draft.module.get(source)
    if found and draft.has(found) and can_serve(draft.module, found, value):
        draft.replace(value, source)


FOLD = trace_pass(
    "fold",
    "replace a value by the constant that it held",
    lambda view, analysis: _replacements(view, analysis, _make_constant),
)
LOADS = trace_pass(
    "loads",
    "replace a value by a load of an input that holds it",
    lambda view, analysis: _replacements(view, analysis, _make_load),
)
OPERANDS = trace_pass("operands", "replace a value by one of its operands", _bypasses)
