"""Expressions that give integers and vectors of them."""

from spirv_fuzzer.generation import arithmetic, features, guards, places
from spirv_fuzzer.generation.arithmetic import ADDITIVE, BITWISE, EXTREMES, SHIFTS, UNARY
from spirv_fuzzer.generation.code import Operation
from spirv_fuzzer.generation.constants import constant, constant_within
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.signedness import cast, emit_with_casts
from spirv_fuzzer.generation.values import (
    BOOL,
    INT,
    UINT,
    Type,
    Value,
    contains,
    hull,
    structure,
    vector,
)
from spirv_ir import Op
from spirv_ir.enums import Scope

# Instructions that optimisers merge, cancel or reorder when one feeds another.
_FAMILIES: tuple[tuple[Operation, ...], ...] = (
    (*ADDITIVE, Op.SNegate),
    (*ADDITIVE, Op.IMul, Op.SNegate, Op.Not),
    (Op.IMul, Op.SDiv, Op.SNegate),
    (Op.IMul, Op.UDiv, Op.SNegate),
    (Op.UDiv, Op.UMod, Op.IMul, Op.ShiftRightLogical),
    (Op.SDiv, Op.SRem, Op.SMod, "SAbs"),
    (*BITWISE, Op.Not),
    (Op.BitwiseAnd, Op.BitwiseOr, *ADDITIVE),
    (Op.BitwiseAnd, Op.BitwiseOr, *SHIFTS),
    (*SHIFTS, Op.IMul, Op.IAdd),
    (*EXTREMES, Op.SNegate, "SAbs", "SSign"),
)
_BIT_COUNTS: tuple[Operation, ...] = (
    Op.BitCount,
    Op.BitReverse,
    "FindILsb",
    "FindSMsb",
    "FindUMsb",
)
_BIT_FIELDS = (Op.BitFieldInsert, Op.BitFieldSExtract, Op.BitFieldUExtract)
_EXTENDED = (Op.IAddCarry, Op.ISubBorrow, Op.UMulExtended, Op.SMulExtended)
_ATOMICS = (
    *(Op.AtomicIAdd, Op.AtomicISub, Op.AtomicAnd, Op.AtomicOr, Op.AtomicXor, Op.AtomicExchange),
    *(Op.AtomicSMin, Op.AtomicSMax, Op.AtomicUMin, Op.AtomicUMax),
)


def from_input(g: Context, type_: Type) -> Value:
    """A number that no optimiser can know. Inputs are small, so it is often moved or spread."""
    loaded = places.load(g, places.part(g, g.function.inputs, INT, -1))
    value = arithmetic.convert(g, loaded, type_)
    match g.choices.between(0, 5):
        case 0:
            return g.code.emit(Op.ISub, type_, value, g.constant(type_, 50))
        case 1:
            return g.code.emit(Op.IMul, type_, value, g.constant(type_, 0x9E3779B97F4A7C15))
        case 2:
            return g.code.emit(Op.BitwiseXor, type_, value, constant(g, type_))
    return value


def binary(g: Context, type_: Type, depth: int) -> Value:
    operation = g.choices.from_subset(arithmetic.BINARY)
    return arithmetic.binary(g, operation, type_, g.operand(type_, depth), g.operand(type_, depth))


def unary(g: Context, type_: Type, depth: int) -> Value:
    return arithmetic.unary(g, g.choices.from_subset(UNARY), type_, g.operand(type_, depth))


def foldable(g: Context, type_: Type, depth: int) -> Value:
    """A few related instructions on constants and on operands that recur, as in `(x * 3) / x`."""
    family, choices = g.choices.from_subset(_FAMILIES), g.choices
    value = g.operand(type_, depth)
    earlier = [value]
    for _ in range(choices.between(2, 4)):
        operation = choices.one_of(family)
        if operation in UNARY:
            value = arithmetic.unary(g, operation, type_, value)
            continue
        match choices.between(0, 7):
            case 0:
                other = choices.one_of(earlier)
            case 1:
                other = g.operand(type_, 0)
            case 2 if (sibling := choices.one_of(family)) not in UNARY:
                base = choices.one_of(earlier) if choices.chance(0.5) else g.operand(type_, 0)
                other = arithmetic.binary(g, sibling, type_, base, constant(g, type_))
            case _:
                other = constant(g, type_)
        earlier.append(other)
        a, b = (other, value) if choices.chance(0.3) else (value, other)
        value = arithmetic.binary(g, operation, type_, a, b)
    return cast(g, value, type_)


