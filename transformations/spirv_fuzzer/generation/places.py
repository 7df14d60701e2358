"""Variables and their parts: declaring, choosing, loading and storing them."""

from typing import NamedTuple

from spirv_fuzzer.generation import arithmetic, features, guards
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import INT, Type, Value, contains
from spirv_ir import Op


class Place(NamedTuple):
    """A variable, or the part of it that some indices select."""

    variable: Variable
    type: Type
    indices: tuple[Value | int, ...] = ()


def whole(variable: Variable) -> Place:
    return Place(variable, variable.type)


def new_variable(g: Context, value: Value, in_memory: bool = False) -> Variable:
    """A local variable that starts with this value. The caller puts it in scope."""
    variable, choices = Variable(value.type), g.choices
    if not in_memory and choices.has(features.SSA):
        if value.type.opcode == Op.TypeArray:  # only memory can be indexed by a variable
            in_memory = choices.chance(0.75)
        else:
            in_memory = not choices.has(features.ONLY_SSA) and choices.chance(0.4)
        if not in_memory:
            g.code.ssa[variable] = value
            return variable
    # An initialiser runs once for each call, and not each time a loop comes round.
    if value.is_constant and not g.function.loop_merge and choices.sometimes(features.INITIALIZERS):
        variable.pointer = g.code.allocate(value.type, value.id)
    else:
        variable.pointer = g.code.allocate(value.type)
        store(g, whole(variable), value)
    return variable


def name_value(g: Context, value: Value) -> Variable:
    """Puts a value in scope as a read-only SSA variable."""
    variable = Variable(value.type, is_writable=False)
    g.code.ssa[variable] = value
    g.function.variables.append(variable)
    return variable


def find(g: Context, type_: Type, depth: int, to_write: bool = False) -> Place | None:
    """A place of this type in scope. `depth` limits the expressions of its indices."""
    candidates = [
        variable
        for variable in g.function.variables
        if (variable.is_writable or not to_write) and contains(variable.type, type_)
    ]
    return part(g, g.choices.recent(candidates), type_, depth) if candidates else None


def find_writable(g: Context, depth: int) -> Place:
    """A place of any type. There always is one, since the buffer has writable members."""
    variable = g.choices.recent([v for v in g.function.variables if v.is_writable])
    type_ = variable.type
    while type_.in_buffer or (type_.members and g.choices.chance(0.6)):
        type_ = g.choices.one_of(type_.members)
    return part(g, variable, type_, depth)


def part(g: Context, variable: Variable, type_: Type, depth: int) -> Place:
    """A part of the variable that has this type."""
    current, indices = variable.type, list[Value | int]()
    while current != type_:
        members = current.members
        fixed = g.choices.recent([n for n, m in enumerate(members) if contains(m, type_)][::-1])
        may_vary = variable.pointer and current.opcode != Op.TypeStruct
        varying = _varying_index(g, len(members), depth) if may_vary else None
        indices.append(varying or fixed)
        current = members[fixed]
    return Place(variable, type_, tuple(indices))


def counter_index(g: Context, length: int) -> Value | None:
    """A loop's counter plus a constant, if that can index so many elements with no guard."""
    if not g.function.counters:
        return None
    counter = g.choices.recent(g.function.counters)
    low, high = counter.known_range or counter.type.full_range
    if high - low >= length or counter.type.width != 32:
        return None
    value = load(g, whole(counter))
    offset = g.choices.between(-low, min(length - 1 - high, 2 - low))
    if not offset or (value.is_within(0, length - 1) and g.choices.chance(0.4)):
        return value
    operation, amount = (Op.IAdd, offset) if offset > 0 else (Op.ISub, -offset)
    return arithmetic.binary(g, operation, value.type, value, g.constant(value.type, amount))


def _varying_index(g: Context, length: int, depth: int) -> Value | None:
    if g.choices.chance(0.5) and (index := counter_index(g, length)):
        return index
    if depth >= 0 and g.choices.chance(0.3):
        type_ = INT.with_sign(g.choices.chance(0.7))
        source = g.expression(type_, depth) if depth else None
        if not source and (place := find(g, type_, -1)):
            source = load(g, place)
        return guards.within(g, source, 0, length - 1) if source else None
    return None


def pointer(g: Context, place: Place) -> int:
    variable = place.variable
    base, path, type_ = variable.pointer, list(variable.path), variable.type
    for position, index in enumerate(place.indices):
        if position and g.choices.sometimes(features.CHAINED_ACCESS):
            base, path = _access_chain(g, variable, type_, base, path), []
        path.append(g.constant(INT, index).id if isinstance(index, int) else index.id)
        type_ = type_.members[index if isinstance(index, int) else 0]
    return _access_chain(g, variable, type_, base, path) if path else base


def _access_chain(g: Context, variable: Variable, type_: Type, base: int, path: list[int]) -> int:
    in_bounds = g.choices.sometimes(features.CHAINED_ACCESS, 0.2)
    opcode = Op.InBoundsAccessChain if in_bounds else Op.AccessChain
    return g.code.define(opcode, g.declarations.pointer_id(variable.storage, type_), base, *path)


def load(g: Context, place: Place) -> Value:
    variable = place.variable
    if not place.indices:
        variable.is_unread = False
    if variable.pointer:
        return g.code.emit(Op.Load, place.type, pointer(g, place), known=variable.known_range)
    value = g.code.ssa[variable]
    if place.indices:
        return g.code.emit(Op.CompositeExtract, place.type, value, *place.indices)
    return Value(value.id, value.type, *variable.known_range) if variable.known_range else value


def store(g: Context, place: Place, value: Value) -> None:
    variable = place.variable
    variable.is_unread = True
    if variable.pointer:
        g.code.add(Op.Store, pointer(g, place), value.id)
        return
    if place.indices:
        old = g.code.ssa[variable]
        value = g.code.emit(Op.CompositeInsert, variable.type, value, old, *place.indices)
    g.code.ssa[variable] = value
