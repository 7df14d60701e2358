"""Running functions: each block under the mask of the lanes that have reached it."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from spirv_execution.interface.plan import FRAGMENT, UnsupportedError
from spirv_execution.interpreter.address_marks import as_number, is_marked
from spirv_execution.interpreter.aliasing import watching_overlaps
from spirv_execution.interpreter.choices import Choices
from spirv_execution.interpreter.close_branches import contained_body, taint_stores
from spirv_execution.interpreter.closures import (
    Closure,
    closure_for,
    cost_of,
    has_effect,
    meaning_of,
)
from spirv_execution.interpreter.endless_loops import LoopFacts, LoopWatch, loop_facts
from spirv_execution.interpreter.frames import Frame, split_lanes
from spirv_execution.interpreter.instructions.subgroups import follow_convergence
from spirv_execution.interpreter.instructions.table import Meaning
from spirv_execution.interpreter.lanes import CLEAN, EVERYWHERE, Array, Lanes, Value, unknown_where
from spirv_execution.interpreter.machine import HazardError, Machine, OverBudgetError, Site
from spirv_execution.interpreter.masks import any_of
from spirv_execution.interpreter.memory.private import private_variable
from spirv_execution.interpreter.memory.repeats import Repeats
from spirv_execution.interpreter.rules import BrokenRuleError, Cause, Rule
from spirv_execution.interpreter.structure import Structure
from spirv_execution.interpreter.tracing.recorder import Recording
from spirv_ir import Instruction, Op
from spirv_ir.enums import LoopControl
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import MERGES

_OPERATIONS_BEFORE_ANALYSIS = 1000  # Most loops end sooner than looking at them would.
_OPERATIONS_IN_VAIN = 100_000  # A loop that is too long may still break a rule early on.
_PROBING_COST = 8  # operations for each instruction, which is prepared afresh and run twice
_LOOP_PROMISES = (
    LoopControl.MinIterations
    | LoopControl.MaxIterations
    | LoopControl.IterationMultiple
    | LoopControl.DependencyInfinite
    | LoopControl.DependencyLength
)


class _Code(NamedTuple):
    """A block, ready to run."""

    steps: list[Closure]
    phis: list[dict[int, int]]
    """For each phi, the id that comes from each predecessor."""
    terminator: Site
    cost: int
    """In operations, for few lanes."""


class _AllKilledError(Exception):
    """No lane came back from a call."""


class Executor:
    def __init__(
        self, machine: Machine, budget: int, recorder: Recording | None, repeats: Repeats
    ) -> None:
        self._machine = machine
        self._budget = self._limit = budget
        self._over_budget = OverBudgetError(budget)
        self._recorder = recorder
        self._repeats = repeats
        self._structures: dict[int, Structure] = {}
        self._code: dict[int, _Code] = {}
        self._loops: dict[int, LoopFacts | None] = {}
        self._frames: list[Frame] = []
        self.has_close_branch = False
        """Whether some lane has branched on a value that it did not know."""
        self.choices: Choices | None = None

    def run(self, function_id: int) -> None:
        """Run the entry point on the machine's batch."""
        self._frames.clear()
        follow_convergence(self._machine)
        with suppress(_AllKilledError):
            self._call(function_id, ())

    @property
    def blocks(self) -> frozenset[int]:
        """The blocks that lanes have reached."""
        return frozenset(self._code)

    def release(self) -> None:
        """Frees the closures after a run. They refer back here, so they would wait for `gc`."""
        for code in self._code.values():
            code.steps.clear()

    def _call(self, function_id: int, arguments: tuple[Value, ...]) -> Value:
        machine = self._machine
        if function_id not in self._structures:
            self._structures[function_id] = Structure(machine.module.function(function_id))
        structure = self._structures[function_id]
        if any(frame.structure is structure for frame in self._frames):
            raise HazardError(f"the function %{function_id} is recursive")
        for result_id in structure.outliving:
            machine.values.pop(result_id, None)
        parameters = [each.result_id for each in structure.function.parameters]
        machine.values.update(zip(parameters, arguments, strict=True))
        if self._recorder:
            self._recorder.enter(structure.function)
        frame, batch = self._new_frame(structure), machine.batch
        self._frames.append(frame)
        if batch.convergence:
            batch.convergence.call(batch.active)
        with watching_overlaps(machine, parameters):
            while frame.waiting:
                self._run_block(frame)
        self._frames.pop()
        if batch.convergence:
            batch.convergence.finish_call(frame.returned)
        if frame.returned is None:
            raise _AllKilledError
        self._activate(frame, frame.returned)
        return frame.result

    def _new_frame(self, structure: Structure) -> Frame:
        return Frame(structure, self._machine.batch.active, self._machine.batch.active_count)

    def _activate(self, frame: Frame, mask: Array) -> None:
        """Go on with the lanes that have reached a frame's current block, or returned from it."""
        self._machine.batch.activate(mask)

    def _run_block(self, frame: Frame) -> None:
        frame.index = min(frame.waiting)
        mask, frame.phis = frame.waiting.pop(frame.index)
        if frame.index in frame.close_branches:
            body, lanes = frame.close_branches.pop(frame.index)
            taint_stores(self._machine, body, lanes)
            frame.phis = [[x.tainted(unknown_where(lanes)) for x in phi] for phi in frame.phis]
        self._activate(frame, mask)
        if convergence := self._machine.batch.convergence:
            convergence.run_block(frame.structure, frame.index, mask)
        code = self._code_of(frame.structure, frame.index)
        self._machine.spend(code.cost)
        if self._machine.operations > self._limit:
            raise self._over_budget
        try:
            for step in code.steps:
                step()
        except _AllKilledError:
            return
        for label, lanes in self._leave(frame, code.terminator):
            self._arrive(frame, label, lanes)

    def _leave(self, frame: Frame, site: Site) -> list[tuple[int, Array]]:
        """Run a terminator. Returns each block that it sends lanes to, with those lanes."""
        machine, batch = self._machine, self._machine.batch
        opcode, operands = site.instruction.opcode, site.instruction.operands
        edges = []
        if opcode == Op.Branch:
            edges = [(operands[0], batch.active)]
        elif opcode in (Op.BranchConditional, Op.Switch):
            (selector,) = machine.values[operands[0]]
            if machine.addresses and is_marked(selector):
                selector, machine.addresses.is_exposed = as_number(selector), True
            edges = list(self._branch(frame, site, selector))
        elif opcode in (Op.Return, Op.ReturnValue):
            value = machine.values[operands[0]] if operands else []
            frame.finish(batch.active, batch.active_count, value)
        elif opcode in (Op.Kill, Op.TerminateInvocation):
            batch.discarded = batch.discarded | batch.active
        elif opcode == Op.Unreachable:
            site.forbid(Rule.UNREACHABLE, EVERYWHERE)
        elif ending := machine.stage_meanings.get(opcode):
            step = closure_for(site, ending, outlives_loop=False)
            (self._recorder.recording(site, step) if self._recorder else step)()
        else:
            raise UnsupportedError(f"it ends a block with {op_name(opcode)}")
        if self._recorder:
            self._recorder.leave(frame.structure, site, edges)
        return edges

    def _branch(self, frame: Frame, site: Site, selector: Lanes) -> Iterable[tuple[int, Array]]:
        machine, branch = self._machine, site.instruction
        if selector.taint is not CLEAN and self.choices and branch.opcode == Op.BranchConditional:
            machine.batch.require_defined(selector.taint, "a branch", site.position)
            self.choices.decide(machine, branch.operands[0])
            self.has_close_branch, (selector,) = True, machine.values[branch.operands[0]]
        if selector.taint is not CLEAN:
            self._doubt(frame, site, selector.taint)
        return split_lanes(branch, selector, machine.batch.active)

    def _arrive(self, frame: Frame, label: int, mask: Array) -> None:
        structure, values = frame.structure, self._machine.values
        index, source = structure.index[label], structure.blocks[frame.index].id
        phis = [values[phi[source]] for phi in self._code_of(structure, index).phis]
        if index > frame.index:
            frame.loop_starts[index] = self._machine.operations
            frame.loop_watches.pop(index, None)
        elif not structure.blocks[index].is_loop_header:
            raise HazardError(f"the branch to %{label} is not structured")
        elif self._machine.operations - frame.loop_starts[index] > _OPERATIONS_BEFORE_ANALYSIS:
            self._watch_loop(frame, index, mask, phis)
        frame.send(index, mask, phis)

    def _doubt(self, frame: Frame, site: Site, taint: Array) -> None:
        """Deal with a branch on a value that some lanes do not know."""
        machine, structure = self._machine, frame.structure
        machine.batch.require_defined(taint, "a branch", site.position)
        lanes = machine.batch.active & (taint != 0)
        self.has_close_branch |= any_of(lanes)
        # A fragment that takes an unknown way costs only its own pixel.
        if any_of(lanes) and machine.planned.plan.stage != FRAGMENT:
            body = contained_body(machine, structure, frame.index)
            if body is not None:
                merge = structure.index[structure.blocks[frame.index].merge_target]
                frame.close_branches[merge] = body, lanes
                machine.spend(_PROBING_COST * len(body))
                return
        machine.batch.lose_track(taint)

    def _watch_loop(self, frame: Frame, header: int, mask: Array, phis: list[Value]) -> None:
        """End the run if the loop never ends, and soon if it cannot end within the budget."""
        machine, block = self._machine, frame.structure.blocks[header]
        if header not in frame.loop_watches:
            if block.id not in self._loops:
                self._loops[block.id] = loop_facts(machine.module, frame.structure, header)
            frame.loop_watches[header] = LoopWatch(machine, self._loops[block.id])
        trips, lane = frame.loop_watches[header].trips_ahead(mask, phis)
        if trips == math.inf and machine.batch.unknown_path[lane]:
            raise HazardError(f"the loop {machine.text(block.tail)} may never end")
        if trips == math.inf:
            cause = Cause(Rule.ENDLESS_LOOP, machine.positions[block.tail])
            raise BrokenRuleError(cause, machine.batch.invocations[lane])
        if (
            trips > max(self._budget, self._over_budget.least_trips)
            and not machine.batch.unknown_path[lane]
        ):
            self._over_budget = OverBudgetError(self._budget, machine.text(block.tail), int(trips))
            self._limit = min(self._limit, machine.operations + _OPERATIONS_IN_VAIN)

    def _code_of(self, structure: Structure, index: int) -> _Code:
        block, machine = structure.blocks[index], self._machine
        if (code := self._code.get(block.id)) is None:
            *body, last = block.instructions
            kept = [i for i in body if i.opcode not in MERGES and has_effect(machine, i)]
            steps = [self._step(structure, each, number) for number, each in enumerate(kept)]
            phis = [dict(zip(i.operands[1::2], i.operands[::2], strict=True)) for i in block.phis]
            cost = 1 + sum(cost_of(machine, each) for each in kept)
            if block.is_loop_header and block.tail.operands[2] & _LOOP_PROMISES:
                raise UnsupportedError("it has a loop control that makes a promise about the trips")
            code = _Code(steps, phis, Site(machine, last, machine.positions[last]), cost)
            self._code[block.id] = code
        return code

    def _step(self, structure: Structure, instruction: Instruction, number: int) -> Closure:
        """`number` is the instruction's place in its block, in which phis come first."""
        site = Site(self._machine, instruction, self._machine.positions[instruction])
        frames = self._frames

        def phi(site: Site) -> Value:
            return frames[-1].phis[number]

        def variable(site: Site, *initializer: Value) -> Value:
            return [private_variable(site, frames[-1].scope, *initializer)]

        def call(site: Site, *arguments: Value) -> Value:
            return self._call(instruction.operands[0], arguments)

        meaning = {Op.Phi: phi, Op.Variable: variable, Op.FunctionCall: call}.get(
            instruction.opcode
        )
        outlives_loop = instruction.result_id in structure.outliving
        step = closure_for(site, meaning or self._meaning_of(site), outlives_loop)
        step = self._repeats.watched(site, step)
        return self._recorder.recording(site, step) if self._recorder else step

    def _meaning_of(self, site: Site) -> Meaning:
        return meaning_of(site)
