"""Following the control flow and the addresses of a module that cannot be interpreted.

An instruction that cannot run gives an unknown result. At a branch on an unknown value, a lane goes
every way, and where the ways meet it knows only what they agree on. If such a run ends, so does
the module, and in bounds.
"""

from collections.abc import Iterable

import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter.aliasing import unwatched
from spirv_execution.interpreter.closures import Closure, meaning_of
from spirv_execution.interpreter.control_flow import Executor
from spirv_execution.interpreter.frames import Frame, split_lanes
from spirv_execution.interpreter.instructions.table import Meaning
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    UNKNOWN,
    Array,
    Lanes,
    Value,
    cause_of,
    taint_of,
    unknown_where,
    worse,
)
from spirv_execution.interpreter.loops.places import CHAINS
from spirv_execution.interpreter.machine import HazardError, Machine, Site
from spirv_execution.interpreter.memory.pointer import Choice, Descriptors, Pointer
from spirv_execution.interpreter.memory.private import PrivateMemory
from spirv_execution.interpreter.memory.repeats import Repeats
from spirv_execution.interpreter.memory.resources import Handle
from spirv_execution.interpreter.memory.robust import OutOfBounds
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.safety.plain import greatest, only_gives_a_value
from spirv_execution.interpreter.safety.ways import ForkingFrame
from spirv_execution.interpreter.structure import Structure
from spirv_ir import Instruction, Op, Section
from spirv_ir.analysis.types import is_pointer
from spirv_ir.enums import StorageClass
from spirv_ir.grammar import INSTRUCTIONS
from spirv_ir.opcodes import ATOMICS

_READS_ALL_OPERANDS = INSTRUCTIONS.in_group("Arithmetic") | {Op.ExtInst}
_DIVISIONS = (Op.UDiv, Op.SDiv, Op.UMod, Op.SRem, Op.SMod)
_WRITES = (ATOMICS - {Op.AtomicLoad}) | {Op.Store, Op.CopyMemory, Op.ImageWrite, Op.ExtInst}


