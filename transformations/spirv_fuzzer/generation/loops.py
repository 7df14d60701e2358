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
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.counting import CountedLoop
from spirv_fuzzer.generation.integers import from_input
from spirv_fuzzer.generation.loop_shapes import SHAPES, write_loop, write_once
from spirv_fuzzer.generation.places import Place
from spirv_fuzzer.generation.values import BOOL, INT
from spirv_ir import Op

_MAX_TRIPS = 8


def loop(g: Context, size: int) -> None:
    _loop(g, lambda: _body(g, size * 2 // 3))


def loop_after_load(g: Context, size: int) -> None:
    """Loads a place, and then uses that value in a loop that changes the place."""
    if not g.choices.has(features.LOOPS) or not (held := assignments.load_and_keep(g)):
        return
    place, value = held

    def body() -> None:
        outputs.output(g, value)
        assignments.write(g, place)
        if g.choices.chance(0.5):
            _body(g, size // 3)

    _loop(g, body)


def loop_with_two_bounds(g: Context, size: int) -> None:
    """A loop that also ends when its counter meets a number from before the loop."""
    if not g.choices.has(features.LOOPS):
        return
    bound = g.expression(INT, 1)
    if g.choices.chance(0.6):
        limit = g.constant(INT, g.choices.between(-2, 8))
        bound = arithmetic.binary(g, g.choices.one_of(arithmetic.EXTREMES), INT, bound, limit)

    def body() -> None:
        if not g.function.is_single_block and g.function.loop_merge:
            counter = places.load(g, places.whole(g.function.counters[-1]))
            opcode = booleans.comparison_opcode(g, counter.type)
            reached = g.code.emit(opcode, BOOL, counter, arithmetic.convert(g, bound, counter.type))
            branches.jump_if(g, reached, g.function.loop_merge, g.choices.chance(0.5))
        _body(g, size // 2)

    _loop(g, body)


def array_loops(g: Context, size: int) -> None:
    """Adjacent loops that count alike over arrays, which invite fusion and fission."""
    shape = g.choices.one_of(("for", "header"))
    if counted := _draw(g, shape):
        for _ in range(g.choices.between(1, 2 + (size > 100))):
            g.code.ssa.pop(write_loop(g, shape, counted, lambda: _array_body(g), False), None)


def run_once(g: Context, size: int) -> None:
    if g.choices.has(features.LOOPS):
        write_once(g, lambda: _body(g, size * 2 // 3))


def _loop(g: Context, body: Callable[[], None]) -> None:
    shape = g.choices.from_subset(SHAPES)
    if counted := _draw(g, shape):
        invariant = None
        if g.choices.sometimes(features.INVARIANT_CONDITIONS):
            invariant = g.code.emit(Op.SLessThan, BOOL, from_input(g, INT), g.constant(INT, 50))
        with g.inside(invariant_condition=invariant):
            counter = write_loop(g, shape, counted, body)
        if g.code.block and g.choices.chance(0.3):
            outputs.output(g, places.load(g, places.whole(counter)))
        g.code.ssa.pop(counter, None)


def _draw(g: Context, shape: str) -> CountedLoop | None:
    max_trips = min(_MAX_TRIPS, g.function.max_repeats // g.code.repeats)
    if max_trips < 2 or not g.choices.has(features.LOOPS):
        return None
    return counting.draw(g, shape in ("do", "single block"), max_trips)


def _body(g: Context, size: int) -> None:
    if g.choices.chance(0.25):
        branches.conditional_jump(g, size)
    branches.block(g, size)
    if g.code.block and g.choices.chance(0.25):
        g.choices.one_of((assignments.rotate, assignments.copy))(g, size)


def _array_body(g: Context) -> None:
    def element(to_write: bool) -> Place:
        arrays = [
            v
            for v in g.function.variables
            if v.pointer and v.type.opcode == Op.TypeArray and (v.is_writable or not to_write)
            if v.type.members[0].opcode == Op.TypeInt
        ]
        chosen = g.choices.recent(arrays)
        index = places.counter_index(g, len(chosen.type.members))
        return Place(chosen, chosen.type.members[0], (index or 0,))

    for _ in range(g.choices.between(1, 3)):
        target = element(to_write=True)
        value = arithmetic.convert(g, places.load(g, element(to_write=False)), target.type)
        other = places.load(g, target) if g.choices.chance(0.6) else g.expression(target.type, 0)
        places.store(g, target, g.code.emit(Op.IAdd, target.type, value, other))
