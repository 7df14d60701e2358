"""Selections and switches, and the breaks, continues and returns that leave them."""

from collections.abc import Iterator
from contextlib import contextmanager

from spirv_fuzzer.generation import booleans, features, guards, integers, outputs, places
from spirv_fuzzer.generation.code import Label, Variable
from spirv_fuzzer.generation.constants import number
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.declarations import literal
from spirv_fuzzer.generation.values import BOOL, INT, Type, Value
from spirv_ir import Op
from spirv_ir.enums import SelectionControl


def selection_merge(context: Context, merge: Label) -> None:
    control = 0
    if context.choices.sometimes(features.OTHER_CONTROLS):
        control = context.choices.one_of((SelectionControl.Flatten, SelectionControl.DontFlatten))
    context.code.add(Op.SelectionMerge, merge.id, control)


def _jump_targets(context: Context) -> list[Label]:
    function, has = context.function, context.choices.has
    targets = list(function.break_targets[-1:]) if has(features.BREAKS) else []
    if function.continue_target and has(features.CONTINUES):
        targets.append(function.continue_target)
    if function.loop_merge and has(features.LOOP_BREAKS_IN_SWITCHES):
        targets.append(function.loop_merge)
    return targets


def _may_return(context: Context) -> bool:
    function = context.function
    return function.may_return and function.call_depth > 0 and context.choices.has(features.RETURNS)


def block(context: Context, size: int, jump_chance: float = 0.0) -> None:
    """Statements in a scope of their own, which may end in a break, continue or return."""
    with outputs.scope(context):
        context.statements(size)
    if context.code.block and context.choices.chance(jump_chance):
        targets = _jump_targets(context)
        if _may_return(context) and (not targets or context.choices.chance(0.4)):
            outputs.return_from_function(context)
        elif targets:
            context.code.branch(context.choices.one_of(targets))


