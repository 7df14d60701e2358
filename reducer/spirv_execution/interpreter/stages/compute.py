"""Compute shaders. Invocations are numbered workgroup by workgroup."""

import math

import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.reflection import workgroup_size_constants
from spirv_execution.interpreter.instructions.ballots import ballot_of
from spirv_execution.interpreter.instructions.subgroups import Subgroups
from spirv_execution.interpreter.lanes import Array, Value
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.rules import BrokenRuleError, Cause, Rule
from spirv_execution.interpreter.stages.stage import Numbers, Stage, constants
from spirv_execution.interpreter.types import Type
from spirv_ir import Instruction
from spirv_ir.enums import BuiltIn, ExecutionMode

_MASKS: dict[int, np.ufunc] = {
    BuiltIn.SubgroupEqMask: np.equal,
    BuiltIn.SubgroupGeMask: np.greater_equal,
    BuiltIn.SubgroupGtMask: np.greater,
    BuiltIn.SubgroupLeMask: np.less_equal,
    BuiltIn.SubgroupLtMask: np.less,
}
_OF_SUBGROUPS = (
    BuiltIn.SubgroupSize,
    BuiltIn.NumSubgroups,
    BuiltIn.SubgroupId,
    BuiltIn.SubgroupLocalInvocationId,
    *_MASKS,
)


class Compute(Stage):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._local_size = machine.workgroup_size = _local_size(machine)
        self._groups = machine.planned.plan.workgroups
        self.group_size = self.batch_unit = math.prod(self._local_size)
        self.invocations = self.group_size * math.prod(self._groups)

    def check_declarations(self) -> None:
        for other in list(_constant_sizes(self.machine).values())[1:]:
            raise BrokenRuleError(Cause(Rule.WORKGROUP_SIZE, self.machine.positions[other]), 0)

    def name(self, invocation: int) -> str:
        x, y, z = (int(each[0]) for each in self._ids(np.array([invocation]))[0])
        return f"invocation ({x}, {y}, {z})"

    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        if kind in _OF_SUBGROUPS:
            return self._of_subgroups(Subgroups(site), kind, held)
        invocations = self.machine.batch.invocations
        whole, group, local = self._ids(invocations)
        known: dict[int, tuple[Numbers, ...]] = {
            BuiltIn.GlobalInvocationId: whole,
            BuiltIn.WorkgroupId: group,
            BuiltIn.LocalInvocationId: local,
            BuiltIn.LocalInvocationIndex: (invocations % self.group_size,),
            BuiltIn.NumWorkgroups: self._groups,
            BuiltIn.WorkgroupSize: self._local_size,
        }
        return constants(held, *known[kind]) if kind in known else None

    def _ids(self, invocations: Array) -> tuple[tuple[Array, ...], ...]:
        """The global, workgroup and local id of each invocation."""
        group = np.unravel_index(invocations // self.group_size, self._groups, order="F")
        local = np.unravel_index(invocations % self.group_size, self._local_size, order="F")
        axes = zip(group, self._local_size, local, strict=True)
        return tuple(g * size + n for g, size, n in axes), group, local

    def _of_subgroups(self, groups: Subgroups, kind: int, held: Type) -> Value:
        if kind == BuiltIn.SubgroupSize:
            return constants(held, groups.size)
        if kind in _MASKS:
            return ballot_of(
                lambda n: _MASKS[kind](n, groups.index), groups.size, groups.shape_taint
            )
        known: dict[int, Numbers] = {
            BuiltIn.NumSubgroups: -(-self.group_size // groups.size),
            BuiltIn.SubgroupId: groups.local // groups.size,
            BuiltIn.SubgroupLocalInvocationId: groups.index,
        }
        return constants(held, known[kind], taint=groups.shape_taint)


def _constant_sizes(machine: Machine) -> dict[tuple[int, ...], Instruction]:
    """Each value that a constant gives to WorkgroupSize, with that constant."""
    return {
        tuple(int(scalar.data[0]) for scalar in machine.values[constant.result_id]): constant
        for constant in workgroup_size_constants(machine.module)
    }


def _local_size(machine: Machine) -> tuple[int, ...]:
    """A constant that is decorated as WorkgroupSize overrides the execution mode."""
    modes = machine.planned.interface.modes
    for size in _constant_sizes(machine):
        return size
    if mode := modes.get(ExecutionMode.LocalSize):
        return mode.operands[2:]
    if mode := modes.get(ExecutionMode.LocalSizeId):
        return tuple(int(machine.values[each][0].data[0]) for each in mode.operands[2:])
    raise UnsupportedError("it has no workgroup size")
