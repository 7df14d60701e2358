"""Checking a user's inputs against the module that they were written for."""

import struct
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import attrs

from spirv_execution.interface.entry_names import entry_point_names
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import (
    PUSHED,
    Inputs,
    InputsError,
    Slot,
    Values,
    attribute_slot,
    name_of_slot,
)
from spirv_execution.interface.members import MemberNames, leaves_at, numbered
from spirv_execution.interface.plan import REGIONS, UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for, reading_module
from spirv_execution.interface.reflection import entry_points_of, names_of
from spirv_execution.interface.shapes import Leaf, Repeat, Scalar, Shape, leaves, size_of
from spirv_execution.interface.specialisation import bits_for, constants_of, scalar_of
from spirv_execution.interface.values import packed
from spirv_ir import Instruction, Module, Op, from_binary


def fitted(feed: Feed, module: bytes, on_lost: Callable[[str], None] | None = None) -> Feed:
    """The feed with its members numbered. Raises `InputsError` if it is not for this module.

    A feed itself passes over what does not fit, so that a reduction can delete buffers. Values
    for a place that the module lacks are an error, unless `on_lost` is there to be told of it.
    """
    if feed.inputs == Inputs():
        return feed
    try:
        with reading_module():
            _require_entry_point(feed, from_binary(module))
        planned = plan_for(module, feed)
    except UnsupportedError:
        return feed  # Whoever runs it reports that.
    if on_lost:
        feed = _without_lost_places(feed, planned, on_lost)
    inputs, shapes = feed.inputs, dict(feed.slots(planned.interface))
    names = MemberNames(planned.module, planned.interface.used)
    try:
        _require_constants(inputs, planned.module)
        for slot, place, values in _lists(inputs):
            if (shape := shapes.get(slot)) is None:
                of = "location" if place.startswith("attributes") else "block"
                raise ValueError(f"{place} is for a {of} that the module does not have")
            _require_values(place, values, leaves(shape))
            source = inputs.source(slot)
            _require_dump(place, source.data, shape)
            members = dict(_numbered(slot, place, inputs, shape, names))
            inputs = inputs.with_source(slot, attrs.evolve(source, members=members))
    except ValueError as error:
        raise _misfit(feed, str(error)) from None
    return feed.with_inputs(inputs)


def _require_entry_point(feed: Feed, module: Module) -> None:
    known = [names_of(each) for each in entry_points_of(module)]
    if (name := feed.inputs.entry_point) is not None and not any(name in each for each in known):
        choices = ", ".join(entry_point_names(module)) or "none that can be run"
        raise _misfit(feed, f"entry_point is {name[:80]!r}, and it has {choices}")


def _without_lost_places(feed: Feed, planned: Planned, on_lost: Callable[[str], None]) -> Feed:
    inputs, shapes = feed.inputs, dict(feed.slots(planned.interface))
    lost = {slot: name_of_slot(slot) for slot, _, _ in _lists(inputs) if slot not in shapes}
    kept = attrs.evolve(
        inputs,
        buffers={slot: own for slot, own in inputs.buffers.items() if slot not in lost},
        sources={slot: own for slot, own in inputs.sources.items() if slot not in lost},
        attributes={
            at: own for at, own in inputs.attributes.items() if attribute_slot(at) not in lost
        },
        push_constants=() if PUSHED in lost else inputs.push_constants,
    )
    constants = constants_of(planned.module)
    values = {number: own for number, own in inputs.specialization.items() if number in constants}
    ids = [f"SpecId {number}" for number in inputs.specialization if number not in constants]
    for place in (*lost.values(), *ids):
        on_lost(f"{feed.path} has values for {place}, which the module lacks")
    return feed.with_inputs(attrs.evolve(kept, specialization=values))


def _misfit(feed: Feed, cause: str) -> InputsError:
    return InputsError(f"{feed.path or 'the input'} does not fit the module: {cause}")


