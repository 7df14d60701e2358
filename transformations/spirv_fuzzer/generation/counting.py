"""Draws how a loop counts, and proves by simulation that it ends."""

from typing import NamedTuple

from spirv_fuzzer.generation.booleans import COMPARISONS, comparison_opcode
from spirv_fuzzer.generation.constants import number
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import INT, Range, Type
from spirv_ir import Op

_UPDATES = (
    *((Op.IAdd, 1), (Op.IAdd, 1), (Op.IAdd, 1), (Op.IAdd, 2), (Op.IAdd, 3), (Op.IAdd, -1)),
    *((Op.IAdd, -2), (Op.ISub, 1), (Op.ISub, 1), (Op.ISub, 2), (Op.ISub, 3), (Op.ISub, -1)),
    *((Op.IAdd, 1 << 28), (Op.IMul, 3), (Op.ShiftLeftLogical, 1), (Op.ShiftRightLogical, 1)),
)


class Counting(NamedTuple):
    """A counter's start, stride and test. The bound may be another number at each test."""

    type: Type
    starts: Range
    update_opcode: int
    stride: int
    comparison: int
    bounds: Range
    is_bound_first: bool = False  # among the comparison's operands
    goes_on_if: bool = True
    tests_last: bool = False
    tests_old_value: bool = False  # a test at the end reads the counter from before the update

    def after(self, counter: int) -> int:
        match self.update_opcode:
            case Op.IAdd:
                counter += self.stride
            case Op.ISub:
                counter -= self.stride
            case Op.IMul:
                counter *= self.stride
            case Op.ShiftLeftLogical:
                counter <<= self.stride
            case Op.ShiftRightLogical:
                counter = counter % (1 << self.type.width) >> self.stride
        return self.type.wrap(counter)

    def may_go_on(self, counter: int) -> bool:
        holds, is_signed = COMPARISONS[self.comparison]
        for bound in range(self.bounds[0], self.bounds[1] + 1):
            a, b = (bound, counter) if self.is_bound_first else (counter, bound)
            if not is_signed:
                a, b = a % (1 << self.type.width), b % (1 << self.type.width)
            if holds(a, b) == self.goes_on_if:
                return True
        return False

    def longest_runs(self, max_trips: int) -> list[list[int]] | None:
        """For each start, what the body may see in the counter; None past `max_trips` trips."""
        runs = []
        for counter in range(self.starts[0], self.starts[1] + 1):
            run: list[int] = []
            goes_on = self.tests_last or self.may_go_on(counter)
            while goes_on:
                if len(run) == max_trips:
                    return None
                run.append(counter)
                counter = self.after(counter)
                goes_on = self.may_go_on(run[-1] if self.tests_old_value else counter)
            runs.append(run)
        return runs


class CountedLoop(NamedTuple):
    counting: Counting
    max_trips: int
    counter_range: Range  # in the body


def draw(context: Context, tests_last: bool, max_trips: int) -> CountedLoop:
    """A loop of at most `max_trips` trips, which is at least 2."""
    for _ in range(20):
        counting = _candidate(context, tests_last, max_trips)
        runs = counting.longest_runs(max_trips)
        if runs is None:
            continue
        trips = max(map(len, runs))
        if trips > 1 or context.choices.chance(0.03):
            seen = [counter for run in runs for counter in run] or [counting.starts[0]]
            return CountedLoop(counting, max(trips, 1), (min(seen), max(seen)))
    plain = Counting(INT, (0, 0), Op.IAdd, 1, Op.SLessThan, (2, 2), tests_last=tests_last)
    return CountedLoop(plain, 2, (0, 1))


def _candidate(context: Context, tests_last: bool, max_trips: int) -> Counting:
    choices = context.choices
    type_ = context.integer_type() if choices.chance(0.5) else INT
    update_opcode, stride = choices.from_subset(_UPDATES) if choices.chance(0.75) else _UPDATES[0]
    trips = choices.between(2, max_trips)
    near_zero = choices.one_of((0, 0, 0, 1, 2, choices.between(-6, 9)))
    if update_opcode == Op.ShiftRightLogical:
        start = choices.between(1, 1 << trips)
    elif choices.chance(0.12):
        start = number(context, type_) - choices.between(0, 4)
    elif (update_opcode == Op.ISub) == (stride > 0):
        start = near_zero + trips * abs(stride)
    else:
        start = near_zero
    start = bound = type_.wrap(start)
    counting = Counting(
        type_,
        (start, start),
        update_opcode,
        stride,
        comparison_opcode(context, type_),
        (0, 0),
        is_bound_first=choices.chance(0.15),
        goes_on_if=choices.chance(0.85),
        tests_last=tests_last,
        tests_old_value=tests_last and choices.chance(0.3),
    )
    for _ in range(trips):
        bound = counting.after(bound)
    bound = type_.wrap(bound + choices.one_of((0, 0, 1, -1)))
    counting = counting._replace(bounds=(bound, bound))
    match choices.from_subset(("fixed", "fixed", "fixed", "bound", "start")):
        case "bound":
            return counting._replace(bounds=_around(type_, bound))
        case "start":
            return counting._replace(starts=_around(type_, start))
    return counting


def _around(type_: Type, middle: int) -> Range:
    least, greatest = type_.full_range
    return max(middle - 2, least), min(middle + 1, greatest)
