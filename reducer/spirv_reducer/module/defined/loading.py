"""Replacing values by loads from the inputs, which are changed to hold them."""

from collections.abc import Iterator

from spirv_ir import Op
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_reducer.module.defined.draft import DefinedDraft
from spirv_reducer.module.rewrite.building import Builder, holds, member_types, point_after


def load_from_inputs(draft: DefinedDraft) -> None:
    """Replace the values of `draft.to_load`. Only those that still matter take up an input."""
    module, graph = draft.module, draft.analysis.slice.graph
    values = {value for value in draft.to_load if draft.has(value)}
    live = graph.closure([*draft.analysis.slice.roots, *draft.held], values)
    for value in filter(values.__contains__, draft.to_load):
        if value in live:
            bits = iter(draft.analysis.run.bits(value) or ())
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
    places = [p for p in draft.analysis.places_for_inputs if holds(module, p.type_id, type_id)]
    place = draft.take_place(sorted(places, key=lambda each: each.type_id != type_id))
    if place is None:
        return draft.constant(type_id, [next(bits)])
    draft.set_inputs({place.cell: hex(next(bits))})
    return builder.reinterpreted(
        builder.value(
            Op.Load, place.type_id, builder.pointer(place.variable, place.path, place.type_id)
        ),
        type_id,
    )