def _lists(inputs: Inputs) -> Iterator[tuple[Slot, str, Values]]:
    """Each slot that the inputs speak of, with how an error names it, and its values."""
    slots = [slot for slot in {**inputs.buffers, **inputs.sources} if slot[0] >= REGIONS]
    for index, slot in enumerate(slots):
        place = f"the entry for {name_of_slot(slot)}" if inputs.sources else f"buffers[{index}]"
        yield slot, place, inputs.values(slot)
    if inputs.push_constants or PUSHED in inputs.sources:
        yield PUSHED, "push_constants", inputs.push_constants
    for index, (location, values) in enumerate(inputs.attributes.items()):
        yield attribute_slot(location), f"attributes[{index}]", values


def _numbered(
    slot: Slot, place: str, inputs: Inputs, shape: Shape, names: MemberNames
) -> Iterator[tuple[str, Values]]:
    for name, values in inputs.source(slot).members.items():
        path = names.path(slot, name)
        if path is None or not next(leaves_at(shape, numbered(path)), None):
            known = dict.fromkeys(
                names.name(slot, each.path[:1]) for each in islice(leaves(shape), 999)
            )
            listed = ", ".join(islice(known, 40))
            raise ValueError(f"{place} has no member {name[:80]!r}; its members are {listed}")
        _require_values(f"{place}, member {name[:80]!r},", values, leaves_at(shape, numbered(path)))
        yield numbered(path), values


def _require_values(place: str, values: Values, scalars: Iterable[Leaf]) -> None:
    held = list(islice(scalars, len(values)))
    if len(held) < len(values):
        of = "location" if place.startswith("attributes") else "block"
        of = "member" if place.endswith(",") else of
        raise ValueError(f"{place} has {len(values)} values, and the {of} holds {len(held)}")
    for index, (value, leaf) in enumerate(zip(values, held, strict=True)):
        try:
            packed(leaf.scalar, value)
        except (struct.error, OverflowError):
            wanted = _type_name(leaf.scalar)
            raise ValueError(
                f"{place.rstrip(',')}: value {index} must be of type {wanted}"
            ) from None


def _require_dump(place: str, data: bytes, shape: Shape) -> None:
    """A buffer may be longer than its block, but an image of another size would be skewed."""
    is_image = isinstance(shape, Repeat)
    last = max((leaf.span.stop for leaf in _last_leaves(shape)), default=0) if data else 0
    if data and (len(data) != size_of(shape) if is_image else len(data) < last):
        wanted = "image" if is_image else "block"
        advice = '; give its "size"' * is_image
        raise ValueError(
            f"{place} has {len(data):,} bytes, and the {wanted} holds {last:,}{advice}"
        )


def _last_leaves(shape: Shape, offset: int = 0) -> Iterator[Leaf]:
    if isinstance(shape, Scalar):
        yield Leaf((), offset, shape)
    elif isinstance(shape, Repeat):
        if shape.length:
            yield from _last_leaves(shape.element, offset + (shape.length - 1) * shape.stride)
    else:
        for member in shape.members:
            yield from _last_leaves(member.shape, offset + member.offset)


def _require_constants(inputs: Inputs, module: Module) -> None:
    constants = constants_of(module)
    for number, value in inputs.specialization.items():
        if number not in constants:
            raise ValueError(f"specialization has the SpecId {number}, which the module does not")
        if bits_for(module, constants[number], value) is None:
            wanted = " and ".join(
                dict.fromkeys(_type_of(module, each) for each in constants[number])
            )
            raise ValueError(
                f"specialization: the value of SpecId {number} must be of type {wanted}"
            )


def _type_of(module: Module, constant: Instruction) -> str:
    return _type_name(scalar_of(module, constant)) if constant.opcode == Op.SpecConstant else "bool"


def _type_name(scalar: Scalar) -> str:
    kind = "float" if scalar.is_float else "int" if scalar.is_signed else "uint"
    return f"{kind}{8 * scalar.size}"