class Follower(Executor):
    """The batch's `unknown_path` has the lanes that may not really be at the current block."""

    def __init__(self, machine: Machine, budget: int, repeats: Repeats) -> None:
        super().__init__(machine, budget, None, repeats)
        machine.takes_both_ways = True
        machine.on_unknown_index = self._require_in_bounds
        self.is_certain = True
        """Whether a rule that the run breaks is broken whatever the unknown values are."""
        self.possible_rule: Rule | None = None
        """A harmless rule that an unknown value may break."""
        self._globals: list[PrivateMemory] = []
        self._gone = ~EVERYWHERE

    def run(self, function_id: int) -> None:
        machine = self._machine
        self._gone = ~EVERYWHERE
        self._globals = [
            machine.values[each.result_id][0].memory
            for each in machine.module.section(Section.GLOBALS)
            if each.opcode == Op.Variable and each.result_id in machine.planned.interface.used
            if each.operands[0] in (StorageClass.Private, StorageClass.Output)
        ]
        super().run(function_id)

    def _new_frame(self, structure: Structure) -> Frame:
        batch = self._machine.batch
        variables = self._top.variables if self._frames else self._globals
        values = self._machine.values
        return ForkingFrame(structure, batch.active, batch.active_count, values, variables)

    @property
    def _top(self) -> ForkingFrame:
        frame = self._frames[-1]
        assert isinstance(frame, ForkingFrame)
        return frame

    def _activate(self, frame: Frame, mask: Array) -> None:
        assert isinstance(frame, ForkingFrame)
        if self._frames and frame is self._frames[-1]:
            frame.restore(frame.index)
        else:
            frame.restore()
        super()._activate(frame, mask)
        elsewhere = self._gone
        for each in () if self.is_certain else self._frames:
            for lanes in (each.returned, *(arrival.mask for arrival in each.waiting.values())):
                elsewhere = elsewhere if lanes is None else elsewhere | lanes
        self._machine.batch.unknown_path = mask & elsewhere

    def _leave(self, frame: Frame, site: Site) -> list[tuple[int, Array]]:
        if site.instruction.opcode in (Op.Kill, Op.TerminateInvocation):
            self._gone = self._gone | self._machine.batch.active
        return super()._leave(frame, site)

    def _branch(self, frame: Frame, site: Site, selector: Lanes) -> Iterable[tuple[int, Array]]:
        batch = self._machine.batch
        batch.require_defined(selector.taint, "a branch", site.position)
        unknown = batch.active & (selector.taint != 0)
        if not unknown.any():
            return split_lanes(site.instruction, selector, batch.active)
        self.is_certain = False
        batch.unknown_path = batch.unknown_path | unknown
        edges = dict.fromkeys(site.instruction.home.successors, unknown)
        for label, lanes in split_lanes(site.instruction, selector, batch.active):
            edges[label] = edges[label] | lanes
        return edges.items()

    def _require_in_bounds(self, site: Site, index: Lanes, length: int) -> None:
        machine = self._machine
        self.is_certain = False
        ids = [each for each in site.operand_ids if machine.values[each][0] is index]
        if not ids or greatest(machine.module, ids[-1]) >= length:
            raise HazardError(f"an index of {machine.text(site.instruction)} is unknown")

    def _meaning_of(self, site: Site) -> Meaning:
        try:
            return meaning_of(site)
        except UnsupportedError:
            if site.instruction.opcode in ATOMICS and site.instruction.type_id:
                return lambda site, pointer, *rest: self._unknown_atomic(site, pointer[0])
            if not only_gives_a_value(self._machine.module, site.instruction):
                raise
        return self._unknown_result

    def _unknown_result(self, site: Site, *operands: Value) -> Value:
        taint = taint_of(x for value in operands for x in value if isinstance(x, Lanes))
        if site.instruction.opcode not in _READS_ALL_OPERANDS and (taint > UNKNOWN).any():
            self.is_certain = False
        return site.type.zeros(worse(taint, unknown_where(EVERYWHERE)))

    def _unknown_atomic(self, site: Site, pointer: Pointer) -> Value:
        self._make_unknown(pointer, self._machine.batch.active)
        return self._unknown_result(site)

    def _step(self, structure: Structure, instruction: Instruction, number: int) -> Closure:
        machine, opcode = self._machine, instruction.opcode
        step = super()._step(structure, instruction, number)
        site = Site(machine, instruction, machine.positions[instruction])
        may_skip = only_gives_a_value(machine.module, instruction) and opcode != Op.Variable

        def follow() -> None:
            doubt = machine.batch.unknown_path
            try:
                if self._prepare(site, doubt):
                    step()
            except UnsupportedError as error:
                if isinstance(error, HazardError) or not may_skip:
                    raise
                machine.values[instruction.result_id] = self._unknown_result(site)
            if opcode != Op.FunctionCall:
                machine.batch.unknown_path = doubt
                self._finish(site, doubt)

        return follow

    def _prepare(self, site: Site, doubt: Array) -> bool:
        """Refuse what cannot be followed. Returns whether the instruction is to run."""
        machine, opcode, ids = self._machine, site.instruction.opcode, site.operand_ids

        if opcode == Op.ControlBarrier and doubt.any():
            raise HazardError(f"some invocations may miss {machine.text(site.instruction)}")
        if opcode == Op.DemoteToHelperInvocation and doubt.any():
            self._gone = self._gone | machine.batch.active
            return False
        if opcode in _DIVISIONS and self._is_unknown(ids[1]):
            self.possible_rule = Rule.DIVISION_BY_ZERO
        elif opcode == Op.Select and self._is_unknown(ids[0]):
            choices = [part for each in ids[1:] for part in machine.values[each]]
            if isinstance(choices[0], Pointer):
                raise UnsupportedError("it selects a pointer by an unknown condition")
            if (worst := (taint_of(choices) * machine.batch.active).max()) > UNKNOWN:
                self.is_certain, self.possible_rule = False, cause_of(worst).rule
        elif opcode in CHAINS and len(ids) > 1 and self._is_unknown(ids[1]):
            (base,), (index,) = machine.values[ids[0]], machine.values[ids[1]]
            if isinstance(base, Pointer) and isinstance(base.memory, Descriptors):
                site.checked_index(index, len(base.memory.elements))
                raise UnsupportedError("it picks a descriptor by an unknown index")
        return True

    def _is_unknown(self, value_id: int) -> bool:
        taint = taint_of(self._machine.values[value_id])
        return taint is not CLEAN and self._machine.batch.first_active(taint != 0) is not None

    def _finish(self, site: Site, doubt: Array) -> None:
        """Make unknown what an instruction may or may not have written."""
        values, instruction = self._machine.values, site.instruction
        if instruction.opcode == Op.Variable:
            self._top.variables.append(values[instruction.result_id][0].memory)
        elif instruction.opcode == Op.IsHelperInvocationEXT:
            (result,) = values[instruction.result_id]
            values[instruction.result_id] = [result.tainted(unknown_where(self._gone))]
        elif instruction.opcode in _WRITES and site.operand_ids:
            # Modf and Frexp write through their last operand.
            target_id = site.operand_ids[-1 if instruction.opcode == Op.ExtInst else 0]
            target = values.get(target_id)
            if target and isinstance(target[0], Pointer):
                self._make_unknown(target[0], doubt)
            elif target and doubt.any() and is_pointer(self._machine.module, target_id):
                self._forget_regions()

    def _forget_regions(self) -> None:
        machine = self._machine
        for region in machine.addresses.regions if machine.addresses else ():
            _forget(machine.region_memory(region), slice(None))

    def _make_unknown(self, pointer: Pointer, lanes: Array) -> None:
        """Forget the shared words that `lanes` point to, and all that an unknown address may."""
        batch, memory = self._machine.batch, unwatched(pointer.memory)
        if isinstance(memory, Choice):
            for number, option in enumerate(memory.options):
                self._make_unknown(option, lanes & (pointer.offset == number))
            return
        astray = batch.active & (pointer.taint != 0) if pointer.taint is not CLEAN else ~EVERYWHERE
        if isinstance(memory, PrivateMemory):
            if astray.any():
                memory.cells = [each.tainted(unknown_where(astray)) for each in memory.cells]
            return
        if not astray.any() and (isinstance(memory, OutOfBounds) or not lanes.any()):
            return
        words: Array | slice = slice(None)
        if isinstance(memory, SharedMemory) and not astray.any():
            base, chosen = np.atleast_1d(pointer.offset), np.flatnonzero(lanes)
            words = np.concatenate(
                [
                    memory.covered(chosen, memory.words(base + at, chosen), each.type.dtype)[1]
                    for at, each in pointer.layout.scalars
                ]
            )
        shared = memory.texels if isinstance(memory, Handle) else memory
        assert isinstance(shared, SharedMemory)
        _forget(shared, words)


def _forget(memory: SharedMemory, words: Array | slice) -> None:
    memory.taints[words] = np.maximum(memory.taints[words], UNKNOWN)
    memory.is_tainted = True
