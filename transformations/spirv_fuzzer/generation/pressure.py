"""More values than a GPU has registers for, and arrays that it must keep in scratch memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from spirv_fuzzer.generation import assignments, guards, integers, outputs, places
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.counting import CountedLoop, Counting
from spirv_fuzzer.generation.loop_shapes import write_loop
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import INT, Value, array, vector
from spirv_ir import Op
from spirv_ir.enums import StorageClass

_INSTRUCTIONS_PER_VALUE = 4
_MAX_VALUES = 400
_LENGTHS = (17, 32, 33, 64, 100, 128, 256)


def size_of_uses(size: int) -> int:
    """How many of the instructions of `live_values` come after the code inside."""
    return 2 * min(size // _INSTRUCTIONS_PER_VALUE, _MAX_VALUES)


@contextmanager
def live_values(context: Context, size: int) -> Iterator[None]:
    """Spends about `size` instructions on values that stay live through the code inside.

    Each is made from the one before, and they are used last first, so none can be made later.
    """
    choices, emit = context.choices, context.code.emit
    scalar = context.integer_type()
    type_ = vector(scalar, 4) if choices.chance(0.5) else scalar
    with context.inside(is_only_uniform=context.function.is_only_uniform or choices.chance(0.3)):
        seeds = [integers.from_input(context, scalar) for _ in range(4)]
    step = emit(Op.CompositeConstruct, type_, *seeds) if type_.members else seeds[0]
    values, factor = [step], context.constant(type_, choices.between(1, 1000) * 2 + 1)
    for _ in range(size_of_uses(size) // 2):
        values.append(emit(Op.BitwiseXor, type_, emit(Op.IMul, type_, values[-1], factor), step))
    yield
    if context.code.block:
        total = context.expression(type_, 1)
        for value in reversed(values):
            total = emit(Op.IAdd, type_, emit(Op.IMul, type_, total, factor), value)
        outputs.output(context, total)


def around_statements(context: Context, size: int) -> None:
    with live_values(context, size * 2 // 3), outputs.scope(context):
        context.statements(size // 3)


def carried_values(context: Context, size: int) -> None:
    """Many variables in SSA form that a loop changes, each by way of an OpPhi."""
    code, trips = context.code, context.choices.between(2, 4)
    if trips * code.repeats > context.function.max_repeats:
        return
    variables = [Variable(INT) for _ in range(size // 5)]
    value = integers.from_input(context, INT)
    for variable in variables:
        value = code.ssa[variable] = code.emit(Op.IAdd, INT, value, context.constant(INT, 77))

    before: list[Value] = []

    def body() -> None:
        before.extend(code.ssa[variable] for variable in variables)
        sources = [context.expression(INT, 1), *before]
        for variable, old, source in zip(variables, before, sources, strict=False):
            opcode = context.choices.one_of((Op.IAdd, Op.BitwiseXor))
            code.ssa[variable] = code.emit(opcode, INT, old, source)

    shape = context.choices.one_of(("header", "do", "single block"))
    counting = Counting(INT, (0, 0), Op.IAdd, 1, Op.SLessThan, (1, trips))
    loop = CountedLoop(counting._replace(tests_last=shape != "header"), trips, (0, trips - 1))
    with context.diverging(), context.inside(steers_uniformly=context.choices.chance(0.4)):
        code.ssa.pop(write_loop(context, shape, loop, body, always_carried=variables), None)
    # A phi that outlives its successor cannot share that one's register.
    for last in (*before[:2], *map(code.ssa.pop, variables)):
        value = outputs.mix(context, value, last)
    outputs.output(context, value)


def large_array(context: Context, size: int) -> None:
    """A loop fills it, statements change it at indices that vary, and a loop outputs it."""
    if context.function.is_in_loop or context.function.call_depth:
        return
    choices, declarations, emit = context.choices, context.declarations, context.code.emit
    element, length = context.integer_type(), choices.one_of(_LENGTHS)
    type_ = array(element, length)
    table = Variable(type_)
    if choices.chance(0.3):
        table.storage = StorageClass.Private
        table.pointer = declarations.variable(table.storage, declarations.type_id(type_))
    else:
        table.pointer = context.code.allocate(type_)
    step = integers.from_input(context, element)

    def at_counter() -> tuple[Place, Value]:
        counter = places.load(context, places.whole(context.function.counters[-1]))
        return Place(table, element, (counter,)), counter

    def fill() -> None:
        place, counter = at_counter()
        if counter.type != element:
            counter = emit(Op.Bitcast if element.width == 32 else Op.SConvert, element, counter)
        places.store(context, place, emit(Op.IMul, element, counter, step))

    def anywhere() -> Place:
        index = guards.within(context, context.operand(INT, 1), 0, length - 1)
        return Place(table, element, (index,))

    loop = CountedLoop(
        Counting(INT, (0, 0), Op.IAdd, 1, Op.SLessThan, (length, length)), length, (0, length - 1)
    )
    context.code.ssa.pop(write_loop(context, "for", loop, fill, writes_ssa=False), None)
    for _ in range(choices.between(1, 3)):
        assignments.write(context, anywhere())
        outputs.output(context, places.load(context, anywhere()))

    def output() -> None:
        outputs.output(context, places.load(context, at_counter()[0]))

    context.code.ssa.pop(write_loop(context, "header", loop, output, writes_ssa=False), None)
