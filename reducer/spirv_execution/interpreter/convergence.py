"""Where the invocations of a subgroup are sure to run together.

Lanes meet again at every merge block here. SPIR-V promises that only if the whole workgroup was
together at the header, or the whole subgroup under an execution mode that asks for it.
"""

from typing import NamedTuple

import attrs
import numpy as np

from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter.lanes import Array
from spirv_execution.interpreter.masks import all_of
from spirv_execution.interpreter.structure import Structure
from spirv_ir import Section
from spirv_ir.enums import ExecutionMode

_BY_SUBGROUP = (ExecutionMode.SubgroupUniformControlFlowKHR, ExecutionMode.MaximallyReconvergesKHR)


class _Entry(NamedTuple):
    """The state in which lanes entered a construct or a call."""

    lanes: Array
    split_subgroup: Array
    split_workgroup: Array


@attrs.define
class _Call:
    entry: _Entry
    constructs: dict[int, _Entry] = attrs.field(factory=dict)
    """By the index of the merge block."""
    last_block: int = -1


class Convergence:
    def __init__(self, planned: Planned, lanes: int, group_size: int, subgroup_size: int) -> None:
        self.split_subgroup: Array = np.zeros(lanes, np.bool_)
        """The lanes whose subgroups have diverged, and need not have come together again."""
        self._split_workgroup = self.split_subgroup
        local = np.arange(lanes) % group_size
        self._workgroups = np.arange(lanes) - local
        self._subgroups = np.arange(lanes) - local % subgroup_size
        function = planned.interface.entry_point.operands[1]
        self._is_by_subgroup = any(
            mode.operands[0] == function and mode.operands[1] in _BY_SUBGROUP
            for mode in planned.module.section(Section.EXECUTION_MODES)
        )
        self._calls: list[_Call] = []

    def call(self, lanes: Array) -> None:
        self._calls.append(_Call(self._enter(lanes)))

    def finish_call(self, returned: Array | None) -> None:
        entry = self._calls.pop().entry
        if returned is not None:
            self._leave(entry, returned)

    def run_block(self, structure: Structure, index: int, lanes: Array) -> None:
        call, block = self._calls[-1], structure.blocks[index]
        if index in call.constructs:
            self._leave(call.constructs.pop(index), lanes)
        if not all_of(lanes):
            self.split_subgroup = self.split_subgroup | lanes & _any(self._subgroups, ~lanes)
            self._split_workgroup = self._split_workgroup | lanes & _any(self._workgroups, ~lanes)
        if block.merge_labels and call.last_block < index:  # A back edge enters nothing.
            call.constructs[structure.index[block.merge_target]] = self._enter(lanes)
        call.last_block = index

    def meet(self, lanes: Array) -> None:
        """Note that these whole workgroups are together."""
        self.split_subgroup = self.split_subgroup & ~lanes
        self._split_workgroup = self._split_workgroup & ~lanes

    def _enter(self, lanes: Array) -> _Entry:
        return _Entry(lanes, self.split_subgroup, self._split_workgroup)

    def _leave(self, entry: _Entry, lanes: Array) -> None:
        """Bring together the groups that entered together, and have all come out at the end."""
        if self._split_workgroup is entry.split_workgroup:
            return
        lost = entry.lanes & ~lanes
        self.meet(lanes & ~_any(self._workgroups, entry.split_workgroup | lost))
        if self._is_by_subgroup:
            together = lanes & ~_any(self._subgroups, entry.split_subgroup | lost)
            self.split_subgroup = self.split_subgroup & ~together


def _any(groups: Array, mask: Array) -> Array:
    """In each lane, whether `mask` holds anywhere in its group."""
    return np.asarray(np.bincount(groups, mask)[groups] > 0)
