"""Running functions: each block under the mask of the lanes that have reached it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.lanes import CLEAN, EVERYWHERE, Array, Lanes, Value
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.private import Scope, merged, private_variable
from spirv_execution.interpreter.rules import Cause, Rule
from spirv_execution.interpreter.steps import Step, has_effect, meaning_of, step_for
from spirv_execution.interpreter.structure import Structure
from spirv_execution.interpreter.tracing.recorder import Recorder
from spirv_ir import Instruction, Op
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import MERGES

LANES_PER_STEP = 1024
"""An instruction counts as one more step for each this many lanes that it runs on."""


class _Code(NamedTuple):
    """A block, ready to run."""

    steps: list[Step]
    phis: list[dict[int, int]]
    """For each phi, the id that comes from each predecessor."""
    terminator: Site


class _Arrival(NamedTuple):
    """The lanes that wait at a block, with the values of its phis."""

    mask: Array
    phis: list[Value]


class _Frame:
    """One call of a function."""

    def __init__(self, structure: Structure, mask: Array, lanes: int) -> None:
        self.structure = structure
        self.scope = Scope(lanes)
        self.waiting = {0: _Arrival(mask, [])}
        self.index = 0
        self.phis: list[Value] = []
        self.loop_starts: dict[int, int] = {}
        """The step at which each loop was last entered, by the index of its header."""
        self.returned: Array | None = None
        self.result: Value = []


class _AllKilledError(Exception):
    """No lane came back from a call."""


class Executor:
    def __init__(self, machine: Machine, budget: int, recorder: Recorder | None) -> None:
        self.steps = 0
        self._machine = machine
        self._budget = budget
        self._recorder = recorder
        self._structures: dict[int, Structure] = {}
        self._code: dict[int, _Code] = {}
        self._frames: list[_Frame] = []

    def run(self, function_id: int) -> None:
        """Run the entry point on the machine's batch."""
        self._frames.clear()
        with suppress(_AllKilledError):
            self._call(function_id, ())

    def _call(self, function_id: int, arguments: tuple[Value, ...]) -> Value:
        machine, batch = self._machine, self._machine.batch
        if function_id not in self._structures:
            self._structures[function_id] = Structure(machine.module.function(function_id))
        structure = self._structures[function_id]
        if any(frame.structure is structure for frame in self._frames):
            raise UnsupportedError(f"the function %{function_id} is recursive")
        for result_id in structure.outliving:
            machine.values.pop(result_id, None)
        for parameter, argument in zip(structure.function.parameters, arguments, strict=True):
            machine.values[parameter.result_id] = argument
        if self._recorder:
            self._recorder.enter(structure.function)
        frame = _Frame(structure, batch.active, batch.active_count)
        self._frames.append(frame)
        while frame.waiting:
            self._run_block(frame)
        self._frames.pop()
        if frame.returned is None:
            raise _AllKilledError
        batch.activate(frame.returned)
        return frame.result

    def _run_block(self, frame: _Frame) -> None:
        batch = self._machine.batch
        frame.index = min(frame.waiting)
        mask, frame.phis = frame.waiting.pop(frame.index)
        batch.activate(mask)
        code = self._code_of(frame.structure, frame.index)
        self.steps += (len(code.steps) + 1) * (1 + batch.size // LANES_PER_STEP)
        if self.steps > self._budget:
            self._stop_over_budget()
        try:
            for step in code.steps:
                step()
        except _AllKilledError:
            return
        for label, lanes in self._leave(frame, code.terminator):
            self._arrive(frame, label, lanes)

    def _leave(self, frame: _Frame, site: Site) -> list[tuple[int, Array]]:
        """Run a terminator. Returns each block that it sends lanes to, with those lanes."""
        machine, batch = self._machine, self._machine.batch
        opcode, operands = site.instruction.opcode, site.instruction.operands
        edges = []
        if opcode == Op.Branch:
            edges = [(operands[0], batch.active)]
        elif opcode in (Op.BranchConditional, Op.Switch):
            edges = list(_branch(site, machine.values[operands[0]][0]))
        elif opcode in (Op.Return, Op.ReturnValue):
            value = machine.values[operands[0]] if operands else []
            if frame.returned is None:
                frame.result, frame.returned = value, batch.active
            else:
                frame.result = merged(value, batch.active, frame.result)
                frame.returned = frame.returned | batch.active
            frame.scope.lanes -= batch.active_count
        elif opcode in (Op.Kill, Op.TerminateInvocation):
            batch.discarded = batch.discarded | batch.active
        elif opcode == Op.Unreachable:
            site.forbid(Rule.UNREACHABLE, EVERYWHERE)
        else:
            raise UnsupportedError(f"it ends a block with {op_name(opcode)}")
        if self._recorder:
            self._recorder.leave(frame.structure, site, edges)
        return edges

    def _arrive(self, frame: _Frame, label: int, mask: Array) -> None:
        structure, values = frame.structure, self._machine.values
        index, source = structure.index[label], structure.blocks[frame.index].id
        if index > frame.index:
            frame.loop_starts[index] = self.steps
        elif not structure.blocks[index].is_loop_header:
            raise UnsupportedError(f"the branch to %{label} is not structured")
        phis = [values[phi[source]] for phi in self._code_of(structure, index).phis]
        if (others := frame.waiting.get(index)) is not None:
            phis = [merged(new, mask, old) for new, old in zip(phis, others.phis, strict=True)]
            mask = mask | others.mask
        frame.waiting[index] = _Arrival(mask, phis)

    def _stop_over_budget(self) -> None:
        """Blame the innermost running loop that has used half of the budget, if there is one."""
        for frame in reversed(self._frames):
            for loop in reversed(frame.structure.loops):
                start = frame.loop_starts.get(loop.start, self.steps)
                if frame.index in loop and 2 * start <= self._budget:
                    merge = frame.structure.blocks[loop.start].tail
                    cause = Cause(Rule.LOOP_BUDGET, self._machine.positions[merge])
                    self._machine.batch.forbid(EVERYWHERE, cause, f"{self._budget:,} steps")
        raise UnsupportedError(f"it takes over {self._budget:,} steps")

    def _code_of(self, structure: Structure, index: int) -> _Code:
        block, machine = structure.blocks[index], self._machine
        if (code := self._code.get(block.id)) is None:
            *body, last = block.instructions
            kept = [i for i in body if i.opcode not in MERGES and has_effect(machine, i)]
            steps = [self._step(structure, each, number) for number, each in enumerate(kept)]
            phis = [dict(zip(i.operands[1::2], i.operands[::2], strict=True)) for i in block.phis]
            code = _Code(steps, phis, Site(machine, last, machine.positions[last]))
            self._code[block.id] = code
        return code

    def _step(self, structure: Structure, instruction: Instruction, number: int) -> Step:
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
        step = step_for(site, meaning or meaning_of(site), outlives_loop)
        return self._recorder.recording(site, step) if self._recorder else step


def _branch(site: Site, selector: Lanes) -> Iterator[tuple[int, Array]]:
    batch, operands = site.machine.batch, site.instruction.operands
    if selector.taint is not CLEAN:
        batch.require_defined(selector.taint, "a branch", site.position)
        batch.lose_track(selector.taint)
    if site.instruction.opcode == Op.BranchConditional:
        cases, default = {1: operands[1]}, operands[2]
    else:
        ones = np.iinfo(selector.data.dtype).max  # A narrow literal may have its sign extended.
        numbers = (number & ones for number in operands[2::2])
        cases, default = dict(zip(numbers, operands[3::2], strict=True)), operands[1]
    if len(selector.data) == 1:
        yield cases.get(selector.data.item(), default), batch.active
        return
    rest = batch.active
    for number, label in cases.items():
        if (lanes := rest & (selector.data == number)).any():
            yield label, lanes
            rest = rest & ~lanes
    if rest.any():
        yield default, rest
