"""Straight-line code that takes its result ids, in order, from a step's list."""

from collections.abc import Sequence
from itertools import chain, repeat

from spirv_ir import Instruction, Module
from spirv_transformations.preconditions import require, require_fresh


class Sketch:
    """Collects code without changing a module, so that `check` can count the ids that it takes."""

    def __init__(self, fresh_ids: Sequence[int]) -> None:
        self._fresh_ids = fresh_ids
        self._unused_ids = chain(fresh_ids, repeat(0))
        self._rows: list[tuple[int, int, int, tuple[int, ...]]] = []

    def add(self, opcode: int, type_id: int, *operands: int) -> int:
        result_id = next(self._unused_ids)
        self._rows.append((opcode, type_id, result_id, operands))
        return result_id

    def fold(self, opcode: int, type_id: int, terms: Sequence[int]) -> int:
        """Combine two or more terms, in the operand order of spirv-fuzz."""
        total = self.add(opcode, type_id, terms[0], terms[1])
        for term in terms[2:]:
            total = self.add(opcode, type_id, term, total)
        return total

    def pop(self) -> tuple[int, tuple[int, ...]]:
        """Take back the last instruction. Returns its opcode and operands."""
        opcode, _, _, operands = self._rows.pop()
        return opcode, operands

    def __len__(self) -> int:
        return len(self._rows)

    def check(self, module: Module) -> None:
        require(len(self._rows) == len(self._fresh_ids), f"it takes {len(self._rows)} fresh ids")
        require_fresh(module, *self._fresh_ids)

    def insert_before(self, module: Module, point: Instruction) -> None:
        module.insert_before(point, *[Instruction(*row) for row in self._rows])
