"""Applies integer instructions to given operands, with guards, and works out the result's range."""

from spirv_fuzzer.generation import guards
from spirv_fuzzer.generation.code import Operation
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.signedness import cast, emit_with_casts
from spirv_fuzzer.generation.values import Range, Type, Value, hull
from spirv_ir import Op

ADDITIVE = (Op.IAdd, Op.ISub)
DIVISIONS = (Op.SDiv, Op.UDiv, Op.SRem, Op.SMod, Op.UMod)
BITWISE = (Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor)
SHIFTS = (Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic)
EXTREMES = ("SMin", "SMax", "UMin", "UMax")
BINARY: tuple[Operation, ...] = (*ADDITIVE, Op.IMul, *DIVISIONS, *BITWISE, *SHIFTS, *EXTREMES)
UNARY: tuple[Operation, ...] = (Op.SNegate, Op.Not, "SAbs", "SSign")


def unary(context: Context, operation: Operation, type_: Type, a: Value) -> Value:
    ranges: dict[Operation, Range] = {
        Op.SNegate: (-a.high, -a.low),
        Op.Not: (~a.high, ~a.low),
        "SAbs": (0, max(-a.low, a.high)),
        "SSign": (-1, 1),
    }
    return emit_with_casts(context, operation, type_, a, known=ranges[operation])


def binary(context: Context, operation: Operation, type_: Type, a: Value, b: Value) -> Value:
    """Adds an operation on two integers of the shape and width of `type_`, with any signedness."""
    if operation in (Op.UDiv, Op.UMod):
        b = guards.non_zero(context, b)
    elif operation == Op.SDiv:
        b = guards.signed_divisor(context, a, b)
    elif operation in (Op.SRem, Op.SMod):
        # Vulkan leaves these undefined if either operand is negative.
        a, b = guards.non_negative(context, a), guards.positive(context, b)
    elif operation in SHIFTS:
        b = guards.within(context, b, 0, type_.width - 1)
    return emit_with_casts(context, operation, type_, a, b, known=result_range(operation, a, b))


def convert(context: Context, value: Value, type_: Type) -> Value:
    """An integer with another width or signedness. Widening extends with either sign or zero."""
    if value.type.width == type_.width:
        return cast(context, value, type_)
    known = value.low, value.high
    if context.choices.chance(0.5):
        return context.code.emit(Op.SConvert, type_, value, known=known)
    unsigned = type_.with_sign(False)
    result = context.code.emit(
        Op.UConvert, unsigned, value, known=known if value.low >= 0 else None
    )
    return cast(context, result, type_)


def result_range(operation: Operation, a: Value, b: Value) -> Range | None:
    """The range of a defined result, before it wraps, or None if nothing is known."""
    are_natural = a.low >= 0 and b.low >= 0
    match operation:
        case Op.IAdd:
            return a.low + b.low, a.high + b.high
        case Op.ISub:
            return a.low - b.high, a.high - b.low
        case Op.IMul:
            corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
            return min(corners), max(corners)
        case Op.SDiv | Op.UDiv if are_natural:
            return 0, a.high // max(b.low, 1)
        case Op.SRem | Op.SMod | Op.UMod if b.low >= 0:
            return 0, b.high - 1
        case Op.BitwiseAnd | "UMin" if a.low >= 0 or b.low >= 0:
            return 0, min(value.high for value in (a, b) if value.low >= 0)
        case Op.BitwiseOr | Op.BitwiseXor if are_natural:
            return 0, (1 << max(a.high, b.high).bit_length()) - 1
        case Op.ShiftLeftLogical if are_natural:
            return a.low << b.low, a.high << b.high
        case Op.ShiftRightLogical | Op.ShiftRightArithmetic if are_natural:
            return a.low >> b.high, a.high >> b.low
        case Op.ShiftRightLogical if b.low > 0:
            return 0, (1 << a.type.width - b.low) - 1
        case Op.ShiftRightArithmetic:
            return min(a.low >> b.low, 0), max(a.high >> b.low, 0)
        case "SMin":
            return min(a.low, b.low), min(a.high, b.high)
        case "SMax":
            return max(a.low, b.low), max(a.high, b.high)
        case "UMin" | "UMax":
            return hull(a, b)
    return None
