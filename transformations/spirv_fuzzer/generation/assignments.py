"""Statements that declare and change variables."""

from spirv_fuzzer.generation import arithmetic, features, guards, outputs, places
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.constants import constant
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import INT, Type, Value, array
from spirv_ir import Op

_MAX_VARIABLES = 18
# Each of these keeps all that the place held.
_UPDATES = (Op.IAdd, Op.IAdd, Op.ISub, Op.BitwiseXor)


def declare(g: Context, size: int) -> None:
    if len(g.function.variables) >= _MAX_VARIABLES:
        return
    type_ = g.choices.one_of(g.types)
    if 4 * type_.scalar_count > size:  # there is no room to output it
        type_ = g.integer_type()
    g.function.variables.append(places.new_variable(g, _whole_value(g, type_)))


def _whole_value(g: Context, type_: Type) -> Value:
    if type_.members and g.choices.chance(0.6 if type_.opcode == Op.TypeArray else 0.2):
        return constant(g, type_)
    return g.expression(type_, g.depth)


def assign(g: Context, size: int) -> None:
    write(g, places.find_writable(g, 1))


def write(g: Context, place: Place) -> None:
    """Gives a place a new value, and sees to it that the old one still matters."""
    type_ = place.type
    if type_.is_integer and (place.variable.is_unread or g.choices.chance(0.5)):
        operands = [places.load(g, place), g.operand(type_, g.depth)]
        value = g.code.emit(g.choices.one_of(_UPDATES), type_, *g.choices.shuffled(operands))
    else:
        value = _whole_value(g, type_)
        _use_old_value(g, place)
    places.store(g, place, value)


def _use_old_value(g: Context, place: Place) -> None:
    """Outputs a place that is about to be overwritten, or one part of a large one."""
    if place.variable.is_unread:
        while place.type.scalar_count > 2 and not place.indices:
            place = places.part(g, place.variable, g.choices.one_of(place.type.members), 1)
        outputs.output(g, places.load(g, place))


def overwrite(g: Context, size: int) -> None:
    """Assigns a whole composite variable, often a constant."""
    candidates = [
        v for v in g.function.variables if v.is_writable and v.type.members and not v.type.in_buffer
    ]
    if candidates:
        write(g, places.whole(g.choices.recent(candidates)))


def output(g: Context, size: int) -> None:
    outputs.output(g, g.expression(g.integer_type(), g.depth + 1))


def rotate(g: Context, size: int) -> None:
    """Swaps two places, or rotates three. In a loop, SSA variables become OpPhis that swap."""
    ring = [places.find_writable(g, 0)]
    for _ in range(g.choices.between(1, 3)):
        other = places.find(g, ring[0].type, 0, to_write=True)
        if other and other not in ring:
            ring.append(other)
    if len(ring) > 1:
        values = [places.load(g, place) for place in ring]
        for place, value in zip(ring, values[1:] + values[:1], strict=True):
            places.store(g, place, value)


def copy(g: Context, size: int) -> None:
    """Copies one place to another and then changes the source, so that both values are live."""
    target = places.find_writable(g, 0)
    source = places.find(g, target.type, 0)
    if not source or source.variable is target.variable:
        return
    _use_old_value(g, target)
    may_copy_memory = _are_distinct_memory(source.variable, target.variable)
    if may_copy_memory and g.choices.has(features.COPY_MEMORY):
        g.code.add(Op.CopyMemory, places.pointer(g, target), places.pointer(g, source))
        target.variable.is_unread = True
    else:
        places.store(g, target, places.load(g, source))
    if source.variable.is_writable and g.choices.chance(0.6):
        write(g, source)


def _are_distinct_memory(*variables: Variable) -> bool:
    """A function's own variable overlaps nothing but the access chains into it."""
    are_declared = all(v.pointer and not v.is_access_chain for v in variables)
    return are_declared and any(not variable.is_borrowed for variable in variables)


def load_and_keep(g: Context) -> tuple[Place, Value] | None:
    """Loads a place in memory. The place that it gives reuses the load's pointer."""
    place = places.find_writable(g, 0)
    if not place.variable.pointer:
        return None
    alias = Variable(place.type, places.pointer(g, place), place.variable.storage)
    alias.is_borrowed = alias.is_access_chain = place.variable.is_unread = True
    value = places.load(g, places.whole(alias))
    if value.type.is_integer and g.choices.chance(0.3):
        value = arithmetic.binary(g, Op.IAdd, value.type, value, constant(g, value.type))
    return places.whole(alias), value


def hold_across_store(g: Context, size: int) -> None:
    """Loads a place, and keeps the value in scope while later statements change the place."""
    if len(g.function.variables) < _MAX_VARIABLES and (held := load_and_keep(g)):
        place, value = held
        g.function.variables.append(place.variable)
        places.name_value(g, value)
        if g.choices.chance(0.3):
            write(g, place)


def lookup_table(g: Context, size: int) -> None:
    """An array that starts as a constant table, and may be assigned again between lookups."""
    if not g.choices.has(features.ARRAYS):
        return
    type_ = array(g.integer_type(), g.choices.between(2, 4))
    table = places.new_variable(g, constant(g, type_), in_memory=True)
    for lookup in range(g.choices.between(1, 3)):
        if lookup and g.choices.chance(0.7):
            is_whole = g.choices.chance(0.7)
            place = places.whole(table) if is_whole else places.part(g, table, type_.members[0], 0)
            places.store(g, place, _whole_value(g, place.type))
        index = guards.within(g, g.operand(INT, 0), 0, len(type_.members) - 1)
        outputs.output(g, places.load(g, Place(table, type_.members[0], (index,))))
