"""The statements that are loops, and what their bodies hold."""

from collections.abc import Callable

from spirv_fuzzer.generation import (
    arithmetic,
    assignments,
    booleans,
    branches,
    counting,
    features,
    outputs,
    places,
)
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.counting import CountedLoop
from spirv_fuzzer.generation.integers import from_input
from spirv_fuzzer.generation.loop_shapes import SHAPES, write_loop, write_once
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import BOOL, INT
from spirv_ir import Op

_MAX_TRIPS = 8


def loop(context: Context, size: int) -> None:
    _loop(context, lambda: _body(context, size * 2 // 3))


def loop_after_load(context: Context, size: int) -> None:
    """Loads a place, and then uses that value in a loop that changes the place."""
    if not context.choices.has(features.LOOPS) or not (held := assignments.load_and_keep(context)):
        return
    place, value = held

    def body() -> None:
        outputs.output(context, value)
        assignments.write(context, place)
        if context.choices.chance(0.5):
            _body(context, size // 3)

    _loop(context, body)


def loop_with_two_bounds(context: Context, size: int) -> None:
    """A loop that also ends when its counter meets a number from before the loop."""
    if not context.choices.has(features.LOOPS):
        return
    with context.steering():
        bound = context.expression(INT, 1)
    if context.choices.chance(0.6):
        limit = context.constant(INT, context.choices.between(-2, 8))
        bound = arithmetic.binary(
            context, context.choices.one_of(arithmetic.EXTREMES), INT, bound, limit
        )

    def body() -> None:
        if not context.function.is_single_block and context.function.loop_merge:
            counter = places.load(context, places.whole(context.function.counters[-1]))
            opcode = booleans.comparison_opcode(context, counter.type)
            reached = context.code.emit(
                opcode, BOOL, counter, arithmetic.convert(context, bound, counter.type)
            )
            branches.jump_if(
                context, reached, context.function.loop_merge, context.choices.chance(0.5)
            )
        _body(context, size // 2)

    _loop(context, body)


def array_loops(context: Context, size: int) -> None:
    """Adjacent loops that count alike over arrays, which invite fusion and fission."""
    shape = context.choices.one_of(("for", "header"))
    if _arrays(context.function.writable) and (counted := _draw(context, shape)):
        for _ in range(context.choices.between(1, 2 + (size > 100))):
            context.code.ssa.pop(
                write_loop(context, shape, counted, lambda: _array_body(context), False), None
            )


def run_once(context: Context, size: int) -> None:
    if context.choices.has(features.LOOPS):
        write_once(context, lambda: _body(context, size * 2 // 3))


def _loop(context: Context, body: Callable[[], None]) -> None:
    shape = context.choices.from_subset(SHAPES)
    if counted := _draw(context, shape):
        invariant = None
        if context.choices.sometimes(features.INVARIANT_CONDITIONS):
            with context.steering():
                value = from_input(context, INT)
            invariant = context.code.emit(Op.SLessThan, BOOL, value, context.constant(INT, 50))
        with context.inside(invariant_condition=invariant):
            counter = write_loop(context, shape, counted, body)
        if context.code.block and context.choices.chance(0.3):
            outputs.output(context, places.load(context, places.whole(counter)))
        context.code.ssa.pop(counter, None)


def _draw(context: Context, shape: str) -> CountedLoop | None:
    max_trips = min(_MAX_TRIPS, context.function.max_repeats // context.code.repeats)
    if max_trips < 2 or not context.choices.has(features.LOOPS):
        return None
    return counting.draw(context, shape in ("do", "single block"), max_trips)


def _body(context: Context, size: int) -> None:
    if context.choices.chance(0.25):
        branches.conditional_jump(context, size)
    branches.block(context, size)
    if context.code.block and context.choices.chance(0.25):
        context.choices.one_of((assignments.rotate, assignments.copy))(context, size)


def _arrays(variables: list[Variable]) -> list[Variable]:
    return [
        v
        for v in variables
        if v.pointer and v.type.opcode == Op.TypeArray and v.type.members[0].opcode == Op.TypeInt
    ]


def _array_body(context: Context) -> None:
    def element(to_write: bool) -> Place:
        function = context.function
        chosen = context.choices.recent(
            _arrays(function.writable if to_write else function.readable)
        )
        index = places.counter_index(context, len(chosen.type.members))
        return Place(chosen, chosen.type.members[0], (index or 0,))

    for _ in range(context.choices.between(1, 3)):
        target = element(to_write=True)
        value = arithmetic.convert(
            context, places.load(context, element(to_write=False)), target.type
        )
        other = (
            places.load(context, target)
            if context.choices.chance(0.6)
            else context.expression(target.type, 0)
        )
        places.store(context, target, context.code.emit(Op.IAdd, target.type, value, other))
