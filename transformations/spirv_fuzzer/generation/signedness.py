"""Signedness, which SPIR-V takes from the instruction and front ends take from the type."""

from spirv_fuzzer.generation import features
from spirv_fuzzer.generation.code import Operation
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import Range, Type, Value
from spirv_ir import Op

_SIGNED = frozenset({Op.SDiv, Op.SRem, Op.SMod, "SMin", "SMax", "SClamp", "SAbs", "SSign"})
_UNSIGNED = frozenset({Op.UDiv, Op.UMod, "UMin", "UMax", "UClamp"})


def cast(context: Context, value: Value, type_: Type) -> Value:
    """The same bits with this type's signedness."""
    if value.type == type_:
        return value
    if value.is_constant and value.low == value.high:
        return context.constant(type_, value.low)
    return context.code.emit(Op.Bitcast, type_, value, known=(value.low, value.high))


def emit_with_casts(
    context: Context,
    operation: Operation,
    type_: Type,
    *operands: Value,
    known: Range | None = None,
) -> Value:
    """Adds an instruction on types of its own signedness, unless this shader mixes them."""
    may_mix = context.choices.has(features.MIXED_SIGNEDNESS) and operation not in (Op.UDiv, Op.UMod)
    if may_mix or (operation not in _SIGNED and operation not in _UNSIGNED):
        return context.code.emit(operation, type_, *operands, known=known)
    own = type_.with_sign(operation in _SIGNED)
    result = context.code.emit(
        operation, own, *[cast(context, value, own) for value in operands], known=known
    )
    return cast(context, result, type_)