def if_else(context: Context, size: int) -> None:
    code, condition = context.code, booleans.condition(context)
    merge = code.label()
    arms = [code.label() for _ in range(context.choices.between(1, 2))]
    targets = [*arms, merge][:2]
    selection_merge(context, merge)
    code.branch_if(condition, *(targets[::-1] if context.choices.chance(0.15) else targets))
    for arm in arms:
        code.begin(arm)
        # If both arms jump, nothing follows: that is kept out of a function's outermost block.
        may_end = context.function.nesting > 0 and context.choices.has(features.UNREACHABLE_BLOCKS)
        may_jump = arm is not arms[-1] or merge.edges or may_end
        block(context, size // 2 // len(arms), 0.3 if may_jump else 0)
        code.branch(merge)
    code.begin(merge)


def if_in_range(context: Context, size: int) -> None:
    """A selection that is a guard: only inside it may a value be a divisor, index or shift."""
    code, type_ = context.code, context.integer_type()
    # If the value could be folded, the dead branch would hold a constant index out of bounds.
    with context.steering():
        terms = context.expression(type_, 1), integers.from_input(context, type_)
    value = code.emit(Op.IAdd, type_, *terms)
    low, high = context.choices.one_of(
        ((0, 11), (0, 31), (1, 31), (1, 100), (1, type_.full_range[1]))
    )
    if high < 100:
        value = guards.within(context, value, 0, 2 * high + 1)
    distance = code.emit(Op.ISub, type_, value, context.constant(type_, low)) if low else value
    condition = code.emit(Op.ULessThanEqual, BOOL, distance, context.constant(type_, high - low))
    with only_if(context, condition), outputs.scope(context):
        places.name_value(context, Value(value.id, type_, low, high))
        context.statements(size // 3)


def conditional_jump(context: Context, size: int) -> None:
    """`if (condition) break;`, or the same with a continue or a return."""
    code, targets = context.code, _jump_targets(context)
    if context.function.is_single_block:
        return
    if targets and context.choices.chance(0.8):
        jump_if(
            context,
            booleans.condition(context),
            context.choices.one_of(targets),
            context.choices.chance(0.7),
        )
    elif _may_return(context):
        with only_if(context, booleans.condition(context)):
            outputs.return_from_function(context)
    elif context.function.may_return and context.choices.sometimes(features.RETURNS, 0.2):
        # A return from the entry point hides all that follows, so it is seldom taken.
        with context.steering():
            value = context.operand(INT, 1)
        with only_if(context, code.emit(Op.IEqual, BOOL, value, context.constant(INT, 77))):
            outputs.return_from_function(context)


@contextmanager
def only_if(context: Context, condition: Value) -> Iterator[None]:
    """A selection with one arm."""
    code = context.code
    inside, merge = code.label(), code.label()
    selection_merge(context, merge)
    code.branch_if(condition, inside, merge)
    code.begin(inside)
    yield
    code.branch(merge)
    code.begin(merge)


def jump_if(context: Context, condition: Value, target: Label, when: bool) -> None:
    """Breaks or continues if the condition equals `when`."""
    code = context.code
    following, jumping = code.label(), target
    if not context.choices.sometimes(features.BARE_JUMPS, 0.7):
        jumping = code.label()
        selection_merge(context, following)
    code.branch_if(condition, *((jumping, following) if when else (following, jumping)))
    if jumping is not target:
        code.begin(jumping)
        code.branch(target)
    code.begin(following)


def switch(context: Context, size: int) -> None:
    code, choices = context.code, context.choices
    with context.steering():
        selector, numbers = _selector(context)
    merge = code.label()
    cases = [code.label() for _ in range(choices.between(1, min(4, 1 + size // 15)))]
    default = choices.one_of([*cases, cases[-1], merge])
    operands, targets = [], [default]
    # A case must be listed just before the one that it falls into.
    for case in [*cases, merge]:
        needs_number = case is not default and case is not merge
        for _ in range(needs_number + choices.chance(0.2)):
            operands += [literal(selector.type, numbers.pop()), case.id]
            targets.append(case)
    selection_merge(context, merge)
    code.terminate(Op.Switch, selector.id, default.id, *operands, targets=targets)
    with context.inside(break_targets=(*context.function.break_targets, merge)):
        for case, following in zip(cases, [*cases[1:], merge], strict=True):
            code.begin(case)
            block(context, size // 2 // len(cases), 0.2 if merge.edges else 0)
            code.branch(following if choices.sometimes(features.FALLTHROUGH) else merge)
    code.begin(merge)


def _selector(context: Context) -> tuple[Value, list[int]]:
    """A selector, and distinct numbers for its cases with the likeliest last."""
    type_ = context.integer_type()
    if type_.width == 64:  # GLSL has no such switch, so SPIRV-Cross rightly rejects one
        type_ = INT
    selector = context.expression(type_, context.choices.between(0, context.depth))
    if selector.high - selector.low > 8:
        low = context.choices.one_of(
            (0, 0, 0, -2, min(number(context, type_), type_.full_range[1] - 8))
        )
        selector = guards.within(context, selector, low, low + context.choices.one_of((3, 3, 4, 7)))
    likely = context.choices.shuffled(range(selector.low, selector.high + 1))
    return selector, [*range(selector.high + 10, selector.high, -1), *likely]


def conditional_expression(context: Context, type_: Type, depth: int) -> Value | None:
    """`condition ? a : b` as a selection, or a short-circuit `&&` or `||`."""
    if context.function.is_single_block:
        return None
    code, condition = context.code, context.expression(BOOL, depth)
    is_short_circuit = type_ == BOOL and context.choices.chance(0.7)
    result = Variable(type_)
    if is_short_circuit or context.choices.has(features.SSA):
        code.ssa[result] = condition  # both arms of a full selection replace it
    else:
        result.pointer = code.allocate(type_)
    merge = code.label()
    arms = [code.label() for _ in range(1 if is_short_circuit else 2)]
    selection_merge(context, merge)
    code.branch_if(condition, *context.choices.shuffled([*arms, merge][:2]))
    for arm in arms:
        code.begin(arm)
        with context.diverging():
            places.store(context, places.whole(result), context.expression(type_, depth))
        code.branch(merge)
    code.begin(merge)
    value = places.load(context, places.whole(result))
    code.ssa.pop(result, None)
    return value
