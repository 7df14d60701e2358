"""A function's control-flow graph: reachability, dominance and structured constructs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from spirv_ir.analysis import graphs
from spirv_ir.analysis.graphs import DominatorTree, Edges
from spirv_ir.enums import Op
from spirv_ir.opcodes import MERGES

if TYPE_CHECKING:
    import networkx as nx

    from spirv_ir.instruction import Instruction
    from spirv_ir.structure import Block


class Nesting(NamedTuple):
    """The headers of the innermost constructs around a block; 0 where there is none.

    A header and its merge block belong to the construct around theirs.
    """

    construct: int = 0
    loop: int = 0
    switch: int = 0  # only one inside that loop counts
    in_continue: bool = False  # in the continue construct of that loop


_OUTSIDE = Nesting()


class ControlFlow:
    """The analyses of one function, over block labels. Each is computed when first asked for."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks: Mapping[int, Block] = {block.label.result_id: block for block in blocks}
        self.entry = blocks[0].id

    @cached_property
    def edges(self) -> Edges:
        """Branch edges only: declaring a merge block or a continue target makes none."""
        return tuple([(label, b.instructions[-1].labels) for label, b in self.blocks.items()])

    @cached_property
    def structural_edges(self) -> Edges:
        """Each header's edges to its merge block and continue target, then the branch edges."""
        merges = self._merges
        return tuple(
            [
                (label, merges[label].labels + targets) if label in merges else (label, targets)
                for label, targets in self.edges
            ]
        )

    @cached_property
    def graph(self) -> nx.DiGraph[int]:
        return graphs.digraph(self.edges)

    @cached_property
    def dominators(self) -> DominatorTree:
        return graphs.dominator_tree(self.edges)

    def dominators_with_edges(self, more: Iterable[tuple[int, int]]) -> DominatorTree:
        """The tree if there were these edges too: the very same object, if they change nothing."""
        tree, more = self.dominators, list(more)
        if all(a not in tree or tree.dominates(tree.parents.get(b, 0), a) for a, b in more):
            return tree
        return graphs.dominator_tree((*self.edges, *((a, (b,)) for a, b in more)))

    @cached_property
    def structural_dominators(self) -> DominatorTree:
        """Dominance as the specification's rules for structured control flow use it."""
        return graphs.dominator_tree(self.structural_edges)

    @cached_property
    def post_dominators(self) -> DominatorTree:
        """Blocks that cannot reach the end of the function are absent."""
        return graphs.post_dominator_tree(self.edges)

    @cached_property
    def unreachable(self) -> list[int]:
        return [label for label in self.blocks if label not in self.dominators]

    def is_reachable(self, label: int) -> bool:
        return label == self.entry or label in self.dominators

    def dominates(self, above: int, below: int) -> bool:
        return self.dominators.dominates(above, below)

    def post_dominates(self, below: int, above: int) -> bool:
        return self.post_dominators.dominates(below, above)

    @cached_property
    def structured_order(self) -> list[int]:
        """Blocks in an order in which each construct is a run, followed by its merge block."""
        return graphs.reverse_postorder(self.structural_edges)

    def nesting(self, label: int) -> Nesting:
        return self._nestings.get(label, _OUTSIDE)

    def in_any_continue(self, label: int) -> bool:
        """Whether a block is in the continue construct of any loop around it."""
        while label and not self.nesting(label).in_continue:
            label = self.nesting(label).loop
        return label != 0

    @cached_property
    def _merges(self) -> dict[int, Instruction]:
        """The merge instruction of each header."""
        return {
            label: block.instructions[-2]
            for label, block in self.blocks.items()
            if len(block.instructions) > 1 and block.instructions[-2].opcode in MERGES
        }

    @cached_property
    def _nestings(self) -> dict[int, Nesting]:
        nestings, merges, current = {}, self._merges, _OUTSIDE
        open_constructs: list[tuple[int, Nesting]] = []  # the merge block, and what resumes there
        for label in self.structured_order:
            if open_constructs and open_constructs[-1][0] == label:
                current = open_constructs.pop()[1]
            if current.loop and merges[current.loop].operands[1] == label:
                current = current._replace(in_continue=True)
            nestings[label] = current
            if (merge := merges.get(label)) is None:
                continue
            open_constructs.append((merge.operands[0], current))
            if merge.opcode == Op.LoopMerge:
                current = Nesting(label, label, 0, merge.operands[1] == label)
                if current.in_continue:
                    nestings[label] = nestings[label]._replace(in_continue=True)
            else:
                is_switch = self.blocks[label].terminator.opcode == Op.Switch
                switch = label if is_switch else current.switch
                current = Nesting(label, current.loop, switch, current.in_continue)
        return nestings
