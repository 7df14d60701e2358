"""Control flow that is valid, but that no front end writes.

The blocks only record their path, whose hash also decides each branch. Before it branches, a block
names the one that is to run next, and each block notes if that is not itself. So the result says
whether the path was right, even without a reference.
"""

from collections.abc import Sequence
from typing import NamedTuple

from spirv_fuzzer.generation import branches, outputs, places
from spirv_fuzzer.generation.code import Label, Variable
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import BOOL, UINT, Value
from spirv_ir import Op

_MAX_DEPTH = 3
_MAX_TRIPS = 3


class _Exits(NamedTuple):
    """Where a block may go without a merge instruction of its own."""

    selection: Label | None = None
    switch: Label | None = None
    loop: Label | None = None
    latch: Label | None = None

    @property
    def labels(self) -> list[Label]:
        return [label for label in self if label]


def skeleton(context: Context, size: int) -> None:
    with context.diverging():
        _Skeleton(context, context.size + size).write()


class _Skeleton:
    def __init__(self, context: Context, end: int) -> None:
        self._context, self._code, self._choices = context, context.code, context.choices
        self._end = end
        with context.inside(is_only_uniform=context.choices.chance(0.3)):
            start = context.expression(UINT, 1)
        zero = context.constant(UINT, 0)
        self._state = [places.new_variable(context, value) for value in (start, zero, zero)]
        self._path, self._next, self._strays = self._state

    def write(self) -> None:
        context = self._context
        with context.inside(is_in_loop=True):
            self._construct(_Exits(), 0)
            while self._has_room(0):
                self._construct(_Exits(), 0)
        outputs.output(context, self._load(self._path))
        outputs.output(context, self._load(self._strays))
        for variable in self._state:
            self._code.ssa.pop(variable, None)

    def _has_room(self, depth: int) -> bool:
        return depth < _MAX_DEPTH and self._context.size < self._end

    def _construct(self, exits: _Exits, depth: int) -> None:
        form = self._choices.from_subset(("selection", "switch", "loop", "loop"))
        if form == "loop" and _MAX_TRIPS * self._code.repeats <= self._context.function.max_repeats:
            self._loop(depth + 1)
        elif form == "switch":
            self._switch(exits, depth + 1)
        else:
            self._selection(exits, depth + 1)

    def _fill(self, exits: _Exits, depth: int, following: Label) -> None:
        """The rest of a region, in which some path goes on to `following`."""
        choices = self._choices
        for _ in range(choices.between(0, 2)):
            if exits.labels and choices.chance(0.5):
                onward = self._code.label()
                self._branch_either(onward, choices.one_of(exits.labels))
                self._begin(onward)
            elif self._has_room(depth):
                self._construct(exits, depth)
        if following in exits.labels and choices.chance(0.4):
            self._branch_either(following, choices.one_of(exits.labels))
        else:
            self._branch(following)

    def _selection(self, exits: _Exits, depth: int) -> None:
        """Its arms may leave early, run into each other, or be one and the same."""
        code, merge = self._code, self._code.label()
        exits, first, second = exits._replace(selection=merge), code.label(), code.label()
        form = self._choices.one_of(("apart", "joined", "joined", "same"))
        self._branch_either(first, first if form == "same" else second, merge)
        self._begin(first)
        self._fill(exits, depth, merge if form == "apart" else second)
        self._begin(second)
        self._fill(exits, depth, merge)
        self._begin(merge)

    def _switch(self, exits: _Exits, depth: int) -> None:
        """Its default may be its only case, or lie anywhere in a run of cases that fall through."""
        code, constant, merge = self._code, self._context.constant, self._code.label()
        cases = [code.label() for _ in range(self._choices.between(1, 3))]
        default, selector = self._choices.one_of(cases), self._bits(3)
        chosen, operands = constant(UINT, default.id), []
        for number, case in zip(self._choices.shuffled(range(4)), cases, strict=False):
            if case is not default or len(cases) > 1:
                operands += [number, case.id]
                is_taken = code.emit(Op.IEqual, BOOL, selector, constant(UINT, number))
                chosen = code.emit(Op.Select, UINT, is_taken, constant(UINT, case.id), chosen)
        self._store(self._next, chosen)
        branches.selection_merge(self._context, merge)
        code.terminate(Op.Switch, selector.id, default.id, *operands, targets=cases)
        for case, following in zip(cases, [*cases[1:], merge], strict=True):
            self._begin(case)
            target = following if self._choices.chance(0.6) else merge
            self._fill(exits._replace(selection=None, switch=merge), depth, target)
        self._begin(merge)

    def _loop(self, depth: int) -> None:
        """Its header may branch to the continue construct, which may hold all that it does."""
        context, code, choices = self._context, self._code, self._choices
        trips = places.new_variable(context, context.constant(UINT, 0))
        header, latch, merge = code.label(), code.label(), code.label()
        self._store(self._next, context.constant(UINT, header.id))
        carried = [variable for variable in (*self._state, trips) if variable in code.ssa]
        phis, outer_repeats = code.begin_loop(header, carried), code.repeats
        code.repeats *= _MAX_TRIPS
        self._record(header)
        body = code.label() if choices.chance(0.8) else latch
        others = choices.one_of(((), (), (latch,), (merge,)))
        self._jump([body, *others], (Op.LoopMerge, merge.id, latch.id, 0))
        if body is not latch:
            self._begin(body)
            self._fill(_Exits(loop=merge, latch=latch), depth, latch)
        self._begin(latch)
        if self._has_room(depth) and choices.chance(0.4):
            self._construct(_Exits(), depth + 1)
        count = code.emit(Op.IAdd, UINT, self._load(trips), context.constant(UINT, 1))
        self._store(trips, count)
        limit = context.constant(UINT, choices.between(2, _MAX_TRIPS))
        goes_on = code.emit(Op.ULessThan, BOOL, count, limit)
        self._announce(goes_on, header, merge)
        for variable, operands in phis.items():
            operands += [code.ssa[variable].id, code.block]
        code.branch_if(goes_on, header, merge)
        code.repeats = outer_repeats
        self._begin(merge)
        code.ssa.pop(trips, None)

    def _branch(self, target: Label) -> None:
        self._jump([target], ())

    def _branch_either(self, one: Label, other: Label, merge: Label | None = None) -> None:
        self._jump([one, other], (Op.SelectionMerge, merge.id, 0) if merge else ())

    def _jump(self, targets: Sequence[Label], merge: tuple[int, ...]) -> None:
        """Ends the block with a branch to one or two targets, after any merge instruction."""
        code, constant, condition = self._code, self._context.constant, None
        if len(targets) == 1:
            self._store(self._next, constant(UINT, targets[0].id))
        else:
            # The first target is taken three times in four.
            is_swapped = self._choices.chance(0.5)
            comparison = Op.IEqual if is_swapped else Op.INotEqual
            condition = code.emit(comparison, BOOL, self._bits(3), constant(UINT, 0))
            targets = targets[::-1] if is_swapped else targets
            self._announce(condition, *targets)
        if merge:
            code.add(*merge)
        if condition:
            code.branch_if(condition, *targets)
        else:
            code.branch(targets[0])

    def _announce(self, condition: Value, then: Label, otherwise: Label) -> None:
        ids = (self._context.constant(UINT, label.id) for label in (then, otherwise))
        self._store(self._next, self._code.emit(Op.Select, UINT, condition, *ids))

    def _begin(self, label: Label) -> None:
        self._code.begin(label)
        self._record(label)

    def _record(self, label: Label) -> None:
        emit, constant = self._code.emit, self._context.constant
        own = constant(UINT, label.id)
        difference = emit(Op.BitwiseXor, UINT, self._load(self._next), own)
        self._store(self._strays, emit(Op.BitwiseOr, UINT, self._load(self._strays), difference))
        path = emit(Op.IAdd, UINT, self._load(self._path), own)
        self._store(self._path, emit(Op.IMul, UINT, path, constant(UINT, 0x9E3779B1)))

    def _bits(self, mask: int) -> Value:
        constant, emit = self._context.constant, self._code.emit
        high = emit(Op.ShiftRightLogical, UINT, self._load(self._path), constant(UINT, 16))
        return emit(Op.BitwiseAnd, UINT, high, constant(UINT, mask))

    def _load(self, variable: Variable) -> Value:
        return places.load(self._context, places.whole(variable))

    def _store(self, variable: Variable, value: Value) -> None:
        places.store(self._context, places.whole(variable), value)
