"""Makes values reach the buffer, so that a wrong one shows."""

from collections.abc import Iterator
from contextlib import contextmanager

from spirv_fuzzer.generation import arithmetic, places
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import INT, VOID, Value
from spirv_ir import Op


def checksum(g: Context, value: Value) -> Value:
    """A 32-bit integer that depends on every bit of the value."""
    type_, emit = value.type, g.code.emit
    if type_.members:
        total = None
        for index, member in enumerate(type_.members):
            term = checksum(g, emit(Op.CompositeExtract, member, value, index))
            total = _mix(g, total, term) if total else term
        assert total
        return total
    if type_.opcode == Op.TypeBool:
        return emit(Op.Select, INT, value, g.constant(INT, 1), g.constant(INT, 0))
    if type_.opcode == Op.TypeFloat:
        return emit(Op.ConvertFToS, INT, value)
    low = arithmetic.convert(g, value, INT)
    if type_.width < 64:
        return low
    high = emit(Op.ShiftRightLogical, type_, value, g.constant(type_, 32))
    return _mix(g, arithmetic.convert(g, high, INT), low)


def _mix(g: Context, total: Value, term: Value) -> Value:
    # An odd factor loses no bit, and makes the order of the terms matter.
    scaled = g.code.emit(Op.IMul, INT, total, g.constant(INT, 31))
    return g.code.emit(Op.IAdd, INT, scaled, term)


def output(g: Context, value: Value) -> None:
    """Mixes a value into the buffer, or into the function's checksum, which gets there later."""
    if g.choices.chance(0.3 if g.function.nesting or g.function.call_depth else 0.9):
        _write(g, checksum(g, value))
    else:
        _mix_into(g, places.whole(g.function.checksum), checksum(g, value))


def _write(g: Context, term: Value) -> None:
    outputs = g.function.outputs
    index = g.choices.between(0, len(outputs.type.members) - 1)
    _mix_into(g, Place(outputs, INT, (index,)), term)


def _mix_into(g: Context, place: Place, term: Value) -> None:
    places.store(g, place, _mix(g, places.load(g, place), term))


def output_unread(g: Context, first: int) -> None:
    """Outputs the variables from this position on whose latest value nothing has read."""
    for variable in g.function.variables[first:]:
        if variable.is_unread and not variable.is_borrowed:
            output(g, places.load(g, places.whole(variable)))


@contextmanager
def scope(g: Context) -> Iterator[None]:
    """A scope for variables, which are output as it ends."""
    first = len(g.function.variables)
    with g.inside(nesting=g.function.nesting + 1):
        yield
        if g.code.block:
            output_unread(g, first)
    for variable in g.function.variables[first:]:
        g.code.ssa.pop(variable, None)
    del g.function.variables[first:]


def return_from_function(g: Context) -> None:
    """Returns, and passes the checksum on: in the result if that can hold it."""
    result = g.function.result
    value = None if result == VOID else g.expression(result, g.depth)
    total = places.load(g, places.whole(g.function.checksum))
    if value and result.opcode == Op.TypeInt and result.width >= 32:
        value = g.code.emit(Op.BitwiseXor, result, value, arithmetic.convert(g, total, result))
    else:
        _write(g, total)
    if value:
        g.code.terminate(Op.ReturnValue, value.id)
    else:
        g.code.terminate(Op.Return)
