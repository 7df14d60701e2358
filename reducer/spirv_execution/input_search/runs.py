"""One run of the search, and the goals that it meets."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

import attrs
import numpy as np

from spirv_execution.input_search.constants import is_sound
from spirv_execution.input_search.variables import Member, Variable, Variables
from spirv_execution.input_search.work import Work
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interface.shapes import scalar_count
from spirv_execution.interpreter import Conditions, Definedness, Execution, Expected, Rule
from spirv_execution.interpreter.tracing.flow import Flow, Node
from spirv_execution.interpreter.tracing.operands import (
    EXTREME,
    SELECTION,
    Case,
    OperandRecorder,
    name_of,
    watch_for,
)
from spirv_ir import Block, Instruction, Op
from spirv_ir.analysis.graphs import closure

_MOST_SCALARS = 1 << 19
_PRODUCTS = (Op.IMul, Op.FMul, Op.BitwiseAnd, Op.VectorTimesScalar, Op.Dot)


class Goal(NamedTuple):
    """An instruction meets a case, and its result reaches a compared output."""

    of: Instruction | str
    """A name stands for any instruction of that name, since most faults are in all of them."""
    case: int


@attrs.define(eq=False)
class Run:
    inputs: Inputs
    status: Definedness = Definedness.UNSUPPORTED
    is_safe: bool = False
    is_over_budget: bool = False
    is_refused: bool = False
    """Whether it met something that the interpreter cannot run."""
    rule: Rule | None = None
    culprit: Instruction | None = None
    """The instruction that broke the rule, or the branch that ran most in too long a run."""
    largest_operand: int = 0
    """The culprit's."""
    operations: int = 0
    work: int = 0
    values: dict[Variable, int | float] = attrs.field(factory=dict)
    blocks: frozenset[int] = frozenset()
    closest: dict[Instruction, tuple[float, float]] = attrs.field(factory=dict)
    unknown: list[Instruction] = attrs.field(factory=list)
    """Those that never gave a result on which drivers agree, the earliest first."""
    goals: dict[Goal, None] = attrs.field(factory=dict)


