"""Makes values reach the outputs, so that a wrong one shows."""

from collections.abc import Iterator
from contextlib import contextmanager

from spirv_fuzzer.generation import arithmetic, places
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import INT, VOID, Value
from spirv_ir import Op

_FLOAT_SCALE = 128


def checksum(context: Context, value: Value, has_any_floats: bool = False) -> Value:
    """A 32-bit integer that depends on every bit of the value.

    With `has_any_floats`, floats need not be whole numbers, and only their leading bits count.
    """
    type_, emit = value.type, context.code.emit
    if type_.members:
        total = None
        for index, member in enumerate(type_.members):
            part = emit(Op.CompositeExtract, member, value, index)
            term = checksum(context, part, has_any_floats)
            total = mix(context, total, term) if total else term
        assert total
        return total
    if type_.opcode == Op.TypeBool:
        return emit(Op.Select, INT, value, context.constant(INT, 1), context.constant(INT, 0))
    if type_.opcode == Op.TypeFloat:
        if has_any_floats:  # A product with a power of two is exact.
            scale = context.constant(type_, _FLOAT_SCALE)
            value = emit("FClamp", type_, value, context.constant(type_, -_FLOAT_SCALE), scale)
            value = emit(Op.FMul, type_, value, scale)
        return emit(Op.ConvertFToS, INT, value)
    low = arithmetic.convert(context, value, INT)
    if type_.width < 64:
        return low
    high = emit(Op.ShiftRightLogical, type_, value, context.constant(type_, 32))
    return mix(context, arithmetic.convert(context, high, INT), low)


def mix(context: Context, total: Value, term: Value) -> Value:
    # An odd factor loses no bit, and makes the order of the terms matter.
    scaled = context.code.emit(Op.IMul, INT, total, context.constant(INT, 31))
    return context.code.emit(Op.IAdd, INT, scaled, term)


def output(context: Context, value: Value) -> None:
    """Mixes a value into an output, or into the function's checksum, which gets there later."""
    if context.choices.chance(
        0.3 if context.function.nesting or context.function.call_depth else 0.9
    ):
        write(context, checksum(context, value))
    else:
        _mix_into(context, places.whole(context.function.checksum), checksum(context, value))


def write(context: Context, term: Value) -> None:
    """Mixes an integer into an output, from which no expression reads."""
    outputs = context.function.outputs
    index = context.choices.between(0, len(outputs.type.members) - 1)
    _mix_into(context, Place(outputs, INT, (index,)), term)


def _mix_into(context: Context, place: Place, term: Value) -> None:
    places.store(context, place, mix(context, places.load(context, place), term))


def output_unread(context: Context, first: int) -> None:
    """Outputs the variables from this position on whose latest value nothing has read."""
    for variable in context.function.variables[first:]:
        if variable.is_unread and not variable.is_borrowed:
            output(context, places.load(context, places.whole(variable)))


@contextmanager
def scope(context: Context) -> Iterator[None]:
    """A scope for variables, which are output as it ends."""
    first = len(context.function.variables)
    with context.inside(nesting=context.function.nesting + 1):
        yield
        if context.code.block:
            output_unread(context, first)
    for variable in context.function.variables[first:]:
        context.code.ssa.pop(variable, None)
    del context.function.variables[first:]


def return_from_function(context: Context) -> None:
    """Returns, and passes the checksum on: in the result if that can hold it."""
    result = context.function.result
    value = None if result == VOID else context.expression(result, context.depth)
    total = places.load(context, places.whole(context.function.checksum))
    if value and result.opcode == Op.TypeInt and result.width >= 32:
        value = context.code.emit(
            Op.BitwiseXor, result, value, arithmetic.convert(context, total, result)
        )
    else:
        write(context, total)
    if value:
        context.code.terminate(Op.ReturnValue, value.id)
    else:
        context.code.terminate(Op.Return)
