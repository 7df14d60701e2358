"""Statements that declare and change variables."""

from spirv_fuzzer.generation import arithmetic, features, guards, outputs, places
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.constants import constant
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import INT, Type, Value, array
from spirv_ir import Op

_MAX_VARIABLES = 22
# Each of these keeps all that the place held.
_UPDATES = (Op.IAdd, Op.IAdd, Op.ISub, Op.BitwiseXor)


def declare(context: Context, size: int) -> None:
    if len(context.function.variables) >= _MAX_VARIABLES:
        return
    type_ = context.choices.one_of(context.types)
    if 4 * type_.scalar_count > size:  # there is no room to output it
        type_ = context.integer_type()
    context.function.variables.append(places.new_variable(context, _whole_value(context, type_)))


def _whole_value(context: Context, type_: Type) -> Value:
    if type_.members and context.choices.chance(0.6 if type_.opcode == Op.TypeArray else 0.2):
        return constant(context, type_)
    return context.expression(type_, context.depth)


def assign(context: Context, size: int) -> None:
    write(context, places.find_writable(context, 1))


def write(context: Context, place: Place) -> None:
    """Gives a place a new value, and sees to it that the old one still matters."""
    type_ = place.type
    if type_.is_integer and (place.variable.is_unread or context.choices.chance(0.5)):
        operands = [places.load(context, place), context.operand(type_, context.depth)]
        value = context.code.emit(
            context.choices.one_of(_UPDATES), type_, *context.choices.shuffled(operands)
        )
    else:
        value = _whole_value(context, type_)
        _use_old_value(context, place)
    places.store(context, place, value)


def _use_old_value(context: Context, place: Place) -> None:
    """Outputs a place that is about to be overwritten, or one part of a large one."""
    if place.variable.is_unread:
        while place.type.scalar_count > 2 and not place.indices:
            place = places.part(
                context, place.variable, context.choices.one_of(place.type.members), 1
            )
        outputs.output(context, places.load(context, place))


def overwrite(context: Context, size: int) -> None:
    """Assigns a whole composite variable, often a constant."""
    candidates = [v for v in context.function.writable if v.type.members and not v.type.in_buffer]
    if candidates:
        write(context, places.whole(context.choices.recent(candidates)))


def output(context: Context, size: int) -> None:
    outputs.output(context, context.expression(context.integer_type(), context.depth + 1))


def rotate(context: Context, size: int) -> None:
    """Swaps two places, or rotates three. In a loop, SSA variables become OpPhis that swap."""
    ring = [places.find_writable(context, 0)]
    for _ in range(context.choices.between(1, 3)):
        other = places.find(context, ring[0].type, 0, to_write=True)
        if other and other not in ring:
            ring.append(other)
    if len(ring) > 1:
        values = [places.load(context, place) for place in ring]
        for place, value in zip(ring, values[1:] + values[:1], strict=True):
            places.store(context, place, value)


def copy(context: Context, size: int) -> None:
    """Copies one place to another and then changes the source, so that both values are live."""
    target = places.find_writable(context, 0)
    source = places.find(context, target.type, 0)
    if not source or source.variable is target.variable:
        return
    _use_old_value(context, target)
    may_copy_memory = _are_distinct_memory(source.variable, target.variable)
    if may_copy_memory and context.choices.has(features.COPY_MEMORY):
        context.code.add(
            Op.CopyMemory, places.pointer(context, target), places.pointer(context, source)
        )
        target.variable.is_unread = True
    else:
        places.store(context, target, places.load(context, source))
    if source.variable in context.function.writable and context.choices.chance(0.6):
        write(context, source)


def _are_distinct_memory(*variables: Variable) -> bool:
    """Whether the variables cannot overlap: none is an access chain, and one is the function's."""
    are_declared = all(v.pointer and not v.is_access_chain for v in variables)
    return are_declared and any(not variable.is_borrowed for variable in variables)


def load_and_keep(context: Context) -> tuple[Place, Value] | None:
    """Loads a place in memory. The place that it gives reuses the load's pointer."""
    place = places.find_writable(context, 0)
    if not place.variable.pointer:
        return None
    alias = Variable(place.type, places.pointer(context, place), place.variable.storage)
    alias.is_borrowed = alias.is_access_chain = place.variable.is_unread = True
    alias.is_uniform = place.variable.is_uniform
    value = places.load(context, places.whole(alias))
    if value.type.is_integer and context.choices.chance(0.3):
        value = arithmetic.binary(
            context, Op.IAdd, value.type, value, constant(context, value.type)
        )
    return places.whole(alias), value


def hold_across_store(context: Context, size: int) -> None:
    """Loads a place, and keeps the value in scope while later statements change the place."""
    if len(context.function.variables) < _MAX_VARIABLES and (held := load_and_keep(context)):
        place, value = held
        context.function.variables.append(place.variable)
        places.name_value(context, value)
        if context.choices.chance(0.3):
            write(context, place)


def lookup_table(context: Context, size: int) -> None:
    """An array that starts as a constant table, and may be assigned again between lookups."""
    if not context.choices.has(features.ARRAYS):
        return
    type_ = array(context.integer_type(), context.choices.between(2, 4))
    table = places.new_variable(context, constant(context, type_), in_memory=True)
    for lookup in range(context.choices.between(1, 3)):
        if lookup and context.choices.chance(0.7):
            is_whole = context.choices.chance(0.7)
            place = (
                places.whole(table)
                if is_whole
                else places.part(context, table, type_.members[0], 0)
            )
            places.store(context, place, _whole_value(context, place.type))
        index = guards.within(context, context.operand(INT, 0), 0, len(type_.members) - 1)
        outputs.output(context, places.load(context, Place(table, type_.members[0], (index,))))
