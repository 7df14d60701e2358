"""Variables and their parts: declaring, choosing, loading and storing them."""

from typing import NamedTuple

from spirv_fuzzer.generation import arithmetic, features, guards
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import INT, Type, Value, contains, scalars_in
from spirv_ir import Op
from spirv_ir.enums import MemoryAccess, StorageClass


class Place(NamedTuple):
    """A variable, or the part of it that some indices select."""

    variable: Variable
    type: Type
    indices: tuple[Value | int, ...] = ()


def whole(variable: Variable) -> Place:
    return Place(variable, variable.type)


def new_variable(context: Context, value: Value, in_memory: bool = False) -> Variable:
    """A local variable that starts with this value. The caller puts it in scope."""
    choices = context.choices
    variable = Variable(value.type, is_uniform=context.function.is_only_uniform)
    if not in_memory and choices.has(features.SSA):
        if value.type.opcode == Op.TypeArray:  # only memory can be indexed by a variable
            in_memory = choices.chance(0.75)
        else:
            in_memory = not choices.has(features.ONLY_SSA) and choices.chance(0.4)
        if not in_memory:
            context.code.ssa[variable] = value
            return variable
    # An initialiser runs once for each call, and not each time a loop comes round.
    if (
        value.is_constant
        and not context.function.is_in_loop
        and choices.sometimes(features.INITIALIZERS)
    ):
        variable.pointer = context.code.allocate(value.type, value.id)
    else:
        variable.pointer = context.code.allocate(value.type)
        store(context, whole(variable), value)
    return variable


def name_value(context: Context, value: Value) -> Variable:
    """Puts a value in scope as a read-only SSA variable."""
    variable = Variable(value.type, is_writable=False, is_uniform=context.function.is_only_uniform)
    context.code.ssa[variable] = value
    context.function.variables.append(variable)
    return variable


def find(context: Context, type_: Type, depth: int, to_write: bool = False) -> Place | None:
    """A place of this type in scope. `depth` limits the expressions of its indices."""
    variables = context.function.writable if to_write else context.function.readable
    candidates = [variable for variable in variables if contains(variable.type, type_)]
    return part(context, context.choices.recent(candidates), type_, depth) if candidates else None


def find_writable(context: Context, depth: int) -> Place:
    """A place of any type. There always is one, in the buffer or in a variable made for that."""
    variable = context.choices.recent(context.function.writable)
    type_ = variable.type
    while type_.in_buffer or (type_.members and context.choices.chance(0.6)):
        type_ = context.choices.one_of(type_.members)
    return part(context, variable, type_, depth)


def part(context: Context, variable: Variable, type_: Type, depth: int) -> Place:
    """A part of the variable that has this type."""
    current, indices = variable.type, list[Value | int]()
    while current != type_:
        members = current.members
        fixed = context.choices.recent(
            [n for n, m in enumerate(members) if contains(m, type_)][::-1]
        )
        may_vary = variable.pointer and current.opcode != Op.TypeStruct
        varying = _varying_index(context, len(members), depth) if may_vary else None
        indices.append(varying or fixed)
        current = members[fixed]
    return Place(variable, type_, tuple(indices))


def counter_index(context: Context, length: int) -> Value | None:
    """A loop's counter plus a constant, if that can index so many elements with no guard."""
    if not context.function.counters:
        return None
    counter = context.choices.recent(context.function.counters)
    low, high = counter.known_range or counter.type.full_range
    if high - low >= length or counter.type.width != 32:
        return None
    value = load(context, whole(counter))
    offset = context.choices.between(-low, min(length - 1 - high, 2 - low))
    if not offset or (value.is_within(0, length - 1) and context.choices.chance(0.4)):
        return value
    operation, amount = (Op.IAdd, offset) if offset > 0 else (Op.ISub, -offset)
    return arithmetic.binary(
        context, operation, value.type, value, context.constant(value.type, amount)
    )


def _varying_index(context: Context, length: int, depth: int) -> Value | None:
    if context.choices.chance(0.5) and (index := counter_index(context, length)):
        return index
    if depth >= 0 and context.choices.chance(0.3):
        type_ = INT.with_sign(context.choices.chance(0.7))
        source = context.expression(type_, depth) if depth else None
        if not source and (place := find(context, type_, -1)):
            source = load(context, place)
        return guards.within(context, source, 0, length - 1) if source else None
    return None


def pointer(context: Context, place: Place) -> int:
    variable = place.variable
    base, path, type_ = variable.pointer, list(variable.path), variable.type
    for position, index in enumerate(place.indices):
        if position and context.choices.sometimes(features.CHAINED_ACCESS):
            base, path = _access_chain(context, variable, type_, base, path), []
        path.append(context.constant(INT, index).id if isinstance(index, int) else index.id)
        type_ = type_.members[index if isinstance(index, int) else 0]
    return _access_chain(context, variable, type_, base, path) if path else base


def _access_chain(
    context: Context, variable: Variable, type_: Type, base: int, path: list[int]
) -> int:
    in_bounds = context.choices.sometimes(features.CHAINED_ACCESS, 0.2)
    opcode = Op.InBoundsAccessChain if in_bounds else Op.AccessChain
    return context.code.define(
        opcode, context.declarations.pointer_id(variable.storage, type_), base, *path
    )


def load(context: Context, place: Place) -> Value:
    variable = place.variable
    if not place.indices:
        variable.is_unread = False
    if variable.pointer:
        operands = pointer(context, place), *_memory_operands(place)
        return context.code.emit(Op.Load, place.type, *operands, known=variable.known_range)
    value = context.code.ssa[variable]
    if place.indices:
        return context.code.emit(Op.CompositeExtract, place.type, value, *place.indices)
    return Value(value.id, value.type, *variable.known_range) if variable.known_range else value


def store(context: Context, place: Place, value: Value) -> None:
    variable = place.variable
    variable.is_unread = True
    if variable.pointer:
        context.code.add(Op.Store, pointer(context, place), value.id, *_memory_operands(place))
        return
    if place.indices:
        old = context.code.ssa[variable]
        value = context.code.emit(Op.CompositeInsert, variable.type, value, old, *place.indices)
    context.code.ssa[variable] = value


def _memory_operands(place: Place) -> tuple[int, ...]:
    if place.variable.storage != StorageClass.PhysicalStorageBuffer:
        return ()
    return MemoryAccess.Aligned, max(scalar.width for scalar in scalars_in(place.type)) // 8
