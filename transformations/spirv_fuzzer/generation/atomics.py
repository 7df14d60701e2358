"""Atomics on words that invocations share. Each word gets one operation, so no order matters."""

from spirv_fuzzer.generation import buffer, guards, places
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.context import Context, once
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import INT, PACKED, UINT, Type, Value, array
from spirv_ir import Op
from spirv_ir.enums import Scope, StorageClass

COMMUTING = (
    *(Op.AtomicIAdd, Op.AtomicIAdd, Op.AtomicISub, Op.AtomicXor, Op.AtomicAnd, Op.AtomicOr),
    *(Op.AtomicSMin, Op.AtomicSMax, Op.AtomicUMin, Op.AtomicUMax),
)
_WORDS_PER_OPERATION = 16


def type_for(opcode: int) -> Type:
    return INT if opcode in (Op.AtomicSMin, Op.AtomicSMax) else UINT


def apply(context: Context, opcode: int, place: Place, value: Value) -> None:
    """The word's old value depends on the order, so nothing uses it."""
    is_shared = place.variable.storage == StorageClass.Workgroup
    scope = context.constant(UINT, Scope.Workgroup if is_shared else Scope.Device)
    operands = places.pointer(context, place), scope, context.constant(UINT, 0), value
    context.code.emit(opcode, place.type, *operands)


def total(context: Context, opcode: int, varies: bool = False) -> Place:
    """A word of the buffer that only this operation changes."""
    totals, type_ = _totals(context, type_for(opcode)), type_for(opcode)
    index: Value | int = context.choices.between(0, _WORDS_PER_OPERATION - 1)
    if varies:
        index = guards.within(context, context.operand(INT, 0), 0, _WORDS_PER_OPERATION - 1)
    rows = [each for each in dict.fromkeys(COMMUTING) if type_for(each) == type_]
    return Place(totals, type_, (rows.index(opcode), index))


@once
def _totals(context: Context, type_: Type) -> Variable:
    rows = sum(type_for(each) == type_ for each in set(COMMUTING))
    words = array(type_, _WORDS_PER_OPERATION, PACKED)
    return buffer.storage_buffer(context, array(words, rows, PACKED))


def add_to_total(context: Context, size: int) -> None:
    """Back ends turn an atomic at a uniform address into a reduction, so both kinds are drawn."""
    opcode = context.choices.from_subset(COMMUTING)
    if context.choices.allows(opcode):
        with context.inside(is_only_uniform=context.choices.chance(0.25)):
            value = context.expression(type_for(opcode), context.depth)
        apply(context, opcode, total(context, opcode, context.choices.chance(0.4)), value)
