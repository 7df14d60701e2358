"""Loops that only counters can end, and how many trips that takes."""

import math
from collections import Counter
from typing import NamedTuple

from spirv_execution.interpreter.loops.deciding import Deciding
from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.enums import StorageClass

_EQUALITIES = (Op.IEqual, Op.INotEqual)
# Whether `a op b` is signed, and whether its result changes just above `a == b` or just below.
_ORDERS: dict[int, tuple[bool, bool]] = {
    Op.ULessThan: (False, False),
    Op.UGreaterThanEqual: (False, False),
    Op.ULessThanEqual: (False, True),
    Op.UGreaterThan: (False, True),
    Op.SLessThan: (True, False),
    Op.SGreaterThanEqual: (True, False),
    Op.SLessThanEqual: (True, True),
    Op.SGreaterThan: (True, True),
}
_SIGNS: dict[int, tuple[int, ...]] = {
    Op.IAdd: (1, 1),
    Op.ISub: (1, -1),
    Op.Bitcast: (1,),
    Op.CopyObject: (1,),
}
_OWN = (StorageClass.Function, StorageClass.Private)

_Sum = dict[int, int]
"""A value as multiples of what phis and variables held when the trip began, less a constant."""


class CounterTest(NamedTuple):
    """A comparison of a limit that stays with a counter, which moves as far in each trip."""

    opcode: int
    counter: int
    limit: int
    is_counter_first: bool

    def trips_unchanged(self, value: int, stride: int, limit: int, bits: int) -> float:
        """At least how many more trips give the same result. The numbers are unsigned."""
        size = 1 << bits
        spacing = math.gcd(stride, size)  # of the values that the counter ever takes
        if self.opcode in _EQUALITIES:
            if not stride or (limit - value) % spacing:
                return math.inf
            period = size // spacing
            return max(
                0, (limit - value) // spacing * pow(stride // spacing, -1, period) % period - 1
            )
        is_signed, changes_above = _ORDERS[self.opcode]
        value, limit = ((each + is_signed * size // 2) % size for each in (value, limit))
        edge = limit + (changes_above == self.is_counter_first)
        low, high = (0, edge - 1) if value < edge else (edge, size - 1)
        if low <= value % spacing and size - spacing + value % spacing <= high:
            return math.inf
        return (high - value) // stride if stride < size // 2 else (value - low) // (size - stride)


def counter_tests(module: Module, header: Block, part: Deciding) -> list[CounterTest]:
    """The tests through which all that changes from trip to trip reaches the loop's exits.

    There are none if anything reaches them in another way.
    """
    variables = {place.root.result_id for place in part.places}
    is_simple = all(
        p.root.opcode == Op.Variable and p.root.operands[0] in _OWN for p in part.places
    )
    if not is_simple or any(
        each.opcode != Op.Store or each.operands[0] not in variables for each in part.writers
    ):
        return []
    phis = [header.phis[number] for number in part.phis]
    sums: dict[int, _Sum] = {each: {each: 1} for each in (*variables, *(p.result_id for p in phis))}
    tests, counters = [], set[int]()
    for each in (i for i in part.instructions if i not in phis):
        operands = [sums.get(operand, {}) for operand in each.operand_ids]
        if not any(operands) and each not in part.writers:
            continue
        if each not in part.regular:
            return []
        if each.opcode == Op.Store:
            sums[each.operands[0]] = operands[1]
        elif each.opcode in (*_EQUALITIES, *_ORDERS) and not all(operands):
            counter, limit = each.operands if operands[0] else each.operands[::-1]
            tests.append(CounterTest(each.opcode, counter, limit, bool(operands[0])))
        elif (total := _sum_of(module, each, operands)) is not None:
            sums[each.result_id] = total
        else:
            return []
        counters.update(*operands[each.opcode == Op.Store :])
    ends = {each: sums[each] for each in variables}
    for phi in phis:
        incoming = [sums[each] for each in phi.operands[::2] if each in sums]
        ends[phi.result_id] = incoming[0] if len(incoming) == 1 else {}
    return tests if all(ends[each] == {each: 1} for each in counters) else []


def _sum_of(module: Module, instruction: Instruction, operands: list[_Sum]) -> _Sum | None:
    if not instruction.type_id or module[instruction.type_id].opcode != Op.TypeInt:
        return None
    if instruction.opcode == Op.Load:
        return operands[0]
    if (
        instruction.opcode not in _SIGNS
        or module.type_of(instruction.operands[0]).opcode != Op.TypeInt
    ):
        return None
    total = Counter[int]()
    for sign, operand in zip(_SIGNS[instruction.opcode], operands, strict=True):
        total.update({source: sign * factor for source, factor in operand.items()})
    return dict(total)
