"""The way from each return to the end of its function, breaking from one loop at a time."""

from collections import defaultdict
from typing import NamedTuple

from spirv_ir import Block, Function, Instruction, Module, Op
from spirv_ir.analysis.blocks import header_merging_at, predecessors
from spirv_ir.analysis.graphs import DominatorTree
from spirv_ir.opcodes import RETURNS
from spirv_transformations import Inapplicable
from spirv_transformations.common.dominance import require_dominance_kept


class LoopExit(NamedTuple):
    """The merge block of a loop with a return in it. The lists hold labels, in ascending order."""

    block: Block
    returning: list[int]  # the predecessors on a route
    ordinary: list[int]  # the other predecessors
    new: list[int]  # those of `returning` that do not branch here yet


class ReturnRoutes:
    """The routes of all reachable returns, worked out before any branch is changed."""

    def __init__(self, module: Module, function: Function) -> None:
        self._module, self._flow = module, function.flow
        flow = self._flow
        returns = (block for block in function.blocks if block.terminator.opcode in RETURNS)
        self.returns = [block for block in returns if block.is_reachable]
        self.next_stop: dict[int, int] = {}
        """For each block on a route, the merge block of the loop around it, or else 0."""
        sources = defaultdict(list)
        for block in self.returns:
            label = block.id
            while label and label not in self.next_stop:
                loop = flow.nesting(label).loop
                self.next_stop[label] = flow.blocks[loop].merge_target if loop else 0
                sources[self.next_stop[label]].append(label)
                label = self.next_stop[label]
        self.last_stops = sorted(sources.pop(0, []))
        inner_first = sorted(sources, key=lambda label: (-self._depth(label), label))
        self.loop_exits = [self._loop_exit(label, sorted(sources[label])) for label in inner_first]

    def checked_dominators(self) -> DominatorTree:
        """Dominance once the routes exist. Rejects if a use would escape its definition."""
        flow = self._flow
        tree = flow.dominators_with_edges(
            (source, loop_exit.block.id)
            for loop_exit in self.loop_exits
            for source in loop_exit.new
        )
        for loop_exit in self.loop_exits:
            self._check_bypassed_blocks(loop_exit)
        require_dominance_kept(self._module, flow, tree)
        return tree

    def _loop_exit(self, label: int, returning: list[int]) -> LoopExit:
        old = {source.id for source in predecessors(self._module, label)}
        new = [source for source in returning if source not in old]
        return LoopExit(self._flow.blocks[label], returning, sorted(old.difference(returning)), new)

    def _depth(self, label: int) -> int:
        depth = 0
        while label := self._flow.nesting(label).construct:
            depth += 1
        return depth

    def _check_bypassed_blocks(self, loop_exit: LoopExit) -> None:
        """Checks that a block which a route goes around has no uses outside all loops."""
        flow, merge = self._flow, loop_exit.block
        header = header_merging_at(self._module, merge.id)
        label = flow.dominators.parents[merge.id]
        while not all(flow.dominates(label, source) for source in loop_exit.returning):
            bypassed = flow.blocks[label]
            for definition in (bypassed.label, *bypassed.instructions):
                for user in self._module.users(definition.result_id):
                    if user.block not in (None, header) and self._is_past_loops(user, merge):
                        raise Inapplicable(f"%{definition.result_id} is used after its loop")
            label = flow.dominators.parents[label]

    def _is_past_loops(self, user: Instruction, merge: Block) -> bool:
        leaves_loop = user.block is merge and user.opcode == Op.Phi
        return not leaves_loop and not self._flow.nesting(user.home.id).loop
