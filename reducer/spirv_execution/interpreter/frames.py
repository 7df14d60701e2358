"""Where the lanes of one function call are."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spirv_execution.interpreter.endless_loops import LoopWatch
from spirv_execution.interpreter.lanes import Array, Lanes, Value
from spirv_execution.interpreter.masks import any_of
from spirv_execution.interpreter.memory.private import Scope, merged
from spirv_execution.interpreter.structure import Structure
from spirv_ir import Instruction, Op


class Arrival(NamedTuple):
    """The lanes that wait at a block, with the values of its phis."""

    mask: Array
    phis: list[Value]


class Frame:
    """One call of a function."""

    def __init__(self, structure: Structure, mask: Array, lanes: int) -> None:
        self.structure = structure
        self.scope = Scope(lanes)
        self.waiting = {0: Arrival(mask, [])}
        self.index = 0
        self.phis: list[Value] = []
        self.loop_starts: dict[int, int] = {}
        """The operation at which each loop was last entered, by the index of its header."""
        self.loop_watches: dict[int, LoopWatch] = {}
        self.close_branches: dict[int, tuple[list[Instruction], Array]] = {}
        """By the index of a merge block: its selection's body, and the lanes that were in doubt."""
        self.returned: Array | None = None
        self.result: Value = []

    def send(self, index: int, mask: Array, phis: list[Value]) -> None:
        """Let lanes wait at a block."""
        if (others := self.waiting.get(index)) is not None:
            phis = [merged(new, mask, old) for new, old in zip(phis, others.phis, strict=True)]
            mask = mask | others.mask
        self.waiting[index] = Arrival(mask, phis)

    def finish(self, mask: Array, lanes: int, value: Value) -> None:
        """Let lanes return."""
        if self.returned is None:
            self.result, self.returned = value, mask
        else:
            self.result, self.returned = merged(value, mask, self.result), self.returned | mask
        self.scope.lanes -= lanes


def split_lanes(branch: Instruction, selector: Lanes, active: Array) -> Iterator[tuple[int, Array]]:
    """Each block that a conditional branch or a switch sends lanes to, with those lanes."""
    operands = branch.operands
    if branch.opcode == Op.BranchConditional:
        cases, default = {1: operands[1]}, operands[2]
    else:
        ones = np.iinfo(selector.data.dtype).max  # A narrow literal may have its sign extended.
        numbers = (number & ones for number in operands[2::2])
        cases, default = dict(zip(numbers, operands[3::2], strict=True)), operands[1]
    if len(selector.data) == 1:
        yield cases.get(selector.data.item(), default), active
        return
    rest = active
    for number, label in cases.items():
        if any_of(lanes := rest & (selector.data == number)):
            yield label, lanes
            rest = rest & ~lanes
    if any_of(rest):
        yield default, rest
