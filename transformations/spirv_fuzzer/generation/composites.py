"""Expressions that build composites and take them apart, and those that suit any type."""

from spirv_fuzzer.generation import arithmetic, booleans, features, floats, guards, integers, places
from spirv_fuzzer.generation.constants import constant
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import BOOL, INT, Type, Value, contains, hull, vector
from spirv_ir import Op


def leaf(g: Context, type_: Type) -> Value:
    """A constant or a load; failing that, the shortest way to this type from one."""
    if g.choices.chance(g.constant_share / (4 if type_.scalar == BOOL else 1)):
        return constant(g, type_)
    if type_.opcode == Op.TypeInt and g.choices.chance(0.15):
        return integers.from_input(g, type_)
    # A shader has few booleans, and branches that all test the same one leave most code dead.
    if (type_ != BOOL or g.choices.chance(0.4)) and (place := places.find(g, type_, 0)):
        return places.load(g, place)
    if type_.scalar == BOOL:
        return booleans.comparison(g, type_, 0)
    if type_.members:
        return construct(g, type_, 0)
    if type_.is_integer:
        return arithmetic.convert(g, leaf(g, INT), type_)
    return floats.from_integer(g, type_, 0)


def select(g: Context, type_: Type, depth: int) -> Value:
    condition = g.expression(type_.with_scalar(BOOL), depth)
    a, b = g.expression(type_, depth), g.expression(type_, depth)
    return g.code.emit(Op.Select, type_, condition, a, b, known=hull(a, b))


def copy(g: Context, type_: Type, depth: int) -> Value:
    value = g.expression(type_, depth)
    return g.code.emit(Op.CopyObject, type_, value, known=hull(value))


def indexed_load(g: Context, type_: Type, depth: int) -> Value | None:
    place = places.find(g, type_, depth)
    return places.load(g, place) if place else None


def construct(g: Context, type_: Type, depth: int) -> Value:
    members = list(type_.members)
    if type_.is_vector and g.choices.chance(0.2):
        parts = [g.expression(type_.scalar, depth)] * len(members)
    else:
        if type_.is_vector and len(members) > 2 and depth and g.choices.chance(0.5):
            start = g.choices.between(0, len(members) - 2)
            members[start : start + 2] = [vector(type_.scalar, 2)]
        deep = g.choices.between(0, len(members) - 1)
        parts = [g.expression(member, depth * (n == deep)) for n, member in enumerate(members)]
    return g.code.emit(Op.CompositeConstruct, type_, *parts, known=hull(*parts))


def _path(g: Context, whole: Type, part: Type | None = None) -> tuple[list[int], Type]:
    """Indices that lead to a part of this type, or of any."""
    path: list[int] = []
    while whole != part and whole.members and (part or not path or g.choices.chance(0.6)):
        fitting = [n for n, m in enumerate(whole.members) if not part or contains(m, part)]
        path.append(g.choices.one_of(fitting))
        whole = whole.members[path[-1]]
    return path, whole


def extract(g: Context, type_: Type, depth: int) -> Value | None:
    wholes = [whole for whole in g.types if whole != type_ and contains(whole, type_)]
    if not wholes:
        return None
    value = g.expression(g.choices.one_of(wholes), depth + g.choices.chance(0.4))
    if value.type.is_vector and g.choices.chance(0.25):
        return g.code.emit(Op.VectorExtractDynamic, type_, value, _component_index(g, value.type))
    return g.code.emit(Op.CompositeExtract, type_, value, *_path(g, value.type, type_)[0])


def insert(g: Context, type_: Type, depth: int) -> Value:
    value = g.expression(type_, depth)
    for _ in range(g.choices.between(1, 3)):
        path, part = _path(g, type_)
        value = g.code.emit(Op.CompositeInsert, type_, g.expression(part, 0), value, *path)
    return value


def insert_all(g: Context, type_: Type, depth: int) -> Value | None:
    """Builds a composite by overwriting each member of another, in any order."""
    if len(type_.members) > 4:
        return None
    if g.choices.has(features.UNDEF):
        undef = g.declarations.find_or_define(Op.Undef, g.declarations.type_id(type_))
        value = Value(undef, type_, *type_.full_range)
    else:
        value = constant(g, type_)
    for index in g.choices.shuffled(range(len(type_.members))):
        member = g.expression(type_.members[index], 0)
        value = g.code.emit(Op.CompositeInsert, type_, member, value, index)
    return value


def rebuild(g: Context, type_: Type, depth: int) -> Value:
    """Takes a composite apart and constructs it again, the same or nearly so."""
    source, parts = g.expression(type_, depth), []
    for index, member in enumerate(type_.members):
        if g.choices.chance(0.2):
            index = g.choices.one_of([n for n, m in enumerate(type_.members) if m == member])
        parts.append(g.code.emit(Op.CompositeExtract, member, source, index))
    return g.code.emit(Op.CompositeConstruct, type_, *parts)


def insert_dynamic(g: Context, type_: Type, depth: int) -> Value:
    operands = g.expression(type_, depth), g.expression(type_.scalar, depth)
    return g.code.emit(Op.VectorInsertDynamic, type_, *operands, _component_index(g, type_))


def shuffle(g: Context, type_: Type, depth: int) -> Value:
    def source() -> Value:
        length = len(type_.members) if g.choices.chance(0.5) else g.choices.between(2, 4)
        return g.expression(vector(type_.scalar, length), depth)

    a = source()
    b = a if g.choices.chance(0.3) else source()
    last = len(a.type.members) + len(b.type.members) - 1
    components = [g.choices.between(0, last) for _ in type_.members]
    return g.code.emit(Op.VectorShuffle, type_, a, b, *components, known=hull(a, b))


def _component_index(g: Context, type_: Type) -> Value:
    return guards.within(g, g.operand(INT, 0), 0, len(type_.members) - 1)
