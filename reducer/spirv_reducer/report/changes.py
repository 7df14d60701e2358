"""How a variant differs from its original, line by line, and which step is behind each line.

Instructions keep their identity through a replay, so nothing has to be matched by its text.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from spirv_ir import Instruction, from_binary
from spirv_ir.module import ORIGINAL
from spirv_reducer.case.loading import Case
from spirv_transformations import Transformation

# The IR does not record who removed or moved a line, so the module is read after each step.
# Past this many lines read in all, such lines go without their step.
_MOST_LINES_WATCHED = 1_000_000


class Line(NamedTuple):
    sign: Literal[" ", "+", "-"]
    instruction: Instruction
    """The original's if the sign is "-", else the variant's."""
    steps: tuple[int, ...] = ()
    """Indices of the steps that made, moved or removed it, and of the last to change it."""
    counterpart: Instruction | None = None
    """The same instruction in the other module, if it was changed or moved."""
    moved: bool = False


class Changes:
    def __init__(self, case: Case, steps: Sequence[Transformation]) -> None:
        replayer = case.replayer()
        self.original, self.variant = from_binary(case.module), replayer.module
        self._before = list(self.original.walk())
        self._after = list(self.variant.walk())
        self._ranks = {instruction: rank for rank, instruction in enumerate(self._after)}
        self._order = list(range(len(self._before)))
        self._displaced_by: dict[int, tuple[int, ...]] = {}
        watched = len(steps) * len(self._before) <= _MOST_LINES_WATCHED
        for index in replayer.stepwise(steps):
            if watched:
                self._note_displaced((index,))
        self._note_displaced(())
        self.lines = list(self._lines())

    def _note_displaced(self, steps: tuple[int, ...]) -> None:
        """Blame `steps` for each line of the original that has left its place since last time."""
        ranks = self._ranks
        order = [ranks[each] for each in self.variant.walk() if each in ranks]
        if order != self._order:
            places = {rank: place for place, rank in enumerate(self._order)}
            stayed = _longest_rise([places[rank] for rank in order if rank in places])
            for place in set(places.values()) - stayed:
                self._displaced_by[self._order[place]] = steps
            self._order = order

    def _lines(self) -> Iterator[Line]:
        present = set(self._order)
        yield from self._displaced_from(0, present)
        for new in self.variant.walk():
            rank = self._ranks.get(new)
            if rank is None:
                yield Line("+", new, _authors(new))
                continue
            old = self._before[rank]
            if rank in self._displaced_by:
                steps = sorted({*self._displaced_by[rank], *_authors(new)})
                yield Line("+", new, tuple(steps), old, moved=True)
                continue
            if new.changed_by == ORIGINAL or new.encode() == old.encode():
                yield Line(" ", new)
            else:
                yield Line("-", old, _authors(new), new)
                yield Line("+", new, _authors(new), old)
            yield from self._displaced_from(rank + 1, present)

    def _displaced_from(self, rank: int, present: set[int]) -> Iterator[Line]:
        while rank in self._displaced_by:
            new = self._after[rank] if rank in present else None
            yield Line("-", self._before[rank], self._displaced_by[rank], new, moved=bool(new))
            rank += 1


def _authors(instruction: Instruction) -> tuple[int, ...]:
    both = {instruction.created_by, instruction.changed_by}
    return tuple(sorted(step for step in both if step is not None and step != ORIGINAL))


def _longest_rise(numbers: list[int]) -> set[int]:
    """A longest increasing subsequence of distinct numbers."""
    ends: list[int] = []  # the lowest end of a subsequence of each length
    previous: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        previous[number] = ends[length - 1] if length else None
        ends[length : length + 1] = [number]
    found, last = set(), ends[-1] if ends else None
    while last is not None:
        found.add(last)
        last = previous[last]
    return found
