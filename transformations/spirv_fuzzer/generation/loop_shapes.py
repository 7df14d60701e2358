"""Writes the control flow of a loop, in each shape that structured SPIR-V allows."""

from collections.abc import Callable, Collection

from spirv_fuzzer.generation import (
    assignments,
    branches,
    features,
    guards,
    places,
)
from spirv_fuzzer.generation.code import Label, Variable
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.counting import CountedLoop, Counting
from spirv_fuzzer.generation.values import BOOL, Range, Type, Value
from spirv_ir import Op
from spirv_ir.enums import LoopControl

# Where the test is: in a block after the header, as glslang has it; in the header; in a selection
# that breaks; in the continue block; or at the end of a loop of one block.
SHAPES = ("for", "for", "header", "header", "break", "do", "single block")


def write_once(context: Context, body: Callable[[], None]) -> None:
    """`do { ... } while (false)`, which compilers write to turn returns into breaks."""
    code = context.code
    header, first, latch, merge = (code.label() for _ in range(4))
    code.begin_loop(header, [])
    code.add(Op.LoopMerge, merge.id, latch.id, _control(context))
    code.branch(first)
    code.begin(first)
    with context.inside(
        break_targets=(merge,), loop_merge=merge, continue_target=latch, is_in_loop=True
    ):
        body()
    if latch.edges or not context.choices.sometimes(features.UNREACHABLE_BLOCKS):
        code.branch(latch)
    code.branch(merge)
    if latch.edges:
        code.begin(latch)
        code.branch_if(context.constant(BOOL, False), header, merge)
    else:
        code.begin_unjoined(latch)
        code.branch(header)
    code.begin(merge)


def _control(context: Context) -> int:
    if context.choices.sometimes(features.UNROLL, 0.75):
        return LoopControl.Unroll
    return LoopControl.DontUnroll if context.choices.sometimes(features.OTHER_CONTROLS) else 0


def _value_in(context: Context, type_: Type, limits: Range) -> Value:
    if limits[0] == limits[1]:
        return context.constant(type_, limits[0])
    return guards.within(context, context.expression(type_, context.choices.between(0, 1)), *limits)


def write_loop(
    context: Context,
    shape: str,
    counted: CountedLoop,
    body: Callable[[], None],
    writes_ssa: bool = True,
    always_carried: Collection[Variable] = (),
) -> Variable:
    """Writes the loop, and returns its counter, which is no longer in scope."""
    code, plan, outer_repeats = context.code, counted.counting, context.code.repeats
    with context.steering():
        bound = _value_in(context, plan.type, plan.bounds) if context.choices.chance(0.6) else None
        counter = places.new_variable(context, _value_in(context, plan.type, plan.starts))
    counter.is_writable = False
    # An SSA variable may change in the loop only if the header has an OpPhi for it.
    writable = [variable for variable in code.ssa if variable.is_writable]
    if context.function.is_only_uniform:  # The body would else have nothing to write.
        always_carried = context.function.writable[-1:] * writes_ssa
    optional = (variable for variable in writable if variable not in always_carried)
    fixed = [variable for variable in optional if not writes_ssa or context.choices.chance(0.3)]
    carried = [v for v in code.ssa if v in (counter, context.function.checksum) or v in writable]
    for variable in fixed:
        variable.is_writable = False
        carried.remove(variable)

    header, merge = code.label(), code.label()
    latch = header if shape == "single block" else code.label()
    phis = code.begin_loop(header, context.choices.shuffled(carried))
    code.repeats *= counted.max_trips
    merge_operands = merge.id, latch.id, _control(context)
    with context.inside(
        break_targets=(merge,),
        loop_merge=merge,
        continue_target=latch,
        is_single_block=latch is header,
        is_in_loop=True,
    ):
        if latch is not header:
            _begin_body(
                context,
                shape,
                merge,
                merge_operands,
                lambda: _test(context, plan, counter, bound),
                plan,
            )
        counter.known_range = counted.counter_range
        context.function.variables.append(counter)
        with context.inside(counters=(*context.function.counters, counter)):
            body()
            is_latch_reached = latch is header or _begin_latch(context, latch)
        context.function.variables.remove(counter)
        counter.known_range = None
        if is_latch_reached:
            condition = _update(context, plan, counter, bound)
        else:
            code.ssa, condition = dict(next(iter(header.edges.values()))), None
    for variable, operands in phis.items():
        operands += [code.ssa[variable].id, code.block]
    if latch is header:
        code.add(Op.LoopMerge, *merge_operands)
    if condition:
        _branch_on(context, plan, condition, header, merge)
    else:
        code.branch(header)
    code.repeats = outer_repeats
    for variable in fixed:
        variable.is_writable = True
    code.begin(merge)
    return counter


def _begin_body(
    context: Context,
    shape: str,
    merge: Label,
    merge_operands: tuple[int, ...],
    test: Callable[[], Value],
    plan: Counting,
) -> None:
    """Ends the header, and writes the test if it comes before the body."""
    code, first = context.code, context.code.label()
    condition = test() if shape == "header" else None
    code.add(Op.LoopMerge, *merge_operands)
    if condition:
        _branch_on(context, plan, condition, first, merge)
    else:
        code.branch(first)
    code.begin(first)
    if shape == "for":
        after_test = code.label()
        _branch_on(context, plan, test(), after_test, merge)
        code.begin(after_test)
    elif shape == "break":
        branches.jump_if(context, test(), merge, not plan.goes_on_if)


def _begin_latch(context: Context, latch: Label) -> bool:
    """Starts the continue block, and says whether anything reaches it."""
    context.code.branch(latch)
    if not latch.edges:
        context.code.begin_unjoined(latch)
        return False
    context.code.begin(latch)
    if context.choices.sometimes(features.CONTINUE_STATEMENTS) and context.function.writable:
        with context.inside(is_single_block=True):
            context.choices.one_of((assignments.assign, assignments.rotate, assignments.copy))(
                context, 10
            )
    return True


def _update(
    context: Context, plan: Counting, counter: Variable, bound: Value | None
) -> Value | None:
    """Updates the counter, and returns the test's result if the test comes last."""
    condition = _test(context, plan, counter, bound) if plan.tests_old_value else None
    place = places.whole(counter)
    old, stride = places.load(context, place), context.constant(plan.type, plan.stride)
    places.store(context, place, context.code.emit(plan.update_opcode, plan.type, old, stride))
    return condition or (_test(context, plan, counter, bound) if plan.tests_last else None)


def _test(context: Context, plan: Counting, counter: Variable, bound: Value | None) -> Value:
    with context.inside(is_single_block=True), context.steering():
        operands = [places.load(context, places.whole(counter))]
        operands.insert(
            not plan.is_bound_first, bound or _value_in(context, plan.type, plan.bounds)
        )
    return context.code.emit(plan.comparison, BOOL, *operands)


def _branch_on(
    context: Context, plan: Counting, condition: Value, onward: Label, merge: Label
) -> None:
    context.code.branch_if(condition, *((onward, merge) if plan.goes_on_if else (merge, onward)))
