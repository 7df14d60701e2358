"""Replacing computed values by what they held."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op
from spirv_ir.opcodes import ATOMICS, SCALAR_TYPES
from spirv_reducer.module.defined.building import (
    Builder,
    holds,
    member_types,
    point_after,
    scalar_count,
)
from spirv_reducer.module.defined.draft import DefinedDraft, Facts, TracePass
from spirv_reducer.module.defined.relevance import relevance
from spirv_reducer.module.edit import Edit, View
from spirv_reducer.module.passes.values import can_serve
from spirv_reducer.module.rewrite.draft import code_users
from spirv_reducer.module.rewrite.replacements import has_replacement

_LEAST_RISK = 0.002
_SIZE_OF_LOAD = 3  # with its access chain, and a constant for the index
_LARGE = 60


def _values(view: View, facts: Facts) -> Iterator[Instruction]:
    """The values that could be replaced, the last first."""
    sliced, module = facts.slice, view.module
    kept = sliced.inside | sliced.graph.closure(i for i in view.needed if i in sliced.outside)
    for value in reversed(facts.run.instructions):
        is_value = value in kept and value.block and value.opcode not in ATOMICS
        if is_value and has_replacement(module, value.type_id) and code_users(module, value):
            yield value


def _replacements(view: View, facts: Facts, of_inputs: bool) -> Iterator[Edit]:
    """A value that depends on an input becomes a load, which a compiler cannot fold either."""
    module, sliced = view.module, facts.slice
    relevant, carriers = relevance(view, sliced), sliced.carriers(view.needed)
    for value in _values(view, facts):
        if value in carriers or _is_stored_by_root(facts, value):
            continue
        risk = _LEAST_RISK + 1.2 * relevant.get(value, 0) ** 1.5
        scalars, size = scalar_count(module, value.type_id), sliced.exclusive_size(value)
        is_small = scalars == 1 or scalars <= size or not any(facts.run.bits(value) or ())
        if value not in sliced.input_dependent:
            if is_small and not of_inputs:
                yield Edit(_make_constant, value, risk, deletes=True)
        elif _can_load(module, facts, value) and not _is_input(module, facts, value):
            if of_inputs and (size > _SIZE_OF_LOAD * scalars or len(sliced.inside) > _LARGE):
                yield Edit(_make_load, value, risk, deletes=True)
        elif is_small and not of_inputs:
            is_only_way = not _is_input(module, facts, value)
            yield Edit(_make_constant, value, risk + (0.02 if is_only_way else 0.3), deletes=True)


def _is_stored_by_root(facts: Facts, value: Instruction) -> bool:
    """A slice that stores nothing but a constant is hardly ever wrong."""
    sliced = facts.slice
    if len(sliced.roots) != 1 or sliced.outside or sliced.roots[0].opcode != Op.Store:
        return False
    is_unconditional = sliced.graph.owners[sliced.roots[0]].opcode == Op.Function
    return is_unconditional and sliced.exclusive_size(value) > 0.8 * len(sliced.inside) - 6


def _is_input(module: Module, facts: Facts, value: Instruction) -> bool:
    """Whether it is as simple as the load that would replace it."""
    if value.opcode in (Op.Bitcast, Op.CompositeConstruct, Op.INotEqual):
        parts = (module[each] for each in value.operand_ids)
        return all(part.block is None or _is_input(module, facts, part) for part in parts)
    if value.opcode != Op.Load or value in facts.run.memory.sources:
        return False
    pointer = module[value.operands[0]]
    return all(module[each].function is None for each in pointer.operand_ids)


def _can_load(module: Module, facts: Facts, value: Instruction) -> bool:
    def can_load(type_id: int) -> bool:
        if module[type_id].opcode in SCALAR_TYPES:
            return any(holds(module, each, type_id) for each in types)
        return all(map(can_load, set(member_types(module, type_id))))

    types = {place.type_id for place in facts.places_for_inputs}
    bits = facts.run.bits(value)
    return (
        bits is not None and len(bits) <= len(facts.places_for_inputs) and can_load(value.type_id)
    )


def _make_constant(draft: DefinedDraft, value: Instruction) -> None:
    draft.replace(value, draft.replacement(value.type_id, value))
    draft.is_preferred = True


def _make_load(draft: DefinedDraft, value: Instruction) -> None:
    draft.to_load[value] = None
    draft.replaced.add(value)
    draft.is_preferred = True


def load_from_inputs(draft: DefinedDraft) -> None:
    """Replace the values of `draft.to_load`. Only those that still matter take up an input."""
    module, graph = draft.module, draft.facts.slice.graph
    values = {value for value in draft.to_load if draft.has(value)}
    live = graph.closure([*draft.facts.slice.roots, *draft.held], values.__contains__)
    for value in filter(values.__contains__, draft.to_load):
        if value in live:
            bits = iter(draft.facts.run.bits(value) or ())
            loaded = _loaded(draft, Builder(module, point_after(value)), value.type_id, bits)
            draft.replace(value, loaded)
    for value in filter(values.__contains__, draft.to_load):
        draft.delete(value)
    draft.flush()


def _loaded(draft: DefinedDraft, builder: Builder, type_id: int, bits: Iterator[int]) -> int:
    module = draft.module
    if module[type_id].opcode not in SCALAR_TYPES:
        members = [_loaded(draft, builder, each, bits) for each in member_types(module, type_id)]
        return builder.value(Op.CompositeConstruct, type_id, *members)
    places = [p for p in draft.facts.places_for_inputs if holds(module, p.type_id, type_id)]
    place = draft.take_place(sorted(places, key=lambda each: each.type_id != type_id))
    if place is None:
        return draft.constant(type_id, [next(bits)])
    draft.set_inputs({place.cell: hex(next(bits))})
    return builder.reinterpreted(
        builder.value(Op.Load, place.type_id, builder.pointer(place)), type_id
    )


def _bypasses(view: View, facts: Facts) -> Iterator[Edit]:
    """A value gives way to an operand, if that takes nothing along that is known to be needed."""
    module, sliced = view.module, facts.slice
    relevant, carriers = relevance(view, sliced), sliced.carriers(view.needed)
    for value in _values(view, facts):
        sources = _sources(module, value)
        carrying = [
            i for i in map(module.get, value.operand_ids) if i in carriers and i is not value
        ]
        if (
            value not in carriers
            and not _is_stored_by_root(facts, value)
            and sliced.exclusive_size(value) > 9
        ):
            continue
        for source in sources:
            if all(each in sliced.graph.closure([source]) for each in carrying):
                is_same = facts.run.is_constant(value) and facts.run.bits(value) == facts.run.bits(
                    source
                )
                risk = 0.15 if is_same else 0.3 + 0.4 * relevant.get(value, 0)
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


FOLD = TracePass(
    "fold",
    "replace a value by the constant that it held",
    lambda view, facts: _replacements(view, facts, of_inputs=False),
)
LOADS = TracePass(
    "loads",
    "replace a value by a load of an input that holds it",
    lambda view, facts: _replacements(view, facts, of_inputs=True),
)
OPERANDS = TracePass("operands", "replace a value by one of its operands", _bypasses)
