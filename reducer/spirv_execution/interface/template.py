"""Inputs as a user would want to edit them: with every constant, and members by their names."""

from collections.abc import Iterator

import attrs

from spirv_execution.interface.entry_names import entry_point_names
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import PUSHED, Inputs, Slot, Value, Values
from spirv_execution.interface.members import MemberNames
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import Shape, Struct, runtime_array, scalar_count
from spirv_execution.interface.specialisation import constants_of, default_of, scalar_of
from spirv_execution.interface.values import values_of
from spirv_ir import Op


def template(feed: Feed, planned: Planned) -> Inputs:
    """They give the module just what `feed` does."""
    module, inputs = planned.module, feed.spelled_out(planned.interface)
    names, buffers = MemberNames(module, planned.interface.used), dict(inputs.buffers)
    for slot, shape in feed.slots(planned.interface):
        # The number of values in a list is what sets the length of a runtime array.
        if (
            isinstance(shape, Struct)
            and (values := inputs.values(slot))
            and not _has_length(planned, slot)
        ):
            members = dict(_by_member(slot, shape, values, names))
            inputs = inputs.with_source(slot, attrs.evolve(inputs.source(slot), members=members))
            buffers.pop(slot, None)
    constants: dict[int, Value] = {}
    for number, (constant, *_) in constants_of(module).items():
        (value,) = values_of(scalar_of(module, constant), default_of(module, constant))
        constants[number] = value if constant.opcode == Op.SpecConstant else bool(value)
    first, *others = entry_point_names(module)
    return attrs.evolve(
        inputs,
        buffers=buffers,
        push_constants=() if PUSHED in inputs.sources else inputs.push_constants,
        specialization=constants,
        entry_point=inputs.entry_point or (first if others else None),
    )


def _has_length(planned: Planned, slot: Slot) -> bool:
    blocks = (
        each.block for each in planned.interface.bindings if (each.set, each.binding) == slot[:2]
    )
    return any(block and runtime_array(block) for block in blocks)


def _by_member(
    slot: Slot, shape: Shape, values: Values, names: MemberNames, path: tuple[int, ...] = ()
) -> Iterator[tuple[str, Values]]:
    if not isinstance(shape, Struct):
        yield from [(names.name(slot, path), values)] if values else []
        return
    for index, member in enumerate(shape.members):
        count = scalar_count(member.shape)
        yield from _by_member(slot, member.shape, values[:count], names, (*path, index))
        values = values[count:]
