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


def from_input(context: Context, type_: Type) -> Value:
    """A number that no optimiser can know. Inputs are small, so it is often moved or spread."""
    function = context.function
    is_uniform = function.is_only_uniform or context.choices.chance(0.25)
    inputs = function.uniform_inputs if is_uniform else function.inputs
    loaded = places.load(context, places.part(context, inputs, INT, -1))
    value = arithmetic.convert(context, loaded, type_)
    match context.choices.between(0, 5):
        case 0:
            return context.code.emit(Op.ISub, type_, value, context.constant(type_, 50))
        case 1:
            return context.code.emit(
                Op.IMul, type_, value, context.constant(type_, 0x9E3779B97F4A7C15)
            )
        case 2:
            return context.code.emit(Op.BitwiseXor, type_, value, constant(context, type_))
    return value


def binary(context: Context, type_: Type, depth: int) -> Value:
    operation = context.choices.from_subset(arithmetic.BINARY)
    return arithmetic.binary(
        context, operation, type_, context.operand(type_, depth), context.operand(type_, depth)
    )


def unary(context: Context, type_: Type, depth: int) -> Value:
    return arithmetic.unary(
        context, context.choices.from_subset(UNARY), type_, context.operand(type_, depth)
    )


def foldable(context: Context, type_: Type, depth: int) -> Value:
    """A few related instructions on constants and on operands that recur, as in `(x * 3) / x`."""
    family, choices = context.choices.from_subset(_FAMILIES), context.choices
    value = context.operand(type_, depth)
    earlier = [value]
    for _ in range(choices.between(2, 4)):
        operation = choices.one_of(family)
        if operation in UNARY:
            value = arithmetic.unary(context, operation, type_, value)
            continue
        match choices.between(0, 7):
            case 0:
                other = choices.one_of(earlier)
            case 1:
                other = context.operand(type_, 0)
            case 2 if (sibling := choices.one_of(family)) not in UNARY:
                base = choices.one_of(earlier) if choices.chance(0.5) else context.operand(type_, 0)
                other = arithmetic.binary(context, sibling, type_, base, constant(context, type_))
            case _:
                other = constant(context, type_)
        earlier.append(other)
        a, b = (other, value) if choices.chance(0.3) else (value, other)
        value = arithmetic.binary(context, operation, type_, a, b)
    return cast(context, value, type_)


def clamp(context: Context, type_: Type, depth: int) -> Value:
    sign, value = context.choices.one_of("SU"), context.operand(type_, depth)
    least, greatest = type_.full_range
    if context.choices.chance(0.6):
        low = constant_within(context, type_, least if sign == "S" else 0, 100)
        high = constant_within(context, type_, low.high, greatest)
    else:
        low = context.operand(type_, 0)
        high = arithmetic.binary(context, f"{sign}Max", type_, low, context.operand(type_, 0))
    known = hull(low, high) if sign == "S" or hull(low, high)[0] >= 0 else None
    return emit_with_casts(context, f"{sign}Clamp", type_, value, low, high, known=known)


def bit_count(context: Context, type_: Type, depth: int) -> Value | None:
    if type_.width != 32:  # Vulkan has the bit instructions only at this width
        return None
    operation = context.choices.from_subset(_BIT_COUNTS)
    if operation == Op.BitReverse:
        return context.code.emit(operation, type_, context.expression(type_, depth))
    known = (0, 32) if operation == Op.BitCount else (-1, 31)
    return context.code.emit(operation, type_, context.operand(type_, depth), known=known)


def bit_field(context: Context, type_: Type, depth: int) -> Value | None:
    opcode = context.choices.from_subset(_BIT_FIELDS)
    if type_.width != 32 or not context.choices.allows(opcode):
        return None
    bases = [context.expression(type_, depth) for _ in range(1 + (opcode == Op.BitFieldInsert))]
    first = guards.within(
        context, context.operand(INT, 0), 0, context.choices.one_of((7, 15, 31, 32))
    )
    second = guards.within(context, context.operand(INT, 0), 0, 32 - first.high)
    offset, count = context.choices.shuffled((first, second))
    known = (0, (1 << count.high) - 1) if opcode == Op.BitFieldUExtract else None
    return context.code.emit(opcode, type_, *bases, offset, count, known=known)


def extended(context: Context, type_: Type, depth: int) -> Value | None:
    """One or both halves of an instruction that gives a carry, a borrow or a product's top."""
    opcode = context.choices.from_subset(_EXTENDED)
    if type_.width != 32 or not context.choices.allows(opcode):
        return None
    half = type_.with_sign(opcode == Op.SMulExtended)
    operands = context.expression(half, depth), context.expression(half, depth)
    pair = context.code.emit(opcode, structure(half, half), *operands)
    value = context.code.emit(Op.CompositeExtract, half, pair, 1)
    if context.choices.chance(0.6):
        value = context.code.emit(
            Op.IAdd, half, value, context.code.emit(Op.CompositeExtract, half, pair, 0)
        )
    return cast(context, value, type_)


def conversion(context: Context, type_: Type, depth: int) -> Value:
    source = type_.with_scalar(context.integer_type())
    if source == type_:
        source = type_.with_sign(not type_.signed)
    if type_.width == 64 and not type_.members and context.choices.chance(0.2):
        return context.code.emit(Op.Bitcast, type_, context.expression(vector(UINT, 2), depth))
    return arithmetic.convert(context, context.expression(source, depth), type_)


def from_boolean(context: Context, type_: Type, depth: int) -> Value:
    """A choice between two constants, which folds into what uses it."""
    condition = context.expression(type_.with_scalar(BOOL), depth + 1)
    a, b = constant(context, type_), constant(context, type_)
    if a.id == b.id or context.choices.chance(0.4):
        a, b = context.constant(type_, context.choices.one_of((1, -1))), context.constant(type_, 0)
    return context.code.emit(Op.Select, type_, condition, a, b, known=hull(a, b))


def atomic(context: Context, type_: Type, depth: int) -> Value | None:
    if type_ != UINT or not context.choices.has(features.ATOMICS):
        return None
    words = [v for v in context.function.writable if v.type.in_buffer and contains(v.type, UINT)]
    if not words:
        return None
    value = context.expression(type_, depth)
    pointer = places.pointer(context, places.part(context, words[0], type_, depth))
    scope, relaxed = context.constant(UINT, Scope.Device), context.constant(UINT, 0)
    return context.code.emit(
        context.choices.from_subset(_ATOMICS), type_, pointer, scope, relaxed, value
    )
