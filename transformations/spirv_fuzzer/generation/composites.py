"""Expressions that build composites and take them apart, and those that suit any type."""

from spirv_fuzzer.generation import arithmetic, booleans, features, floats, guards, integers, places
from spirv_fuzzer.generation.constants import constant
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import BOOL, INT, Type, Value, contains, hull, vector
from spirv_ir import Op


def leaf(context: Context, type_: Type) -> Value:
    """A constant or a load; failing that, the shortest way to this type from one."""
    if context.choices.chance(context.constant_share / (4 if type_.scalar == BOOL else 1)):
        return constant(context, type_)
    if type_.opcode == Op.TypeInt and context.choices.chance(0.15):
        return integers.from_input(context, type_)
    # A shader has few booleans, and branches that all test the same one leave most code dead.
    if (type_ != BOOL or context.choices.chance(0.4)) and (place := places.find(context, type_, 0)):
        return places.load(context, place)
    if type_.scalar == BOOL:
        return booleans.comparison(context, type_, 0)
    if type_.members:
        return construct(context, type_, 0)
    if type_.is_integer:
        return arithmetic.convert(context, leaf(context, INT), type_)
    return floats.from_integer(context, type_, 0)


def select(context: Context, type_: Type, depth: int) -> Value:
    condition = context.expression(type_.with_scalar(BOOL), depth)
    a, b = context.expression(type_, depth), context.expression(type_, depth)
    return context.code.emit(Op.Select, type_, condition, a, b, known=hull(a, b))


def copy(context: Context, type_: Type, depth: int) -> Value:
    value = context.expression(type_, depth)
    return context.code.emit(Op.CopyObject, type_, value, known=hull(value))


def indexed_load(context: Context, type_: Type, depth: int) -> Value | None:
    place = places.find(context, type_, depth)
    return places.load(context, place) if place else None


def construct(context: Context, type_: Type, depth: int) -> Value:
    members = list(type_.members)
    if type_.is_vector and context.choices.chance(0.2):
        parts = [context.expression(type_.scalar, depth)] * len(members)
    else:
        if type_.is_vector and len(members) > 2 and depth and context.choices.chance(0.5):
            start = context.choices.between(0, len(members) - 2)
            members[start : start + 2] = [vector(type_.scalar, 2)]
        deep = context.choices.between(0, len(members) - 1)
        parts = [
            context.expression(member, depth * (n == deep)) for n, member in enumerate(members)
        ]
    return context.code.emit(Op.CompositeConstruct, type_, *parts, known=hull(*parts))


def _path(context: Context, whole: Type, part: Type | None = None) -> tuple[list[int], Type]:
    """Indices that lead to a part of this type, or of any."""
    path: list[int] = []
    while whole != part and whole.members and (part or not path or context.choices.chance(0.6)):
        fitting = [n for n, m in enumerate(whole.members) if not part or contains(m, part)]
        path.append(context.choices.one_of(fitting))
        whole = whole.members[path[-1]]
    return path, whole


def extract(context: Context, type_: Type, depth: int) -> Value | None:
    wholes = [whole for whole in context.types if whole != type_ and contains(whole, type_)]
    if not wholes:
        return None
    value = context.expression(context.choices.one_of(wholes), depth + context.choices.chance(0.4))
    if value.type.is_vector and context.choices.chance(0.25):
        return context.code.emit(
            Op.VectorExtractDynamic, type_, value, _component_index(context, value.type)
        )
    return context.code.emit(
        Op.CompositeExtract, type_, value, *_path(context, value.type, type_)[0]
    )


def insert(context: Context, type_: Type, depth: int) -> Value:
    value = context.expression(type_, depth)
    for _ in range(context.choices.between(1, 3)):
        path, part = _path(context, type_)
        value = context.code.emit(
            Op.CompositeInsert, type_, context.expression(part, 0), value, *path
        )
    return value


def insert_all(context: Context, type_: Type, depth: int) -> Value | None:
    """Builds a composite by overwriting each member of another, in any order."""
    if len(type_.members) > 4:
        return None
    if context.choices.has(features.UNDEF):
        undef = context.declarations.find_or_define(Op.Undef, context.declarations.type_id(type_))
        value = Value(undef, type_, *type_.full_range)
    else:
        value = constant(context, type_)
    for index in context.choices.shuffled(range(len(type_.members))):
        member = context.expression(type_.members[index], 0)
        value = context.code.emit(Op.CompositeInsert, type_, member, value, index)
    return value


def rebuild(context: Context, type_: Type, depth: int) -> Value:
    """Takes a composite apart and constructs it again, the same or nearly so."""
    source, parts = context.expression(type_, depth), []
    for index, member in enumerate(type_.members):
        if context.choices.chance(0.2):
            index = context.choices.one_of([n for n, m in enumerate(type_.members) if m == member])
        parts.append(context.code.emit(Op.CompositeExtract, member, source, index))
    return context.code.emit(Op.CompositeConstruct, type_, *parts)


def insert_dynamic(context: Context, type_: Type, depth: int) -> Value:
    operands = context.expression(type_, depth), context.expression(type_.scalar, depth)
    return context.code.emit(
        Op.VectorInsertDynamic, type_, *operands, _component_index(context, type_)
    )


def shuffle(context: Context, type_: Type, depth: int) -> Value:
    def source() -> Value:
        length = (
            len(type_.members) if context.choices.chance(0.5) else context.choices.between(2, 4)
        )
        return context.expression(vector(type_.scalar, length), depth)

    a = source()
    b = a if context.choices.chance(0.3) else source()
    last = len(a.type.members) + len(b.type.members) - 1
    components = [context.choices.between(0, last) for _ in type_.members]
    return context.code.emit(Op.VectorShuffle, type_, a, b, *components, known=hull(a, b))


def _component_index(context: Context, type_: Type) -> Value:
    return guards.within(context, context.operand(INT, 0), 0, len(type_.members) - 1)