class Scorer:
    def __init__(self, feed: Feed, planned: Planned, conditions: Conditions) -> None:
        self._feed, self._planned, self._conditions = feed, planned, conditions
        self._module = module = planned.module
        self.flow = flow = Flow(module, planned.interface.entry_point.operands[1])
        self.variables = Variables(flow, feed, planned, bool(conditions.subgroup_size))
        self._most_scalars = max(_MOST_SCALARS, _scalars(feed, planned))
        self._work = Work(module)
        self._by_position = list(module.walk())
        self.watches = {each: w for each in flow.instructions if (w := watch_for(module, each))}
        self.names = {each: name_of(module, each) for each in self.watches}
        self._branches = [b.terminator for b in flow.blocks if len(b.successors) > 1]
        useful = flow.slice([*flow.output_stores, *self._branches]) if flow.output_stores else []
        self.goals = list(self._goals_of((each, -1) for each in useful))
        """All that some inputs might meet."""
        self.size_behind = cache(self._size_behind)

    def run(self, inputs: Inputs, budget: int) -> Run:
        run = Run(inputs, work=self._work.of_planning)
        try:
            feed = self._feed.with_inputs(inputs)
            if _scalars(feed, self._planned) > self._most_scalars:
                return run
            planned = plan_for(self._planned.plan.code, feed)
            run.values = self.variables.values_in(planned)
            is_specialised = inputs.specialization != self._feed.inputs.specialization
            if is_specialised and not is_sound(planned.module, self._module):
                return run
        except UnsupportedError:
            return run
        execution = self._conditions.interpret(planned, budget=budget, notes_operands=True)
        run.status, run.rule, run.is_safe = execution.status, execution.rule, execution.is_safe
        run.operations, run.is_over_budget = execution.operations, execution.is_over_budget
        run.is_refused = run.status is Definedness.UNSUPPORTED and not (
            run.rule or run.is_over_budget
        )
        run.work += self._work.of_run(planned, execution.operations, execution.operands)
        if execution.operands:
            self._note(run, planned, execution, execution.operands)
        return run

    def _size_behind(self, block: Block) -> int:
        """The instructions that can run only after a block, and those of their callees."""
        labels = block.function.flow.dominators.subtree(block.id)
        own = [each for label in labels for each in self._module.block(label).instructions]
        callees = {each.operands[0] for each in own if each.opcode == Op.FunctionCall}
        return len(own) + sum(len(list(self._module.function(each).walk())) for each in callees)

    def _note(
        self, run: Run, planned: Planned, execution: Execution, recorder: OperandRecorder
    ) -> None:
        at = self._by_position
        run.blocks = frozenset(at[position].home.id for position in recorder.branchings)
        if execution.position is not None and execution.rule is not Rule.ENDLESS_LOOP:
            run.culprit = at[execution.position]
            run.largest_operand = recorder.largest_operand(run.culprit)
        elif execution.is_over_budget or execution.rule:
            run.culprit = self._long_loop([at[n] for n, _ in recorder.branchings.most_common()])
        if execution.status is not Definedness.DEFINED:
            return
        run.closest = {at[position]: pair for position, pair in recorder.closest.items()}
        cases = {at[position]: found for position, found in recorder.cases.items()}
        run.unknown = [each for each, found in cases.items() if not found]
        if any(map(partial(_shows_a_change, planned, execution), execution.outputs)):
            live = [each for each in self._live(run.blocks, cases) if isinstance(each, Instruction)]
            run.goals = dict.fromkeys(self._goals_of((each, cases.get(each, 0)) for each in live))

    def _long_loop(self, ran_most: list[Instruction]) -> Instruction | None:
        """The branch that ran most of those that data decides, or else of all."""
        branches = [each for each in ran_most if len(each.home.successors) > 1]
        for each in (
            each
            for each in branches
            if each.home.function.flow.nesting(each.home.id).loop or each.home.is_loop_header
        ):
            if any(isinstance(found, Member) for found in self.variables.reaching(each)):
                return each
        return next(iter(branches), None)

    def _goals_of(self, seen: Iterable[tuple[Instruction, int]]) -> Iterator[Goal]:
        names: dict[str, int] = {}
        for each, found in seen:
            if watch := self.watches.get(each):
                found &= watch.wanted.value
                names[self.names[each]] = names.get(self.names[each], 0) | found
                yield from (Goal(each, case) for case in _bits(found))
        yield from (Goal(name, case) for name, found in names.items() for case in _bits(found))

    def _live(self, blocks: frozenset[int], cases: dict[Instruction, int]) -> Iterable[Node]:
        """The instructions that ran, and whose results were not lost on the way to an output."""

        def sources(node: Node) -> Iterable[Node]:
            found = self.flow.sources(node)
            if not isinstance(node, Instruction):
                return found
            if node.block is not None and node.block.id not in blocks:
                return ()
            if (watch := self.watches.get(node)) is None:
                return found
            seen = cases.get(node, 0)
            if not seen or (node.opcode in _PRODUCTS and not seen & Case.NOT_ZERO.value):
                return ()
            if watch is SELECTION or watch is EXTREME:
                first, second = map(self._module.get, node.operand_ids[1:3])
                lost = (seen & Case.FIRST.value or first), (seen & Case.SECOND.value or second)
                return [each for each in found if each not in lost]
            return found

        return closure([*self.flow.output_stores, *self._branches], sources)


def _scalars(feed: Feed, planned: Planned) -> int:
    return sum(scalar_count(shape) for _, shape in feed.slots(planned.interface))


@cache
def _bits(cases: int) -> list[int]:
    return [case.value for case in Case if cases & case.value]


def _shows_a_change(planned: Planned, execution: Execution, output: Expected) -> bool:
    """Whether a compared scalar is not what it would be had the shader not run."""
    assert execution.coverage
    is_shown = execution.coverage.written[output.name] & output.compared
    if not is_shown.any():
        return False
    plan = planned.plan
    before = {r.name(n): data for r in plan.resources for n, data in enumerate(r.contents)}
    before |= {target.name: target.image.background for target in plan.targets}
    if output.name not in before:
        return True
    data = np.resize(np.frombuffer(before[output.name], np.uint8), len(output.output.data))
    unchanged = attrs.evolve(output, output=attrs.evolve(output.output, data=data.tobytes()))
    return bool((is_shown & (output.distances(unchanged) > 4 * output.errors)).any())