def clamp(g: Context, type_: Type, depth: int) -> Value:
    sign, value = g.choices.one_of("SU"), g.operand(type_, depth)
    least, greatest = type_.full_range
    if g.choices.chance(0.6):
        low = constant_within(g, type_, least if sign == "S" else 0, 100)
        high = constant_within(g, type_, low.high, greatest)
    else:
        low = g.operand(type_, 0)
        high = arithmetic.binary(g, f"{sign}Max", type_, low, g.operand(type_, 0))
    known = hull(low, high) if sign == "S" or hull(low, high)[0] >= 0 else None
    return emit_with_casts(g, f"{sign}Clamp", type_, value, low, high, known=known)


def bit_count(g: Context, type_: Type, depth: int) -> Value | None:
    if type_.width != 32:  # Vulkan has the bit instructions only at this width
        return None
    operation = g.choices.from_subset(_BIT_COUNTS)
    if operation == Op.BitReverse:
        return g.code.emit(operation, type_, g.expression(type_, depth))
    known = (0, 32) if operation == Op.BitCount else (-1, 31)
    return g.code.emit(operation, type_, g.operand(type_, depth), known=known)


def bit_field(g: Context, type_: Type, depth: int) -> Value | None:
    if type_.width != 32:
        return None
    opcode = g.choices.from_subset(_BIT_FIELDS)
    bases = [g.expression(type_, depth) for _ in range(1 + (opcode == Op.BitFieldInsert))]
    first = guards.within(g, g.operand(INT, 0), 0, g.choices.one_of((7, 15, 31, 32)))
    second = guards.within(g, g.operand(INT, 0), 0, 32 - first.high)
    offset, count = g.choices.shuffled((first, second))
    known = (0, (1 << count.high) - 1) if opcode == Op.BitFieldUExtract else None
    return g.code.emit(opcode, type_, *bases, offset, count, known=known)


def extended(g: Context, type_: Type, depth: int) -> Value | None:
    """One or both halves of an instruction that gives a carry, a borrow or a product's top."""
    if type_.width != 32:
        return None
    opcode = g.choices.from_subset(_EXTENDED)
    half = type_.with_sign(opcode == Op.SMulExtended)
    operands = g.expression(half, depth), g.expression(half, depth)
    pair = g.code.emit(opcode, structure(half, half), *operands)
    value = g.code.emit(Op.CompositeExtract, half, pair, 1)
    if g.choices.chance(0.6):
        value = g.code.emit(Op.IAdd, half, value, g.code.emit(Op.CompositeExtract, half, pair, 0))
    return cast(g, value, type_)


def conversion(g: Context, type_: Type, depth: int) -> Value:
    source = type_.with_scalar(g.integer_type())
    if source == type_:
        source = type_.with_sign(not type_.signed)
    if type_.width == 64 and not type_.members and g.choices.chance(0.2):
        return g.code.emit(Op.Bitcast, type_, g.expression(vector(UINT, 2), depth))
    return arithmetic.convert(g, g.expression(source, depth), type_)


def from_boolean(g: Context, type_: Type, depth: int) -> Value:
    """A choice between two constants, which folds into what uses it."""
    condition = g.expression(type_.with_scalar(BOOL), depth + 1)
    a, b = constant(g, type_), constant(g, type_)
    if a.id == b.id or g.choices.chance(0.4):
        a, b = g.constant(type_, g.choices.one_of((1, -1))), g.constant(type_, 0)
    return g.code.emit(Op.Select, type_, condition, a, b, known=hull(a, b))


def atomic(g: Context, type_: Type, depth: int) -> Value | None:
    if type_ != UINT or not g.choices.has(features.ATOMICS):
        return None
    words = next(v for v in g.function.variables if v.type.in_buffer and contains(v.type, UINT))
    value = g.expression(type_, depth)
    pointer = places.pointer(g, places.part(g, words, type_, depth))
    scope, relaxed = g.constant(UINT, Scope.Device), g.constant(UINT, 0)
    return g.code.emit(g.choices.from_subset(_ATOMICS), type_, pointer, scope, relaxed, value)
