"""The search itself. It is a function of the module, and counts work in place of time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from spirv_execution.input_search.changes import Changes
from spirv_execution.input_search.draws import Draws
from spirv_execution.input_search.runs import Goal, Run, Scorer
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter import Conditions, Definedness
from spirv_execution.interpreter.tracing.operands import Case
from spirv_ir import Instruction

MOST_SETS = 8

_LEAST_WORK, _WORK_PER_INSTRUCTION, _MOST_WORK = 900_000, 2_500, 6_000_000
_WORK_FOR_AN_OPERATION, _MOST_OPERATIONS = 100, 100_000
"""They limit one run, to a small share of all the work."""
_FIRST_STARTS = 3
_MOST_REPAIRS = 6
_WORK_OF_A_CHANGE = 500
_MOST_TRIES = 8
"""For one target."""
_WEIGHT_OF_A_NAME = 10
_MOST_REFUSALS = 6


class Target(NamedTuple):
    """What to try for: a case of an instruction, or a branch to a block that has not run."""

    instruction: Instruction
    case: int = 0


class Search:
    def __init__(
        self,
        feed: Feed,
        planned: Planned,
        conditions: Conditions,
        share: float,
        on_progress: Callable[[float], None],
    ) -> None:
        """It does this `share` of the usual work, and tells `on_progress` how far it is."""
        self._on_progress = on_progress
        self._furthest: Run | None = None
        """Of the undefined runs."""
        self.scorer = Scorer(feed, planned, conditions)
        self.kept: list[Run] = []
        """The defined runs that met a new goal, or ran a new block."""
        self.safe: Run | None = None
        """One that a device may run, although the interpreter cannot."""
        self.met: set[Goal] = set()
        self.blocks: set[int] = set()
        self._given, self._draws = feed.inputs, Draws(0)
        self._changes = Changes(self.scorer, planned, self._draws)
        size = len(self.scorer.flow.instructions)
        self._work = share * min(_MOST_WORK, _LEAST_WORK + _WORK_PER_INSTRUCTION * size)
        self.spent = self._refusals = 0
        self._budget = int(self._work / _WORK_FOR_AN_OPERATION)
        self._tried: set[bytes] = set()
        self._tries = Counter[Target]()

    def run(self) -> None:
        starts = self._changes.starts(self._given)
        for inputs in islice(starts, _FIRST_STARTS):
            self._attempt(inputs)
        while self._has_work_left() and (self.kept or self._refusals < _MOST_REFUSALS):
            targets = dict(self._targets())
            if self.met and not targets:
                return
            if not targets or self._draws.chance(0.05 if self.met else 0.5):
                failed = self._furthest if not self.met and self._draws.chance(0.6) else None
                self._attempt(None if failed else next(starts), failed)
                continue
            (target,) = self._draws.choices(list(targets), list(targets.values()))
            self._tries[target] += 1
            self._attempt(self._changes.towards(self._parent(target), *target))

    def chosen(self) -> list[Run]:
        """A few runs that together meet most goals, the best first."""
        chosen: list[Run] = []
        met: set[Goal] = set()
        while self.kept and len(chosen) < MOST_SETS:
            best = max(self.kept, key=lambda run: (_weight(run.goals.keys() - met), -run.work))
            if chosen and not best.goals.keys() - met:
                break
            chosen.append(best)
            met.update(best.goals)
        return chosen or list(filter(None, [self.safe]))

    def unreached(self, blocks: Container[int]) -> Iterator[tuple[Instruction, int]]:
        """Each branch that never went some way, with the instructions that lie beyond it."""
        module = self.scorer.flow.module
        for block in self.scorer.flow.blocks:
            if block.id in blocks and len(block.successors) > 1:
                beyond = [module.block(n) for n in block.successors if n not in blocks]
                if beyond:
                    yield block.terminator, sum(map(self.scorer.size_behind, beyond))

    def _has_work_left(self) -> bool:
        return self.spent < self._work * (1 if self.met else 1.5)

    def _attempt(self, inputs: Inputs | None, failed: Run | None = None) -> None:
        """Run some inputs and, while they are undefined, repair those that got furthest."""
        repairs = _MOST_REPAIRS // 2 if self.met else _MOST_REPAIRS
        while repairs >= 0 and self._has_work_left():
            run = self._run(inputs)
            if run and run.status is Definedness.DEFINED:
                self._keep(run)
                if run.goals or not failed or len(run.blocks) >= len(failed.blocks):
                    return
            elif run and (run.rule or run.is_over_budget):
                failed = max(run, failed or run, key=_progress)
                self._furthest = max(run, self._furthest or run, key=_progress)
                if inputs := self._changes.lengthened(run):
                    continue
            if failed is None:
                return
            inputs, repairs = self._changes.repair(failed), repairs - 1

    def _run(self, inputs: Inputs | None) -> Run | None:
        self.spent += _WORK_OF_A_CHANGE
        if inputs is None or (key := inputs_json(inputs)) in self._tried:
            return None
        self._tried.add(key)
        run = self.scorer.run(inputs, self._budget)
        self.spent += run.work
        self._on_progress(min(0.99, self.spent / self._work))
        self._refusals += run.is_refused
        self.safe = self.safe or (run if run.is_safe else None)
        if run.is_over_budget and not self.met:
            self._budget = min(_MOST_OPERATIONS, self._budget * 5 // 4)
        return run

    def _keep(self, run: Run) -> None:
        best = max((len(each.goals) for each in self.kept), default=-1)
        if len(run.goals) > best or run.goals.keys() - self.met or run.blocks - self.blocks:
            self.kept.append(run)
            self.met.update(run.goals)
            self.blocks.update(run.blocks)

    def _targets(self) -> Iterator[tuple[Target, float]]:
        """What has not been met yet, each with how much it is worth another try."""
        scorer, worth = self.scorer, defaultdict[Target, float](float)
        for branch, size in self.unreached(self.blocks):
            worth[Target(branch)] += 2 * _WEIGHT_OF_A_NAME + 4 * size**0.5
        if not self.met:
            for each in (each for run in self.kept for each in run.unknown[:1]):
                worth[Target(each)] += 4 * _WEIGHT_OF_A_NAME
        missing = [
            (of, case)
            for of, case in scorer.goals
            if isinstance(of, Instruction)
            and (of, case) not in self.met
            and of.home.id in self.blocks
        ]
        counts = Counter((scorer.names[of], case) for of, case in missing)
        for of, case in missing:
            if case != Case.NEGATIVE or scorer.variables.reaching(of):
                kind = scorer.names[of], case
                worth[Target(of, case)] += (1 + 20 * (kind not in self.met)) / counts[kind] ** 0.75
        for target, value in worth.items():
            if (tries := self._tries[target]) < _MOST_TRIES * (1 if target.case else 3):
                yield target, value / (1 + tries) ** 1.5

    def _parent(self, target: Target) -> Run:
        """A run that gets to the target's instruction. Those that do much for little come first."""
        runs = [run for run in self.kept if target.instruction.home.id in run.blocks]
        runs.sort(key=lambda run: -((1 + len(run.goals) + len(run.blocks)) ** 3) / run.work)
        return runs[int(len(runs) * self._draws.random() ** 3)]


def _weight(goals: Iterable[Goal]) -> int:
    return sum(_WEIGHT_OF_A_NAME if isinstance(goal.of, str) else 1 for goal in goals)


def _progress(run: Run) -> int:
    return len(run.blocks)
