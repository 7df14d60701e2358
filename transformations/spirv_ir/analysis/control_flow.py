"""A function's control-flow graph: reachability, dominance and structured constructs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import networkx as nx

from spirv_ir.enums import Op

if TYPE_CHECKING:
    from spirv_ir.structure import Block

_EXIT = 0  # stands for leaving the function; no label is 0


class DominatorTree:
    """Dominance among the nodes that a root reaches. Other nodes are in no relation at all."""

    def __init__(self, graph: nx.DiGraph[int], root: int) -> None:
        self.parents: dict[int, int] = nx.immediate_dominators(graph, root)
        self.parents.pop(root, None)  # networkx before 3.6 makes the root its own parent
        self.children: defaultdict[int, list[int]] = defaultdict(list)
        for node, parent in self.parents.items():
            self.children[parent].append(node)
        # In preorder a subtree is a run, so that dominance takes two comparisons.
        self._preorder: list[int] = []
        pending = [root]
        while pending:
            self._preorder.append(pending.pop())
            pending += self.children.get(self._preorder[-1], ())
        self._first = {node: index for index, node in enumerate(self._preorder)}
        self._size = dict.fromkeys(self._preorder, 1)
        for node in self._preorder[:0:-1]:
            self._size[self.parents[node]] += self._size[node]

    def __contains__(self, node: int) -> bool:
        return node in self._first

    def dominates(self, above: int, below: int) -> bool:
        first = self._first
        if above not in first or below not in first:
            return False
        return 0 <= first[below] - first[above] < self._size[above]

    def subtree_size(self, node: int) -> int:
        return self._size[node]

    def subtree(self, node: int) -> list[int]:
        """The nodes that `node` dominates, each after its own dominators."""
        if node not in self._first:
            return []
        return self._preorder[self._first[node] : self._first[node] + self._size[node]]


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
    def graph(self) -> nx.DiGraph[int]:
        """Branch edges only: declaring a merge block or a continue target makes none."""
        return self._graph({label: block.successors for label, block in self.blocks.items()})

    @cached_property
    def structural_graph(self) -> nx.DiGraph[int]:
        """Each header's edges to its merge block and continue target, then the branch edges."""
        return self._graph(
            {
                label: (*merge.labels, *block.successors)
                if (merge := block.merge)
                else block.successors
                for label, block in self.blocks.items()
            }
        )

    def _graph(self, successors: dict[int, tuple[int, ...]]) -> nx.DiGraph[int]:
        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_node(self.entry)
        graph.add_edges_from([(a, b) for a, targets in successors.items() for b in targets])
        graph.add_nodes_from(label for label, targets in successors.items() if not targets)
        return graph

    @cached_property
    def dominators(self) -> DominatorTree:
        return DominatorTree(self.graph, self.entry)

    def dominators_with_edge(self, source: int, target: int) -> DominatorTree:
        """The tree if there were one more edge: the very same object, if it changes nothing."""
        tree = self.dominators
        if source not in tree or tree.dominates(tree.parents.get(target, 0), source):
            return tree
        graph = self._graph({label: block.successors for label, block in self.blocks.items()})
        graph.add_edge(source, target)
        return DominatorTree(graph, self.entry)

    @cached_property
    def structural_dominators(self) -> DominatorTree:
        """Dominance as the specification's rules for structured control flow use it."""
        return DominatorTree(self.structural_graph, self.entry)

    @cached_property
    def post_dominators(self) -> DominatorTree:
        """Blocks that cannot reach the end of the function are absent."""
        backwards: nx.DiGraph[int] = nx.DiGraph()
        backwards.add_node(_EXIT)
        backwards.add_edges_from(
            (target, label)
            for label, block in self.blocks.items()
            for target in block.successors or (_EXIT,)
        )
        return DominatorTree(backwards, _EXIT)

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
        return list(nx.dfs_postorder_nodes(self.structural_graph, self.entry))[::-1]

    def nesting(self, label: int) -> Nesting:
        return self._nestings.get(label, _OUTSIDE)

    def in_any_continue(self, label: int) -> bool:
        """Whether a block is in the continue construct of any loop around it."""
        while label and not self.nesting(label).in_continue:
            label = self.nesting(label).loop
        return label != 0

    @cached_property
    def _nestings(self) -> dict[int, Nesting]:
        nestings = {}
        current = _OUTSIDE
        open_constructs: list[tuple[int, Nesting]] = []  # the merge block, and what resumes there
        for label in self.structured_order:
            if open_constructs and open_constructs[-1][0] == label:
                current = open_constructs.pop()[1]
            if current.loop and self.blocks[current.loop].continue_target == label:
                current = current._replace(in_continue=True)
            nestings[label] = current
            block = self.blocks.get(label)
            if block is None or block.merge is None:
                continue
            open_constructs.append((block.merge_target, current))
            if block.is_loop_header:
                current = Nesting(label, label, 0, block.continue_target == label)
                if current.in_continue:
                    nestings[label] = nestings[label]._replace(in_continue=True)
            else:
                switch = label if block.terminator.opcode == Op.Switch else current.switch
                current = current._replace(construct=label, switch=switch)
        return nestings
